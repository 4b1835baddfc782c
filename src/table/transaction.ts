import type { Batch } from '../core/vector.js';
import type { Snapshot, View } from './catalog.js';
import type { TableChange, TableSpec } from './definitions.js';
import type { SegmentProducer } from './segment-builder.js';
import type { Pin } from './store.js';

/** Await each call before the next. A call that throws leaves the transaction as it was. */
export declare class Transaction {
  /** With the transaction's own writes so far. Pinned until the transaction ends. */
  get snapshot(): Snapshot;
  /** For a reader that may outlive the transaction. */
  pin(): Pin;
  /** Adds rows that have every column, in schema order, already of its type. Checks NOT NULL and keys. Returns the count. */
  append(table: string, rows: Batch | Iterable<Batch> | AsyncIterable<Batch>): Promise<number>;
  /** Adds the segments that `produce` writes. If it throws, its files are removed. */
  bulkWrite(table: string, produce: SegmentProducer): Promise<void>;
  /** Takes the 'rowId's that a scan of the current `snapshot` gave, all in one call. Returns how many were live. */
  deleteRows(table: string, rowIds: ArrayLike<number>): number;
  truncate(table: string): void;
  createTable(spec: TableSpec): void;
  dropTable(name: string): void;
  /** Returns the id of the job that records the change, and carries it out if that takes time. */
  alterTable(name: string, change: TableChange): Promise<number>;
  /** Cancels a table's unfinished jobs, or those of them in `ids`. Returns how many. */
  cancelJobs(table: string, ids?: readonly number[]): number;
  createView(view: View, replace?: boolean): void;
  dropView(name: string): void;
  /** Undoes all of `work`'s changes if it throws. */
  atomically<T>(work: () => T | Promise<T>): Promise<T>;
  /** Resolves when the changes are durable. */
  commit(): Promise<void>;
  /** Harmless once the transaction has ended. */
  rollback(): void;
}
