import { corrupt } from '../core/errors.js';
import type { ThreadContext } from '../core/tasks.js';
import type { SqlType } from '../core/types.js';
import { isString } from '../core/types.js';
import { SealedFile } from '../segment/sealed-file.js';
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

export { type BitmapIndex, openBitmapIndex } from './bitmap/bitmap-index.js';
export { type BloomFilter, openBloomFilter } from './bloom/bloom-filter.js';
export { buildBitmapIndex };

type IndexKind = 'bitmap' | 'bloom';

/** The bytes of a sealed file that indexes one column of a segment of `rows` rows. */
export function buildIndex(kind: IndexKind, column: ColumnReader, type: SqlType, rows: number): Uint8Array {
  return kind === 'bitmap' ? buildBitmapIndex(column) : buildBloomFilter(column, type, rows);
}

/** Checks an index file as it is on disk now against its column, and throws 'corrupt' if they differ. */
export function verifyIndex(
  context: ThreadContext,
  kind: IndexKind,
  ref: FileRef,
  column: ColumnReader,
  type: SqlType,
): void {
  const file = new SealedFile(context, ref, kind === 'bitmap' ? BITMAP_FORMAT : BLOOM_FORMAT);
  try {
    file.verify();
    const part =
      kind === 'bitmap'
        ? bitmapMismatch(file as SealedFile<BitmapFooter>, column, type)
        : bloomMismatch(file as SealedFile<BloomFooter>, column, type);
    if (part) throw corrupt(file.path, `the index does not match its column in its ${part}`);
  } finally {
    file.release();
  }
}

function bitmapMismatch(file: SealedFile<BitmapFooter>, column: ColumnReader, type: SqlType): string | undefined {
  return findMismatch(new BitmapIndex(file, type), column);
}

function bloomMismatch(file: SealedFile<BloomFooter>, column: ColumnReader, type: SqlType): string | undefined {
  return new BloomFilter(file, type).covers(column) ? undefined : 'filter bits';
}

/** About how many bytes `buildIndex` would give, from the column's summary alone. It assumes no skew. */
export function expectedIndexBytes(kind: IndexKind, { summary }: ColumnReader, type: SqlType, rows: number): number {
  const { distinctCount, order, storedBytes } = summary;
  if (kind === 'bloom')
    return Math.ceil((Math.min(rows, Math.ceil(rows / PAGE_ROWS) * distinctCount) * BLOOM_BITS_PER_VALUE) / 8);
  const isShuffled = order === 'none';
  // A bitmap takes a bit for each of the segment's rows, or two bytes for each of its own; a packed row takes 2.5.
  const own = distinctCount > 256 ? 2.5 : isShuffled ? Math.min(distinctCount / 8, 2) : 0;
  const layer = isShuffled ? Math.min(Math.max(distinctCount - 3, 0) / 8, TARGET_BYTES_PER_ROW - own) : 0;
  const text = isString(type) ? (3 * storedBytes * distinctCount) / rows : 0;
  return Math.ceil((own + layer) * rows + text);
}
