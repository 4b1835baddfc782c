import { readWide } from '../../core/bytes.js';

/** 2^32 over the golden ratio. Multiplying by it mixes every bit into the top ones, which tables index by. */
export const HASH_MULTIPLIER = 0x9e37_79b1 | 0;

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

export function hashBytes(bytes: Uint8Array, start: number, end: number): number {
  let hash = end - start;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
    hash = Math.imul(hash ^ word, HASH_MULTIPLIER);
    hash ^= hash >>> 15;
  }
  for (; at < end; at++) hash = Math.imul(hash ^ bytes[at], HASH_MULTIPLIER);
  return hash ^ (hash >>> 15);
}

/** A header and seven digits: anything longer is past 2^53. */
const MAX_SAFE_WIDE_BYTES = 8;

/** Agrees with `hashNumber` on safe integers, since one join side may be wide and the other not. */
export function hashWide(bytes: Uint8Array, start: number, end: number): number {
  const value = end - start <= MAX_SAFE_WIDE_BYTES ? readWide(bytes, start, end) : undefined;
  return typeof value === 'number' ? hashNumber(value) : hashBytes(bytes, start, end);
}
