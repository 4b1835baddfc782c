import { setOfValues } from '../../core/value-set.js';
import { compareScalars, type Scalar } from '../../core/values.js';
import { type Vector, valueAt } from '../../core/vector.js';
import type { ColumnReader } from '../../segment/segment.js';
import type { Bitset } from '../rows/bitset.js';
import type { BitmapIndex } from './bitmap-index.js';
import type { BitmapFooter } from './layout.js';
import { type SortedColumn, sortByValue } from './sorted-column.js';

/** The part of an index that disagrees with its column, if any does. */
export function findMismatch(index: BitmapIndex, footer: BitmapFooter, column: ColumnReader): string | undefined {
  const sorted = sortByValue(column);
  const { values, starts, rows } = sorted;
  if (index.rows !== rows.length || index.distinctCount !== values.length) return 'size';
  if (!hasValues(index, values)) return 'dictionary';
  if (starts.some((start, position) => start !== index.rowsBefore(position))) return 'row counts';

  const { frequent, cumulative } = footer;
  const isSound = [...frequent, ...cumulative].every(({ position, rows: count }, id) => {
    const [start, end] = id < frequent.length ? [starts[position], starts[position + 1]] : [0, starts[position]];
    return count === end - start && holdsExactly(index.bitmap(id), rows, start, end);
  });
  if (!isSound) return 'bitmaps';
  return hasPackedRows(index, sorted, new Set(frequent.map(({ position }) => position))) ? undefined : 'packed rows';
}

function hasValues(index: BitmapIndex, expected: Vector): boolean {
  const { type, dictionary } = index;
  const pages: Vector[] = [];
  dictionary.appendValues(0, index.distinctCount, pages);
  let position = 0;
  for (const page of pages) {
    // Looking up a page's first value also checks the fence that leads to it.
    const first = valueAt(page, 0, type) as Scalar;
    if (dictionary.positionsOf(setOfValues([first]))[0] !== position) return false;
    for (let i = 0; i < page.length; i++, position++) {
      if (compareScalars(valueAt(page, i, type) as Scalar, valueAt(expected, position, type) as Scalar) !== 0)
        return false;
    }
  }
  return true;
}

function holdsExactly(bits: Bitset, rows: Int32Array, start: number, end: number): boolean {
  return bits.count() === end - start && bits.countAmong(rows, start, end) === end - start;
}

function hasPackedRows(index: BitmapIndex, { starts, rows }: SortedColumn, frequent: Set<number>): boolean {
  const packed = new Int32Array(index.packed.length);
  index.packed.copy(0, packed.length, packed, 0);
  for (let position = 0, at = 0; position < index.end; position++) {
    if (frequent.has(position)) continue;
    for (let i = starts[position]; i < starts[position + 1]; i++) if (packed[at++] !== rows[i]) return false;
  }
  return true;
}
