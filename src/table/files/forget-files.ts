import type { Task } from '../../core/threads/tasks.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import { forgetFile } from '../../segment/files/open-files.js';
import { ignoreFailure } from './disk.js';

export const forgetFilesTask: Task<readonly string[], void> = {
  name: 'table.forgetFiles',
  run(names, context): void {
    for (const name of names) forgetFile(context, name);
  },
};

/** Has every thread close and uncache some files, without waiting for a busy one to get to it. */
export function forgetFiles(pool: WorkerPool, names: readonly string[]): void {
  if (names.length > 0) pool.broadcast(forgetFilesTask, names).catch(ignoreFailure);
}
