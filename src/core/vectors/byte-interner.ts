import { copyBytes, dataViewOf } from '../bytes.js';
import { callKernel, filled, updated } from '../wasm/arrays.js';
import { writeCopy, writeEqualBytes } from '../wasm/byte-kernels.js';
import { Kernel } from '../wasm/kernel.js';
import { INTS, MIN_KERNEL_ROWS } from '../wasm/number-kernels.js';
import { block, finish, forRange, local, loop, store, when } from '../wasm/statements.js';
import { constant, load } from '../wasm/values.js';
import { hashRange, writeHashRange } from './byte-hash.js';
import { type ByteStretch, forEachByteStretch, isNullAt, spanAt } from './byte-stretches.js';
import type { BytesVector } from './vector.js';
import { checkVectorBytes } from './vector.js';
import { withCapacity } from './vector-builder.js';

/** Differs between runs, so that no fixed input makes every value collide. */
const SEED = (Math.random() * 2 ** 30) | 0;
const FIRST_SLOT_BITS = 8;

/**
 * The kernel must copy the hash table in and out. That pays if the table has at most this many bytes for each row to
 * intern.
 */
const COPIED_BYTES_PER_ROW = 256;

/** The places in the kernel's `state`. */
const [SIZE, MOST_VALUES, MOST_BYTES, SHIFT] = [0, 1, 2, 3];

/** As `intern`, for each row from `first` on. Stops at a row that it has no room for, and returns how many it did. */
const internKernel = new Kernel(
  'internRows',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  'i32',
  (first, count, offsets, text, nulls, seed, state, slots, ownOffsets, ownText, codes) => {
    const shift = local(load.i32(state, 4 * SHIFT));
    const mask = local(constant('i32', -1).shr(shift));
    forRange(first, count, 1, (row) => {
      const code = local(-1);
      block((done) => {
        done(isNullAt(nulls, row));
        const value = spanAt(offsets, text, row);
        const hash = writeHashRange(value, seed);
        const place = local(hash.shr(shift));
        const slot = local(0);
        loop((leaveIf) => {
          slot.set(slots.add(place.shl(3)));
          code.set(load.i32(slot, 4).sub(1));
          leaveIf(code.ltS(0));
          when(load.i32(slot).eq(hash), () => done(writeEqualBytes(value, spanAt(ownOffsets, ownText, code))));
          place.set(place.add(1).and(mask));
        });
        code.set(load.i32(state, 4 * SIZE));
        const start = local(INTS.get(ownOffsets, code));
        const end = local(start.add(value.length));
        const isFull = code.ge(load.i32(state, 4 * MOST_VALUES)).or(end.gt(load.i32(state, 4 * MOST_BYTES)));
        when(isFull, () => finish(row.sub(first)));
        writeCopy(value, local(ownText.add(start)));
        INTS.set(ownOffsets, code.add(1), end);
        store.i32(slot, hash);
        store.i32(slot, code.add(1), 4);
        store.i32(state, code.add(1), 4 * SIZE);
      });
      INTS.set(codes, row.sub(first), code);
    });
    return count.sub(first);
  },
);

/** Numbers distinct byte strings from 0, in order of first sight. */
export class ByteInterner {
  size = 0;
  /** Open addressing. Each slot is a hash and then its code plus one, or zero if free. */
  private slots: Int32Array = new Int32Array(2 << FIRST_SLOT_BITS);
  private shift = 32 - FIRST_SLOT_BITS;
  private offsets: Int32Array = new Int32Array(16);
  private bytes: Uint8Array = new Uint8Array(64);
  private view = dataViewOf(this.bytes);

  /** The total length of the distinct values. */
  get byteLength(): number {
    return this.offsets[this.size];
  }

  /** The distinct values, by code. */
  values(): BytesVector {
    return { kind: 'bytes', length: this.size, nulls: null, offsets: this.offsets, bytes: this.bytes };
  }

  /** Writes each row's code to `codes`, from `at` on. NULL rows get -1. */
  internAll(vector: BytesVector, codes: Int32Array, at: number): void {
    if (!this.suitsKernel(vector.length)) this.internEach(vector, 0, codes.subarray(at));
    else forEachByteStretch(vector, (stretch) => this.internStretch(stretch, codes.subarray(at + stretch.start)));
  }

