// Outside files as a query reads them. All of it is plain data, so any thread can read any part.

import type { SpillFile } from '../../core/system/spill-file.js';
import type { Field } from '../../core/values/types.js';
import type { Scalar } from '../../core/values/values.js';
import type { Conversion } from '../../formats/binary/conform.js';
import type { SharedFile } from '../../formats/input/stored-bytes.js';
import type { ParquetSchema, ParquetSlice } from '../../formats/parquet/slices.js';
import type { FieldRules, TextSpan } from '../../formats/records/chunk.js';
import type { TextLayout } from '../../formats/records/parse-chunk.js';
import type { DestinationState } from '../../table/load/destination.js';

/** A file that each thread opens only while it reads there, since a glob may match thousands. */
export interface FileAtPath {
  readonly path: string;
  readonly size: number;
  readonly modified: number;
}

interface Part<Kind extends string, Run> {
  readonly kind: Kind;
  /** The path as the user would know it. */
  readonly name: string;
  /** For each column that the file has, its place in the set. */
  readonly columns: readonly number[];
  /** By their places, the values of the columns that come from the path. The set's other columns are NULL here. */
  readonly constants: Readonly<Record<number, Scalar | null>>;
  /** Runs of rows, in order, that can each be read alone. */
  readonly runs: readonly Run[];
}

export interface ParquetPart extends Part<'parquet', ParquetSlice> {
  readonly file: FileAtPath | SharedFile;
  readonly schema: ParquetSchema;
  readonly conversions: readonly Conversion[];
}

export interface TextPart extends Part<'text', TextSpan> {
  readonly file: FileAtPath | SharedFile;
  readonly layout: TextLayout;
  readonly rules: FieldRules;
}

/** Where each column of some rows lies in a temporary file. */
export interface SpooledRun {
  readonly pieces: readonly { readonly position: number; readonly bytes: number; readonly length: number }[];
}

/** A file that can only be read from its start, and so was copied out by columns. */
export interface SpooledPart extends Part<'spooled', SpooledRun> {
  readonly spool: SpillFile;
}

export type FilePart = ParquetPart | TextPart | SpooledPart;

/** The files that one item of FROM names, as a table with the union of their columns. */
export interface FileSet {
  readonly label: string;
  readonly fields: readonly Field[];
  readonly parts: readonly FilePart[];
  /** An estimate, for text that has not been read through. */
  readonly rows: number;
  /** What the columns' types and spellings were decided from. */
  readonly evidence: DestinationState;
  /** Whether that came from the first rows alone. Reading then fails at the first row that says otherwise. */
  readonly guessed: boolean;
  /**
   * The places of the fields that the statement names, as the binder notes them. A guess is checked for all of these,
   * read or not: `n = 0.5` is folded away if `n` is taken for an integer.
   */
  readonly named: Set<number>;
}
