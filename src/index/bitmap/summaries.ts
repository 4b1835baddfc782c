// What an index can say of its column among some rows.

import type { Bounds, Scalar } from '../../core/values/values.js';
import { type Vector, valueAt } from '../../core/vectors/vector.js';
import { gatherVector } from '../../core/vectors/vector-ops.js';
import type { RowSet } from '../../segment/rows/row-set.js';
import type { BitmapIndex } from './bitmap-index.js';
import { countPositions, type Positions } from './positions.js';
import type { RowLists } from './row-lists.js';

export interface IndexValueCounts {
  /** The values that occur in at least one row, ascending, with NULL last. */
  readonly values: Vector;
  readonly counts: Int32Array;
  /** The sum of the counts. */
  readonly total: number;
}

/** Counts the values at some positions, by default all. With no set of rows, that reads only the dictionary. */
export function countValues(
  index: RowLists,
  among: RowSet | null,
  positions: Positions = [0, index.nullCount > 0 ? index.end : index.distinctCount],
): IndexValueCounts {
  const rowsBefore = among ? index.rowCounterAmong(among, positions[0], positions.at(-1)) : index.rowCounter();
  const counts = new Int32Array(countPositions(positions));
  const ranks = new Int32Array(counts.length);
  let found = 0;
  let total = 0;
  for (let i = 0, rank = 0; i < positions.length; i += 2) {
    for (let at = positions[i], before = rowsBefore(at); at < positions[i + 1]; at++, rank++) {
      const count = rowsBefore(at + 1) - before;
      if (count === 0) continue;
      counts[found] = count;
      ranks[found++] = rank;
      before += count;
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

/** Among a set's rows, or with none among all. Null if none of them has a value. */
export function findExtremes(index: BitmapIndex, among: RowSet | null): Bounds | null {
  const { distinctCount } = index;
  const isInhabited = (start: number, end: number): boolean => {
    if (!among) return true;
    const rows = among.copy();
    try {
      index.rowsAt([start, end]).narrow(rows);
      return rows.count() > 0;
    } finally {
      rows.release();
    }
  };
  const valueOfPosition = (position: number): Scalar =>
    valueAt(index.valuesAt([position, position + 1]), 0, index.type) as Scalar;
  const first = firstInhabited(distinctCount, isInhabited);
  const fromEnd = firstInhabited(distinctCount - first, (start, end) =>
    isInhabited(distinctCount - end, distinctCount - start),
  );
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
