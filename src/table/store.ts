import type { WorkerPool } from '../core/worker-pool.js';
import type { Job, Snapshot } from './catalog.js';
import type { SegmentProducer } from './segment-builder.js';
import type { Transaction } from './transaction.js';

export interface StoreOptions {
  readonly readOnly?: boolean;
  readonly segmentRows?: number;
}

/** Keeps a snapshot's files in place until it is released. Releasing twice is harmless. */
export interface Pin {
  readonly snapshot: Snapshot;
  release(): void;
}

export interface Watch<Progress> {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

export interface StepProgress {
  readonly done: number;
  readonly total: number;
}

export interface CheckReport {
  readonly tables: number;
  readonly segments: number;
  readonly indexFiles: number;
  readonly rows: number;
  /** Empty if all is well. Each message names its file. */
  readonly problems: readonly { readonly file: string; readonly message: string }[];
}

export declare class Store {
  /** Opens `pool.context.directory`; a writable open creates it. The caller closes the pool, after the store. */
  static open(pool: WorkerPool, options?: StoreOptions): Promise<Store>;
  readonly pool: WorkerPool;
  readonly readOnly: boolean;
  readonly segmentRows: number;
  /** The latest commit. */
  pin(): Pin;
  /** Waits for the writer's turn, which is held until commit or rollback. */
  begin(signal?: AbortSignal): Promise<Transaction>;
  /** Begins, runs `work`, and commits, or rolls back if it throws. */
  write<T>(work: (transaction: Transaction) => T | Promise<T>, signal?: AbortSignal): Promise<T>;
  /** As `Transaction.bulkWrite`, and commits. Other writers go on while `produce` runs. */
  bulkWrite(table: string, produce: SegmentProducer, signal?: AbortSignal): Promise<void>;
  /** Oldest first. */
  jobs(): Job[];
  /** Waits for the given jobs, or else all unfinished ones, and rejects if one failed. */
  waitForJobs(options?: Watch<readonly Job[]> & { readonly ids?: readonly number[] }): Promise<void>;
  vacuum(table?: string, signal?: AbortSignal): Promise<void>;
  check(options?: Watch<StepProgress>): Promise<CheckReport>;
  copyTo(directory: string, options?: Watch<StepProgress>): Promise<void>;
  /** Rolls back an open transaction, and leaves jobs resumable. */
  close(): Promise<void>;
}
