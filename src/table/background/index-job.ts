import type { SegmentEntry } from '../catalog.js';
import { finishJob, lacksIndexes } from '../state/job-records.js';
import { withCurrentIndexes } from '../state/table-state.js';
import { buildIndexesTask } from '../write/seal.js';
import type { JobRun, JobScene } from './job-run.js';

function indexIdsOf({ job }: JobScene): readonly number[] {
  return job.work.kind === 'index' ? job.work.indexIds : [];
}

function unindexed(scene: JobScene): SegmentEntry[] {
  return scene.table.sealed.filter((segment) => lacksIndexes(segment, indexIdsOf(scene)));
}

/**
 * Gives each segment the index files that it lacks, committing each as it is done, so that a job resumes where it
 * stopped. Segments written from now on bring their own.
 */
export async function runIndexJob(run: JobRun): Promise<void> {
  const build = async (segment: SegmentEntry, scene: JobScene): Promise<void> => {
    const { schema } = scene.table;
    const indexes = schema.indexes.filter(({ id }) => indexIdsOf(scene).includes(id) && !(id in segment.indexFiles));
    const request = { target: run.staging.target(schema), segment: { ...segment, deleted: null }, indexes };
    const built = await run.writer.pool.run(buildIndexesTask, request);
    await run.update(({ state, table }) => {
      const sealed = table.sealed.map((entry) => {
        if (entry.data.name !== segment.data.name) return entry;
        return withCurrentIndexes({ ...entry, indexFiles: { ...entry.indexFiles, ...built } }, table.schema);
      });
      return state.withTable({ ...table, sealed });
    });
  };
  await run.waitForLoads();
  for (let finished = false; !finished; ) {
    await run.forEachSegment(unindexed, build);
    await run.update((scene) => {
      finished = unindexed(scene).length === 0;
      return finished ? finishJob(scene.state, scene.job) : scene.state;
    });
  }
}
