// Arrow and Parquet both pack flags eight to a byte, the first in the lowest bit.
import { dataViewOf } from '../../core/bytes.js';
import type { Vector } from '../../core/vectors/vector.js';
import { type Allocate, copyNumbers } from '../../core/vectors/vector-ops.js';
import { wordsFromIntegers } from './integers.js';

const LOW_BITS = 0x0101_0101;

/** One byte a flag, each `flip`ped if that is 1. */
export function unpackBits(bits: Uint8Array, from: number, length: number, flip: 0 | 1): Uint8Array {
  if (from + length > 8 * bits.length) throw new RangeError('a bitmap is shorter than its values');
  const flags = new Uint8Array(length);
  for (let i = 0, at = from; i < length; i++, at++) flags[i] = ((bits[at >> 3] >> (at & 7)) & 1) ^ flip;
  return flags;
}

/** The reverse. A flag is its byte's lowest bit. */
function packBits(flags: Uint8Array, length: number, flip: 0 | 1, allocate: Allocate): Uint8Array {
  const bits = allocate<Uint8Array>(Uint8Array, (length + 7) >> 3);
  const whole = length >> 3;
  packEights(dataViewOf(flags), whole, flip, bits);
  bits.fill(0, whole);
  for (let row = 8 * whole; row < length; row++) bits[whole] |= ((flags[row] & 1) ^ flip) << (row & 7);
  return bits;
}

function packEights(flags: DataView, count: number, flip: 0 | 1, bits: Uint8Array): void {
  for (let i = 0; i < count; i++) {
    // The product gathers the low bits of each byte, and of each half byte, in its top byte.
    const eight = (flags.getInt32(8 * i, true) & LOW_BITS) | ((flags.getInt32(8 * i + 4, true) & LOW_BITS) << 4);
    bits[i] = (Math.imul(eight, 0x0102_0408) >>> 24) ^ -flip;
  }
}

/** A set bit for each row that is not NULL. */
export function packValidity(nulls: Uint8Array, length: number, allocate: Allocate): Uint8Array {
  return packBits(nulls, length, 1, allocate);
}

export function packBooleans(vector: Vector, allocate: Allocate, scratch: Allocate): Uint8Array {
  const { length } = vector;
  const values = vector.kind === 'number' ? vector.values : wordsFromIntegers(vector, 1, scratch);
  const flags =
    values instanceof Uint8Array ? values : copyNumbers(values, length, scratch<Uint8Array>(Uint8Array, length));
  return packBits(flags, length, 0, allocate);
}

export function countNulls({ nulls, length }: Vector): number {
  let count = 0;
  if (nulls) for (let row = 0; row < length; row++) count += nulls[row];
  return count;
}
