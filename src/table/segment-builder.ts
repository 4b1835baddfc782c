import type { ThreadContext } from '../core/tasks.js';
import type { Batch } from '../core/vector.js';
import type { SegmentEntry, TableSchema } from './catalog.js';

/** All that a thread needs to write segments for a table. Plain data. */
export interface SegmentTarget {
  readonly schema: TableSchema;
  readonly segmentRows: number;
  /** Starts the name of every file, which keeps them from being taken for leftovers. */
  readonly filePrefix: string;
}

/**
 * Writes segments with `SegmentBuilder`s on any threads, and settles only once they have all stopped. Of rows with
 * equal keys the later wins: so, unless the model is 'duplicate', each segment must hold a consecutive run of the
 * input, and they must be returned in input order.
 */
export type SegmentProducer = (target: SegmentTarget) => Promise<readonly SegmentEntry[]>;

/** Turns a stream of rows into sorted, indexed, synced segment files, starting a new one whenever one is full. */
export declare class SegmentBuilder {
  constructor(context: ThreadContext, target: SegmentTarget);
  /** Takes any number of rows that have every column, in schema order. The batch is kept, so do not reuse its memory. */
  append(batch: Batch): Promise<void>;
  /** Writes the rows still held, and returns the segments written since the last call, in order. */
  finish(): Promise<SegmentEntry[]>;
}
