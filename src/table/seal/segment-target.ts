import type { SpillFile } from '../../core/system/spill-file.js';
import type { Counters, SegmentEntry, TableSchema } from '../catalog.js';
import type { SegmentLimits } from './segment-size.js';

/** All that a thread needs to write segments for a table. Plain data. */
export interface SegmentTarget extends SegmentLimits {
  readonly schema: TableSchema;
  /** Starts the name of every file, which keeps them from being taken for leftovers. */
  readonly filePrefix: string;
  /** For a temporary table: takes the content of all those files. */
  readonly temporaryFile?: SpillFile;
}

/**
 * Writes segments on any threads, and settles only once they have all stopped. Of rows with
 * equal keys the later wins: so, unless the model is 'duplicate', each segment must hold a consecutive run of the
 * input, and they must be returned in input order.
 */
export type SegmentProducer = (target: SegmentTarget, counters?: Counters) => Promise<readonly SegmentEntry[]>;
