import { sum } from '../../core/sum.js';
import { type Task, TimeSlice } from '../../core/threads/tasks.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import { isFloat, isString } from '../../core/values/types.js';
import type { BitmapIndex } from '../../index/bitmap/bitmap-index.js';
import { accumulate, addToTotals, createTotals, type ValueTotals } from '../../index/bitmap/value-totals.js';
import { Cache } from '../../segment/cache.js';
import { Derived } from '../../segment/derived.js';
import {
  type ColumnDefinition,
  hasBitmapIndex,
  type SegmentEntry,
  type Table,
  type TableSchema,
} from '../../table/catalog.js';
import { viewSegment } from '../../table/read/segment-view.js';

/** Milliseconds to add one value of one segment's index to the totals. */
const ENTRY_MS = 7e-6;
/** A worker builds the totals once counts without them have taken this share of the time that building will. */
const DUE_SHARE = 1 / 8;
/** Counts must also have taken this many milliseconds, so that a short process starts no worker. */
const LEAST_DUE_MS = 20;
/** One column's totals take at most this share of the memory limit. */
const MEMORY_SHARE = 1 / 32;

type Segments = readonly SegmentEntry[];

export interface TableTotals {
  /** The first segments of the table. Entries never change, so totals hold while these stay its first. */
  readonly segments: Segments;
  readonly schema: TableSchema;
  readonly columnId: number;
  readonly totals: ValueTotals;
  /** Set by the worker when it is done. A reply would never reach a caller that counts in a tight loop. */
  readonly isComplete: Uint8Array;
}

export const fillTotals: Task<TableTotals, void> = {
  name: 'query.totals',
  async run({ segments, schema, columnId, totals, isComplete }, context): Promise<void> {
    const slice = new TimeSlice();
    for (const entry of segments) {
      const view = viewSegment(context, entry, schema);
      const live = view.deleted && view.liveRows();
      try {
        addToTotals(totals, view.bitmapIndex(columnId) as BitmapIndex, live);
      } finally {
        live?.release();
      }
      if (slice.expired) await slice.renew();
    }
    accumulate(totals);
    Atomics.store(isComplete, 0, 1);
  },
};

/**
 * Keeps one column's table-wide totals. A worker builds them once enough time has gone into counts that they would
 * spare.
 */
export class ColumnTotals {
  private readonly derived = new Derived<Segments, TableTotals>(isStartOf);

  of(table: Table): TableTotals | undefined {
    const kept = this.derived.get(table.segments);
    return kept && Atomics.load(kept.isComplete, 0) === 1 ? kept : undefined;
  }

  /** Records a count that took `ms` to search the segments after the first `covered`. */
  charge(ms: number, covered: number, table: Table, columnId: number, pool: WorkerPool): void {
    if (table.segments.length - covered < 2) return;
    const { schema } = table;
    const { context } = pool;
    const indexesOf = (segments: Segments): BitmapIndex[] =>
      segments.flatMap((entry) => viewSegment(context, entry, schema).bitmapIndex(columnId) ?? []);
    const segments = this.derived.charge(table.segments, ms, () => {
      const flushed = table.segments.filter((entry) => !entry.unflushed);
      if (flushed.length - covered < 2 || !isStartOf(flushed, table.segments)) return undefined;
      const indexes = indexesOf(flushed);
      if (indexes.length < flushed.length) return undefined;
      const buildMs = sum(indexes, (index) => index.distinctCount) * ENTRY_MS;
      // A first count also opens the files, which totals would not have spared it.
      return { version: flushed, price: ms + Math.max(buildMs * DUE_SHARE, LEAST_DUE_MS) };
    });
    const totals = segments && createTotals(indexesOf(segments), context.memory.limit * MEMORY_SHARE);
    if (!totals) return;
    const kept = { segments, schema, columnId, totals, isComplete: new Uint8Array(new SharedArrayBuffer(1)) };
    context.local(Cache).put(this.derived.slotFor(segments), kept, totals.rowsBefore.byteLength);
    // No snapshot is held, so a file may go. Counts then carry on by segment, which also reports any damage.
    pool.run(fillTotals, kept).then(
      () => this.derived.reopen(segments),
      () => undefined,
    );
  }
}

function isStartOf(first: Segments, segments: Segments): boolean {
  for (let i = 0; i < first.length; i++) if (segments[i] !== first[i]) return false;
  return true;
}

/** The cached totals of each column. They are keyed by the table's first segment, and so are freed along with it. */
const byFirstSegment = new WeakMap<SegmentEntry, ColumnTotals[]>();

/** Undefined for a table or column that can have none. */
export function columnTotals({ segments, schema }: Table, column: ColumnDefinition): ColumnTotals | undefined {
  const { id, type } = column;
  if (segments.length < 2 || isString(type) || isFloat(type)) return undefined;
  if (!hasBitmapIndex(schema, column)) return undefined;
  let columns = byFirstSegment.get(segments[0]);
  if (!columns) {
    columns = [];
    byFirstSegment.set(segments[0], columns);
  }
  columns[id] ??= new ColumnTotals();
  return columns[id];
}
