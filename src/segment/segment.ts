import type { Bounds } from '../core/values.js';
import type { BytesVector, Vector } from '../core/vector.js';
import type { Allocate } from '../core/vector-ops.js';

export const MAX_SEGMENT_ROWS = 1 << 20;

/** A page is the unit of decoding, of zone maps and of parallel work. It spans one roaring container. */
export const PAGE_ROWS = 1 << 16;

/** The longest text value, in bytes of UTF-8. */
export const MAX_VALUE_BYTES = 64 << 20;

/** Where a sealed file's bytes are: a name in the database directory, or memory for rows not yet flushed. */
export interface FileRef {
  /** Never reused for other content, so it is also a cache key. */
  readonly name: string;
  readonly size: number;
  readonly memory?: Uint8Array;
}

export interface ZoneMap {
  readonly nullCount: number;
  /** Exact for numbers; long text may be given looser bounds. Null if every row is NULL. */
  readonly bounds: Bounds | null;
}

export interface ColumnSummary extends ZoneMap {
  /** Of non-NULL values. Exact where there is a dictionary, else an estimate. */
  readonly distinctCount: number;
  /** A column with a NULL or a NaN has no order. 'strict' means ascending with no repeats. */
  readonly order: 'none' | 'ascending' | 'strict';
  readonly storedBytes: number;
}

/** A reader that needs a page only briefly, and so can do without the cache. */
export interface Passing {
  /** For a page that is not cached. */
  readonly allocate: Allocate;
  /** Whether to cache a page, given how many bytes of others the thread has read since it last read that one. */
  admits(distance: number): boolean;
}

/** One column of one segment. Rows are numbered from 0 within the segment. */
export interface ColumnReader {
  readonly summary: ColumnSummary;
  /** One for each page. */
  readonly zones: readonly ZoneMap[];
  /** For text or wide integers with few distinct values: the dictionary that all the column's vectors share. Else null. */
  dictionary(): BytesVector | null;
  /** A whole page, decoded and cached. Exact values come in the narrowest array that the column's bounds allow. */
  page(page: number, passing?: Passing): Vector;
  /**
   * The first `count` of the ascending `rows`, of the kind that `page` gives. A whole page is decoded only where that
   * pays, and for numbers never in passing.
   */
  pick(rows: Int32Array, count: number, passing?: Passing): Vector;
}
