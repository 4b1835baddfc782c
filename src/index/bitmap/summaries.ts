import type { Bounds, Scalar } from '../../core/values.js';
import { type Vector, valueAt } from '../../core/vector.js';
import { gatherVector } from '../../core/vector-ops.js';
import type { Bitset } from '../rows/bitset.js';
import { evaluate } from '../rows/formula.js';
import type { LiveRows } from '../rows/live-rows.js';
import { countWithin, type RowSet } from '../rows/row-set.js';
import type { BitmapIndex } from './bitmap-index.js';
import { countPositions, type Positions } from './positions.js';
import { ValueRows } from './value-rows.js';

// What an index can say of its column among the live rows that pass a filter. A null filter passes every row.

export interface ValueCounts {
  /** Those that some row has, ascending, with NULL last. */
  readonly values: Vector;
  readonly counts: Int32Array;
  /** The sum of the counts. */
  readonly total: number;
}

/** Nanoseconds for `countValues`, leaving out the cost for each value that any other way would share. */
export function valueCountCost(index: BitmapIndex, filter: RowSet | null): number {
  return ownPositions(index, filter) ? 0 : index.fullPassCost();
}

export function countValues(index: BitmapIndex, filter: RowSet | null, live: LiveRows): ValueCounts {
  return countValuesOfEach([index], filter, live)[0];
}

/** The indexes are of one segment. The filter is evaluated at most once for them all. */
export function countValuesOfEach(
  indexes: readonly BitmapIndex[],
  filter: RowSet | null,
  live: LiveRows,
): ValueCounts[] {
  let bits: Bitset | undefined;
  const found = indexes.map((index) => {
    const own = ownPositions(index, filter);
    if (own) return countAt(index, own, live.isEveryRow ? null : index.liveCache.runningCounts(live));
    bits ??= evaluate(live.restrict(filter as RowSet).formula(), index.rows);
    return countAt(index, everyPosition(index), index.runningCountsAmong(bits));
  });
  bits?.release();
  return found;
}

/** `running` takes the place of the index's own running counts. */
function countAt(index: BitmapIndex, positions: Positions, running: Int32Array | null): ValueCounts {
  const counts = new Int32Array(countPositions(positions));
  const ranks = new Int32Array(counts.length);
  let found = 0;
  let total = 0;
  for (let i = 0, rank = 0; i < positions.length; i += 2) {
    for (let at = positions[i]; at < positions[i + 1]; at++, rank++) {
      const count = running ? running[at + 1] - running[at] : index.rowsBefore(at + 1) - index.rowsBefore(at);
      if (count === 0) continue;
      counts[found] = count;
      ranks[found++] = rank;
      total += count;
    }
  }
  const values = index.valuesAt(positions);
  return {
    values: found === values.length ? values : gatherVector(values, ranks, found),
    counts: counts.subarray(0, found),
    total,
  };
}

/** Null if none of the rows has a value. */
export function findExtremes(index: BitmapIndex, filter: RowSet | null, live: LiveRows): Bounds | null {
  const { distinctCount } = index;
  const bits = filter && evaluate(live.restrict(filter).formula(), index.rows);
  const isInhabited = (start: number, end: number): boolean => {
    const rows = index.rowsAt([start, end]);
    return (bits ? countWithin(rows, bits) : live.countOf(rows)) > 0;
  };
  const valueOfPosition = (position: number): Scalar =>
    valueAt(index.valuesAt([position, position + 1]), 0, index.type) as Scalar;
  const first = firstInhabited(distinctCount, isInhabited);
  const fromEnd = firstInhabited(distinctCount - first, (start, end) =>
    isInhabited(distinctCount - end, distinctCount - start),
  );
  bits?.release();
  return first < distinctCount
    ? { min: valueOfPosition(first), max: valueOfPosition(distinctCount - 1 - fromEnd) }
    : null;
}

/** The first place below `limit` that has a row, or `limit`. It is usually small, so the search gallops. */
function firstInhabited(limit: number, isInhabited: (start: number, end: number) => boolean): number {
  let start = 0;
  let end = Math.min(1, limit);
  for (; start < limit && !isInhabited(start, end); end = Math.min(4 * end, limit)) start = end;
  while (end - start > 1) {
    const middle = (start + end) >>> 1;
    if (isInhabited(start, middle)) end = middle;
    else start = middle;
  }
  return start;
}

/** The positions that the filter keeps, if it concerns no other column. */
function ownPositions(index: BitmapIndex, filter: RowSet | null): Positions | null {
  if (!filter) return everyPosition(index);
  return filter instanceof ValueRows && filter.index === index ? filter.positions : null;
}

function everyPosition(index: BitmapIndex): Positions {
  return [0, index.nullCount > 0 ? index.end : index.distinctCount];
}
