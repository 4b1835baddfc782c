import { availableParallelism, tmpdir, totalmem } from 'node:os';
import { resolve } from 'node:path';
import { guarded, rethrow } from '../core/errors.js';
import { createBudget, MemoryBudget } from '../core/memory/memory.js';
import { checkBasicAddons } from '../core/system/addons.js';
import { nodeFiles } from '../core/system/node-files.js';
import { createSpillSpace } from '../core/system/spill-file.js';
import { ThreadContext } from '../core/threads/tasks.js';
import { WorkerPool } from '../core/threads/worker-pool.js';
import { MAX_SEGMENT_ROWS } from '../segment/segment.js';
import { Store } from '../table/store.js';
import { checkCount, checkFlag, checkOptions, checkText, invalid } from './arguments.js';
import { Database } from './database.js';
import type { Untyped } from './schema-types.js';
import { makeTransientDirectory, removeTransientDirectory } from './transient-directory.js';
import { workerEntry } from './worker-entry.js';

export interface OpenOptions {
  /** Works beside a writer in another process, and never creates or changes the database. */
  readonly readOnly?: boolean;
  /** Worker threads. By default, one for each core. */
  readonly threads?: number;
  /** In bytes. By default, a quarter of the memory that the process may use. */
  readonly memoryLimit?: number;
  /** Where queries put rows that do not fit in memory. By default, the system's directory for temporary files. */
  readonly spillDirectory?: string;
  /** In bytes, for all queries together; 0 turns spilling off. By default, only the free disk space limits it. */
  readonly spillLimit?: number;
  /** For a process that answers others. Workers start at once, and on Linux give way to the event loop's thread. */
  readonly serving?: boolean;
  /** The most rows in a new segment. */
  readonly segmentRows?: number;
}

const MAX_THREADS = 256;
const MIN_MEMORY_LIMIT = 2 ** 20;

/** In place of a directory: a new database that lasts until it is closed. */
const TRANSIENT = ':memory:';

/** Opens the database in `directory`, or with ':memory:' one that is not kept. A writable open creates it if it is missing. */
export async function open<S = Untyped>(directory: string, options: OpenOptions = {}): Promise<Database<S>> {
  checkText(directory, "the database's path");
  if (directory === '') throw invalid("the database's path is empty");
  checkOptions(
    options,
    ['readOnly', 'threads', 'memoryLimit', 'spillDirectory', 'spillLimit', 'serving', 'segmentRows'],
    'open',
  );
  const { readOnly, segmentRows, threads = availableParallelism(), memoryLimit = defaultMemoryLimit() } = options;
  checkFlag(readOnly, 'readOnly');
  checkFlag(options.serving, 'serving');
  checkCount(options.threads, 'threads', 1, MAX_THREADS);
  checkCount(memoryLimit, 'memoryLimit, in bytes,', MIN_MEMORY_LIMIT);
  const { spillDirectory = tmpdir(), spillLimit = Infinity } = options;
  checkText(spillDirectory, 'spillDirectory');
  if (spillDirectory === '') throw invalid('spillDirectory is empty');
  checkCount(options.spillLimit, 'spillLimit, in bytes,', 0);
  checkCount(segmentRows, 'segmentRows', 1, MAX_SEGMENT_ROWS);

  const entry = workerEntry();
  checkBasicAddons();

  const spill = createSpillSpace(resolve(spillDirectory), spillLimit);
  const memory = new MemoryBudget(createBudget(memoryLimit, threads + 1, spill));
  const transient = directory === TRANSIENT;
  if (transient && readOnly) throw invalid(`a ${TRANSIENT} database starts empty, so it cannot be opened read-only`);
  const path = transient ? makeTransientDirectory(spill.directory) : resolve(directory);
  const afterClose = transient ? (): void => removeTransientDirectory(path) : undefined;
  const pool = guarded(() => {
    const context = new ThreadContext(path, nodeFiles, memory);
    return new WorkerPool(context, threads, entry, options.serving);
  });
  try {
    return new Database(await Store.open(pool, { readOnly, segmentRows }), afterClose);
  } catch (error) {
    await pool.close();
    afterClose?.();
    rethrow(error);
  }
}

function defaultMemoryLimit(): number {
  return Math.floor(Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY) / 4);
}
