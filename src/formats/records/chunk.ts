// Text is parsed a chunk at a time, on any thread. These are the plain data that go there and back.

import type { ErrorCode } from '../../core/errors.js';
import type { Borrowed } from '../../core/memory/borrowed.js';
import type { SqlType } from '../../core/values/types.js';
import type { Value } from '../../core/values/values.js';
import type { Batch } from '../../core/vectors/vector.js';
import type { Evidence } from './evidence.js';
import type { MarkCustom } from './mark-custom.js';
import type { Spelling } from './spellings.js';

/** Scanners look this far past the end of a chunk, and never use what they see there. */
const LOOKAHEAD_BYTES = 64;

export interface Chunk {
  /** `length` bytes of text, then room for an end mark and for fields with their escapes undone. */
  readonly block: Uint8Array;
  readonly length: number;
  /** Unless this is the input's last chunk, a record that runs into its end is left for the next. */
  readonly last: boolean;
}

/** Where a chunk lies in its input's content. */
export interface TextSpan extends Pick<Chunk, 'length' | 'last'> {
  readonly offset: number;
}

export function blockSizeFor(length: number): number {
  return 2 * (length + LOOKAHEAD_BYTES);
}

/** Where the room for unescaped fields starts. The text itself stays as it is, since it may be parsed again. */
export function spareStart(chunk: Chunk): number {
  return chunk.length + LOOKAHEAD_BYTES;
}

export function chunkOf(text: Uint8Array, last: boolean): Chunk {
  const block = new Uint8Array(blockSizeFor(text.length));
  block.set(text);
  return { block, length: text.length, last };
}

/** The table column that a field of an outside file goes to. */
export interface TargetColumn {
  readonly name: string;
  readonly type: SqlType;
  readonly nullable: boolean;
  readonly defaultValue: Value;
  /** Whether its default is computed later, for the rows that are marked `LEFT_OUT`. */
  readonly computesDefault?: boolean;
}

/** How to read one column from text. */
export interface ColumnPlan extends TargetColumn {
  /** The JSON key that the column was made for, as it was written. */
  readonly key?: string;
  readonly spelling: Spelling;
  readonly evidence: Evidence;
  /** Whether the type is a guess, so that a value that does not fit is evidence and not an error. */
  readonly inferred: boolean;
  /** Whether every value is examined for evidence. Otherwise only those that the fast scanners cannot read are. */
  readonly examineAll: boolean;
}

/** What holds for all the columns of one input. */
export interface FieldRules {
  /** Values are spelled as in SQL. */
  readonly strict: boolean;
  /** Readings that the input's dialect rules out. */
  readonly ruledOut: number;
  readonly marks: MarkCustom;
  /** The name of the zone that a TIMESTAMPTZ is in if it states none. */
  readonly timeZone: string;
  /** Whether to go on after a bad row. */
  readonly keepGoing: boolean;
}

export const NOT_UTF8 = 'the text is not UTF-8; name its encoding with --encoding, such as windows-1252 or utf-16le';

export const HALF_PAIR = 'is not valid Unicode: it has an escape for half of a surrogate pair';

export interface RecordProblem {
  readonly reason: string;
  readonly column?: string;
  readonly code?: ErrorCode;
  readonly sqlState?: string;
  /** No later row can be found. */
  readonly fatal?: boolean;
}

export function missingValue(column: string): RecordProblem {
  return { reason: 'the value is missing, but the column is NOT NULL', column, code: 'constraint', sqlState: '23502' };
}

export interface BadRow extends RecordProblem {
  /** From 0 within a chunk, until the chunk's place in the file is known. */
  readonly line: number;
  readonly text: Uint8Array;
}

export interface ParsedChunk {
  /** With a vector for each planned column. */
  readonly batches: readonly Borrowed<Batch>[];
  readonly batchBytes: number;
  /** Less than the chunk's length if its last record is unfinished. */
  readonly consumed: number;
  readonly lines: number;
  readonly badRows: readonly BadRow[];
  readonly blankRows: number;
  /** By column, where it has grown. */
  readonly evidence: ReadonlyMap<number, Evidence>;
  /** JSON keys, as they were written, that have no column of their own yet. */
  readonly newColumns: readonly string[];
  /** Some values did not fit the plan, so the batches are of no use. */
  readonly outgrown: boolean;
  /** The chunk holds the bracket that ends a JSON array. */
  readonly closed: boolean;
}
