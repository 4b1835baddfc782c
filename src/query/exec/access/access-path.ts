import type { Bounds } from '../../../core/values/values.js';
import type { BitmapIndex } from '../../../index/bitmap/bitmap-index.js';
import { countValues, findExtremes, type IndexValueCounts } from '../../../index/bitmap/summaries.js';
import { ValueRows } from '../../../index/bitmap/value-rows.js';
import type { Matches } from '../../../index/matches.js';
import { COMPILED_SCAN, columnCost, GROUP_ROW, LIST_ROW, LOOK_UP_KEY, PICK_LONE_ROW } from '../../../segment/costs.js';
import { allPages } from '../../../segment/rows/pages.js';
import type { RowSet } from '../../../segment/rows/row-set.js';
import type { SegmentView } from '../../../table/read/segment-view.js';
import type { ColumnId } from '../../expr/expr.js';
import type { PlanSettings } from '../../settings.js';
import {
  type BranchCondition,
  type ColumnCondition,
  conditionTree,
  countKeys,
  type ScanFilters,
  storedColumn,
} from './conditions.js';
import { countLive } from './live-counts.js';
import { type AccessProfile, addToNode, nodeKey } from './profile.js';
import { recordOutcome, recordPages, recordTree } from './record.js';
import { type PlannerOptions, SegmentPlanner } from './segment-planner.js';
import { type Remainder, remainderOf, runTests, type Selection } from './selection.js';
import { type AccessStep, candidatesOf, countCandidates, narrowingCost } from './step.js';

export interface AccessEstimate {
  /** The candidate rows, before any filter is tested on them. */
  readonly rows: number;
  /** Nanoseconds to find the candidates. */
  readonly cost: number;
  /** Whether every candidate is known to pass. */
  readonly exact: boolean;
}

/** Finds a scan's rows, one segment at a time. Made for each query on each thread. */
export class AccessPath {
  /** How many ranges of values the filters name. */
  readonly keys: number;
  private readonly scan: ScanFilters;
  private readonly root: BranchCondition;
  private readonly profile: AccessProfile;
  private readonly options: PlannerOptions;
  /** Segments' plans that were made for an estimate or a count, kept for the scan that follows. */
  private pending: Map<SegmentView['entry'], AccessStep> | null = null;

