import { widthOf } from '../../segment/encoding/bit-packing.js';
import type { FileFormat } from '../../segment/files/sealed-format.js';
import { pagesFor } from '../../segment/rows/pages.js';

export const BITMAP_FORMAT: FileFormat = { magic: 'BLBI', version: 1 };

/** A cold look-up reads one dictionary page and one block of rows, each a few kilobytes. */
export const DICTIONARY_PAGE_VALUES = 512;

/** The header of a sequence in a dictionary page: an f64 and two i32. */
export const SEQUENCE = { first: 0, width: 8, leastGap: 12, bytes: 16 } as const;
/** The width of a sequence whose numbers follow as doubles. */
export const UNPACKED = -1;

/**
 * A value with at least this many rows is frequent, and gets a bitmap. With fewer, setting each row's bit costs less
 * than a pass over a bitmap. Plans also count one bitmap as the work of this many packed rows.
 */
export function bitmapWeight(segmentRows: number): number {
  return pagesFor(segmentRows) * 256;
}

/** The bits that a packed row id takes. */
export function rowIdWidth(segmentRows: number): number {
  return Math.max(1, widthOf(segmentRows - 1));
}

/** Where a piece is in the file. */
export type Extent = readonly [offset: number, length: number];

export interface StoredBitmap {
  readonly position: number;
  readonly rows: number;
  readonly extent: Extent;
}

export interface DictionaryFooter {
  readonly distinctCount: number;
  /** Whether values are held as numbers, or else as text or wide integers. */
  readonly numeric: boolean;
  /** The first value of each page. */
  readonly fences: Extent;
  /** The 32-bit offset of each page, and of the end of the last. */
  readonly directory: Extent;
}

export interface ListsFooter {
  readonly rows: number;
  readonly nullCount: number;
  readonly dictionary: DictionaryFooter;
  /** The rows that have the value at each of these positions. */
  readonly frequent: readonly StoredBitmap[];
  /** The offset of the rows of all other values, in order of value and then of row, packed at `rowIdWidth` bits. */
  readonly packed: number;
}

export interface BitmapFooter extends ListsFooter {
  /** The range layer: the rows that have any value before each of these positions. */
  readonly cumulative: readonly StoredBitmap[];
}
