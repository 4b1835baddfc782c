import type { Bounds } from '../../../core/values.js';
import type { BitmapIndex } from '../../../index/bitmap/bitmap-index.js';
import {
  countValues,
  countValuesOfEach,
  findExtremes,
  type ValueCounts,
  valueCountCost,
} from '../../../index/bitmap/summaries.js';
import { ValueRows } from '../../../index/bitmap/value-rows.js';
import { pagesFor } from '../../../index/rows/bitset.js';
import { allPages } from '../../../index/rows/dense-rows.js';
import { liveRowsOf } from '../../../index/rows/live-rows.js';
import { isSparse } from '../../../index/rows/row-set.js';
import type { SegmentView } from '../../../table/segment-view.js';
import type { ColumnExpr, ColumnId, Expr } from '../../expr/expr.js';
import type { PlanSettings } from '../../settings.js';
import {
  type Branch,
  type ColumnCondition,
  conditionTree,
  countKeys,
  type ScanFilters,
  storedColumn,
} from './conditions.js';
import { columnCost, EXTRACT_ROW, GROUP_ROW, LOOK_UP_KEY, PIPELINE_SETUP } from './costs.js';
import type { AccessProfile } from './profile.js';
import { recordOutcome, recordPages, recordTree } from './record.js';
import { isOptional, type PlannerOptions, SegmentPlanner } from './segment-planner.js';
import type { Selection } from './selection.js';
import { type Outcome, selectPages, selectRows } from './selections.js';
import { candidatesOf, type Step } from './step.js';

export interface AccessEstimate {
  /** Before any recheck. */
  readonly rows: number;
  /** Nanoseconds to find them. */
  readonly cost: number;
  /** Whether nothing will be left to recheck. */
  readonly exact: boolean;
}

/** Finds a scan's rows, one segment at a time. Made for each query on each thread. */
export class AccessPath {
  /** How many ranges of values the filters name. */
  readonly keys: number;
  private readonly scan: ScanFilters;
  private readonly root: Branch;
  private readonly profile: AccessProfile;
  private readonly options: PlannerOptions;
  /** Plans made by a call that did not go on to use them. */
  private pending: Map<SegmentView['entry'], Step> | null = null;

  /** With `counting`, plans are chosen for a caller that wants only numbers of rows. */
  constructor(scan: ScanFilters, settings: PlanSettings, profile: AccessProfile, counting = false) {
    this.scan = scan;
    this.root = conditionTree(scan);
    this.keys = countKeys(this.root);
    this.profile = profile;
    this.options = {
      settings,
      counting,
      seekShare: scan.seekShare ?? 1,
      passedOver: profile.detailed ? profile.passedOver : null,
    };
  }

  /** The filters, if all that they ask is that one column's value be in a set, and indexes may be used. */
  get loneCondition(): ColumnCondition | undefined {
    const { children } = this.root;
    const only = children.length === 1 && this.options.settings.enable_bitmapscan ? children[0] : undefined;
    return only?.kind === 'column' && only.test === null ? only : undefined;
  }

  estimate(view: SegmentView): AccessEstimate {
    const step = this.planFor(view);
    this.putAside(view, step);
    const { rows, rowSet, exact } = step;
    if (!rowSet) return { rows, cost: 0, exact };
    if (!this.options.counting || !exact) return { rows, cost: rowSet.cost(view.rows) + rows * EXTRACT_ROW, exact };
    return { rows, cost: this.keys * LOOK_UP_KEY + (rowSet instanceof ValueRows ? 0 : rowSet.cost(view.rows)), exact };
  }

  /** Records the segment's plan in the profile, with estimated rows, and does not run it. */
  plan(view: SegmentView): void {
    recordTree(this.profile, this.planFor(view), (step) => step.rows);
  }

  select(view: SegmentView): Selection {
    const step = this.planFor(view);
    const live = liveRowsOf(view.deleted, view.rows);
    const outcome = this.outcomeOf(step);
    const selection =
      step.rows > 0 && (step.rowSet || view.deleted)
        ? selectRows(live.restrict(candidatesOf(step, view.rows)), outcome)
        : selectPages(step.rows > 0 ? step.pages : 0, view.rows, outcome);
    recordOutcome(this.profile, step, live, selection.count);
    if (this.profile.detailed) recordPages(this.profile, step, occupiedPages(selection, view.rows));
    return selection;
  }

  /** The number of rows that pass the filters and every join filter. Undefined if that takes column data. */
  count(view: SegmentView): number | undefined {
    const step = this.planFor(view);
    if (!isComplete(step, this.scan)) return this.putAside(view, step);
    return this.countAndRecord(view, step);
  }

