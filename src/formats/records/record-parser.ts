import { isUtf8 } from 'node:buffer';
import { type Borrowed, borrowedBatch } from '../../core/memory/borrowed.js';
import type { Batch } from '../../core/vectors/vector.js';
import { isLineEnd } from '../ascii.js';
import type { BlockArena } from '../blocks.js';
import {
  type BadRow,
  type Chunk,
  type ColumnPlan,
  type FieldRules,
  NOT_UTF8,
  type ParsedChunk,
  type RecordProblem,
} from './chunk.js';
import { ColumnBuffer } from './column-buffer.js';
import { borrowMemory } from './column-memory.js';

/** Returned in place of a position when the chunk ends inside the record. */
export const UNFINISHED = -1;

/** In place of a deferred field's start: it is NULL, or it was left out. */
export const NULL_FIELD = -1;
export const DEFAULT_FIELD = -2;

const MAX_BATCH_CELLS = 1 << 20;
const MAX_BATCH_ROWS = 1 << 16;

/** Column, start, end, syntax. */
const DEFERRED_WORDS = 4;

/**
 * Parses one chunk into batches. A subclass finds the fields of a record. It scans those that it can, and defers
 * the others, which are stored only once the record is known to be whole: a broken row must not count as evidence.
 */
export abstract class RecordParser {
  protected readonly chunk: Chunk;
  protected readonly bytes: Uint8Array;
  protected readonly columns: readonly ColumnBuffer[];
  /** The current record's keys that should become columns. */
  protected readonly unknownKeys: string[] = [];
  protected row = 0;
  /** Line ends passed so far. */
  protected lines = 0;
  /** The line on which the current record starts. */
  protected recordLine = 0;
  protected blankRows = 0;
  protected closed = false;
  /** Set by `readRecord` for a bad record. */
  protected problem: RecordProblem | undefined;
  /** Set by `readRecord` if what it passed over was no row. */
  protected skipped = false;
  /** The most rows of a batch. */
  protected readonly capacity: number;
  /** If not, each record is checked alone. */
  protected readonly isValidText: boolean;
  private readonly rules: FieldRules;
  private readonly deferred: Int32Array;
  private deferredEnd = 0;
  /** Line ends in the records that are done with. */
  private wholeLines = 0;
  private readonly batches: Borrowed<Batch>[] = [];
  private readonly badRows: BadRow[] = [];
  private readonly newColumns = new Set<string>();

  constructor(chunk: Chunk, plans: readonly ColumnPlan[], rules: FieldRules) {
    this.chunk = chunk;
    this.bytes = chunk.block;
    this.rules = rules;
    this.isValidText = isUtf8(chunk.block.subarray(0, chunk.length));
    this.capacity = Math.ceil(Math.min(MAX_BATCH_CELLS / (plans.length || 1), MAX_BATCH_ROWS, chunk.length + 1));
    const memory = borrowMemory(plans.length, this.capacity);
    this.columns = plans.map((plan, i) => new ColumnBuffer(plan, rules, this.bytes, memory[i]));
    this.deferred = new Int32Array(plans.length * DEFERRED_WORDS);
  }

  /**
   * Reads the record that starts at `from` into row `row`, and returns where the next starts. It may go on through good
   * records, and leave `row` at the last.
   */
  protected abstract readRecord(from: number): number;

  protected defer(column: number, start: number, end: number, syntax: number): void {
    const { deferred, deferredEnd } = this;
    deferred[deferredEnd] = column;
    deferred[deferredEnd + 1] = start;
    deferred[deferredEnd + 2] = end;
    deferred[deferredEnd + 3] = syntax;
    this.deferredEnd += DEFERRED_WORDS;
  }

  parse(arena: BlockArena): ParsedChunk {
    const { columns, batches, badRows, newColumns } = this;
    const { length } = this.chunk;
    const at = this.readRecords(arena);
    if (this.row > 0) this.finishBatch(arena);
    for (const { reader } of columns) reader.conclude();
    const grown = columns.flatMap(({ reader: { evidence }, plan }, i) =>
      evidence === plan.evidence ? [] : [[i, evidence] as const],
    );
    return {
      batches,
      batchBytes: arena.bytes,
      consumed: Math.min(at, length),
      lines: this.wholeLines,
      badRows,
      blankRows: this.blankRows,
      evidence: new Map(grown),
      newColumns: [...newColumns],
      outgrown: newColumns.size > 0 || columns.some(({ reader }) => reader.outgrown),
      closed: this.closed,
    };
  }

  /** Returns where it stopped. */
  private readRecords(arena: BlockArena): number {
    const { length } = this.chunk;
    let at = 0;
    while (at < length) {
      this.recordLine = this.wholeLines;
      const next = this.readRecord(at);
      if (next === UNFINISHED) break;
      if (!this.isValidText && !isUtf8(this.bytes.subarray(at, Math.min(next, length)))) {
        this.problem = { reason: NOT_UTF8, sqlState: '22021' };
      }
      if (this.deferredEnd > 0) this.storeDeferred();
      const { problem } = this;
      if (this.unknownKeys.length > 0)
        for (const key of this.unknownKeys.splice(0)) if (!problem) this.newColumns.add(key);
      if (problem) {
        this.badRows.push({ ...problem, line: this.recordLine, text: this.recordText(at, next) });
        if (problem.fatal || !this.rules.keepGoing) break;
      }
      if (problem || this.skipped) this.dropRow();
      else if (++this.row === this.capacity) this.finishBatch(arena);
      at = next;
      this.wholeLines = this.lines;
    }
    return at;
  }

  protected dropRow(): void {
    for (const column of this.columns) column.clear(this.row);
    this.problem = undefined;
    this.skipped = false;
  }

  private storeDeferred(): void {
    const { deferred, row } = this;
    for (let i = 0; i < this.deferredEnd && !this.problem && !this.skipped; i += DEFERRED_WORDS) {
      const column = this.columns[deferred[i]];
      const start = deferred[i + 1];
      if (start >= 0) this.problem = column.store(row, start, deferred[i + 2], this.recordLine, deferred[i + 3]);
      else this.problem = start === NULL_FIELD ? column.setNull(row) : column.setDefault(row);
    }
    this.deferredEnd = 0;
  }

  private recordText(from: number, next: number): Uint8Array {
    let start = from;
    let end = Math.min(next, this.chunk.length);
    while (start < end && isLineEnd(this.bytes[start])) start++;
    while (end > start && isLineEnd(this.bytes[end - 1])) end--;
    return this.bytes.slice(start, end);
  }

  private finishBatch(arena: BlockArena): void {
    const length = this.row;
    this.row = 0;
    const columns = this.columns.map((column) => column.finish(length, arena));
    this.batches.push(borrowedBatch(length, columns));
  }
}
