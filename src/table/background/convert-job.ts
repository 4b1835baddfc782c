import { inParallel } from '../../core/concurrency.js';
import type { SegmentEntry } from '../catalog.js';
import type { StepProgress } from '../progress.js';
import { withColumnType } from '../schema/alter.js';
import { finishJob, type JobWork } from '../state/job-records.js';
import { type TableState, withCurrentIndexes } from '../state/table-state.js';
import { flushTail } from '../write/append.js';
import { convertSegmentTask } from '../write/convert.js';
import type { JobRun } from './job-run.js';

/**
 * Copies the segments while writers go on, then takes the writer's turn to copy those that came meanwhile and swap
 * them all in with the new type. Nothing is committed before that, so an interrupted job starts again.
 */
export async function runConvertJob(
  run: JobRun,
  work: Extract<JobWork, { kind: 'convert' }>,
  onProgress: (progress: StepProgress) => void,
): Promise<void> {
  const { pool, limits } = run.writer;
  const copies = new Map<string, SegmentEntry>();
  const convert = async (segment: SegmentEntry, { schema, sealed }: TableState): Promise<SegmentEntry> => {
    const target = run.staging.target(withColumnType(schema, work));
    const request = { segment, written: schema, target, zone: work.zone };
    const copy = copies.get(segment.data.name) ?? (await pool.run(convertSegmentTask, request));
    copies.set(segment.data.name, copy);
    onProgress({ done: Math.min(copies.size, sealed.length), total: sealed.length });
    return { ...withCurrentIndexes(copy, schema), deleted: segment.deleted };
  };
  await run.waitForLoads();
  await run.forEachSegment(
    ({ table }) => table.sealed,
    (segment, { table }) => convert(segment, table),
  );
  await run.update(async ({ state, job, table: unflushed }) => {
    const table = await flushTail({ pool, limits, staging: run.staging }, unflushed);
    const sealed = await inParallel(table.sealed, pool.size, (segment) => convert(segment, table), run.signal);
    return finishJob(state.withRevised({ ...table, schema: withColumnType(table.schema, work), sealed }), job);
  });
}
