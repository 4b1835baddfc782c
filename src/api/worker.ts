// The entry point of worker threads.
import { nodeFiles } from '../core/system/node-files.js';
import { serveTasks } from '../core/threads/worker-pool.js';
import { formatTasks } from '../formats/tasks.js';
import { queryTasks } from '../query/exec/tasks.js';
import { tableTasks } from '../table/tasks.js';

serveTasks([...formatTasks, ...tableTasks, ...queryTasks], nodeFiles);
