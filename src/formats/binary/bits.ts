// Arrow and Parquet both pack flags eight to a byte, the first in the lowest bit.
import { countFlags, packFlags } from '../../core/vectors/flags.js';
import type { Vector } from '../../core/vectors/vector.js';
import { type Allocate, copyNumbers } from '../../core/vectors/vector-ops.js';
import { wordsFromIntegers } from './integers.js';

/** One byte a flag, each `flip`ped if that is 1. */
export function unpackBits(bits: Uint8Array, from: number, length: number, flip: 0 | 1): Uint8Array {
  if (from + length > 8 * bits.length) throw new RangeError('a bitmap is shorter than its values');
  const flags = new Uint8Array(length);
  for (let i = 0, at = from; i < length; i++, at++) flags[i] = ((bits[at >> 3] >> (at & 7)) & 1) ^ flip;
  return flags;
}

/** The reverse. */
function packBits(flags: Uint8Array, length: number, flip: 0 | 1, allocate: Allocate): Uint8Array {
  return packFlags(flags, length, flip, allocate<Uint8Array>(Uint8Array, (length + 7) >> 3));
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
  return nulls ? countFlags(nulls, length) : 0;
}
