import { type Ranking, rank, rankBytes } from '../../core/sorting/rank.js';
import type { Vector } from '../../core/vectors/vector.js';
import type { Allocate } from '../../core/vectors/vector-ops.js';
import { widthOf } from '../../segment/encoding/bit-packing.js';
import { type ColumnReader, MAX_SEGMENT_ROWS, PAGE_ROWS } from '../../segment/segment.js';
import { withPageMemory } from '../../segment/write/page-memory.js';
import type { StoredBitmap } from './layout.js';

/** A column's rows grouped by value: all that an index holds, before it is encoded. */
export interface SortedColumn {
  readonly values: Ranking['values'];
  /** Where each position's rows start in `rows`. NULL's position and the end follow those of the values. */
  readonly starts: Int32Array;
  /** In order of value and then of row. */
  readonly rows: Int32Array;
}

export type CountedValues = Pick<SortedColumn, 'values' | 'starts'>;

const ROW_BITS = widthOf(MAX_SEGMENT_ROWS - 1);
/** Scattering rows over more places than this misses the processor's cache on every write. */
const BUCKET_BITS = 10;

/** A counting sort over the values' ranks: by their high bits, and then within each bucket by the rest. */
export function sortByValue(column: ColumnReader): SortedColumn {
  const { values, codes } = withPageMemory((allocate) => rankColumn(column, allocate));
  const lowBits = Math.max(0, widthOf(values.length) - BUCKET_BITS);
  const buckets = (values.length >>> lowBits) + 1;
  if (lowBits === 0) {
    const rows = new Int32Array(codes.length);
    return { values, starts: distribute(codes, lowBits, buckets, rows), rows };
  }
  const starts = new Int32Array((buckets << lowBits) + 1);
  withPageMemory((allocate) => {
    const entries = allocate<Int32Array>(Int32Array, codes.length);
    const bucketStarts = distribute(codes, lowBits, buckets, entries);
    for (let bucket = 0; bucket < buckets; bucket++) {
      const cursors = starts.subarray((bucket << lowBits) + 1, ((bucket + 1) << lowBits) + 1);
      // The codes have been used up, so the sorted rows can take their memory.
      sortBucket(entries, bucketStarts[bucket], bucketStarts[bucket + 1], cursors, codes);
    }
  });
  return { values, starts: starts.subarray(0, values.length + 2), rows: codes };
}

/** The rows of the values that have no bitmap. */
export function rareRows({ starts, rows }: SortedColumn, frequent: readonly StoredBitmap[]): Int32Array {
  if (frequent.length === 0) return rows;
  const rare = new Int32Array(frequent.reduce((left, bitmap) => left - bitmap.rows, rows.length));
  let from = 0;
  let to = 0;
  for (const { position } of frequent) {
    rare.set(rows.subarray(from, starts[position]), to);
    to += starts[position] - from;
    from = starts[position + 1];
  }
  rare.set(rows.subarray(from), to);
  return rare;
}

/** Text with no dictionary may be long, so its pages are not held together. The last page tells the count of rows. */
function rankColumn(column: ColumnReader, allocate: Allocate): Ranking {
  const lastPage = column.zones.length - 1;
  const last = column.page(lastPage, allocate);
  function* pages(): Iterable<Vector> {
    for (let page = 0; page < lastPage; page++) yield column.page(page, allocate);
    yield last;
  }
  return last.kind === 'bytes' ? rankBytes(pages(), lastPage * PAGE_ROWS + last.length) : rank([...pages()]);
}

/** Groups the rows by their codes' high bits, and gives each group's start. An entry is a row below its code's low bits. */
function distribute(codes: Int32Array, lowBits: number, buckets: number, entries: Int32Array): Int32Array {
  const bucketStarts = new Int32Array(buckets + 1);
  const cursors = bucketStarts.subarray(1);
  startCursors(codes, 0, codes.length, lowBits, cursors);
  scatter(codes, lowBits, cursors, entries);
  return bucketStarts;
}

function scatter(codes: Int32Array, lowBits: number, cursors: Int32Array, entries: Int32Array): void {
  const lowMask = (1 << lowBits) - 1;
  for (let row = 0; row < codes.length; row++) {
    const code = codes[row];
    entries[cursors[code >>> lowBits]++] = ((code & lowMask) << ROW_BITS) | row;
  }
}

function sortBucket(entries: Int32Array, start: number, end: number, cursors: Int32Array, rows: Int32Array): void {
  startCursors(entries, start, end, ROW_BITS, cursors);
  for (let i = start; i < end; i++) rows[cursors[entries[i] >>> ROW_BITS]++] = entries[i] & (MAX_SEGMENT_ROWS - 1);
}

/** Points each zeroed cursor at where the items with its key, `item >>> shift`, will start. Each ends at the next's start. */
function startCursors(items: Int32Array, start: number, end: number, shift: number, cursors: Int32Array): void {
  for (let i = start; i < end; i++) cursors[items[i] >>> shift]++;
  for (let key = 0, at = start; key < cursors.length; key++) {
    const count = cursors[key];
    cursors[key] = at;
    at += count;
  }
}
