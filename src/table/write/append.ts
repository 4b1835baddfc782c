import { BitloomError } from '../../core/errors.js';
import type { Batch } from '../../core/vector.js';
import { concatBatches, totalLength } from '../../core/vector-ops.js';
import type { WorkerPool } from '../../core/worker-pool.js';
import { columnTypes, type SegmentEntry, type TableSchema } from '../catalog.js';
import { settleAll } from '../disk.js';
import { inParallel } from '../in-parallel.js';
import { mergeRows, mergeSegments } from '../keys/merge-on-write.js';
import { SegmentCutter, type SegmentLimits, type SegmentTarget, writeSegmentTask } from '../segment-builder.js';
import { plainSize } from '../state/plain-size.js';
import { type TableState, withCurrentIndexes } from '../state/table-state.js';
import { appendToTail, type Tail } from '../state/tail.js';
import { convertSegmentTask, needsConverting } from './convert.js';
import { checkNotNull } from './not-null.js';
import { installRewrite, rewriteTask, tailSource } from './rewrite.js';
import type { Staging } from './staging.js';

/** A write up to this size goes to the tail, on the caller's thread. A larger one gets its own files, from a worker. */
const SMALL_WRITE = { rows: 8192, bytes: 2 * 2 ** 20 };

/** A tail of this size is flushed in the background. It bounds what a query may have to encode, and an open to replay. */
const FULL_TAIL = { rows: 32_768, bytes: 8 * 2 ** 20 };

/** A writer that gets this far ahead of the background flush does the flush itself. */
const OVERFULL = 4;

/** Where a transaction's work is done. The staging is made at first use, since most small writes need none. */
export interface Workplace {
  readonly pool: WorkerPool;
  readonly limits: SegmentLimits;
  readonly staging: Staging;
}

/** 1 or more when the tail should be flushed. */
export function tailFullness(tail: Tail, limits: SegmentLimits): number {
  return Math.max(tail.rows / Math.min(FULL_TAIL.rows, limits.segmentRows), tail.plainBytes / FULL_TAIL.bytes);
}

export async function flushTail(place: Workplace, table: TableState): Promise<TableState> {
  let next = table;
  while (next.tail.rows > 0) {
    const rewrite = {
      target: place.staging.target(next.schema),
      sources: [tailSource(next, place.limits.segmentRows)],
    };
    next = installRewrite(next, rewrite, await place.pool.run(rewriteTask, rewrite));
  }
  return next;
}

function isSmall(batches: readonly Batch[]): boolean {
  if (totalLength(batches) > SMALL_WRITE.rows) return false;
  return batches.reduce((bytes, batch) => bytes + plainSize(batch), 0) <= SMALL_WRITE.bytes;
}

async function appendSmall(place: Workplace, before: TableState, batches: readonly Batch[]): Promise<TableState> {
  const { schema } = before;
  const types = columnTypes(schema);
  const rows = batches.length === 1 ? batches[0] : concatBatches(batches, types);
  checkNotNull(rows, schema);
  const { table, batch } =
    schema.model === 'duplicate' ? { table: before, batch: rows } : await mergeRows(place.pool.context, before, rows);
  const next = { ...table, tail: appendToTail(table.tail, batch, types) };
  return tailFullness(next.tail, place.limits) < OVERFULL ? next : flushTail(place, next);
}

/** Writes segments on workers while more rows arrive, with no more under way than there are workers. */
class SegmentPipeline {
  readonly written: Promise<SegmentEntry>[] = [];
  private readonly pool: WorkerPool;

  constructor(pool: WorkerPool) {
    this.pool = pool;
  }

  async add(target: SegmentTarget, batches: readonly Batch[]): Promise<void> {
    await this.written.at(-this.pool.size);
    const segment = this.pool.run(writeSegmentTask, { target, batches });
    // The failure is reported when its turn comes to be awaited.
    segment.catch(() => {});
    this.written.push(segment);
  }
}

export async function appendRows(
  place: Workplace,
  table: TableState,
  batches: Iterable<Batch> | AsyncIterable<Batch>,
): Promise<{ table: TableState; count: number }> {
  const { schema } = table;
  const cutter = new SegmentCutter(place.limits);
  const pipeline = new SegmentPipeline(place.pool);
  let count = 0;
  try {
    for await (const batch of batches) {
      count += batch.length;
      for (const full of cutter.add(batch)) await pipeline.add(place.staging.target(schema), full);
    }
    if (count === 0) return { table, count };
    const rest = cutter.take();
    if (pipeline.written.length === 0 && isSmall(rest)) return { table: await appendSmall(place, table, rest), count };
    if (rest.length > 0) await pipeline.add(place.staging.target(schema), rest);
  } catch (error) {
    await Promise.allSettled(pipeline.written);
    throw error;
  }
  return { table: await appendSegments(place, table, schema, await settleAll(pipeline.written)), count };
}

/** Brings segments written for an earlier schema in line with the present one. */
async function catchUp(
  { pool, staging }: Workplace,
  segments: readonly SegmentEntry[],
  written: TableSchema,
  schema: TableSchema,
): Promise<SegmentEntry[]> {
  for (const { id, name, nullable, defaultValue } of schema.columns) {
    if (nullable || defaultValue !== null || written.columns.some((column) => column.id === id)) continue;
    const message = `table "${schema.name}" gained the NOT NULL column "${name}" while the rows were being written`;
    throw new BitloomError('conflict', message, { column: name, sqlState: '40001' });
  }
  if (!needsConverting(written, schema)) return segments.map((segment) => withCurrentIndexes(segment, schema));
  const target = staging.target(schema);
  return inParallel(segments, pool.size, (segment) => pool.run(convertSegmentTask, { segment, written, target }));
}

export async function appendSegments(
  place: Workplace,
  before: TableState,
  written: TableSchema,
  segments: readonly SegmentEntry[],
): Promise<TableState> {
  const { schema } = before;
  const added = await catchUp(place, segments, written, schema);
  // The tail's rows are older, and segments are kept oldest first.
  const table = await flushTail(place, before);
  if (schema.model === 'duplicate') return { ...table, sealed: [...table.sealed, ...added] };
  return mergeSegments(place.pool, table, added, place.staging.target(schema));
}
