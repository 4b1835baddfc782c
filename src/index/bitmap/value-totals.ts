import type { ValueSet } from '../../core/values/value-set.js';
import type { RowSet } from '../../segment/rows/row-set.js';
import type { BitmapIndex } from './bitmap-index.js';

/**
 * The running counts of many segments' indexes added together, for a column of whole numbers in a compact range.
 * They give the live rows of any set of values with no search, however many segments there are.
 */
export interface ValueTotals {
  readonly min: number;
  /** At `value - min`, the rows that have a lesser value. Then those that have any value, and last all rows. */
  readonly rowsBefore: Float64Array;
}

/** Totals of no rows yet, in shared memory. Null unless the values are safe integers that fill much of their range. */
export function createTotals(indexes: readonly BitmapIndex[], maxBytes: number): ValueTotals | null {
  let [min, max, entries] = [Infinity, -Infinity, 0];
  for (const index of indexes) {
    const { distinctCount } = index;
    if (distinctCount === 0) continue;
    const [first, last] = [index.valuesAt([0, 1]), index.valuesAt([distinctCount - 1, distinctCount])];
    if (first.kind !== 'number' || last.kind !== 'number') return null;
    min = Math.min(min, first.values[0]);
    max = Math.max(max, last.values[0]);
    entries += distinctCount;
  }
  const bytes = (max - min + 3) * Float64Array.BYTES_PER_ELEMENT;
  if (entries === 0 || max - min > Math.max(entries, 1 << 16) || bytes > maxBytes) return null;
  return { min, rowsBefore: new Float64Array(new SharedArrayBuffer(bytes)) };
}

/** Adds one segment's rows: those of `live`, or else all. `accumulate` must follow the last. */
export function addToTotals({ min, rowsBefore: counts }: ValueTotals, index: BitmapIndex, live: RowSet | null): void {
  const among = live && index.rowCounterAmong(live);
  // A value's rows are known once the next value's running count is.
  let [place, before] = [0, 0];
  index.dictionary.lendNumbers((values, rowsBefore, first) => {
    let [at, earlier] = [place, before];
    for (let i = 0; i < values.length; i++) {
      const upTo = among ? among(first + i) : rowsBefore[i];
      counts[at] += upTo - earlier;
      earlier = upTo;
      at = (values[i] - min + 1) | 0;
    }
    [place, before] = [at, earlier];
  });
  const [withValue, all] = [index.distinctCount, index.end].map(among ?? index.rowCounter());
  counts[place] += withValue - before;
  counts[counts.length - 1] += all - withValue;
}

export function accumulate({ rowsBefore }: ValueTotals): void {
  for (let i = 1; i < rowsBefore.length; i++) rowsBefore[i] += rowsBefore[i - 1];
}

export function totalRows({ rowsBefore }: ValueTotals): number {
  return rowsBefore[rowsBefore.length - 1];
}

export function countInTotals(totals: ValueTotals, set: ValueSet, nulls: boolean): number {
  const { min, rowsBefore } = totals;
  const end = rowsBefore.length - 2;
  const below = (value: number): number => rowsBefore[Math.min(Math.max(value - min, 0), end)];
  let count = nulls ? totalRows(totals) - rowsBefore[end] : 0;
  for (const { low, lowIncluded, high, highIncluded } of set) {
    // A bigint is past every safe integer, and stays so when it is rounded.
    count += high === null ? rowsBefore[end] : below(Number(high) + Number(highIncluded));
    if (low !== null) count -= below(Number(low) + Number(!lowIncluded));
  }
  return count;
}
