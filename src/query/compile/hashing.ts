import { hashRange } from '../../core/byte-interner.js';
import { readWide } from '../../core/bytes.js';
import { WIDE_INT64_BYTES } from '../../core/wide-words.js';

/** 2^32 over the golden ratio. Multiplying by it mixes every bit into the top ones, which tables index by. */
export const HASH_MULTIPLIER = 0x9e37_79b1 | 0;

/** The shift that turns a hash into a slot of a table with at least `slots`. */
export function shiftFor(slots: number): number {
  return Math.max(Math.clz32(Math.min(Math.max(slots, 32), 2 ** 30) - 1), 2);
}

/** For safe integers. One that fits 32 bits is its own hash, so generated code can skip the call. */
export function hashNumber(value: number): number {
  return (value | 0) ^ Math.imul((value - (value | 0)) / 2 ** 32, 0x85eb_ca6b);
}

const float = new Float64Array(1);
const floatWords = new Int32Array(float.buffer);

export function hashFloat(value: number): number {
  if (Number.isNaN(value)) return 0;
  // Adding zero makes -0 hash as 0.
  float[0] = value + 0;
  const hash = Math.imul(floatWords[1], 0x85eb_ca6b) ^ floatWords[0];
  return hash ^ (hash >>> 16);
}

export function hashBytes(view: DataView, start: number, end: number): number {
  const hash = hashRange(view, start, end, 0);
  return hash ^ (hash >>> 15);
}

/** A header and seven digits: anything longer is past 2^53. */
const MAX_SAFE_WIDE_BYTES = 8;

/** Agrees with `hashNumber` on safe integers, since one join side may be wide and the other not. */
export function hashWide(bytes: Uint8Array, view: DataView, start: number, end: number): number {
  if (end - start === WIDE_INT64_BYTES) {
    const hash = Math.imul(view.getInt32(start + 1), 0x85eb_ca6b) ^ view.getInt32(start + 5);
    return hash ^ (hash >>> 15);
  }
  const value = end - start <= MAX_SAFE_WIDE_BYTES ? readWide(bytes, start, end) : undefined;
  return typeof value === 'number' ? hashNumber(value) : hashBytes(view, start, end);
}
