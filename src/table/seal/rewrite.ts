import { gallop } from '../../core/gallop.js';
import { rankNumbers } from '../../core/sorting/rank.js';
import { sum } from '../../core/sum.js';
import { type Task, type ThreadContext, TimeSlice } from '../../core/threads/tasks.js';
import type { Batch } from '../../core/vectors/vector.js';
import { concatBatches, gatherBatch, vectorBytes } from '../../core/vectors/vector-ops.js';
import { forgetFile } from '../../segment/files/open-files.js';
import { PAGE_ROWS } from '../../segment/segment.js';
import { columnTypes, type DeletedRows, keyPlaces, liveRows, type SegmentEntry, type TableSchema } from '../catalog.js';
import { keyOrder } from '../keys/compare-rows.js';
import { pagesOf, pickRows } from '../read/read-rows.js';
import { viewSegment } from '../read/segment-view.js';
import { deletedSince, isDeleted, liveRowsBetween, sliceDeleted, withDeleted } from '../state/deleted-rows.js';
import { HeldMemory } from '../state/held-memory.js';
import { type TableState, withCurrentIndexes } from '../state/table-state.js';
import { shortenTail, type Tail, tailRows } from '../state/tail.js';
import { sealSegment } from './seal.js';
import type { SegmentTarget } from './segment-target.js';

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
  /** For each row of the new segment, its number among all the sources' rows laid end to end. */
  readonly origins: Int32Array;
}

export interface FinishedRewrite extends Rewrite, Rewritten {}

/** As much of a non-empty tail as one segment can take. */
export function tailSource({ tail }: TableState, segmentRows: number): TailSource {
  const rows = Math.min(tail.rows, segmentRows);
  return { start: tail.start, rows, batches: tailRows(tail, 0, rows), deleted: sliceDeleted(tail.deleted, 0, rows) };
}

/**
 * Yields the `wanted` columns of the sources' live rows. Fills `places` with each row's number among all the sources'
 * rows.
 */
function* livePages(
  context: ThreadContext,
  { target: { schema }, sources }: Rewrite,
  wanted: readonly number[],
  places: Int32Array,
): Iterable<Batch> {
  const definitions = wanted.map((at) => schema.columns[at]);
  let passed = 0;
  let kept = 0;
  for (const source of sources) {
    const pages =
      'batches' in source
        ? source.batches.map(({ length, columns }) => ({ length, columns: wanted.map((at) => columns[at]) }))
        : pagesOf(viewSegment(context, source, schema), definitions);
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

/** The places of the sources' live rows, in order of key. Only the key's columns are read. */
async function sortedPlaces(context: ThreadContext, rewrite: Rewrite, places: Int32Array): Promise<Int32Array> {
  const { schema } = rewrite.target;
  const wanted = keyPlaces(schema);
  const types = wanted.map((at) => schema.columns[at].type);
  const pages: Batch[] = [];
  const slice = new TimeSlice();
  for (const page of livePages(context, rewrite, wanted, places)) {
    pages.push(page);
    if (slice.expired) await slice.renew();
  }
  const keys = concatBatches(pages, types).columns;
  const held = new HeldMemory(context.memory);
  try {
    held.set(sum(keys, vectorBytes));
    return keyOrder(keys).map((row) => places[row]);
  } finally {
    held.set(0);
  }
}

/** Gives a function that reads any of a source's rows, which must ascend. */
function rowPicker(context: ThreadContext, source: Source, schema: TableSchema): (rows: Int32Array) => Batch {
  if ('data' in source) return (rows) => pickRows(viewSegment(context, source, schema), schema.columns, rows);
  const all = concatBatches(source.batches, columnTypes(schema));
  return (rows) => gatherBatch(all, rows, rows.length);
}

/** The rows at `origins`, a page at a time. Segments are sorted, so each page reads on where the last one stopped. */
function* pagesAt(
  context: ThreadContext,
  { target: { schema }, sources }: Rewrite,
  origins: Int32Array,
): Iterable<Batch> {
  const pickers = sources.map((source) => rowPicker(context, source, schema));
  for (let start = 0; start < origins.length; start += PAGE_ROWS) {
    const wanted = origins.subarray(start, start + PAGE_ROWS);
    const { values, codes } = rankNumbers([{ kind: 'number', length: wanted.length, nulls: null, values: wanted }]);
    const ascending = new Int32Array(values.values.subarray(0, values.length));
    const countBelow = (place: number): number => gallop(0, ascending.length, (at) => ascending[at] < place);
    const parts: Batch[] = [];
    let passed = 0;
    for (const [at, source] of sources.entries()) {
      const places = ascending.subarray(countBelow(passed), countBelow(passed + source.rows));
      if (places.length > 0) parts.push(pickers[at](places.map((place) => place - passed)));
      passed += source.rows;
    }
    yield gatherBatch(concatBatches(parts.splice(0), columnTypes(schema)), codes, wanted.length);
  }
  for (const source of sources) if ('data' in source) forgetFile(context, source.data.name);
}

export const rewriteTask: Task<Rewrite, Rewritten> = {
  name: 'table.rewrite',
  async run(rewrite, context) {
    const { target, sources } = rewrite;
    const { schema } = target;
    const places = new Int32Array(sum(sources, liveRows));
    if (places.length === 0) return { segment: null, origins: places };
    const isInOrder = schema.keyColumnIds.length === 0 || (sources.length === 1 && 'data' in sources[0]);
    const origins = isInOrder ? places : await sortedPlaces(context, rewrite, places);
    const pages = isInOrder
      ? livePages(context, rewrite, [...schema.columns.keys()], places)
      : pagesAt(context, rewrite, origins);
    return { segment: await sealSegment(context, target, pages), origins };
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
