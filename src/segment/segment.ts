import type { SpillPieces } from '../core/system/spill-file.js';
import type { ValueSet } from '../core/values/value-set.js';
import type { Bounds } from '../core/values/values.js';
import type { BytesVector, Vector } from '../core/vectors/vector.js';
import type { Allocate } from '../core/vectors/vector-ops.js';
import type { RowSet } from './rows/row-set.js';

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
  /** For a temporary table, whose files have no place in the directory. */
  readonly temporary?: SpillPieces;
}

export interface ZoneMap {
  readonly nullCount: number;
  /** Exact for numbers; long text may be given looser bounds. Null if every row is NULL. */
  readonly bounds: Bounds | null;
}

export interface ColumnSummary extends ZoneMap {
  /** The number of distinct non-NULL values. It is exact where there is a dictionary, else an estimate. */
  readonly distinctCount: number;
  /** A column with a NULL or a NaN has no order. 'strict' means ascending with no repeats. */
  readonly order: 'none' | 'ascending' | 'strict';
  readonly storedBytes: number;
}

/** The values of one column that pass a filter. */
export interface Domain {
  readonly set: ValueSet;
  readonly nulls: boolean;
}

/** Whole numbers from `min` to `max`. Bit `n` stands for `min + n`. */
export interface KeyTable {
  readonly min: number;
  readonly max: number;
  readonly words: Int32Array;
}

/** Keeps only the rows of a set that pass. */
export type RowTest = (rows: RowSet) => void;

/** One column of one segment. Rows are numbered from 0 within the segment. */
export interface ColumnReader {
  readonly summary: ColumnSummary;
  /** One for each page. */
  readonly zones: readonly ZoneMap[];
  /** Whether `dictionary` gives one. Asking reads nothing. */
  readonly hasDictionary: boolean;
  /** For text or wide integers with few distinct values: the dictionary that all the column's vectors share. Else null. */
  dictionary(): BytesVector | null;
  /** A whole page. Exact values come in the narrowest array that the column's bounds allow. */
  page(page: number, allocate?: Allocate): Vector;
  /** The first `count` of the ascending `rows`, of the kind that `page` gives. Only the blocks that they need are read. */
  pick(rows: Int32Array, count: number, allocate?: Allocate): Vector;
  /** A test that kernels run on the stored values, if the column and the domain allow one. */
  test?(domain: Domain): RowTest | undefined;
  /** The same, for being one of the keys. NULL is none. */
  testKeys?(keys: KeyTable): RowTest | undefined;
}
