import { setOfValues } from '../../core/values/value-set.js';
import { compareScalars, type Scalar } from '../../core/values/values.js';
import { type Vector, valueAt } from '../../core/vectors/vector.js';
import { allocateNew } from '../../core/vectors/vector-ops.js';
import { decodeNumbers } from '../../segment/encoding/decode-numbers.js';
import { OPERATION } from '../../segment/rows/kernels.js';
import { allPages } from '../../segment/rows/pages.js';
import { RowSet } from '../../segment/rows/row-set.js';
import { type ColumnReader, PAGE_ROWS } from '../../segment/segment.js';
import type { BitmapIndex } from './bitmap-index.js';
import { Keys } from './keys.js';
import { rowIdWidth } from './layout.js';
import type { RowLists } from './row-lists.js';
import { type CountedValues, rareRows, type SortedColumn, sortByValue } from './sorted-column.js';

/** The part of an index that disagrees with its column, if any does. */
export function findMismatch(index: BitmapIndex, column: ColumnReader): string | undefined {
  const sorted = sortByValue(column);
  const part = dictionaryMismatch(index, sorted, sorted.rows.length);
  if (part) return part;
  if (!hasBitmaps(index, sorted)) return 'bitmaps';
  return hasPackedRows(index, rareRows(sorted, index.file.footer.frequent)) ? undefined : 'packed rows';
}

export function dictionaryMismatch(
  index: RowLists,
  { values, starts }: CountedValues,
  rows: number,
): string | undefined {
  if (index.rows !== rows || index.distinctCount !== values.length) return 'size';
  if (!hasValues(index, values)) return 'dictionary';
  const rowsBefore = index.rowCounter();
  return starts.some((start, position) => start !== rowsBefore(position)) ? 'row counts' : undefined;
}

function hasValues(index: RowLists, expected: Vector): boolean {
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

export function rowsOfBitmap(index: RowLists, id: number): Int32Array {
  const pages = allPages(index.rows);
  const set = RowSet.ofPages(index.file.machine, pages, index.rows);
  try {
    index.combine(OPERATION.and, set, set, id);
    return set.list(pages, set.count(), 0, allocateNew);
  } finally {
    set.release();
  }
}

function hasPackedRows(index: BitmapIndex, expected: Int32Array): boolean {
  for (let start = 0; start < expected.length; start += PAGE_ROWS)
    if (!hasPackedRun(index, start, expected.subarray(start, start + PAGE_ROWS))) return false;
  return true;
}

/** Whether up to a page of packed rows are as expected. `start` is a multiple of 32. */
export function hasPackedRun({ file, rows }: RowLists, start: number, expected: Int32Array): boolean {
  const width = rowIdWidth(rows);
  const layout = {
    kind: 'packed',
    word: file.footer.packed / 4 + (start / 32) * width,
    width,
    base: 0,
    step: 1,
  } as const;
  const found = decodeNumbers(file, layout, expected.length, Int32Array, allocateNew);
  return expected.every((row, i) => row === found[i]);
}