  /** How many of the rows that pass have each value of a column. Undefined if a scan must or should find out. */
  valueCounts(view: SegmentView, column: ColumnId): ValueCounts | undefined {
    const index = this.indexOn(view, column);
    if (!index) return undefined;
    const step = this.planFor(view);
    if (!isComplete(step, this.scan)) return this.putAside(view, step);
    const filter = isEveryRow(step, view.rows) ? null : candidatesOf(step, view.rows);
    const scanCost = PIPELINE_SETUP + columnCost(step.rows, view.rows) + step.rows * (EXTRACT_ROW + GROUP_ROW);
    if (this.options.settings.enable_seqscan && valueCountCost(index, filter) > scanCost)
      return this.putAside(view, step);
    const live = liveRowsOf(view.deleted, view.rows);
    const result = countValues(index, filter, live);
    recordOutcome(this.profile, step, live, result.total);
    return result;
  }

  /** As `valueCounts`, whatever it costs, for columns that all have an index. Nothing is recorded. */
  valueCountsOfEach(view: SegmentView, columns: readonly ColumnExpr[]): ValueCounts[] | undefined {
    const step = this.planFor(view);
    if (!isComplete(step, this.scan)) return undefined;
    const indexes = columns.map(({ id }) => this.indexOn(view, id) as BitmapIndex);
    const filter = isEveryRow(step, view.rows) ? null : candidatesOf(step, view.rows);
    return countValuesOfEach(indexes, filter, liveRowsOf(view.deleted, view.rows));
  }

  /** A column's least and greatest values among the rows that pass; null if none has one. Undefined as above. */
  extremes(view: SegmentView, column: ColumnId): Bounds | null | undefined {
    const index = this.indexOn(view, column);
    if (!index) return undefined;
    const step = this.planFor(view);
    if (!isComplete(step, this.scan)) return this.putAside(view, step);
    const filter = isEveryRow(step, view.rows) ? null : candidatesOf(step, view.rows);
    const areFewLeft = filter !== null && isSparse(filter) && step.rows > 0;
    if (this.options.settings.enable_seqscan && areFewLeft) return this.putAside(view, step);
    return this.countAndRecord(view, step) > 0
      ? findExtremes(index, filter, liveRowsOf(view.deleted, view.rows))
      : null;
  }

  private countAndRecord(view: SegmentView, step: Step): number {
    const live = liveRowsOf(view.deleted, view.rows);
    const count = step.rows > 0 ? live.countOf(candidatesOf(step, view.rows)) : 0;
    recordOutcome(this.profile, step, live, count);
    return count;
  }

  private indexOn(view: SegmentView, column: ColumnId): BitmapIndex | undefined {
    const stored = this.options.settings.enable_bitmapscan && storedColumn(this.scan.columns, column);
    return stored ? view.bitmapIndex(stored.source.id) : undefined;
  }

  private planFor(view: SegmentView): Step {
    const step = this.pending?.get(view.entry);
    if (!step) return new SegmentPlanner(view, this.options).planRoot(this.root);
    this.pending?.delete(view.entry);
    return step;
  }

  private putAside(view: SegmentView, step: Step): undefined {
    this.pending ??= new Map();
    this.pending.set(view.entry, step);
  }

  private outcomeOf({ parts, exact }: Step): Outcome {
    const unproven = new Set<Expr>();
    const joinFiltersApplied: number[] = [];
    for (const { condition, exact: isProven } of parts) {
      if (isOptional(condition)) {
        if (isProven) joinFiltersApplied.push(condition.joinFilter);
      } else if (!isProven) for (const term of condition.terms) unproven.add(term);
    }
    return { recheck: exact ? [] : this.root.terms.filter((term) => unproven.has(term)), joinFiltersApplied };
  }
}

/** Whether the step's candidates are just the rows that pass, join filters included. */
function isComplete({ exact, rows, parts }: Step, { joinFilters }: ScanFilters): boolean {
  if (rows === 0 || !joinFilters?.length) return exact;
  return exact && parts.filter((part) => part.exact && isOptional(part.condition)).length === joinFilters.length;
}

function isEveryRow({ rowSet, pages }: Step, segmentRows: number): boolean {
  return !rowSet && pages === allPages(segmentRows);
}

function occupiedPages(selection: Selection, segmentRows: number): number {
  let pages = 0;
  for (let page = 0; page < pagesFor(segmentRows); page++) if (selection.countIn(page) > 0) pages |= 1 << page;
  return pages;
}
