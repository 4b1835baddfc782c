// Wide integers: whole numbers past 2^53, held as bytes that sort as the numbers do.
import { type Exact, exact } from './values.js';

/** Room for any wide integer: a header and 256 bits. */
export const MAX_WIDE_BYTES = 33;
/** The header of zero. */
export const WIDE_ZERO = 0x80;

/**
 * Writes a whole number so that byte order is numeric order, which lets integers past 2^53 share the
 * sorting, hashing and dictionaries of text. The header is 0x80 plus the digit count (minus, if negative);
 * the base-256 digits of the magnitude follow, highest first, inverted if negative. Returns the end offset.
 */
export function writeWide(value: Exact, to: Uint8Array, at: number): number {
  const flip = value < 0 ? 0xff : 0;
  let magnitude = value < 0 ? -value : value;
  let end = at + 1;
  while (typeof magnitude === 'bigint') {
    let low = Number(BigInt.asUintN(32, magnitude));
    for (let i = 0; i < 4; i++, low >>>= 8) to[end++] = (low & 0xff) ^ flip;
    magnitude = exact(magnitude >> 32n);
  }
  for (let rest: number = magnitude; rest > 0; rest = Math.floor(rest / 256)) to[end++] = (rest & 0xff) ^ flip;
  for (let low = at + 1, high = end - 1; low < high; low++, high--) {
    const digit = to[low];
    to[low] = to[high];
    to[high] = digit;
  }
  to[at] = flip ? WIDE_ZERO - (end - at - 1) : WIDE_ZERO + (end - at - 1);
  return end;
}

/** Six base-256 digits always fit a double exactly. */
const DIGITS_PER_STEP = 6;

export function readWide(bytes: Uint8Array, start: number, end: number): Exact {
  const flip = bytes[start] < WIDE_ZERO ? 0xff : 0;
  let magnitude: Exact = 0;
  for (let at = start + 1; at < end; at += DIGITS_PER_STEP) {
    const stop = Math.min(at + DIGITS_PER_STEP, end);
    let part = 0;
    for (let i = at; i < stop; i++) part = part * 256 + (bytes[i] ^ flip);
    magnitude = at === start + 1 ? part : exact((BigInt(magnitude) << BigInt(8 * (stop - at))) + BigInt(part));
  }
  return flip ? -magnitude : magnitude;
}

/**
 * As `writeWide`, for the two's complement integer in the little-endian `words[from, from + count)`. No bigint is made.
 */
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

/** The reverse of `writeWideFromWords`, for a value that fits. */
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
