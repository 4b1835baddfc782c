// The one rule for how many rows a segment may have. Writers cut by it, and compaction joins by it.

import { type Borrowed, peek } from '../../core/memory/borrowed.js';
import { sum } from '../../core/sum.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import type { Batch } from '../../core/vectors/vector.js';
import { PAGE_ROWS } from '../../segment/segment.js';
import { liveRows, type SegmentEntry } from '../catalog.js';
import { vectorSize } from '../state/plain-size.js';

export interface SegmentLimits {
  readonly segmentRows: number;
  /**
   * The most memory that a segment's writer may use for any one of these: a page of all columns, a whole column, or the
   * dictionaries.
   */
  readonly heldBytes: number;
}

const MIN_HELD_BYTES = 4 * 2 ** 20;
const MAX_HELD_BYTES = 256 * 2 ** 20;

/**
 * Keeps a data file under 2 GiB even if nothing compresses. The size stored so far is no guide, since a column that
 * outgrows its dictionary is written out in full after all.
 */
const MAX_PLAIN_BYTES = 1.5 * 2 ** 30;

/** Rows whose average value is longer than this count as long text. */
export const LONG_VALUE_BYTES = 512;

export function segmentLimits(pool: WorkerPool, segmentRows: number): SegmentLimits {
  // Every thread may be at work on a segment at once.
  const share = pool.context.memory.limit / Math.max(4, pool.size + 1);
  return { segmentRows, heldBytes: Math.max(MIN_HELD_BYTES, Math.min(share, MAX_HELD_BYTES)) };
}

/**
 * The size of some rows once decoded. Adding the sizes of two runs may overstate their joint size, but never
 * understates it.
 */
export type RowsSize = Required<Pick<SegmentEntry, 'rows' | 'plainBytes' | 'columnBytes'>>;

export const EMPTY_SIZE: RowsSize = { rows: 0, plainBytes: 0, columnBytes: 0 };

/** `sorted` lists the columns that a sort needs in memory together, so they count as one column. */
export function sizeOfBatch(batch: Borrowed<Batch>, sorted: readonly number[]): RowsSize {
  const sizes = peek(batch).columns.map(vectorSize);
  const sortedBytes = sum(sorted, (place) => sizes[place]);
  return { rows: batch.length, plainBytes: sum(sizes, (size) => size), columnBytes: Math.max(sortedBytes, ...sizes) };
}

export function sizeOfLiveRows(segment: SegmentEntry): RowsSize {
  const { plainBytes, columnBytes = plainBytes } = segment;
  const rows = liveRows(segment);
  const share = rows / segment.rows;
  return { rows, plainBytes: plainBytes * share, columnBytes: columnBytes * share };
}

export function addSizes(a: RowsSize, b: RowsSize): RowsSize {
  return { rows: a.rows + b.rows, plainBytes: a.plainBytes + b.plainBytes, columnBytes: a.columnBytes + b.columnBytes };
}

/** Measures a segment that is being planned or filled against its limits. Immutable. */
export class SegmentGauge {
  readonly size: RowsSize;
  private readonly limits: SegmentLimits;
  private readonly columns: number;
  /** The bytes of the page that is not yet full. */
  private readonly openPage: number;
  private readonly largestPage: number;

  constructor(limits: SegmentLimits, columns: number, size = EMPTY_SIZE, openPage = 0, largestPage = 0) {
    this.limits = limits;
    this.columns = columns;
    this.size = size;
    this.openPage = openPage;
    this.largestPage = largestPage;
  }

  /** How near the rows are to the tightest of the limits, as a fraction. Above 1, they do not fit in one segment. */
  get fullness(): number {
    const { rows, plainBytes, columnBytes } = this.size;
    const { segmentRows, heldBytes } = this.limits;
    // Long text shrinks little, so its page is in memory twice: as it is, and encoded.
    const copies = plainBytes > rows * this.columns * LONG_VALUE_BYTES ? 2 : 1;
    const held = copies * Math.max(this.largestPage, columnBytes);
    return Math.max(rows / segmentRows, plainBytes / MAX_PLAIN_BYTES, held / heldBytes);
  }

  /** The gauge after more rows. Only their total size is known, so each is assumed to be of average size. */
  plus(more: RowsSize): SegmentGauge {
    if (more.rows === 0) return this;
    const rowBytes = more.plainBytes / more.rows;
    const room = PAGE_ROWS - (this.size.rows % PAGE_ROWS);
    const firstPage = this.openPage + Math.min(more.rows, room) * rowBytes;
    const later = more.rows - room;
    const openPage = later < 0 ? firstPage : (later % PAGE_ROWS) * rowBytes;
    const largestPage = Math.max(this.largestPage, firstPage, Math.min(later, PAGE_ROWS) * rowBytes);
    return new SegmentGauge(this.limits, this.columns, addSizes(this.size, more), openPage, largestPage);
  }
}
