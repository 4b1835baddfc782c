import { closedError } from '../../core/errors.js';
import type { FileLock } from '../../core/system/files.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import { Compactor } from '../background/compactor.js';
import { JobRunner } from '../background/job-runner.js';
import { Sweeper } from '../background/sweeper.js';
import { FIRST_TEMPORARY_ID } from '../catalog.js';
import { openForWriting, type WritableDirectory } from '../log/directory.js';
import type { SegmentLimits } from '../seal/segment-size.js';
import { DatabaseState } from '../state/database-state.js';
import { type Pin, Pins } from '../state/pins.js';
import { Transaction } from '../transaction.js';
import { Committer } from './committer.js';
import { checkAddonsForJobs } from './needed-addons.js';
import { Stagings } from './staging.js';
import { TemporaryFiles } from './temporary-files.js';
import { Turns } from './turns.js';

/** The writing side of a store: the lock, the turn that writers take, and the work done in the background. */
export class Writer {
  readonly pool: WorkerPool;
  readonly limits: SegmentLimits;
  readonly committer: Committer;
  readonly stagings: Stagings;
  readonly pins = new Pins();
  readonly turns = new Turns();
  readonly sweeper: Sweeper | TemporaryFiles;
  readonly compactor: Compactor;
  readonly jobs = new JobRunner(this);
  closing = false;
  private readonly lock: FileLock | undefined;
  private transaction: Transaction | undefined;

  static async open(pool: WorkerPool, limits: SegmentLimits): Promise<Writer> {
    const writer = new Writer(pool, limits, await openForWriting(pool.context));
    try {
      checkAddonsForJobs(writer.committer.durable);
    } catch (error) {
      await writer.close();
      throw error;
    }
    await writer.sweeper.sweep();
    writer.jobs.wake();
    return writer;
  }

  /** With no `directory`, its tables are temporary. */
  constructor(pool: WorkerPool, limits: SegmentLimits, directory?: WritableDirectory) {
    this.pool = pool;
    this.limits = limits;
    this.lock = directory?.lock;
    const sweeper = directory ? new Sweeper(this, directory.unaccounted) : new TemporaryFiles(this);
    this.sweeper = sweeper;
    this.compactor = new Compactor(this);
    const temporaryFile = sweeper instanceof TemporaryFiles ? sweeper.fileFor.bind(sweeper) : undefined;
    this.stagings = new Stagings(limits, () => sweeper.request(), temporaryFile);
    const state = directory?.state ?? DatabaseState.EMPTY.with({ nextId: FIRST_TEMPORARY_ID });
    this.committer = new Committer(directory?.log, state, (droppedFiles) => {
      if (droppedFiles) this.sweeper.request();
      this.jobs.wake();
      if (!this.closing) this.jobs.recordFailures();
      this.compactor.wake();
    });
  }

  pin(): Pin<DatabaseState> {
    return this.pins.pin(this.committer.durable);
  }

  async begin(signal?: AbortSignal): Promise<Transaction> {
    await this.turns.take(signal);
    if (this.closing) {
      this.turns.pass();
      throw closedError();
    }
    this.transaction = new Transaction(this, () => {
      this.transaction = undefined;
      this.turns.pass();
    });
    return this.transaction;
  }

  /** A commit by background work, which may finish its step while the store is closing. */
  async update(
    change: (head: DatabaseState) => DatabaseState | Promise<DatabaseState>,
    signal?: AbortSignal,
  ): Promise<void> {
    const { committer } = this;
    // Wrapped, so that the turn passes without waiting for the disk.
    const { written } = await this.turns.run(async () => {
      const base = committer.head;
      return { written: committer.commit(base, await change(base)) };
    }, signal);
    await written;
  }

  async close(): Promise<void> {
    this.closing = true;
    this.transaction?.rollback();
    try {
      await Promise.all([this.jobs.stop(), this.compactor.stop()]);
      if (!this.lock) return await this.sweeper.stop();
      await this.turns.run(() => this.committer.finish());
      await this.sweeper.stop();
      await this.committer.withLog((log) => log.close());
    } finally {
      this.lock?.release();
    }
  }
}
