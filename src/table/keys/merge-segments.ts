import { gallop } from '../../core/gallop.js';
import { type Task, TimeSlice } from '../../core/threads/tasks.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import type { Batch } from '../../core/vectors/vector.js';
import { withCapacity } from '../../core/vectors/vector-builder.js';
import { MAX_SEGMENT_ROWS } from '../../segment/segment.js';
import type { DeletedRows, SegmentEntry, TableSchema } from '../catalog.js';
import { liveRows } from '../catalog.js';
import { pagesOf, pickRows } from '../read/read-rows.js';
import { viewSegment } from '../read/segment-view.js';
import { sealSegment } from '../seal/seal.js';
import type { SegmentTarget } from '../seal/segment-target.js';
import { DeleteMarks } from '../state/deleted-rows.js';
import type { TableState } from '../state/table-state.js';
import { duplicateKey } from './arrange.js';
import { keyComparator } from './compare-rows.js';
import { findInSegment } from './find-keys.js';
import { type KeyRun, keyRuns } from './key-runs.js';
import { mergeWithOld } from './merge-on-write.js';

// Merge on write for whole segments. A row id is a segment's place times MAX_SEGMENT_ROWS, plus the row.

const placeOf = (rowId: number): number => Math.floor(rowId / MAX_SEGMENT_ROWS);

/** Each list has an entry for each segment, which is null if that segment is not affected. */
interface Replaced {
  readonly deleted: readonly (DeletedRows | null)[];
  /** The ids of the rows whose values a segment must fold in, ascending. Only under the Aggregate model. */
  readonly absorbed: readonly (Float64Array | null)[];
}

/** Gathers which rows give way to newer ones. */
class Replacements {
  private readonly schema: TableSchema;
  private readonly segments: readonly SegmentEntry[];
  private readonly marks: (DeleteMarks | undefined)[] = [];
  private readonly absorbed: ({ rowIds: Float64Array; count: number } | undefined)[] = [];

  constructor(schema: TableSchema, segments: readonly SegmentEntry[]) {
    this.schema = schema;
    this.segments = segments;
  }

  /** The row `olderId` has the key that `run` has at `at`. */
  add(olderId: number, run: KeyRun, at: number): void {
    const { schema } = this;
    if (schema.model === 'primary') throw duplicateKey(schema, run.keys, at);
    const place = placeOf(olderId);
    this.marks[place] ??= new DeleteMarks(this.segments[place].deleted, this.segments[place].rows);
    this.marks[place].add(olderId - place * MAX_SEGMENT_ROWS);
    if (schema.model !== 'aggregate') return;
    const newer = placeOf(run.rowIds[at]);
    this.absorbed[newer] ??= { rowIds: new Float64Array(0), count: 0 };
    const list = this.absorbed[newer];
    list.rowIds = withCapacity(list.rowIds, list.count + 1);
    list.rowIds[list.count++] = olderId;
  }

  addRepeats(run: KeyRun): void {
    const compare = keyComparator(run.keys, run.keys);
    for (let at = 1; at < run.rowIds.length; at++) if (compare(at - 1, at) === 0) this.add(run.rowIds[at - 1], run, at);
  }

  finish(): Replaced {
    const { segments, marks, absorbed } = this;
    return {
      deleted: segments.map((_, place) => marks[place]?.finish() ?? null),
      absorbed: segments.map((_, place) => absorbed[place]?.rowIds.slice(0, absorbed[place].count).sort() ?? null),
    };
  }
}

/** The segments from `firstNew` on are new. Their keys are merged, and sought in the old ones a range at a time. */
export const findReplacedTask: Task<
  { schema: TableSchema; segments: readonly SegmentEntry[]; firstNew: number },
  Replaced
> = {
  name: 'table.findReplaced',
  async run({ schema, segments, firstNew }, context) {
    const views = segments.map((segment) => viewSegment(context, segment, schema));
    const replacements = new Replacements(schema, segments);
    const slice = new TimeSlice();
    for (const run of keyRuns(views.slice(firstNew), firstNew, schema)) {
      if (run.mayRepeat) replacements.addRepeats(run);
      if (slice.expired) await slice.renew();
      for (let place = 0; place < firstNew; place++) {
        const { sought, stored } = findInSegment(run.keys, views[place], schema);
        for (const [at, row] of stored.entries()) replacements.add(place * MAX_SEGMENT_ROWS + row, run, sought[at]);
        if (slice.expired) await slice.renew();
      }
    }
    return replacements.finish();
  },
};

interface Older {
  readonly segment: SegmentEntry;
  readonly rows: Int32Array;
}

function bySegment(rowIds: Float64Array, segments: readonly SegmentEntry[]): Older[] {
  const older: Older[] = [];
  for (let start = 0, end = 0; start < rowIds.length; start = end) {
    const place = placeOf(rowIds[start]);
    end = gallop(start, rowIds.length, (at) => placeOf(rowIds[at]) === place);
    const rows = new Int32Array(end - start);
    for (let at = start; at < end; at++) rows[at - start] = rowIds[at] - place * MAX_SEGMENT_ROWS;
    older.push({ segment: { ...segments[place], deleted: null }, rows });
  }
  return older;
}

/** Writes a segment again with older rows' values folded in. Its keys stay the same, so each row keeps its place. */
export const foldTask: Task<{ target: SegmentTarget; segment: SegmentEntry; older: readonly Older[] }, SegmentEntry> = {
  name: 'table.fold',
  run({ target, segment, older }, context) {
    const { schema } = target;
    const old = older.map(
      (source): Batch => pickRows(viewSegment(context, source.segment, schema), schema.columns, source.rows),
    );
    const fresh = pagesOf(viewSegment(context, segment, schema), schema.columns);
    return sealSegment(context, target, [mergeWithOld(old, fresh, schema)]);
  },
};

/** Adds segments, oldest first, to a table with a unique key and an empty tail. */
export async function mergeSegments(
  pool: WorkerPool,
  table: TableState,
  added: readonly SegmentEntry[],
  target: SegmentTarget,
): Promise<TableState> {
  const segments = [...table.sealed, ...added];
  if (segments.length === 1) return { ...table, sealed: segments };
  const request = { schema: table.schema, segments, firstNew: table.sealed.length };
  const { deleted, absorbed } = await pool.run(findReplacedTask, request);
  // Oldest first, since a row passes on the values that it has itself folded in.
  for (const [place, rowIds] of absorbed.entries()) {
    if (!rowIds) continue;
    const older = bySegment(rowIds, segments);
    segments[place] = await pool.run(foldTask, { target, segment: segments[place], older });
  }
  const marked = segments.map((segment, place) => (deleted[place] ? { ...segment, deleted: deleted[place] } : segment));
  return { ...table, sealed: marked.filter(liveRows) };
}
