import { bytesOf } from '../../core/bytes.js';
import { type ColumnReader, PAGE_ROWS } from '../../segment/segment.js';
import { dictionaryMismatch, hasPackedRun, rowsOfBitmap } from '../bitmap/verify.js';
import { termsOfColumn } from './build.js';
import type { TermKind } from './layout.js';
import type { TermIndex } from './term-index.js';

/** The part of a term index that disagrees with its column, if any does. */
export function findTermMismatch(index: TermIndex, kind: TermKind, column: ColumnReader): string | undefined {
  if (index.kind !== kind) return 'kind';
  const terms = termsOfColumn(kind, column);
  let part = dictionaryMismatch(index, terms, terms.rows);
  if (part) return part;
  const { frequent } = index.file.footer;
  terms.visitRows(
    frequent.map(({ position }) => position),
    PAGE_ROWS,
    (rows, start) => {
      if (!hasPackedRun(index, start, rows)) part = 'packed rows';
    },
    (rows, id) => {
      const isSame = Buffer.compare(bytesOf(rows), bytesOf(rowsOfBitmap(index, id))) === 0;
      if (!isSame || frequent[id].rows !== rows.length) part = 'bitmaps';
    },
  );
  return part;
}
