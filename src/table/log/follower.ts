import { BitloomError } from '../../core/errors.js';
import type { FileLock } from '../../core/system/files.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import { isMissing } from '../files/disk.js';
import { forgetFiles } from '../files/forget-files.js';
import type { DatabaseState } from '../state/database-state.js';
import { fileNamesIn, type Pin, Pins } from '../state/pins.js';
import { newestGeneration, openLog, openNewestLog } from './directory.js';
import { type LogReader, manifestPath } from './log-reader.js';

/** The lock outlasts the last pin by about this long, so that a run of short queries takes it once. */
const LINGER_MS = 20;

/** The writer excludes readers only for the moment that it takes to test for them. */
const LOCK_ATTEMPTS = 2000;
const LOCK_PAUSE_MS = 1;

/** One manifest file, and this process's pins on it. A shared OS lock on the file shows them to the writer. */
interface Generation {
  readonly log: LogReader;
  readonly pins: Pins;
  lock: FileLock | null;
}

/** The read-only side of a store: follows the log that another process may be writing, and writes nothing. */
export class Follower {
  private readonly pool: WorkerPool;
  private current: Generation;
  private superseded: Generation[] = [];
  /** Files that some thread may have open. */
  private readonly seen = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private tidied: DatabaseState | undefined;

  constructor(pool: WorkerPool) {
    this.pool = pool;
    this.current = this.follow(openLog(pool.context));
    this.scheduleTidy();
  }

  private get generation(): number {
    return this.current.log.position.generation;
  }

  pin(): Pin<DatabaseState> {
    try {
      while (!this.refresh()) {
        const newest = this.follow(openNewestLog(this.pool.context));
        this.superseded.push(this.current);
        this.current = newest;
      }
    } finally {
      this.scheduleTidy();
    }
    return this.current.pins.pin(this.current.log.state);
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    for (const generation of [...this.superseded, this.current]) closeGeneration(generation);
  }

  /**
   * Takes the lock before reading the log. Any file that the writer removed before the lock is by then recorded as
   * dropped. False if a newer generation has replaced this one.
   */
  private refresh(): boolean {
    const { current, generation } = this;
    current.lock ??= this.lock(generation);
    if (!current.lock || !current.log.catchUp()) return false;
    return !current.log.moved || newestGeneration(this.pool.context) === generation;
  }

  /** Null if the generation has been removed. */
  private lock(generation: number): FileLock | null {
    const { files, directory } = this.pool.context;
    const path = manifestPath(directory, generation);
    for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
      try {
        const lock = files.tryLock(path, 'shared');
        if (lock) return lock;
      } catch (error) {
        if (isMissing(error)) return null;
        throw error;
      }
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LOCK_PAUSE_MS);
    }
    throw new BitloomError('conflict', `${path} is locked by another process`, { file: path });
  }

  private follow(log: LogReader): Generation {
    return { log, pins: new Pins(() => this.scheduleTidy()), lock: null };
  }

  private scheduleTidy(): void {
    this.timer ??= setTimeout(() => this.tidy(), LINGER_MS).unref();
  }

  /** Gives up the locks that no pin needs, and the descriptors that would keep removed files' space in use. */
  private tidy(): void {
    this.timer = undefined;
    const { current, superseded, seen } = this;
    if (current.pins.isIdle) unlock(current);
    if (superseded.length === 0 && this.tidied === current.log.state) return;
    const generations = [...superseded, current];
    const pinned = generations.flatMap(({ pins }) => pins.states());
    for (const { log } of generations) for (const name of log.position.fileNames) seen.add(name);
    const needed = fileNamesIn([current.log.state, ...pinned]);
    const unneeded = [...seen].filter((name) => !needed.has(name));
    for (const name of unneeded) {
      seen.delete(name);
      current.log.position.fileNames.delete(name);
    }
    forgetFiles(this.pool, unneeded);
    for (const generation of superseded) if (generation.pins.isIdle) closeGeneration(generation);
    this.superseded = superseded.filter(({ pins }) => !pins.isIdle);
    if (pinned.length === 0) this.tidied = current.log.state;
  }
}

function unlock(generation: Generation): void {
  generation.lock?.release();
  generation.lock = null;
}

function closeGeneration(generation: Generation): void {
  unlock(generation);
  generation.log.close();
}
