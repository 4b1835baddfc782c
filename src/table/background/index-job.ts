import type { SegmentEntry } from '../catalog.js';
import { buildIndexesTask } from '../seal/seal.js';
import { finishJob, lacksIndexes } from '../state/job-records.js';
import { withCurrentIndexes } from '../state/table-state.js';
import type { JobRun, JobScene } from './job-run.js';

function indexIdsOf({ job }: JobScene): readonly number[] {
  return job.work.kind === 'index' ? job.work.indexIds : [];
}

function unindexed(scene: JobScene): SegmentEntry[] {
  return scene.table.sealed.filter((segment) => lacksIndexes(segment, indexIdsOf(scene)));
}

/**
 * The most commits that a job makes, roughly. Each commit takes time in proportion to the table's number of segments.
 */
const MAX_COMMITS = 128;

/** New index files, by the name of their segment's data file. */
type Built = Map<string, SegmentEntry['indexFiles']>;

function withBuilt({ state, table, job }: JobScene, built: Built): JobScene {
  if (built.size === 0) return { state, table, job };
  const sealed = table.sealed.map((entry) => {
    const files = built.get(entry.data.name);
    return files
      ? withCurrentIndexes({ ...entry, indexFiles: { ...entry.indexFiles, ...files } }, table.schema)
      : entry;
  });
  const next = { ...table, sealed };
  return { state: state.withTable(next), table: next, job };
}

/**
 * Gives each segment the index files that it lacks, committing as it goes, so that a job resumes near where it
 * stopped. Segments written from now on bring their own.
 */
export async function runIndexJob(run: JobRun): Promise<void> {
  let waiting: Built = new Map();
  const takeWaiting = (): Built => {
    const built = waiting;
    waiting = new Map();
    return built;
  };
  const build = async (segment: SegmentEntry, scene: JobScene): Promise<void> => {
    const { schema, sealed } = scene.table;
    const indexes = schema.indexes.filter(({ id }) => indexIdsOf(scene).includes(id) && !(id in segment.indexFiles));
    const request = { target: run.staging.target(schema), segment: { ...segment, deleted: null }, indexes };
    const files = await run.writer.pool.run(buildIndexesTask, request);
    waiting.set(segment.data.name, files);
    if (waiting.size * MAX_COMMITS < sealed.length) return;
    const built = takeWaiting();
    await run.update((latest) => withBuilt(latest, built).state);
  };
  await run.waitForLoads();
  for (let finished = false; !finished; ) {
    await run.forEachSegment(unindexed, build);
    await run.update((latest) => {
      const scene = withBuilt(latest, takeWaiting());
      finished = unindexed(scene).length === 0;
      return finished ? finishJob(scene.state, scene.job) : scene.state;
    });
  }
}
