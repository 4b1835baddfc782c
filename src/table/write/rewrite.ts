import { sum } from '../../core/sum.js';
import { type Task, type ThreadContext, TimeSlice } from '../../core/tasks.js';
import type { Batch } from '../../core/vector.js';
import { concatBatches, gatherBatch, vectorBytes } from '../../core/vector-ops.js';
import { forgetFile } from '../../segment/open-files.js';
import { PAGE_ROWS } from '../../segment/segment.js';
import { columnTypes, type DeletedRows, liveRows, type SegmentEntry, type TableSchema } from '../catalog.js';
import { HeldMemory } from '../held-memory.js';
import { keysOf } from '../keys/arrange.js';
import { keyOrder } from '../keys/compare-rows.js';
import { pagesOf } from '../read-rows.js';
import type { SegmentTarget } from '../segment-builder.js';
import { viewSegment } from '../segment-view.js';
import { deletedSince, isDeleted, liveRowsBetween, sliceDeleted, withDeleted } from '../state/deleted-rows.js';
import { type TableState, withCurrentIndexes } from '../state/table-state.js';
import { shortenTail, type Tail, tailRows } from '../state/tail.js';
import { sealSegment } from './seal.js';

// Flushing a tail and compacting segments are one operation: the live rows of some sources become one segment.
// It runs while writers go on, and rows that they delete meanwhile are then deleted in the new segment too.

/** The first rows of a tail. */
interface TailSource {
  readonly start: number;
  readonly rows: number;
  readonly batches: readonly Batch[];
  readonly deleted: DeletedRows | null;
}

type Source = SegmentEntry | TailSource;

export interface Rewrite {
  readonly target: SegmentTarget;
  readonly sources: readonly Source[];
}

export interface Rewritten {
  /** Null if no row was live. */
  readonly segment: SegmentEntry | null;
  /** For each of its rows, the place it had among all the sources' rows. */
  readonly origins: Int32Array;
}

export interface FinishedRewrite extends Rewrite, Rewritten {}

/** As much of a non-empty tail as one segment can take. */
export function tailSource({ tail }: TableState, segmentRows: number): TailSource {
  const rows = Math.min(tail.rows, segmentRows);
  return { start: tail.start, rows, batches: tailRows(tail, 0, rows), deleted: sliceDeleted(tail.deleted, 0, rows) };
}

function* gatherPages(batch: Batch, order: Int32Array): Iterable<Batch> {
  for (let start = 0; start < order.length; start += PAGE_ROWS) {
    const rows = order.subarray(start, start + PAGE_ROWS);
    yield gatherBatch(batch, rows, rows.length);
  }
}

/** The sources' live rows. Fills `places` with the place that each had among all their rows. */
function* livePages(context: ThreadContext, { target, sources }: Rewrite, places: Int32Array): Iterable<Batch> {
  const { schema } = target;
  let passed = 0;
  let kept = 0;
  for (const source of sources) {
    const pages = 'batches' in source ? source.batches : pagesOf(viewSegment(context, source, schema), schema.columns);
    let start = 0;
    for (const page of pages) {
      const rows = liveRowsBetween(source.deleted, start, start + page.length);
      copyShifted(rows, passed, places, kept);
      if (rows.length > 0) yield rows.length === page.length ? page : gatherBatch(page, rows, rows.length);
      start += page.length;
      passed += page.length;
      kept += rows.length;
    }
    if ('data' in source) forgetFile(context, source.data.name);
  }
}

function copyShifted(rows: Int32Array, shift: number, to: Int32Array, at: number): void {
  for (let i = 0; i < rows.length; i++) to[at + i] = rows[i] + shift;
}

async function readWhole(pages: Iterable<Batch>, schema: TableSchema): Promise<Batch> {
  const read: Batch[] = [];
  const slice = new TimeSlice();
  for (const page of pages) {
    read.push(page);
    if (slice.expired) await slice.renew();
  }
  return concatBatches(read, columnTypes(schema));
}

export const rewriteTask: Task<Rewrite, Rewritten> = {
  name: 'table.rewrite',
  async run(rewrite, context) {
    const { target, sources } = rewrite;
    const { schema } = target;
    const places = new Int32Array(sum(sources, liveRows));
    if (places.length === 0) return { segment: null, origins: places };
    const pages = livePages(context, rewrite, places);
    // Rows that need no sorting pass through a page at a time.
    if (schema.keyColumnIds.length === 0 || (sources.length === 1 && 'data' in sources[0])) {
      return { segment: await sealSegment(context, target, pages), origins: places };
    }
    const held = new HeldMemory(context.memory);
    try {
      const all = await readWhole(pages, schema);
      held.set(sum(all.columns, vectorBytes));
      const order = keyOrder(keysOf(all, schema));
      const segment = await sealSegment(context, target, gatherPages(all, order));
      return { segment, origins: order.map((row) => places[row]) };
    } finally {
      held.set(0);
    }
  },
};

function carryDeletes(
  segment: SegmentEntry,
  origins: Int32Array,
  places: readonly number[],
  total: number,
): SegmentEntry {
  const marks = withDeleted(null, places, total);
  if (!marks) return segment;
  const rows: number[] = [];
  for (let row = 0; row < origins.length; row++) if (isDeleted(marks, origins[row])) rows.push(row);
  return { ...segment, deleted: withDeleted(null, rows, segment.rows) };
}

/** The places, among all the sources' rows, of those deleted since. Undefined if the table no longer has a source. */
function deletedMeanwhile(
  sources: readonly Source[],
  sealed: ReadonlyMap<string, SegmentEntry | null>,
  tail: Tail,
): number[] | undefined {
  const places: number[] = [];
  let passed = 0;
  for (const source of sources) {
    if ('start' in source && source.start !== tail.start) return undefined;
    const now = 'data' in source ? sealed.get(source.data.name)?.deleted : sliceDeleted(tail.deleted, 0, source.rows);
    if (now === undefined) return undefined;
    for (const row of deletedSince(source.deleted, now)) places.push(passed + row);
    passed += source.rows;
  }
  return places;
}

/**
 * Puts each new segment in the place of its first source, or last if it comes from the tail. A rewrite is left out if
 * the table has moved on too far for it; if all are, the table is returned as it is. No two may share a source.
 */
export function installRewrites(table: TableState, rewrites: readonly FinishedRewrite[]): TableState {
  const { schema } = table;
  // What stands in each segment's place, in table order.
  const sealed = new Map<string, SegmentEntry | null>(table.sealed.map((entry) => [entry.data.name, entry]));
  let { tail } = table;
  let changed = false;
  for (const { target, sources, segment, origins } of rewrites) {
    if (schema.indexes.some(({ id }) => !target.schema.indexes.some((built) => built.id === id))) continue;
    const deleted = deletedMeanwhile(sources, sealed, tail);
    if (!deleted) continue;
    changed = true;
    for (const source of sources) {
      if ('data' in source) sealed.set(source.data.name, null);
      else tail = shortenTail(tail, source.rows, columnTypes(schema));
    }
    if (!segment) continue;
    const total = sum(sources, ({ rows }) => rows);
    const added = carryDeletes(withCurrentIndexes(segment, schema), origins, deleted, total);
    if (liveRows(added) > 0) sealed.set(('data' in sources[0] ? sources[0] : added).data.name, added);
  }
  return changed ? { ...table, sealed: [...sealed.values()].filter((entry) => entry !== null), tail } : table;
}
