import { setOfValues } from '../../core/value-set.js';
import { compareScalars, type Scalar } from '../../core/values.js';
import { type Vector, valueAt } from '../../core/vector.js';
import { allocateNew } from '../../core/vector-ops.js';
import { decodeNumbers } from '../../segment/encoding/decode-numbers.js';
import { OPERATION } from '../../segment/rows/kernels.js';
import { allPages } from '../../segment/rows/pages.js';
import { RowSet } from '../../segment/rows/row-set.js';
import { type ColumnReader, PAGE_ROWS } from '../../segment/segment.js';
import type { BitmapIndex } from './bitmap-index.js';
import { Keys } from './keys.js';
import { rowIdWidth } from './layout.js';
import { rareRows, type SortedColumn, sortByValue } from './sorted-column.js';

/** The part of an index that disagrees with its column, if any does. */
export function findMismatch(index: BitmapIndex, column: ColumnReader): string | undefined {
  const sorted = sortByValue(column);
  const { values, starts, rows } = sorted;
  if (index.rows !== rows.length || index.distinctCount !== values.length) return 'size';
  if (!hasValues(index, values)) return 'dictionary';
  const rowsBefore = index.rowCounter();
  if (starts.some((start, position) => start !== rowsBefore(position))) return 'row counts';
  if (!hasBitmaps(index, sorted)) return 'bitmaps';
  return hasPackedRows(index, rareRows(sorted, index.file.footer.frequent)) ? undefined : 'packed rows';
}

function hasValues(index: BitmapIndex, expected: Vector): boolean {
  const { type } = index;
  let position = 0;
  for (const page of index.dictionary.values([0, index.distinctCount])) {
    // Looking up a page's first value also checks the fence that leads to it.
    const first = new Keys(setOfValues([valueAt(page, 0, type) as Scalar]), false);
    if (!first.areTooLong && index.lookUp(first).positions[0] !== position) return false;
    for (let i = 0; i < page.length; i++, position++) {
      if (compareScalars(valueAt(page, i, type) as Scalar, valueAt(expected, position, type) as Scalar) !== 0)
        return false;
    }
  }
  return true;
}

function hasBitmaps(index: BitmapIndex, { starts, rows }: SortedColumn): boolean {
  const { frequent, cumulative } = index.file.footer;
  const places = new Int32Array(rows.length);
  for (let place = 0; place < rows.length; place++) places[rows[place]] = place;
  return [...frequent, ...cumulative].every(({ position, rows: count }, id) => {
    const [start, end] = id < frequent.length ? [starts[position], starts[position + 1]] : [0, starts[position]];
    const found = rowsOfBitmap(index, id);
    for (let i = 0; i < found.length; i++) if (places[found[i]] < start || places[found[i]] >= end) return false;
    return count === end - start && count === found.length;
  });
}

function rowsOfBitmap(index: BitmapIndex, id: number): Int32Array {
  const pages = allPages(index.rows);
  const set = RowSet.ofPages(index.file.machine, pages, index.rows);
  try {
    index.combine(OPERATION.and, set, set, id);
    return set.list(pages, set.count(), 0, allocateNew);
  } finally {
    set.release();
  }
}

function hasPackedRows({ file, rows }: BitmapIndex, expected: Int32Array): boolean {
  const width = rowIdWidth(rows);
  for (let start = 0; start < expected.length; start += PAGE_ROWS) {
    const layout = {
      kind: 'packed',
      word: file.footer.packed / 4 + (start / 32) * width,
      width,
      base: 0,
      step: 1,
    } as const;
    const found = decodeNumbers(file, layout, Math.min(PAGE_ROWS, expected.length - start), Int32Array, allocateNew);
    if (found.some((row, i) => row !== expected[start + i])) return false;
  }
  return true;
}
