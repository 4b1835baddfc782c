// Arrow and Parquet both pack flags eight to a byte, the first in the lowest bit.
import type { Vector } from '../../core/vector.js';
import { wordsFromIntegers } from './integers.js';

/** One byte a flag, each `flip`ped if that is 1. */
export function unpackBits(bits: Uint8Array, from: number, length: number, flip: 0 | 1): Uint8Array {
  if (from + length > 8 * bits.length) throw new RangeError('a bitmap is shorter than its values');
  const flags = new Uint8Array(length);
  for (let i = 0, at = from; i < length; i++, at++) flags[i] = ((bits[at >> 3] >> (at & 7)) & 1) ^ flip;
  return flags;
}

/** A set bit for each row that is not NULL. */
export function packValidity(nulls: Uint8Array, length: number): Uint8Array {
  const bits = new Uint8Array((length + 7) >> 3);
  for (let row = 0; row < length; row++) bits[row >> 3] |= (nulls[row] ^ 1) << (row & 7);
  return bits;
}

export function packBooleans(vector: Vector): Uint8Array {
  const values = wordsFromIntegers(vector, 1);
  const bits = new Uint8Array((values.length + 7) >> 3);
  for (let row = 0; row < values.length; row++) bits[row >> 3] |= (values[row] & 1) << (row & 7);
  return bits;
}
