// Parquet's mix of runs and bit packing, which holds NULL flags and dictionary codes.

import type { NumberArray } from '../../core/vectors/vector.js';
import { callKernel, filled, type KernelArgument, updated } from '../../core/wasm/arrays.js';
import type { Kernel } from '../../core/wasm/kernel.js';
import { lookUpRuns, PLACE_WORDS, skipRuns, Unpacked, unpackRuns } from './unpack-runs.js';

export const UNKNOWN_CODE = 'a code is outside its dictionary';

/** Reads values of `width` bits in order, any number at a time. Unless kernels can address the bytes, each read copies them. */
export class HybridReader {
  private readonly bytes: Uint8Array;
  private readonly width: number;
  private readonly place = new Int32Array(PLACE_WORDS);

  constructor(bytes: Uint8Array, width: number) {
    if (width > 32) throw new RangeError('a page has codes of an impossible width');
    this.bytes = bytes;
    this.width = width;
  }

  /** Fills `values`, and returns it. */
  read(values: Int32Array): Int32Array {
    if (this.width === 0) return values.fill(0);
    this.run(unpackRuns(this.width), values.length, filled(values), null, 0);
    return values;
  }

  /** Fills `values` with the entries whose codes are read, and returns it. */
  lookUp<A extends NumberArray>(entries: A, values: A): A {
    if (entries.length === 0 && values.length > 0) throw new RangeError(UNKNOWN_CODE);
    if (this.width === 0) return values.fill(entries[0]) as A;
    this.run(lookUpRuns(entries)(this.width), values.length, filled(values), entries, entries.length);
    return values;
  }

  skip(count: number): void {
    if (this.width > 0) this.run(skipRuns(this.width), count);
  }

  private run(kernel: Kernel, count: number, ...rest: KernelArgument[]): void {
    const outcome = callKernel(kernel, this.bytes, this.bytes.length, updated(this.place), count, ...rest);
    if (outcome === Unpacked.tooFew) throw new RangeError('a page has fewer values than it claims');
    if (outcome === Unpacked.unknownCode) throw new RangeError(UNKNOWN_CODE);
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
