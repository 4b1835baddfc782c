// The code behind each task is loaded on first use, so that a worker that only runs queries starts sooner.
import type { Task } from '../core/tasks.js';

export function lazyTask<Input, Output>(
  name: string,
  load: () => Promise<Task<Input, Output>['run']>,
): Task<Input, Output> {
  let loaded: ReturnType<typeof load> | undefined;
  return {
    name,
    run: async (input, context): Promise<Output> => {
      loaded ??= load();
      return (await loaded)(input, context);
    },
  };
}

export const surveyCsvTask = lazyTask('surveyCsv', async () => (await import('./csv/survey.js')).surveyCsv);
export const parseChunkTask = lazyTask('parseChunk', async () => (await import('./records/parse-chunk.js')).parseChunk);

export const formatTasks = [surveyCsvTask, parseChunkTask];
