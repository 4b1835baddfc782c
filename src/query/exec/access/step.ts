import { addPassing, type Matches } from '../../../index/matches.js';
import { OPERATION } from '../../../segment/rows/kernels.js';
import { allPages, type PageMask } from '../../../segment/rows/pages.js';
import type { RowSet } from '../../../segment/rows/row-set.js';
import type { SegmentView } from '../../../table/read/segment-view.js';
import type { ScanCondition } from './conditions.js';

/** What answers a condition in a segment. 'scan' means nothing does, so every row is a candidate. */
export const METHODS = ['index', 'terms', 'zones', 'bloom', 'branch', 'scan'] as const;
export type Method = (typeof METHODS)[number];

/** The plan for one condition in one segment. Its candidates are the rows of `pages` that its bitmaps leave. */
export interface AccessStep {
  readonly condition: ScanCondition;
  readonly method: Method;
  readonly pages: PageMask;
  /** The pages that zone maps alone would leave. */
  readonly zonePages: PageMask;
  /** For one column, the rows that its index gives. */
  readonly matches: Matches | null;
  /** Whether this step has `matches`, or relies on the `matches` of a step beneath it. */
  readonly hasBitmaps: boolean;
  /** The number of candidates: `matches.count`, or else an estimate. Zero only if there are none. */
  readonly rows: number;
  /** Whether every candidate is known to pass. */
  readonly exact: boolean;
  /** The steps of the condition's terms. Under an AND, the most selective comes first. */
  readonly parts: readonly AccessStep[];
}

export const NO_PARTS: readonly AccessStep[] = [];

/** The step that rules out none of a segment's rows. */
export function everyRow(condition: ScanCondition, rows: number): AccessStep {
  const pages = allPages(rows);
  return {
    condition,
    method: 'scan',
    pages,
    zonePages: pages,
    matches: null,
    hasBitmaps: false,
    rows,
    exact: false,
    parts: NO_PARTS,
  };
}

/** About how many nanoseconds `narrow` takes for that many rows, out of `segmentRows`. */
export function narrowingCost(step: AccessStep, candidates: number, segmentRows: number): number {
  if (!step.hasBitmaps) return 0;
  if (step.matches) return step.matches.cost(candidates);
  let cost = 0;
  let left = candidates;
  for (const part of step.parts) {
    cost += narrowingCost(part, left, segmentRows);
    if (step.condition.kind === 'and') left *= part.rows / segmentRows;
  }
  return cost;
}

/** The step's candidates that are not deleted, as a new set. */
export function candidatesOf(step: AccessStep, view: SegmentView): RowSet {
  const rows = view.rowsOfPages(step.rows > 0 ? step.pages : 0);
  try {
    if (step.rows > 0) narrow(step, rows);
    view.removeDeleted(rows);
    return rows;
  } catch (error) {
    rows.release();
    throw error;
  }
}

/** Counts a root step's live candidates. The last bitmap is only counted against the others, so no result is stored. */
export function countCandidates(root: AccessStep, view: SegmentView): number {
  const last = root.parts.findLast((part) => part.hasBitmaps);
  const matches = root.rows > 0 && last?.matches;
  const rows = candidatesOf(matches ? { ...root, parts: root.parts.filter((part) => part !== last) } : root, view);
  try {
    return matches && rows.pages !== 0 ? matches.countAmong(rows) : rows.count();
  } finally {
    rows.release();
  }
}

/** Removes from `rows` all but the step's candidates. `rows` must lie within the step's pages. */
export function narrow({ condition, matches, hasBitmaps, parts }: AccessStep, rows: RowSet): void {
  if (!hasBitmaps) return;
  if (matches) matches.narrow(rows);
  else if (condition.kind === 'and') {
    for (const part of parts) if (part.hasBitmaps && rows.pages !== 0) narrow(part, rows);
  } else {
    rows.combineWith(OPERATION.and, 0, (union) => {
      for (const part of parts) {
        if (part.rows > 0 && !part.matches?.addTo(union, rows))
          addPassing(union, rows, part.pages, (own) => narrow(part, own));
      }
    });
  }
}
