// Parquet's mix of runs and bit packing, which holds NULL flags and dictionary codes.
import { bytesOf } from '../../core/bytes.js';
import type { Allocate } from '../../core/vector-ops.js';

/** Fills `values` from `bytes`. */
export function readHybrid(bytes: Uint8Array, width: number, values: Int32Array): void {
  // A copy with room after it lets every value be read as a whole word or two.
  const padded = new Uint8Array(bytes.length + 8);
  padded.set(bytes);
  const view = new DataView(padded.buffer);
  const mask = width === 32 ? -1 : (1 << width) - 1;
  for (let at = 0, done = 0; done < values.length; ) {
    if (at >= bytes.length || width > 32) throw new RangeError('a page has fewer values than it claims');
    let header = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      header |= (padded[at] & 0x7f) << shift;
      more = padded[at++] >= 0x80;
    }
    const count = header >>> 1;
    if (header & 1) {
      const end = Math.min(values.length, done + 8 * count);
      unpack(view, at, width, mask, values, done, end);
      at += count * width;
      done = end;
    } else {
      values.fill(view.getInt32(at, true) & mask, done, done + count);
      at += (width + 7) >> 3;
      done += count;
    }
  }
}

/** A value this wide lies within one word, whichever bit of a byte it starts at. */
const ONE_WORD_BITS = 25;

function unpack(
  view: DataView,
  at: number,
  width: number,
  mask: number,
  values: Int32Array,
  from: number,
  to: number,
): void {
  let i = from;
  // Eight values of up to four bits lie in one word.
  for (let byte = at; width <= 4 && i + 8 <= to; i += 8, byte += width) {
    const word = view.getInt32(byte, true);
    spreadFour(word, width, mask, values, i);
    spreadFour(word >> (4 * width), width, mask, values, i + 4);
  }
  for (let bit = (i - from) * width; i < to; i++, bit += width) {
    const low = view.getInt32(at + (bit >>> 3), true) >>> (bit & 7);
    const high = width > ONE_WORD_BITS ? (view.getUint8(at + (bit >>> 3) + 4) << 24) << (8 - (bit & 7)) : 0;
    values[i] = (low | high) & mask;
  }
}

function spreadFour(word: number, width: number, mask: number, values: Int32Array, at: number): void {
  values[at] = word & mask;
  values[at + 1] = (word >> width) & mask;
  values[at + 2] = (word >> (2 * width)) & mask;
  values[at + 3] = (word >> (3 * width)) & mask;
}

function runHeader(header: number): number[] {
  return header < 0x80 ? [header] : [(header & 0x7f) | 0x80, ...runHeader(header >>> 7)];
}

/** `count` times a value of one bit. */
export function repeatedBit(bit: number, count: number): Uint8Array {
  return Uint8Array.of(...runHeader(count << 1), bit);
}

/** What goes before `count` values that are already packed, in groups of eight. */
export function packedHeader(count: number): Uint8Array {
  return Uint8Array.from(runHeader((Math.ceil(count / 8) << 1) | 1));
}

/** In groups of eight. The width is 31 at most. */
export function packValues(values: Int32Array, width: number, allocate: Allocate): Uint8Array {
  const size = Math.ceil(values.length / 8) * width;
  const words = allocate<Int32Array>(Int32Array, (size >> 2) + 1);
  let at = 0;
  let pending = 0;
  let bits = 0;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    pending |= value << bits;
    bits = (bits + width) | 0;
    if (bits < 32) continue;
    words[at++] = pending;
    bits -= 32;
    pending = value >> (width - bits);
  }
  words.fill(0, at)[at] = pending;
  return bytesOf(words).subarray(0, size);
}
