import type { Field } from '../../core/types.js';
import type { ReadOptions } from '../../formats/read-options.js';
import type { TableSchema } from '../catalog.js';

/** A path, bytes, or a stream of bytes such as a Node `Readable`. Any of them may be gzipped. */
export type LoadInput = string | Uint8Array | AsyncIterable<Uint8Array | string>;
export type LoadSource = LoadInput | readonly LoadInput[];

export interface LoadProgress {
  /** Of the source as stored, so compressed bytes for gzip. Starts again if the source must be read a second time. */
  readonly bytes: number;
  /** Undefined for a stream. */
  readonly totalBytes: number | undefined;
  readonly rows: number;
}

export interface LoadOptions extends ReadOptions {
  /** The columns that the source's fields go to, in order. The others take their defaults. */
  readonly columns?: readonly string[];
  /** Columns that get a bitmap index in the same pass, when the load creates the table. */
  readonly index?: readonly string[];
  /** A CSV file that receives bad rows and their reasons. Without it, a bad row fails the load. */
  readonly rejects?: string;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: LoadProgress) => void;
}

/** The schema that goes with a `.tbl` file's name, such as 'lineitem', if there is one. */
export type StandardSchemas = (name: string) => TableSchema | undefined;

export interface LoadResult {
  readonly rows: number;
  readonly rejected: number;
  /** Whether the load created the table. */
  readonly created: boolean;
  readonly columns: readonly Field[];
  /** What was passed over or converted on the way, in sentences for the user. */
  readonly notes: readonly string[];
}
