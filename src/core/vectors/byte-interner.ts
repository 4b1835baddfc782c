import { copyBytes, dataViewOf } from '../bytes.js';
import { MAX_MEMO_BYTES, MAX_MEMO_VALUES, ShortValueMemo } from './short-value-memo.js';
import type { BytesVector } from './vector.js';
import { checkVectorBytes } from './vector.js';
import { withCapacity } from './vector-builder.js';

/** Spreads every bit of a 32-bit word over all the others. */
export function mixBits(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85eb_ca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2_ae35);
  return twice ^ (twice >>> 16);
}

/** A value's last four bytes, or all of them if it has fewer. */
function lastWord(view: DataView, start: number, end: number): number {
  if (end - start >= 4) return view.getInt32(end - 4, true);
  if (end === start) return 0;
  return view.getUint8(start) | (view.getUint8((start + end) >>> 1) << 8) | (view.getUint8(end - 1) << 16);
}

/** Hashes bytes four at a time. The high bits are the best mixed. */
export function hashRange(view: DataView, start: number, end: number, seed: number): number {
  let hash = Math.imul(seed ^ (end - start), 0x85eb_ca6b);
  for (let at = start; at < end - 4; at += 4) {
    hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e37_79b1);
    hash ^= hash >>> 15;
  }
  return Math.imul(hash ^ lastWord(view, start, end), 0x9e37_79b1);
}

/** Differs between runs, so that no fixed input makes every value collide. */
const SEED = (Math.random() * 2 ** 30) | 0;
const FIRST_SLOT_BITS = 8;

/** How often to decide whether the values are few and short enough for the memo. */
const ROWS_PER_CHOICE = 2048;

/** Numbers distinct byte strings from 0, in order of first sight. */
export class ByteInterner {
  size = 0;
  /** Open addressing. Each slot is a hash and then its code plus one, or zero if free. */
  private slots: Int32Array = new Int32Array(2 << FIRST_SLOT_BITS);
  private shift = 32 - FIRST_SLOT_BITS;
  private offsets: Int32Array = new Int32Array(16);
  private bytes: Uint8Array = new Uint8Array(64);
  private view = dataViewOf(this.bytes);
  private longest = 0;
  private rowsSeen = 0;
  private memo: ShortValueMemo | undefined;

  /** The total length of the distinct values. */
  get byteLength(): number {
    return this.offsets[this.size];
  }

  /** The distinct values, by code. */
  values(): BytesVector {
    return { kind: 'bytes', length: this.size, nulls: null, offsets: this.offsets, bytes: this.bytes };
  }

  /** Writes each row's code to `codes`, from `at` on. NULL rows get -1. */
  internAll({ offsets, bytes, nulls, length }: BytesVector, codes: Int32Array, at: number): void {
    const view = dataViewOf(bytes);
    const codeOf = (row: number): number =>
      nulls !== null && nulls[row] !== 0 ? -1 : this.intern(bytes, view, offsets[row], offsets[row + 1]);
    const rows = { view, offsets, nulls, codes: codes.subarray(at), codeOf };
    for (let start = 0; start < length; start += ROWS_PER_CHOICE) {
      const end = Math.min(length, start + ROWS_PER_CHOICE);
      if (this.rowsSeen >= ROWS_PER_CHOICE && this.size <= MAX_MEMO_VALUES && this.longest <= MAX_MEMO_BYTES) {
        this.memo ??= new ShortValueMemo();
        this.memo.lookUp(rows, start, end, this.longest);
      } else for (let row = start; row < end; row++) codes[at + row] = codeOf(row);
      this.rowsSeen += end - start;
    }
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

  /** For a value with the same hash. Given its length and other words, the hash settles the last word. */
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
    if (at + end - start > this.bytes.length) {
      checkVectorBytes(at + end - start);
      this.bytes = withCapacity(this.bytes, at + end - start);
      this.view = dataViewOf(this.bytes);
    }
    copyBytes(from, start, end, this.bytes, at);
    this.offsets = withCapacity(this.offsets, this.size + 2);
    this.offsets[++this.size] = at + end - start;
    this.longest = Math.max(this.longest, end - start);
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
