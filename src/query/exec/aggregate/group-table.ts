import { copyViewed, dataViewOf } from '../../../core/bytes.js';
import { compareViews } from '../../../core/compare-views.js';
import type { NumberArray } from '../../../core/vector.js';
import { type Allocate, checkVectorBytes } from '../../../core/vector-ops.js';
import { shiftFor } from '../../compile/hashing.js';
import { prefetchBytes, prefetchField, prefetchSlots } from '../hash/prefetch.js';
import type { Arena } from '../memory/arena.js';
import type { GroupFormat } from './group-format.js';

/** One thread's groups, in shared memory. */
export interface PartialGroups {
  readonly format: GroupFormat;
  readonly size: number;
  readonly records: Float64Array;
  /** For each group, its keys' hash, or its slot if the table is direct. */
  readonly hashes: Int32Array;
  /**
   * Group numbers from 1; 0 is empty. Unless the table is direct, it is open-addressed, and the bits that numbers
   * do not reach hold the rest of the hash, so that other keys are passed over without reading their records.
   */
  readonly slots: Int32Array;
  readonly shift: number;
  /** The bytes of text and wide integers. */
  readonly heap: Uint8Array;
}

/** The fields of a least or greatest value that is kept as bytes. A start of -1 means that there is none yet. */
export const EXTREME = { start: 0, end: 1, room: 2, table: 3 } as const;

/** Brings into the cache what searching a hashed table for a block of hashes will read. */
export function prefetchGroups(table: PartialGroups, hashes: Int32Array, start: number, end: number): void {
  const { keys, stride } = table.format;
  const count = prefetchSlots(table.slots, hashes, start, end);
  for (const { at, form } of keys) {
    prefetchField(table.records, count, stride, at);
    if (form === 'heap') prefetchBytes(table.heap, count);
  }
}

/** Holds groups while a generated loop fills them. The loop never grows the arrays, apart from the heap. */
export class GroupTable {
  size = 0;
  records: Float64Array;
  hashes: Int32Array;
  slots: Int32Array;
  shift = 32;
  heap: Uint8Array;
  heapView: DataView;
  heapUsed = 0;
  /** Where the record is that a frame of one group's rows is added to. */
  current = 0;
  readonly format: GroupFormat;
  private readonly arena: Arena;
  private readonly allocate: Allocate;

  constructor(format: GroupFormat, arena: Arena) {
    this.format = format;
    this.arena = arena;
    this.allocate = arena.allocator('a grouping');
    this.records = this.allocate(Float64Array, 0);
    this.hashes = this.allocate(Int32Array, 0);
    this.heap = this.allocate(Uint8Array, 0);
    this.heapView = dataViewOf(this.heap);
    this.slots = this.allocate(Int32Array, format.directSlots).fill(0);
  }

  /** Makes room for this many more groups. */
  reserve(groups: number): void {
    const { directSlots, stride } = this.format;
    // A loop with no branch writes the next group's slot even when the table is full.
    const most = directSlots ? directSlots + 1 : Infinity;
    const needed = Math.min(this.size + groups, most);
    if (needed > this.hashes.length) {
      const capacity = Math.min(Math.max(needed, 2 * this.hashes.length), most);
      this.records = this.grow(this.records, this.size * stride, capacity * stride);
      this.hashes = this.grow(this.hashes, this.size, capacity);
    }
    if (!directSlots && 3 * needed > 2 * this.slots.length) this.rehash(3 * needed);
  }

  /** Copies bytes into the heap, which may move it, and returns where they start. */
  store(view: DataView, start: number, end: number, room = end - start): number {
    const at = this.heapUsed;
    this.heapUsed += room;
    if (this.heapUsed > this.heap.length) {
      checkVectorBytes(this.heapUsed);
      this.heap = this.grow(this.heap, at, Math.min(2 * this.heapUsed, 0x7fff_ffff));
      this.heapView = dataViewOf(this.heap);
    }
    copyViewed(view, start, end, this.heapView, at);
    return at;
  }

  /** Keeps a value in the state at field `at` if it is the first, or lies on the `sign` side of the one there. */
  offerExtreme(at: number, sign: number, view: DataView, start: number, end: number): void {
    const { records } = this;
    const held = records[at + EXTREME.start] | 0;
    if (held >= 0 && sign * compareViews(view, start, end, this.heapView, held, records[at + EXTREME.end] | 0) <= 0)
      return;
    const length = end - start;
    if (held >= 0 && length <= records[at + EXTREME.room]) copyViewed(view, start, end, this.heapView, held);
    else {
      records[at + EXTREME.room] = Math.max(length, 2 * records[at + EXTREME.room]);
      records[at + EXTREME.start] = this.store(view, start, end, records[at + EXTREME.room]);
    }
    records[at + EXTREME.end] = records[at + EXTREME.start] + length;
  }

  /** Forgets every group, and keeps the memory. */
  clear(): void {
    this.slots.fill(0);
    this.size = 0;
    this.heapUsed = 0;
  }

  finish(): PartialGroups {
    const { format, size, records, hashes, slots, shift, heap } = this;
    return { format, size, records, hashes, slots, shift, heap };
  }

  private grow<A extends NumberArray>(array: A, used: number, length: number): A {
    const larger = this.allocate(array.constructor as never, length) as A;
    larger.set(array.subarray(0, used));
    this.arena.free(array);
    return larger;
  }

  private rehash(wantedSlots: number): void {
    const { hashes, size } = this;
    const shift = shiftFor(wantedSlots);
    this.arena.free(this.slots);
    const slots = this.allocate(Int32Array, 2 ** (32 - shift)).fill(0);
    const mask = slots.length - 1;
    for (let group = 0; group < size; group++) {
      let slot = hashes[group] >>> shift;
      while (slots[slot] !== 0) slot = (slot + 1) & mask;
      slots[slot] = (group + 1) | (hashes[group] << -shift);
    }
    this.slots = slots;
    this.shift = shift;
  }
}
