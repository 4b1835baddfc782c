// A Parquet file is read in slices of row groups. They are plain data, so any thread can take one.
import type { SchemaTree } from 'hyparquet';
import type { CompressionCodec } from './hyparquet/reader.js';
import type { ChunkStatistics } from './read-statistics.js';

/** The pages of one innermost field in one row group. */
export interface ColumnChunk {
  /** The names of the column and of the fields within it. */
  readonly path: readonly string[];
  readonly codec: CompressionCodec;
  /** Where the pages lie in the file. */
  readonly start: number;
  readonly end: number;
  /** NULLs included. */
  readonly values: number;
}

export interface GroupColumn {
  /** One for each innermost field, in the schema's order. */
  readonly chunks: readonly ColumnChunk[];
  readonly statistics: ChunkStatistics;
}

/** Rows `start` up to `end` of a row group. */
export interface RowRange {
  readonly start: number;
  readonly end: number;
}

export interface ParquetSlice extends RowRange {
  /** Tells the row group from every other, in any file. */
  readonly group: string;
  /** For each of the file's columns. */
  readonly columns: readonly (GroupColumn | undefined)[];
  /** The average size of a value in the row group, before compression. */
  readonly valueBytes: number;
  /** The rows of the file before the row group. */
  readonly firstRow: number;
}

/** The fields of each of the file's columns. */
export type ParquetSchema = readonly SchemaTree[];

/** The slice with only the file's columns that are `wanted`, which is less to clone for another thread. */
export function withColumns(slice: ParquetSlice, wanted: ReadonlySet<number>): ParquetSlice {
  return { ...slice, columns: slice.columns.map((column, i) => (wanted.has(i) ? column : undefined)) };
}
