import { sum } from '../../core/sum.js';
import type { SqlType } from '../../core/values/types.js';
import { type Batch, sliceBatch } from '../../core/vectors/vector.js';
import { concatBatches, expandDictionary } from '../../core/vectors/vector-ops.js';
import type { DeletedRows, SegmentEntry, TableSchema } from '../catalog.js';
import { columnTypes } from '../catalog.js';
import { memoryFileName } from '../files/file-names.js';
import { sliceDeleted } from './deleted-rows.js';
import { plainSize } from './plain-size.js';

/**
 * Queries read a tail as runs, each encoded as a small segment when first read. The tail is cut into as many runs of
 * `LONG_RUN_ROWS` as fit, then one of a multiple of `SHORT_STEP_ROWS`, then the rest. An insert changes only the last
 * runs, so the next query has few rows to encode again. The cuts depend only on the row count, so all processes agree
 * on them.
 */
const LONG_RUN_ROWS = 8192;
const SHORT_STEP_ROWS = 256;

/** Tiny batches are mostly overhead, so a run concatenates its writes once it has this many. */
const MAX_WRITES = 32;

/** Rows that came together. A write stays whole when runs cut across it, so that logging it copies nothing. */
interface Write {
  /** The place of its first row in the tail. */
  readonly offset: number;
  readonly batch: Batch;
}

/** Picks the fewest writes that hold rows `start` up to `end`. The writes are in order, but may overlap. */
function covering(writes: readonly Write[], start: number, end: number): Write[] {
  let covered = start;
  return writes.filter(({ offset, batch }) => {
    if (covered >= end || offset + batch.length <= covered) return false;
    covered = offset + batch.length;
    return true;
  });
}

function rowsBetween(writes: readonly Write[], start: number, end: number): Batch[] {
  let at = start;
  return covering(writes, start, end).map(({ offset, batch }) => {
    const from = at - offset;
    at = Math.min(end, offset + batch.length);
    return at - offset - from === batch.length ? batch : sliceBatch(batch, from, at - offset);
  });
}

/** Consecutive rows of a tail, shared by all the versions of the tail that cut it alike. */
export class TailRun {
  /** The place of its first row in the tail. */
  readonly offset: number;
  readonly rows: number;
  writes: readonly Write[];
  private entry: SegmentEntry | undefined;
  private tailDeleted: DeletedRows | null = null;

  constructor(offset: number, rows: number, writes: readonly Write[], types: readonly SqlType[]) {
    this.offset = offset;
    this.rows = rows;
    this.writes = covering(writes, offset, offset + rows);
    if (this.writes.length > MAX_WRITES) this.batch(types);
  }

  parts(): Batch[] {
    return rowsBetween(this.writes, this.offset, this.offset + this.rows);
  }

  batch(types: readonly SqlType[]): Batch {
    const parts = this.parts();
    if (parts.length === 1) return parts[0];
    const batch = concatBatches(parts, types);
    this.writes = [{ offset: this.offset, batch }];
    return batch;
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
  readonly runs: readonly TailRun[];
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

/** A few rows must not keep a whole segment's dictionary in memory. */
function withoutDictionaries(batch: Batch): Batch {
  if (batch.columns.every((column) => column.kind !== 'dictionary')) return batch;
  const columns = batch.columns.map((column) => (column.kind === 'dictionary' ? expandDictionary(column) : column));
  return { length: batch.length, columns };
}

function writesFrom({ runs }: Tail, start: number): Write[] {
  const writes: Write[] = [];
  for (const run of runs) if (run.offset + run.rows > start) writes.push(...run.writes);
  return writes;
}

export function appendToTail(tail: Tail, added: Batch, types: readonly SqlType[]): Tail {
  const batch = withoutDictionaries(added);
  const rows = tail.rows + batch.length;
  const runs = tail.runs.filter((run) => run.offset + run.rows === runEnd(run.offset, rows));
  const kept = sum(runs, (run) => run.rows);
  const writes = [...writesFrom(tail, kept), { offset: tail.rows, batch }];
  for (let offset = kept, end = 0; offset < rows; offset = end) {
    end = runEnd(offset, rows);
    runs.push(new TailRun(offset, end - offset, writes, types));
  }
  return { ...tail, rows, plainBytes: tail.plainBytes + plainSize(batch), runs };
}

/** Rows `start` up to `end`, deleted ones included. */
export function tailRows(tail: Tail, start: number, end: number): Batch[] {
  return rowsBetween(writesFrom(tail, start), start, end);
}

/** The tail without its first `count` rows. */
export function shortenTail(tail: Tail, count: number, types: readonly SqlType[]): Tail {
  if (count === 0) return tail;
  let rest = emptyTail(tail.start + count);
  for (const batch of tailRows(tail, count, tail.rows)) rest = appendToTail(rest, batch, types);
  return { ...rest, deleted: sliceDeleted(tail.deleted, count, tail.rows) };
}
