import { GUESSED_PASS_RATE, keyTestCost, packedTestCost, USUAL_WIDTH } from '../../../segment/costs.js';
import type { RowSet } from '../../../segment/rows/row-set.js';
import type { RowTest } from '../../../segment/segment.js';
import type { SegmentView } from '../../../table/read/segment-view.js';
import { storedColumn } from '../access/conditions.js';
import { USELESS_PASS_RATE } from '../join/join-filter.js';
import { recordJoinFilter, type ScanProfile } from './scan-profile.js';
import type { ScanSpec } from './scan-spec.js';

interface PackedTest {
  readonly run: RowTest;
  /** Its place among the scan's join filters, if it is one. */
  readonly joinFilter: number | null;
  /** The test's cost, divided by the share of rows that it removes. The lowest goes first. */
  readonly rank: number;
}

/** What kernels test on one segment's stored columns, ahead of any frame: plain conditions and exact join filters. */
export class PackedTests {
  /** The join filters that kernels cannot test here. */
  readonly joinFiltersLeft: number[] = [];
  private readonly spec: ScanSpec;
  private readonly profile: ScanProfile;
  private readonly tests: PackedTest[] = [];

  constructor(
    spec: ScanSpec,
    profile: ScanProfile,
    view: SegmentView,
    candidates: number,
    conditions: readonly RowTest[],
    joinFilters: readonly number[],
  ) {
    this.spec = spec;
    this.profile = profile;
    const rank = packedTestCost(candidates, view.rows, USUAL_WIDTH) / (1 - GUESSED_PASS_RATE);
    for (const run of conditions) this.tests.push({ run, joinFilter: null, rank });
    for (const joinFilter of candidates > 0 ? joinFilters : []) {
      const { filter, columns, passRate, sorted } = spec.joinFilters[joinFilter];
      const stored = storedColumn(spec.columns, columns[0].id);
      const run = filter.kind === 'exact' && stored && view.column(stored.source).testKeys?.(filter.bits);
      const cost = keyTestCost(candidates, view.rows, sorted ? passRate : null);
      if (run) this.tests.push({ run, joinFilter, rank: cost / (1 - Math.min(passRate, USELESS_PASS_RATE)) });
      else this.joinFiltersLeft.push(joinFilter);
    }
    if (this.tests.length > conditions.length) this.tests.sort((a, b) => a.rank - b.rank);
  }

  /** Whether `apply` reads no column. */
  get isIdle(): boolean {
    return this.tests.every((test) => this.isDropped(test));
  }

  /** Narrows a set of `count` rows, and returns how many are left. */
  apply(rows: RowSet, count: number): number {
    const { access, joinFilters } = this.profile;
    let left = count;
    for (const test of this.tests) {
      if (left === 0 || this.isDropped(test)) continue;
      const { joinFilter } = test;
      const tested = left;
      test.run(rows);
      left = rows.count();
      if (joinFilter === null) access.removedByFilter += tested - left;
      else recordJoinFilter(joinFilters[joinFilter], this.spec.joinFilters[joinFilter].required, tested, left);
    }
    return left;
  }

  private isDropped({ joinFilter }: PackedTest): boolean {
    return joinFilter !== null && this.profile.joinFilters[joinFilter].dropped;
  }
}
