// The code behind each task is loaded on first use, so that a worker that only runs queries starts sooner.
import type { Task } from '../core/threads/tasks.js';

/** A task that needs nothing of its thread, and so can also be run directly. */
export interface LazyTask<Input, Output> extends Task<Input, Output> {
  run(input: Input): Promise<Output>;
}

function lazyTask<Input, Output>(
  name: string,
  load: () => Promise<(input: Input) => Output | Promise<Output>>,
): LazyTask<Input, Output> {
  return { name: `formats.${name}`, run: async (input) => (await load())(input) };
}

export const surveyCsvTask = lazyTask('surveyCsv', async () => (await import('./csv/survey.js')).surveyCsv);
export const parseChunkTask = lazyTask('parseChunk', async () => (await import('./records/parse-chunk.js')).parseChunk);
export const readFooterTask = lazyTask('readFooter', async () => (await import('./parquet/read-footer.js')).readFooter);
export const readSliceTask = lazyTask('readSlice', async () => (await import('./parquet/read-parquet.js')).readSlice);
export const encodeTextTask = lazyTask('encodeText', async () => (await import('./write/encode-text.js')).encodeText);
export const encodeRowGroupTask = lazyTask(
  'encodeRowGroup',
  async () => (await import('./parquet/write-row-group.js')).encodeRowGroup,
);
export const encodeArrowBodyTask = lazyTask(
  'encodeArrowBody',
  async () => (await import('./arrow/encode-body.js')).encodeBody,
);

export const formatTasks: readonly Task<never, unknown>[] = [
  surveyCsvTask,
  parseChunkTask,
  readFooterTask,
  readSliceTask,
  encodeTextTask,
  encodeRowGroupTask,
  encodeArrowBodyTask,
];
