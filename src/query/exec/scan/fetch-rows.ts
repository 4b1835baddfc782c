import { rankNumbers } from '../../../core/sorting/rank.js';
import { type Task, TimeSlice } from '../../../core/threads/tasks.js';
import type { NumberVector, Vector } from '../../../core/vectors/vector.js';
import { concatVectors, gatherVector, plainBytes } from '../../../core/vectors/vector-ops.js';
import { OPEN_COLUMN, PICK_LONE_ROW } from '../../../segment/costs.js';
import { MAX_SEGMENT_ROWS } from '../../../segment/segment.js';
import type { ColumnDefinition, Table } from '../../../table/catalog.js';
import { viewSegment } from '../../../table/read/segment-view.js';
import { Arenas } from '../memory/arena.js';
import type { Scheduler } from '../pipeline/scheduler.js';

interface FetchRequest {
  readonly arena: number;
  readonly schema: Table['schema'];
  readonly columns: readonly ColumnDefinition[];
  /** Only the segments that have wanted rows. The rows ascend. */
  readonly picks: readonly { readonly segment: Table['segments'][number]; readonly rows: Int32Array }[];
  /** For each row of the result, its place among all the picked rows. */
  readonly places: Int32Array;
}

export const fetchColumns: Task<FetchRequest, Vector[]> = {
  name: 'query.fetch-columns',
  async run({ arena, schema, columns, picks, places }, context): Promise<Vector[]> {
    const allocate = context.local(Arenas).get(arena).allocator('a sort');
    const slice = new TimeSlice();
    const vectors: Vector[] = [];
    for (const column of columns) {
      const parts: Vector[] = [];
      for (const { segment, rows } of picks) {
        const picked = viewSegment(context, segment, schema).column(column).pick(rows, rows.length);
        parts.push(picked.kind === 'dictionary' ? plainBytes(picked) : picked);
        if (slice.expired) await slice.renew();
      }
      vectors.push(gatherVector(concatVectors(parts, column.type), places, places.length, allocate));
    }
    return vectors;
  },
};

/** Reads columns of a table for the rows with these ids, which may repeat and come in any order. */
export async function fetchRows(
  scheduler: Scheduler,
  { schema, segments }: Table,
  columns: readonly ColumnDefinition[],
  rowIds: NumberVector,
): Promise<Vector[]> {
  const { values: ids, codes: places } = rankNumbers([rowIds]);
  const rowsBySegment = new Map<number, number[]>();
  for (const id of ids.values.subarray(0, ids.length)) {
    const segment = Math.floor(id / MAX_SEGMENT_ROWS);
    const rows = rowsBySegment.get(segment) ?? [];
    rowsBySegment.set(segment, rows);
    rows.push(id % MAX_SEGMENT_ROWS);
  }
  const picks = Array.from(rowsBySegment, ([i, rows]) => ({ segment: segments[i], rows: Int32Array.from(rows) }));
  const cost = columns.length * (OPEN_COLUMN * picks.length + PICK_LONE_ROW * places.length);
  const share = Math.ceil(columns.length / scheduler.parallelism(cost));
  const requests = Array.from({ length: Math.ceil(columns.length / share) }, (_, i) => ({
    arena: scheduler.arena,
    schema,
    columns: columns.slice(i * share, (i + 1) * share),
    picks,
    places,
  }));
  return (await scheduler.runTasks(fetchColumns, requests, cost)).flat();
}
