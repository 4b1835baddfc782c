import { type Ranking, rank } from '../../core/rank.js';
import type { Vector } from '../../core/vector.js';
import type { ColumnReader } from '../../segment/segment.js';

/** A column's rows grouped by value: all that an index holds, before it is encoded. */
export interface SortedColumn {
  readonly values: Ranking['values'];
  /** Where each position's rows start in `rows`. NULL's position and the end follow those of the values. */
  readonly starts: Int32Array;
  /** In order of value and then of row. */
  readonly rows: Int32Array;
}

export function pagesOf(column: ColumnReader): Vector[] {
  return column.zones.map((_, page) => column.page(page));
}

/** A counting sort over the values' ranks. */
export function sortByValue(column: ColumnReader): SortedColumn {
  const { values, codes } = rank(pagesOf(column));
  // One spare slot in front lets the cursors of `scatter` end up as the starts.
  const cursors = new Int32Array(values.length + 3);
  tally(codes, cursors);
  accumulate(cursors);
  return { values, rows: scatter(codes, cursors), starts: cursors.subarray(0, values.length + 2) };
}

function tally(codes: Int32Array, cursors: Int32Array): void {
  for (let row = 0; row < codes.length; row++) cursors[codes[row] + 2]++;
}

function accumulate(cursors: Int32Array): void {
  for (let i = 1; i < cursors.length; i++) cursors[i] += cursors[i - 1];
}

function scatter(codes: Int32Array, cursors: Int32Array): Int32Array {
  const rows = new Int32Array(codes.length);
  for (let row = 0; row < codes.length; row++) rows[cursors[codes[row] + 1]++] = row;
  return rows;
}
