// Parquet's mix of runs and bit packing, which holds NULL flags and dictionary codes.

import type { NumberArray } from '../../core/vectors/vector.js';
import { callKernel, filled, withKernelArrays } from '../../core/wasm/arrays.js';
import type { Kernel } from '../../core/wasm/kernel.js';
import { currentMachine } from '../../core/wasm/machine.js';
import { lookUpRuns, REPEATED, RUN_WORDS, unpackRuns } from './unpack-runs.js';

export const UNKNOWN_CODE = 'a code is outside its dictionary';
const TOO_FEW = 'a page has fewer values than it claims';

/** The runs that one call of the kernel takes. */
const runs = new Int32Array(1024 * RUN_WORDS);

/** Reads values of `width` bits in order, any number at a time. */
export class HybridReader {
  private readonly bytes: Uint8Array;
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
    this.bytes = bytes;
    this.width = width;
  }

  /** Fills `values`, and returns it. */
  read(values: Int32Array): Int32Array {
    if (this.width === 0) return values.fill(0);
    for (let at = 0; at < values.length; ) at += this.readRuns(values.subarray(at), unpackRuns(this.width), 0, 0);
    return values;
  }

  /** Fills `values` with the entries whose codes are read, and returns it. */
  lookUp<A extends NumberArray>(entries: A, values: A): A {
    if (entries.length === 0 && values.length > 0) throw new RangeError(UNKNOWN_CODE);
    if (this.width === 0) return values.fill(entries[0]) as A;
    const kernel = lookUpRuns(entries)(this.width);
    withKernelArrays(currentMachine(), (arrays) => {
      const address = arrays.addressOf(entries);
      for (let at = 0; at < values.length; ) at += this.readRuns(values.subarray(at), kernel, address, entries.length);
    });
    return values;
  }

  skip(count: number): void {
    for (let left = count; left > 0 && this.width > 0; ) left -= this.take(left);
  }

  /** Fills the start of `values` from as many runs as can be listed, and returns the count. */
  private readRuns(values: NumberArray, kernel: Kernel, entries: number, entryCount: number): number {
    const { bytes, width } = this;
    let [count, words, first, end] = [0, 0, 0, 0];
    for (; count < values.length && words < runs.length; words += RUN_WORDS) {
      const taken = this.take(values.length - count);
      // A run that was begun before is entered at the last eight values that start on a byte.
      const skipped = this.done - taken;
      const start = this.packed ? this.start + Math.floor(skipped / 8) * width : this.start;
      if (words === 0) first = start;
      end = this.start + Math.ceil(((this.packed ? this.done : 1) * width) / 8);
      runs[words] = start - first;
      runs[words + 1] = this.packed ? skipped % 8 : REPEATED;
      runs[words + 2] = taken;
      count += taken;
    }
    if (end > bytes.length) throw new RangeError(TOO_FEW);
    const out = filled(values.subarray(0, count));
    const listed = runs.subarray(0, words);
    if (!callKernel(kernel, bytes.subarray(first, end), listed, words / RUN_WORDS, out, entries, entryCount))
      throw new RangeError(UNKNOWN_CODE);
    return count;
  }

  /** Passes up to `most` values of one run, and returns how many. */
  private take(most: number): number {
    while (this.done === this.length) this.startRun();
    const taken = Math.min(most, this.length - this.done);
    this.done += taken;
    return taken;
  }

  private startRun(): void {
    const { bytes, width } = this;
    let header = 0;
    for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      if (this.next >= bytes.length) throw new RangeError(TOO_FEW);
      byte = bytes[this.next++];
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