  /** With `counting`, plans are chosen for a caller that wants only numbers of rows. */
  constructor(scan: ScanFilters, settings: PlanSettings, profile: AccessProfile, counting = false) {
    this.scan = scan;
    this.root = conditionTree(scan);
    this.keys = countKeys(this.root);
    this.profile = profile;
    this.options = {
      settings,
      counting,
      keyShare: scan.keyShare ?? 1,
      passedOver: profile.detailed ? profile.passedOver : null,
      notes: [],
      searches: [],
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
    const { rows, exact, hasBitmaps } = step;
    if (!hasBitmaps) return { rows, cost: 0, exact };
    return { rows, cost: this.keys * LOOK_UP_KEY + narrowingCost(step, view.rows, view.rows) + rows * LIST_ROW, exact };
  }

  /** Records the segment's plan in the profile, with estimated rows, and does not run it. */
  plan(view: SegmentView): void {
    recordTree(this.profile, this.planFor(view), (step) => step.rows);
  }

  /** Records in the profile that table-wide totals answered the filter: `passing` of `rows` rows meet it. */
  recordTotals(passing: number, rows: number): void {
    const { profile, root } = this;
    profile.RowsBitmapIndexFiltered += rows - passing;
    if (!profile.detailed) return;
    for (const key of [nodeKey(root, 'branch'), nodeKey(root.children[0], 'index')]) {
      addToNode(profile.nodes, key, passing);
      addToNode(profile.removed, key, rows - passing);
    }
  }

  select(view: SegmentView): Selection {
    const step = this.planFor(view);
    const { tests, recheck, joinFiltersApplied } = remainderOf(step, view);
    const rows = candidatesOf(step, view);
    const count = rows.count();
    recordOutcome(this.profile, step, view, count);
    if (this.profile.detailed) recordPages(this.profile, step, rows);
    return { rows, count, tests, recheck, joinFiltersApplied };
  }

  /** The number of rows that pass the filters and every join filter. Undefined if that takes a compiled scan. */
  count(view: SegmentView): number | undefined {
    const step = this.planFor(view);
    const remainder = this.completion(view, step);
    if (!remainder || remainder.tests.length > 0)
      return remainder && this.withPassing(view, step, remainder, (_, count) => count);
    const count = countExact(step, view);
    recordOutcome(this.profile, step, view, count);
    return count;
  }

  /**
   * For each index, how many of the passing rows have each value. Undefined if only a scan can tell, or if `mayYield`
   * is set and a scan would be quicker.
   */
  valueCounts(view: SegmentView, indexes: readonly BitmapIndex[], mayYield = true): IndexValueCounts[] | undefined {
    const only = indexes.length === 1 ? indexes[0] : undefined;
    const step = this.planFor(view);
    const own = loneMatches(step, view);
    if (own instanceof ValueRows && own.index === only && !view.deleted && this.completion(view, step)) {
      recordOutcome(this.profile, step, view, own.count);
      return [countValues(only, null, own.positions)];
    }
    const scanCost = COMPILED_SCAN + columnCost(step.rows, view.rows) + step.rows * GROUP_ROW;
    const isScanBetter =
      mayYield &&
      this.options.settings.enable_seqscan &&
      !isEveryRow(step, view) &&
      indexes[0].fullPassCost() > scanCost;
    const remainder = isScanBetter ? this.putAside(view, step) : this.completion(view, step);
    return (
      remainder && this.withPassing(view, step, remainder, (rows) => indexes.map((index) => countValues(index, rows)))
    );
  }

  /**
   * An index's least and greatest values among the passing rows; null if all are NULL. Undefined if a scan is needed.
   */
  extremes(view: SegmentView, index: BitmapIndex): Bounds | null | undefined {
    const step = this.planFor(view);
    const areFewLeft = step.hasBitmaps && step.rows > 0 && step.rows * PICK_LONE_ROW < index.fullPassCost();
    const isScanBetter = this.options.settings.enable_seqscan && areFewLeft;
    const remainder = isScanBetter ? this.putAside(view, step) : this.completion(view, step);
    return (
      remainder &&
      this.withPassing(view, step, remainder, (rows, count) => (count > 0 ? findExtremes(index, rows) : null))
    );
  }

  /** The tests that the step's candidates still need, if kernels can run them all. */
  private completion(view: SegmentView, step: AccessStep): Remainder | undefined {
    const remainder = remainderOf(step, view);
    const areJoinsApplied =
      step.rows === 0 || remainder.joinFiltersApplied.length === (this.scan.joinFilters?.length ?? 0);
    return remainder.recheck.length === 0 && areJoinsApplied ? remainder : this.putAside(view, step);
  }

  /** Lends `use` the rows that pass, or null if those are all the segment's rows. */
  private withPassing<T>(
    view: SegmentView,
    step: AccessStep,
    { tests }: Remainder,
    use: (rows: RowSet | null, count: number) => T,
  ): T {
    if (isEveryRow(step, view)) {
      recordOutcome(this.profile, step, view, view.rows);
      return use(null, view.rows);
    }
    const rows = candidatesOf(step, view);
    try {
      const count = rows.count();
      recordOutcome(this.profile, step, view, count);
      return use(rows, runTests(tests, rows, count, this.profile));
    } finally {
      rows.release();
    }
  }

  indexOn(view: SegmentView, column: ColumnId): BitmapIndex | undefined {
    const stored = this.options.settings.enable_bitmapscan && storedColumn(this.scan.columns, column);
    return stored ? view.bitmapIndex(stored.source.id) : undefined;
  }

  private planFor(view: SegmentView): AccessStep {
    const step = this.pending?.get(view.entry);
    if (!step) return new SegmentPlanner(view, this.options).planRoot(this.root);
    this.pending?.delete(view.entry);
    return step;
  }

  private putAside(view: SegmentView, step: AccessStep): undefined {
    this.pending ??= new Map();
    this.pending.set(view.entry, step);
  }
}

/** Counts the candidates of a step that leaves nothing to test. */
function countExact(step: AccessStep, view: SegmentView): number {
  if (step.rows === 0) return 0;
  const lone = loneMatches(step, view);
  if (!view.deleted && (lone || !step.hasBitmaps)) return step.rows;
  return lone instanceof ValueRows
    ? countLive(lone, view, () => countCandidates(step, view))
    : countCandidates(step, view);
}

/** The rows that pass, if one index gives just them and knows how many they are. */
function loneMatches({ parts, exact, rows, pages }: AccessStep, view: SegmentView): Matches | null {
  const matches = parts.length === 1 && exact && pages === allPages(view.rows) ? parts[0].matches : null;
  return matches?.count === rows && !matches.isEstimated ? matches : null;
}

function isEveryRow({ hasBitmaps, pages, exact }: AccessStep, view: SegmentView): boolean {
  return exact && !hasBitmaps && !view.deleted && pages === allPages(view.rows);
}
