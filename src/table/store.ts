import { BitloomError, closedError, throwIfAborted } from '../core/errors.js';
import type { RelationName } from '../core/names.js';
import type { WorkerPool } from '../core/threads/worker-pool.js';
import { MAX_SEGMENT_ROWS } from '../segment/segment.js';
import type { Job, Snapshot } from './catalog.js';
import { type CheckReport, checkDatabase } from './files/check.js';
import { copyDatabase } from './files/copy.js';
import { Follower } from './log/follower.js';
import type { StepProgress, Watch } from './progress.js';
import { segmentLimits } from './seal/segment-size.js';
import { DatabaseState } from './state/database-state.js';
import { isOpen, publicJob, withIndexProgress } from './state/job-records.js';
import type { Pin } from './state/pins.js';
import type { Transaction } from './transaction.js';
import type { Staging } from './write/staging.js';
import type { Writer } from './write/writer.js';

export type { CheckReport, Pin, StepProgress, Watch };

export interface StoreOptions {
  readonly readOnly?: boolean;
  readonly segmentRows?: number;
}

/** An open database directory. */
export class Store {
  readonly pool: WorkerPool;
  readonly segmentRows: number;
  private readonly side: Writer | Follower;
  private closed: Promise<void> | undefined;

  /** Opens `pool.context.directory`; a writable open creates it. The caller closes the pool, after the store. */
  static async open(pool: WorkerPool, { readOnly, segmentRows = MAX_SEGMENT_ROWS }: StoreOptions = {}): Promise<Store> {
    if (!Number.isInteger(segmentRows) || segmentRows < 1 || segmentRows > MAX_SEGMENT_ROWS) {
      throw new BitloomError('invalid', `segmentRows must be a whole number from 1 to ${MAX_SEGMENT_ROWS}`);
    }
    if (readOnly) return new Store(pool, segmentRows, new Follower(pool));
    // A process that only reads never loads the code that writes.
    const { Writer } = await import('./write/writer.js');
    return new Store(pool, segmentRows, await Writer.open(pool, segmentLimits(pool, segmentRows)));
  }

  private constructor(pool: WorkerPool, segmentRows: number, side: Writer | Follower) {
    this.pool = pool;
    this.segmentRows = segmentRows;
    this.side = side;
  }

  /** A new, empty store on the same threads. It logs nothing and changes no directory, so it ends with the process. */
  async openTemporary(): Promise<Store> {
    const { pool, segmentRows } = this;
    const { Writer } = await import('./write/writer.js');
    return new Store(pool, segmentRows, new Writer(pool, segmentLimits(pool, segmentRows)));
  }

  get readOnly(): boolean {
    return this.side instanceof Follower;
  }

  /** The latest commit. */
  pin(): Pin {
    return this.pinState();
  }

  /** Waits for the writer's turn, which is held until commit or rollback. */
  async begin(signal?: AbortSignal): Promise<Transaction> {
    return this.writer().begin(signal);
  }

  /** Begins, runs `work`, and commits, or rolls back if it throws. */
  async write<T>(work: (transaction: Transaction) => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    const transaction = await this.writer().begin(signal);
    try {
      const result = await work(transaction);
      throwIfAborted(signal);
      await transaction.commit();
      return result;
    } finally {
      transaction.rollback();
    }
  }

  /**
   * For writing segments while other writers go on. Commit them with `Transaction.addSegments`, then release it.
   * For a table that exists, give its id, and read its schema with no await in between: its jobs wait for the staging.
   */
  stage(tableId?: number): Staging {
    return this.writer().stagings.begin(tableId);
  }

  /** Oldest first. With the snapshot of a transaction, it includes those that the transaction has added or ended. */
  jobs(own?: Snapshot): Job[] {
    const pin = this.pinState();
    pin.release();
    const { snapshot } = pin;
    const records =
      this.side instanceof Follower
        ? snapshot.jobs.map((job) => withIndexProgress(snapshot, job))
        : this.side.jobs.list();
    if (!(own instanceof DatabaseState)) return records.map(publicJob);
    const ended = new Map(own.jobs.filter((job) => !isOpen(job)).map((job) => [job.id, job]));
    const added = own.jobs.filter(({ id }) => id >= snapshot.nextId);
    return [...records.map((job) => ended.get(job.id) ?? job), ...added].map(publicJob);
  }

  /**
   * Waits for the given jobs, or else for all, and rejects if one failed. With no `ids`, a failure is reported once.
   * A read-only store runs no jobs, so it has none to wait for.
   */
  async waitForJobs(options: Watch<readonly Job[]> & { readonly ids?: readonly number[] } = {}): Promise<void> {
    if (!this.readOnly) await this.writer().jobs.wait(options.ids, options);
  }

  /** Rewrites a table, or all tables, into full segments with no deleted rows, and removes the files replaced. */
  async vacuum(table?: RelationName, signal?: AbortSignal): Promise<void> {
    const { committer, compactor, sweeper } = this.writer();
    const tables = table === undefined ? committer.durable.tableStates : [committer.durable.requireTable(table)];
    for (const { id } of tables) await compactor.vacuum(id, signal);
    await sweeper.sweep();
  }

  /** Verifies every file of the latest commit. Damage is reported, not thrown. */
  check(watch: Watch<StepProgress> = {}): Promise<CheckReport> {
    return this.withState((state) => checkDatabase(this.pool, state, watch));
  }

  /** Makes an independent database of the latest commit, in a directory that is missing or empty. */
  copyTo(directory: string, watch: Watch<StepProgress> = {}): Promise<void> {
    return this.withState((state) => copyDatabase(this.pool.context, state, directory, watch));
  }

  /** Rolls back an open transaction, and leaves jobs resumable. */
  close(): Promise<void> {
    this.closed ??= this.side.close();
    return this.closed;
  }

  private pinState(): Pin<DatabaseState> {
    if (this.closed) throw closedError();
    return this.side.pin();
  }

  private async withState<T>(work: (state: DatabaseState) => Promise<T>): Promise<T> {
    const pin = this.pinState();
    try {
      return await work(pin.snapshot);
    } finally {
      pin.release();
    }
  }

  private writer(): Writer {
    if (this.closed) throw closedError();
    if (!(this.side instanceof Follower)) return this.side;
    throw new BitloomError('conflict', 'the database is open read-only', { sqlState: '25006' });
  }
}
