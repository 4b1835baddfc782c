import { caster } from '../../core/cast.js';
import type { Task } from '../../core/tasks.js';
import type { SqlType } from '../../core/types.js';
import { type Batch, type Vector, valueAt } from '../../core/vector.js';
import { VectorBuilder } from '../../core/vector-builder.js';
import type { SegmentEntry, TableSchema } from '../catalog.js';
import { inParallel } from '../in-parallel.js';
import type { StepProgress } from '../progress.js';
import { pagesOf } from '../read-rows.js';
import { withColumnType } from '../schema/alter.js';
import type { SegmentTarget } from '../segment-builder.js';
import { viewSegment } from '../segment-view.js';
import { finishJob, type JobWork } from '../state/job-records.js';
import { type TableState, withCurrentIndexes } from '../state/table-state.js';
import { flushTail } from '../write/append.js';
import { sealSegment } from '../write/seal.js';
import type { JobRun } from './job-run.js';

interface ConvertRequest {
  readonly segment: SegmentEntry;
  readonly from: TableSchema;
  readonly target: SegmentTarget;
  readonly columnId: number;
}

function castVector(vector: Vector, from: SqlType, to: SqlType): Vector {
  const cast = caster(from, to);
  const builder = new VectorBuilder(to, vector.length);
  for (let row = 0; row < vector.length; row++) {
    const value = valueAt(vector, row, from);
    builder.push(value === null ? null : cast(value));
  }
  return builder.finish();
}

/** Widening keeps the order of values, so every row stays in its place and delete marks carry over as they are. */
export const convertSegmentTask: Task<ConvertRequest, SegmentEntry> = {
  name: 'table.convertSegment',
  run({ segment, from, target, columnId }, context) {
    const place = from.columns.findIndex((column) => column.id === columnId);
    function* converted(): Iterable<Batch> {
      for (const { length, columns } of pagesOf(viewSegment(context, segment, from), from.columns)) {
        const vector = castVector(columns[place], from.columns[place].type, target.schema.columns[place].type);
        yield { length, columns: columns.with(place, vector) };
      }
    }
    return sealSegment(context, target, converted());
  },
};

/**
 * Copies the segments while writers go on, then takes the writer's turn to copy those that came meanwhile and swap
 * them all in with the new type. Nothing is committed before that, so an interrupted job starts again.
 */
export async function runConvertJob(
  run: JobRun,
  { columnId, type }: Extract<JobWork, { kind: 'convert' }>,
  onProgress: (progress: StepProgress) => void,
): Promise<void> {
  const { pool, limits, stagings } = run.writer;
  const copies = new Map<string, SegmentEntry>();
  const convert = async (segment: SegmentEntry, { schema, sealed }: TableState): Promise<SegmentEntry> => {
    const target = run.staging.target(withColumnType(schema, columnId, type));
    const request = { segment: { ...segment, deleted: null }, from: schema, target, columnId };
    const copy = copies.get(segment.data.name) ?? (await pool.run(convertSegmentTask, request));
    copies.set(segment.data.name, copy);
    onProgress({ done: Math.min(copies.size, sealed.length), total: sealed.length });
    return { ...withCurrentIndexes(copy, schema), deleted: segment.deleted };
  };
  for (let finished = false; !finished; ) {
    await run.waitForLoads();
    await run.forEachSegment(
      ({ table }) => table.sealed,
      async (segment, { table }) => void (await convert(segment, table)),
    );
    await run.update(async ({ state, job, table: unflushed }) => {
      if (stagings.openFor(job.tableId).length > 0) return state;
      const table = await flushTail({ pool, limits, staging: run.staging }, unflushed);
      const sealed = await inParallel(table.sealed, pool.size, (segment) => convert(segment, table), run.signal);
      finished = true;
      return finishJob(
        state.withRevised({ ...table, schema: withColumnType(table.schema, columnId, type), sealed }),
        job,
      );
    });
  }
}
