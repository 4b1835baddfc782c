import type { Batch } from '../../core/vectors/vector.js';
import { PAGE_ROWS } from '../../segment/segment.js';
import type { ColumnDefinition } from '../catalog.js';
import type { SegmentView } from './segment-view.js';

/** A segment's rows a page at a time, deleted ones included. */
export function* pagesOf(view: SegmentView, columns: readonly ColumnDefinition[]): Iterable<Batch> {
  const readers = columns.map((column) => view.column(column));
  for (let start = 0; start < view.rows; start += PAGE_ROWS) {
    const length = Math.min(PAGE_ROWS, view.rows - start);
    yield { length, columns: readers.map((reader) => reader.page(start / PAGE_ROWS)) };
  }
}

/** `rows` must ascend. */
export function pickRows(view: SegmentView, columns: readonly ColumnDefinition[], rows: Int32Array): Batch {
  return { length: rows.length, columns: columns.map((column) => view.column(column).pick(rows, rows.length)) };
}
