import type { StepProgress } from '../progress.js';
import { finishJob } from '../state/job-records.js';
import { type ConvertWork, TableConversion } from '../write/table-conversion.js';
import type { JobRun } from './job-run.js';

/**
 * Copies the segments while writers go on, then takes the writer's turn to copy those that came meanwhile and swap
 * them all in with the new type. Nothing is committed before that, so an interrupted job starts again.
 */
export async function runConvertJob(
  run: JobRun,
  work: ConvertWork,
  onProgress: (progress: StepProgress) => void,
): Promise<void> {
  const { pool, limits } = run.writer;
  const conversion = new TableConversion({ pool, limits, staging: run.staging }, work, onProgress);
  await run.waitForLoads();
  await run.forEachSegment(
    ({ table }) => table.sealed,
    (segment, { table }) => conversion.copy(segment, table),
  );
  await run.update(async ({ state, job, table }) =>
    finishJob(state.withRevised(await conversion.finish(table, run.signal)), job),
  );
}
