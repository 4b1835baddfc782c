// Parquet's mix of runs and bit packing, which holds NULL flags and dictionary codes.
import { bytesOf, dataViewOf } from '../../core/bytes.js';
import type { Allocate } from '../../core/vector-ops.js';

const TOO_FEW = 'a page has fewer values than it claims';

/** A value this wide lies within one word, whichever bit of a byte it starts at. */
const ONE_WORD_BITS = 25;

/** Reads values of `width` bits in order, any number at a time. */
export class HybridReader {
  private readonly view: DataView;
  private readonly width: number;
  /** Where the next run starts. */
  private next = 0;
  /** Of the current run: where its values start, how many it has, and how many have been passed. */
  private start = 0;
  private length = 0;
  private done = 0;
  private packed = false;

  constructor(bytes: Uint8Array, width: number) {
    if (width > 32) throw new RangeError('a page has codes of an impossible width');
    this.view = dataViewOf(bytes);
    this.width = width;
  }

  /** Fills `values`, and returns it. */
  read(values: Int32Array): Int32Array {
    this.advance(values.length, values);
    return values;
  }

  /** Passes `count` values, which go to `values` if it is given. */
  advance(count: number, values?: Int32Array): void {
    const { view, width } = this;
    if (width === 0) values?.fill(0);
    for (let at = 0; at < count && width > 0; ) {
      if (this.done === this.length) this.startRun();
      const end = Math.min(count, at + this.length - this.done);
      if (values && this.packed) unpack(view, this.start, this.done, width, values, at, end);
      else values?.fill(bitsAt(view, this.start, 0, width), at, end);
      this.done += end - at;
      at = end;
    }
  }

  private startRun(): void {
    const { view, width } = this;
    let header = 0;
    for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      if (this.next >= view.byteLength) throw new RangeError(TOO_FEW);
      byte = view.getUint8(this.next++);
      header |= (byte & 0x7f) << shift;
    }
    const count = header >>> 1;
    this.packed = (header & 1) === 1;
    this.start = this.next;
    this.length = this.packed ? 8 * count : count;
    this.done = 0;
    this.next += this.packed ? count * width : (width + 7) >> 3;
  }
}

/** Reads no byte past the value's last. */
function bitsAt(view: DataView, start: number, bit: number, width: number): number {
  const first = start + Math.floor(bit / 8);
  let value = view.getUint8(first) >> (bit & 7);
  for (let have = 8 - (bit & 7), at = first + 1; have < width; have += 8) value |= view.getUint8(at++) << have;
  return width === 32 ? value : value & ((1 << width) - 1);
}

/** Unpacks the run at `start` into `values[from, to)`, leaving out its first `skipped`. */
function unpack(
  view: DataView,
  start: number,
  skipped: number,
  width: number,
  values: Int32Array,
  from: number,
  to: number,
): void {
  const mask = (1 << width) - 1;
  const lastWord = view.byteLength - 4;
  let i = from;
  let byte = start + Math.floor((skipped * width) / 8);
  let bit = (skipped * width) & 7;
  // Eight values of up to four bits lie in one word.
  if (width <= 4 && width * 8 + bit <= 32) {
    for (; i + 8 <= to && byte <= lastWord; i += 8, byte += width) {
      const word = view.getInt32(byte, true) >> bit;
      spreadFour(word, width, mask, values, i);
      spreadFour(word >> (4 * width), width, mask, values, i + 4);
    }
  }
  if (width <= ONE_WORD_BITS) {
    for (; i < to && byte <= lastWord; i++) {
      values[i] = (view.getInt32(byte, true) >> bit) & mask;
      byte = (byte + ((bit + width) >> 3)) | 0;
      bit = (bit + width) & 7;
    }
  }
  for (; i < to; i++, bit += width) values[i] = bitsAt(view, byte, bit, width);
}

function spreadFour(word: number, width: number, mask: number, values: Int32Array, at: number): void {
  values[at] = word & mask;
  values[at + 1] = (word >> width) & mask;
  values[at + 2] = (word >> (2 * width)) & mask;
  values[at + 3] = (word >> (3 * width)) & mask;
}

/** Seven bits to a byte, lowest first. */
export function varint(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...varint(value >>> 7)];
}

/** `count` times a value of one bit. */
export function repeatedBit(bit: number, count: number): Uint8Array {
  return Uint8Array.of(...varint(count << 1), bit);
}

/** What goes before `count` values that are already packed, in groups of eight. */
export function packedHeader(count: number): Uint8Array {
  return Uint8Array.from(varint((Math.ceil(count / 8) << 1) | 1));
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
