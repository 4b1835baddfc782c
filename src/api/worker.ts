// The entry point of worker threads.
import { nodeFiles } from '../core/node-files.js';
import { serveTasks } from '../core/worker-pool.js';
import { formatTasks } from '../formats/tasks.js';
import { queryTasks } from '../query/exec/tasks.js';
import { tableTasks } from '../table/tasks.js';

serveTasks([...formatTasks, ...tableTasks, ...queryTasks], nodeFiles);
