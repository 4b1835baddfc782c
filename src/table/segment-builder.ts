import type { ThreadContext } from '../core/tasks.js';
import { type Batch, sliceBatch } from '../core/vector.js';
import { concatBatches } from '../core/vector-ops.js';
import type { WorkerPool } from '../core/worker-pool.js';
import { PAGE_ROWS } from '../segment/segment.js';
import { columnTypes, type SegmentEntry, type TableSchema } from './catalog.js';
import { arrangeByKey } from './keys/arrange.js';
import { plainSize } from './state/plain-size.js';
import { checkNotNull } from './write/not-null.js';
import { sealSegment } from './write/seal.js';

export interface SegmentLimits {
  readonly segmentRows: number;
  /** Of decoded rows. Sorting or merging a segment holds all of it in memory. */
  readonly segmentBytes: number;
}

/** All that a thread needs to write segments for a table. Plain data. */
export interface SegmentTarget extends SegmentLimits {
  readonly schema: TableSchema;
  /** Starts the name of every file, which keeps them from being taken for leftovers. */
  readonly filePrefix: string;
}

/**
 * Writes segments on any threads, and settles only once they have all stopped. Of rows with
 * equal keys the later wins: so, unless the model is 'duplicate', each segment must hold a consecutive run of the
 * input, and they must be returned in input order.
 */
export type SegmentProducer = (target: SegmentTarget) => Promise<readonly SegmentEntry[]>;

const MIN_SEGMENT_BYTES = 4 * 2 ** 20;
const MAX_SEGMENT_BYTES = 256 * 2 ** 20;

export function segmentLimits(pool: WorkerPool, segmentRows: number): SegmentLimits {
  // Every thread may be gathering a segment at once, and a merge holds its rows twice.
  const share = pool.context.memory.limit / Math.max(4, pool.size + 1);
  return { segmentRows, segmentBytes: Math.max(MIN_SEGMENT_BYTES, Math.min(share, MAX_SEGMENT_BYTES)) };
}

/** Cuts a stream of rows into as many as each segment should get. */
export class SegmentCutter {
  private readonly limits: SegmentLimits;
  private held: Batch[] = [];
  private rows = 0;
  private bytes = 0;

  constructor(limits: SegmentLimits) {
    this.limits = limits;
  }

  /** Yields the rows of each segment that `batch` fills, and holds on to the rest. */
  *add(batch: Batch): Iterable<Batch[]> {
    const { segmentRows, segmentBytes } = this.limits;
    for (let start = 0; start < batch.length; ) {
      const piece = sliceBatch(
        batch,
        start,
        Math.min(batch.length, start + PAGE_ROWS, start + segmentRows - this.rows),
      );
      this.held.push(piece);
      this.rows += piece.length;
      this.bytes += plainSize(piece);
      start += piece.length;
      if (this.rows === segmentRows || this.bytes >= segmentBytes) yield this.take();
    }
  }

  /** The rows held, if any. */
  take(): Batch[] {
    const { held } = this;
    this.held = [];
    this.rows = 0;
    this.bytes = 0;
    return held;
  }
}

/** Writes one segment's worth of rows, which have every column in schema order, as sorted, indexed and synced files. */
export async function writeSegment(
  context: ThreadContext,
  target: SegmentTarget,
  batches: readonly Batch[],
): Promise<SegmentEntry> {
  const { schema } = target;
  for (const batch of batches) checkNotNull(batch, schema);
  if (schema.keyColumnIds.length === 0) return sealSegment(context, target, batches);
  return sealSegment(context, target, [arrangeByKey(concatBatches(batches, columnTypes(schema)), schema)]);
}
