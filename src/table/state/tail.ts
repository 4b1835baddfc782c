import type { SqlType } from '../../core/types.js';
import { type Batch, sliceBatch } from '../../core/vector.js';
import { concatBatches } from '../../core/vector-ops.js';
import type { DeletedRows, SegmentEntry, TableSchema } from '../catalog.js';
import { columnTypes } from '../catalog.js';
import { memoryFileName } from '../file-names.js';
import { sliceDeleted } from './deleted-rows.js';
import { plainSize } from './plain-size.js';

/**
 * A tail is cut into runs: whole long ones, one of whole short steps, and the rest. So a query after an insert
 * encodes under 256 rows again, and seldom up to 8,192. The cuts depend on the row count alone, which keeps every
 * process's view of one commit the same.
 */
const LONG_RUN_ROWS = 8192;
const SHORT_STEP_ROWS = 256;

/** A batch of one row is mostly overhead, so a run joins its parts once it has this many. */
const MAX_PARTS = 32;

/** Consecutive rows of a tail, shared by all the versions of the tail that cut it alike. */
export class Run {
  /** The place of its first row in the tail. */
  readonly offset: number;
  readonly rows: number;
  parts: readonly Batch[];
  private entry: SegmentEntry | undefined;
  private tailDeleted: DeletedRows | null = null;

  constructor(offset: number, rows: number, parts: readonly Batch[], types: readonly SqlType[]) {
    this.offset = offset;
    this.rows = rows;
    this.parts = parts;
    if (parts.length > MAX_PARTS) this.batch(types);
  }

  batch(types: readonly SqlType[]): Batch {
    if (this.parts.length > 1) this.parts = [concatBatches(this.parts, types)];
    return this.parts[0];
  }

  /** The run as a segment in memory, given the whole tail's deleted rows. */
  segment(schema: TableSchema, tailDeleted: DeletedRows | null): SegmentEntry {
    this.entry ??= this.describe(schema);
    if (tailDeleted !== this.tailDeleted) {
      this.entry = { ...this.entry, deleted: sliceDeleted(tailDeleted, this.offset, this.offset + this.rows) };
      this.tailDeleted = tailDeleted;
    }
    return this.entry;
  }

  private describe(schema: TableSchema): SegmentEntry {
    const unflushed = this.batch(columnTypes(schema));
    const data = { name: memoryFileName(), size: 0 };
    return { rows: this.rows, plainBytes: plainSize(unflushed), data, indexFiles: {}, deleted: null, unflushed };
  }
}

/** A table's newest rows, in the order written. They are durable in the commit log and have no file yet. */
export interface Tail {
  /** How many rows have left the tail over the table's life. Two tails with equal starts number their rows alike. */
  readonly start: number;
  readonly rows: number;
  readonly plainBytes: number;
  readonly runs: readonly Run[];
  /** May cover fewer rows than the tail has. */
  readonly deleted: DeletedRows | null;
}

export function emptyTail(start: number): Tail {
  return { start, rows: 0, plainBytes: 0, runs: [], deleted: null };
}

function runEnd(offset: number, rows: number): number {
  if (rows - offset >= LONG_RUN_ROWS) return offset + LONG_RUN_ROWS;
  return rows - offset >= SHORT_STEP_ROWS ? rows - (rows % SHORT_STEP_ROWS) : rows;
}

function sliceParts(pieces: readonly Pick<Run, 'offset' | 'rows' | 'parts'>[], start: number, end: number): Batch[] {
  const slices: Batch[] = [];
  for (const { offset, rows, parts } of pieces) {
    if (offset >= end || offset + rows <= start) continue;
    let at = offset;
    for (const part of parts) {
      const from = Math.max(start - at, 0);
      const to = Math.min(end - at, part.length);
      if (from < to) slices.push(to - from === part.length ? part : sliceBatch(part, from, to));
      at += part.length;
    }
  }
  return slices;
}

export function appendToTail(tail: Tail, batch: Batch, types: readonly SqlType[]): Tail {
  const rows = tail.rows + batch.length;
  const pieces = [...tail.runs, { offset: tail.rows, rows: batch.length, parts: [batch] }];
  const runs: Run[] = [];
  for (let offset = 0, end = 0; offset < rows; offset = end) {
    end = runEnd(offset, rows);
    const old = tail.runs.at(runs.length);
    const unchanged = old?.offset === offset && old.rows === end - offset;
    runs.push(unchanged ? old : new Run(offset, end - offset, sliceParts(pieces, offset, end), types));
  }
  return { ...tail, rows, plainBytes: tail.plainBytes + plainSize(batch), runs };
}

/** Rows `start` up to `end`, deleted ones included. There must be at least one. */
export function tailRows(tail: Tail, start: number, end: number, types: readonly SqlType[]): Batch {
  const slices = sliceParts(tail.runs, start, end);
  return slices.length === 1 ? slices[0] : concatBatches(slices, types);
}

/** The tail without its first `count` rows. */
export function shortenTail(tail: Tail, count: number, types: readonly SqlType[]): Tail {
  if (count === 0) return tail;
  const empty = emptyTail(tail.start + count);
  if (count === tail.rows) return empty;
  const rest = appendToTail(empty, tailRows(tail, count, tail.rows, types), types);
  return { ...rest, deleted: sliceDeleted(tail.deleted, count, tail.rows) };
}
