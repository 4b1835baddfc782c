import { attempt } from '../../../core/threads/work-meter.js';
import { OPERATION } from '../../../segment/rows/kernels.js';
import type { RowSet } from '../../../segment/rows/row-set.js';
import type { SegmentView } from '../../../table/read/segment-view.js';
import { isFalse } from '../../expr/simplify.js';
import type { PlanSettings } from '../../settings.js';
import { type AccessEstimate, AccessPath } from '../access/access-path.js';
import type { ScanFilters } from '../access/conditions.js';
import { createProfile } from '../access/profile.js';
import { TEST_ALLOWANCE } from '../access/tallier.js';

/** A filter, evaluated by indexes and packed tests alone. */
export class KernelFilter {
  private readonly access: AccessPath;
  private readonly keepsNone: boolean;

  constructor(scan: ScanFilters, settings: PlanSettings) {
    this.access = new AccessPath(scan, settings, createProfile(false), true);
    this.keepsNone = scan.filters.some(isFalse);
  }

  /** How many ranges of values it names. */
  get keys(): number {
    return this.access.keys;
  }

  estimate(view: SegmentView): AccessEstimate {
    return this.access.estimate(view);
  }

  /** The rows that pass, among some or all, as a new set. Undefined if finding them takes a generated loop. */
  select(view: SegmentView, among?: RowSet): RowSet | undefined {
    if (this.keepsNone) return view.rowsOfPages(0);
    const selection = attempt(TEST_ALLOWANCE, () => this.access.select(view));
    if (!selection) return undefined;
    const { rows, count, tests, recheck } = selection;
    let isDone = false;
    try {
      if (recheck.length > 0 && count > 0) return undefined;
      if (among) rows.combine(OPERATION.and, among);
      if (count > 0) for (const test of tests) test(rows);
      isDone = true;
      return rows;
    } finally {
      if (!isDone) rows.release();
    }
  }

  countAmong(view: SegmentView, among: RowSet): number | undefined {
    const rows = this.select(view, among);
    const count = rows?.count();
    rows?.release();
    return count;
  }
}
