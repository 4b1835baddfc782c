// Between wide integers (see `writeWide`) and two's complement in little-endian words, with no bigint made.
import { WIDE_ZERO } from '../bytes.js';

/** Writes the integer in `words[from, from + count)` as `writeWide` would. Returns the end offset. */
export function writeWideFromWords(words: Int32Array, from: number, count: number, to: Uint8Array, at: number): number {
  const sign = words[from + count - 1] >> 31;
  // The inverted magnitude of a negative number is that number less one. The borrow ends at the lowest set word.
  let lowest = from;
  if (sign !== 0) while (words[lowest] === 0) lowest++;
  let end = at + 1;
  for (let i = from + count - 1; i >= from; i--) {
    const word = sign !== 0 && i <= lowest ? (words[i] - 1) | 0 : words[i];
    const leading = end === at + 1 ? Math.clz32(word ^ sign) >> 3 : 0;
    for (let shift = 24 - 8 * leading; shift >= 0; shift -= 8) to[end++] = word >> shift;
  }
  to[at] = sign === 0 ? WIDE_ZERO + (end - at - 1) : WIDE_ZERO - (end - at - 1);
  return end;
}

/** The reverse, for a value that fits. */
export function readWideIntoWords(
  bytes: Uint8Array,
  start: number,
  end: number,
  words: Int32Array,
  to: number,
  count: number,
): void {
  const fill = bytes[start] < WIDE_ZERO ? 0xff : 0;
  let carry = fill & 1;
  for (let i = 0, at = end - 1; i < count; i++) {
    let word = 0;
    for (let shift = 0; shift < 32; shift += 8, at--) word |= (at > start ? bytes[at] : fill) << shift;
    words[to + i] = word + carry;
    if (word !== -1) carry = 0;
  }
}

/** A header and eight digits: the longest that a 64-bit integer gets, and the length of nearly all random ones. */
export const WIDE_INT64_BYTES = 9;