  private suitsKernel(rows: number): boolean {
    return rows >= MIN_KERNEL_ROWS && this.slots.byteLength + this.bytes.length <= rows * COPIED_BYTES_PER_ROW;
  }

  private internEach({ offsets, bytes, nulls, length }: BytesVector, first: number, codes: Int32Array): void {
    const view = dataViewOf(bytes);
    for (let row = first; row < length; row++)
      codes[row] = nulls !== null && nulls[row] !== 0 ? -1 : this.intern(bytes, view, offsets[row], offsets[row + 1]);
  }

  private internStretch({ rows, addresses }: ByteStretch, codes: Int32Array): void {
    const { offsets, length } = rows;
    let row = 0;
    while (row < length && this.suitsKernel(length)) {
      if (this.size * 4 >= this.slots.length) this.grow();
      const mostValues = this.slots.length / 4;
      this.offsets = withCapacity(this.offsets, mostValues + 1);
      this.reserveBytes(offsets[row + 1] - offsets[row]);
      const state = Int32Array.of(this.size, mostValues, this.bytes.length, this.shift);
      const arrays = [state, this.slots, this.offsets, this.bytes].map(updated);
      row += callKernel(internKernel, row, length, ...addresses, SEED, ...arrays, filled(codes.subarray(row, length)));
      this.size = state[SIZE];
    }
    if (row < length) this.internEach(rows, row, codes);
  }

  private reserveBytes(count: number): void {
    const needed = this.byteLength + count;
    if (needed <= this.bytes.length) return;
    checkVectorBytes(needed);
    this.bytes = withCapacity(this.bytes, needed);
    this.view = dataViewOf(this.bytes);
  }

  /** `view` spans the same memory as `bytes`. */
  intern(bytes: Uint8Array, view: DataView, start: number, end: number): number {
    const hash = hashRange(view, start, end, SEED);
    const slot = this.slotOf(hash, view, start, end);
    const code = this.slots[slot + 1] - 1;
    return code >= 0 ? code : this.add(slot, hash, bytes, start, end);
  }

  /** The code of a value, or -1 if it has none. */
  find(view: DataView, start: number, end: number): number {
    return this.slots[this.slotOf(hashRange(view, start, end, SEED), view, start, end) + 1] - 1;
  }

  /** The value's slot, or the free one that it would take. */
  private slotOf(hash: number, view: DataView, start: number, end: number): number {
    const { slots } = this;
    let slot = (hash >>> this.shift) << 1;
    while (slots[slot + 1] !== 0 && !(slots[slot] === hash && this.matches(slots[slot + 1] - 1, view, start, end)))
      slot = (slot + 2) & (slots.length - 1);
    return slot;
  }

  /**
   * Whether an entry with the same hash has the same bytes. If the length and the other words agree, so must the last
   * word.
   */
  private matches(code: number, view: DataView, start: number, end: number): boolean {
    const shift = this.offsets[code] - start;
    if (this.offsets[code + 1] !== end + shift) return false;
    const own = this.view;
    for (let at = start; at < end - 4; at += 4) {
      if (view.getInt32(at, true) !== own.getInt32(at + shift, true)) return false;
    }
    return true;
  }

  private add(slot: number, hash: number, from: Uint8Array, start: number, end: number): number {
    const at = this.byteLength;
    this.reserveBytes(end - start);
    copyBytes(from, start, end, this.bytes, at);
    this.offsets = withCapacity(this.offsets, this.size + 2);
    this.offsets[++this.size] = at + end - start;
    this.slots[slot] = hash;
    this.slots[slot + 1] = this.size;
    if (this.size * 4 > this.slots.length) this.grow();
    return this.size - 1;
  }

  private grow(): void {
    const old = this.slots;
    const slots = new Int32Array(old.length * 2);
    this.shift--;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let slot = (old[from] >>> this.shift) << 1;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & (slots.length - 1);
      slots[slot] = old[from];
      slots[slot + 1] = old[from + 1];
    }
    this.slots = slots;
  }
}
