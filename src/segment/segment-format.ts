import type { BytesLayout, NumberLayout } from './encoding/layout.js';
import type { FileFormat } from './files/sealed-format.js';
import type { ColumnSummary } from './segment.js';

export const SEGMENT_FORMAT: FileFormat = { magic: 'BLSG', version: 1 };

export interface SegmentFooter {
  readonly rows: number;
  /** Three numbers a column: its id, and the offset and length of its packed `ColumnDescription`. */
  readonly columns: readonly number[];
}

/** The larger parts are packed again, so that a query unpacks only those that it uses. */
export interface ColumnDescription {
  readonly summary: ColumnSummary;
  /** Packed `ZoneMap[]`. */
  readonly zones: Uint8Array;
  /** Each a packed `PageDescription`. */
  readonly pages: readonly Uint8Array[];
  /** If present, it has `summary.distinctCount` values, and the pages hold positions in it. */
  readonly dictionary: BytesLayout | null;
}

export interface PageDescription {
  readonly values: NumberLayout | BytesLayout;
  /** 1 for NULL. Null if no row is. */
  readonly nulls: NumberLayout | null;
}
