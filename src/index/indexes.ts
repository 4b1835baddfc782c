import { corrupt } from '../core/errors.js';
import type { ThreadContext } from '../core/threads/tasks.js';
import type { SqlType } from '../core/values/types.js';
import { isString } from '../core/values/types.js';
import { SealedFile } from '../segment/files/sealed-file.js';
import type { FileFormat } from '../segment/files/sealed-format.js';
import { type ColumnReader, type FileRef, PAGE_ROWS } from '../segment/segment.js';
import { BitmapIndex } from './bitmap/bitmap-index.js';
import { buildBitmapIndex, TARGET_BYTES_PER_ROW } from './bitmap/build.js';
import { BITMAP_FORMAT, type BitmapFooter } from './bitmap/layout.js';
import { findMismatch } from './bitmap/verify.js';
import {
  BLOOM_BITS_PER_VALUE,
  BLOOM_FORMAT,
  BloomFilter,
  type BloomFooter,
  buildBloomFilter,
} from './bloom/bloom-filter.js';
import { type IndexKind, isTermKind } from './kinds.js';
import { buildTermIndex } from './terms/build.js';
import { expectedTermBytes } from './terms/expected-size.js';
import { TERM_FORMAT, type TermFooter, type TermKind } from './terms/layout.js';
import { TermIndex } from './terms/term-index.js';
import { findTermMismatch } from './terms/verify.js';

export { type BitmapIndex, openBitmapIndex } from './bitmap/bitmap-index.js';
export { type BloomFilter, openBloomFilter } from './bloom/bloom-filter.js';
export { openTermIndex, type TermIndex } from './terms/term-index.js';

/** What the rest of the engine needs of a kind of index, besides its reader. */
interface IndexMethod<Footer = unknown> {
  readonly format: FileFormat;
  /** A `brief` index serves a few rows for a short while, so it should be quick to build. */
  build(column: ColumnReader, type: SqlType, rows: number, brief: boolean): Uint8Array;
  /** The part of the file that disagrees with the column, if any does. */
  mismatch(file: SealedFile<Footer>, column: ColumnReader, type: SqlType): string | undefined;
  expectedBytes(column: ColumnReader, type: SqlType, rows: number): number;
}

const BITMAP: IndexMethod<BitmapFooter> = {
  format: BITMAP_FORMAT,
  build: (column, _type, _rows, brief) => buildBitmapIndex(column, !brief),
  mismatch: (file, column, type) => findMismatch(new BitmapIndex(file, type), column),
  expectedBytes({ summary: { distinctCount, order, storedBytes } }, type, rows) {
    const isShuffled = order === 'none';
    // A bitmap takes a bit for each of the segment's rows, or two bytes for each of its own; a packed row takes 2.5.
    const own = distinctCount > 256 ? 2.5 : isShuffled ? Math.min(distinctCount / 8, 2) : 0;
    const layer = isShuffled ? Math.min(Math.max(distinctCount - 3, 0) / 8, TARGET_BYTES_PER_ROW - own) : 0;
    const text = isString(type) ? (3 * storedBytes * distinctCount) / rows : 0;
    return (own + layer) * rows + text;
  },
};

const BLOOM: IndexMethod<BloomFooter> = {
  format: BLOOM_FORMAT,
  build: (column, type, rows) => buildBloomFilter(column, type, rows),
  mismatch: (file, column, type) => (new BloomFilter(file, type).covers(column) ? undefined : 'filter bits'),
  expectedBytes: ({ summary }, _type, rows) =>
    (Math.min(rows, Math.ceil(rows / PAGE_ROWS) * summary.distinctCount) * BLOOM_BITS_PER_VALUE) / 8,
};

function termMethod(kind: TermKind): IndexMethod<TermFooter> {
  return {
    format: TERM_FORMAT,
    build: (column, _type, _rows, brief) => buildTermIndex(kind, column, !brief),
    mismatch: (file, column) => findTermMismatch(new TermIndex(file), kind, column),
    expectedBytes: (column, _type, rows) => expectedTermBytes(kind, column, rows),
  };
}

function methodOf(kind: IndexKind): IndexMethod {
  return isTermKind(kind) ? termMethod(kind) : kind === 'bitmap' ? BITMAP : BLOOM;
}

/** The bytes of a sealed file that indexes one column of a segment of `rows` rows. */
export function buildIndex(
  kind: IndexKind,
  column: ColumnReader,
  type: SqlType,
  rows: number,
  brief = false,
): Uint8Array {
  return methodOf(kind).build(column, type, rows, brief);
}

/** Checks an index file as it is on disk now against its column, and throws 'corrupt' if they differ. */
export function verifyIndex(
  context: ThreadContext,
  kind: IndexKind,
  ref: FileRef,
  column: ColumnReader,
  type: SqlType,
): void {
  const method = methodOf(kind);
  const file = new SealedFile(context, ref, method.format);
  try {
    file.verify();
    const part = method.mismatch(file, column, type);
    if (part) throw corrupt(file.path, `the index does not match its column in its ${part}`);
  } finally {
    file.release();
  }
}

/** About how many bytes `buildIndex` would give. */
export function expectedIndexBytes(kind: IndexKind, column: ColumnReader, type: SqlType, rows: number): number {
  return Math.ceil(methodOf(kind).expectedBytes(column, type, rows));
}
