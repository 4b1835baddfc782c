// The entry point of worker threads.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { nodeFiles } from '../core/system/node-files.js';
import { serveTasks, type WorkerSetup } from '../core/threads/worker-pool.js';
import { formatTasks } from '../formats/tasks.js';
import { queryTasks } from '../query/exec/tasks.js';
import { tableTasks } from '../table/tasks.js';

/** Exported for the tests, whose threads serve one database after another. */
export function serveDatabase(port: MessagePort, setup: WorkerSetup, staysOn?: () => boolean): void {
  serveTasks([...formatTasks, ...tableTasks, ...queryTasks], nodeFiles, port, setup, staysOn);
}

if (parentPort && workerData) serveDatabase(parentPort, workerData as WorkerSetup);
