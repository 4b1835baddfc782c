import { sum } from '../../../core/sum.js';
import { attempt } from '../../../core/threads/work-meter.js';
import type { Value } from '../../../core/values/values.js';
import { valueAt } from '../../../core/vectors/vector.js';
import type { BitmapIndex } from '../../../index/bitmap/bitmap-index.js';
import { countInTotals, totalRows, type ValueTotals } from '../../../index/bitmap/value-totals.js';
import type { ColumnDefinition } from '../../../table/catalog.js';
import type { SegmentView } from '../../../table/read/segment-view.js';
import { isNull, not } from '../../expr/predicates.js';
import type { FilterPass } from '../../physical/operators.js';
import type { PlanSettings } from '../../settings.js';
import { AccessPath } from './access-path.js';
import type { ColumnCondition, ScanFilters } from './conditions.js';
import { type AccessProfile, createProfile } from './profile.js';

/** The most nanoseconds to spend testing one segment's index values. A segment that needs more is left to a scan. */
export const TEST_ALLOWANCE = 4e6;

/** A filter pass as plain data, which can be sent to a worker. */
export interface TallySpec extends Pick<FilterPass, 'counted' | 'grouped' | 'readers'> {
  readonly scan: ScanFilters;
  readonly settings: PlanSettings;
}

export interface Tallies {
  /** The number of rows that pass the filter. */
  rows: number;
  /** For each counted column, its values that are not NULL. */
  readonly counts: number[];
  /** For each grouped column, the rows that have each value. Values that no row has are left out. */
  readonly groups: readonly Map<Value, number>[];
}

export function addToGroup(groups: Map<Value, number>, value: Value, rows: number): void {
  groups.set(value, (groups.get(value) ?? 0) + rows);
}

/** One thread's part of a filter pass. */
export class Tallier {
  readonly access: AccessPath;
  readonly tallies: Tallies;
  private readonly grouped: TallySpec['grouped'];
  /** Whether to leave a segment to a scan when that is quicker. False if aggregates share the pass: each would scan. */
  private readonly mayYield: boolean;
  /**
   * A path that counts each counted column's values. These are not profiled, or removed rows would be reported twice.
   */
  private readonly counters: readonly AccessPath[];

  constructor({ scan, settings, counted, grouped, readers }: TallySpec, profile: AccessProfile) {
    this.access = new AccessPath(scan, settings, profile, true);
    this.tallies = { rows: 0, counts: counted.map(() => 0), groups: grouped.map(() => new Map()) };
    this.grouped = grouped;
    this.mayYield = readers === 1;
    this.counters = counted.map((column) => {
      const filters = [...scan.filters, not(isNull(column))];
      return new AccessPath({ ...scan, filters }, settings, createProfile(false), true);
    });
  }

  get keys(): number {
    return this.access.keys;
  }

  /** The column, if all that is asked is how many of its values are in some sets. */
  get loneColumn(): ColumnDefinition | undefined {
    const column = this.grouped.length === 0 ? this.access.loneCondition?.definition : undefined;
    return this.counters.every(({ loneCondition }) => loneCondition?.definition === column) ? column : undefined;
  }

  /** Adds the rows of all the segments that the totals of `loneColumn` cover. */
  addTotals(totals: ValueTotals): void {
    const { access, counters, tallies } = this;
    const rows = countAmong(totals, access);
    access.recordTotals(rows, totalRows(totals));
    tallies.rows += rows;
    for (let i = 0; i < counters.length; i++) tallies.counts[i] += countAmong(totals, counters[i]);
  }

  /** Adds a segment's rows to the tallies. False, with nothing added, if that must or should be left to a scan. */
  add(view: SegmentView): boolean {
    return this.grouped.length > 0 ? this.addGroups(view) : this.addCounts(view);
  }

  merge(from: Tallies): void {
    const { tallies } = this;
    tallies.rows += from.rows;
    for (const [i, count] of from.counts.entries()) tallies.counts[i] += count;
    for (const [i, groups] of from.groups.entries())
      for (const [value, rows] of groups) addToGroup(tallies.groups[i], value, rows);
  }

  /** Nanoseconds to count a segment's groups, once its rows are found. */
  groupingCost(view: SegmentView): number {
    return sum(this.indexesOf(view), (index) => index.fullPassCost());
  }

  private indexesOf(view: SegmentView): BitmapIndex[] {
    return this.grouped.map(({ id }) => view.bitmapIndex(id) as BitmapIndex);
  }

  private addCounts(view: SegmentView): boolean {
    const { tallies, counters } = this;
    const counts: number[] = [];
    for (const counter of counters) {
      const count = countIn(counter, view);
      if (count === undefined) return false;
      counts.push(count);
    }
    const rows = countIn(this.access, view);
    if (rows === undefined) return false;
    tallies.rows += rows;
    for (let i = 0; i < counts.length; i++) tallies.counts[i] += counts[i];
    return true;
  }

  private addGroups(view: SegmentView): boolean {
    const { tallies, grouped } = this;
    const found = attempt(TEST_ALLOWANCE, () => this.access.valueCounts(view, this.indexesOf(view), this.mayYield));
    for (const [i, { values, counts }] of found?.entries() ?? []) {
      for (let at = 0; at < values.length; at++) {
        addToGroup(tallies.groups[i], valueAt(values, at, grouped[i].type), counts[at]);
        if (i === 0) tallies.rows += counts[at];
      }
    }
    return found !== undefined;
  }
}

function countAmong(totals: ValueTotals, access: AccessPath): number {
  const { set, nulls } = access.loneCondition as ColumnCondition;
  return countInTotals(totals, set, nulls);
}

function countIn(access: AccessPath, view: SegmentView): number | undefined {
  return attempt(TEST_ALLOWANCE, () => access.count(view));
}
