// How vectors take packed fields apart. Eight fields fill a whole number of bytes, so one pattern serves each eight:
// a swizzle gives every field a lane with the bytes that hold it, and a multiplication moves it to the lane's top.

import { threadField } from '../../core/wasm/kernel.js';
import type { Machine } from '../../core/wasm/machine.js';
import { i8x16, i16x8, i32x4 } from '../../core/wasm/simd.js';
import { local } from '../../core/wasm/statements.js';
import { type I32, load, type V128 } from '../../core/wasm/values.js';
import { MAX_WIDTH } from './bit-packing.js';

export type LaneBits = 16 | 32;

/** A swizzle and its multipliers: for 16-bit lanes, and for each half of the eight fields in 32-bit lanes. */
const PATTERN_BYTES = 32;
const PATTERNS = threadField((MAX_WIDTH + 1) * 3 * PATTERN_BYTES);

/** A field can start up to 7 bits into its first byte, but only at multiples of the width's lowest bit. */
export function fitsLanes(width: number, bits: LaneBits): boolean {
  return width > 0 && width + 8 - Math.min(width & -width, 8) <= bits;
}

/** Writes each width's patterns when it is first met. */
export class LanePatterns {
  private readonly machine: Machine;
  private readonly isWritten = new Uint8Array(MAX_WIDTH + 1);

  constructor(machine: Machine) {
    this.machine = machine;
  }

  addressFor(width: number): number {
    const address = this.machine.base + PATTERNS.offset + width * 3 * PATTERN_BYTES;
    if (this.isWritten[width]) return address;
    this.isWritten[width] = 1;
    this.write(address, width, 2, 0);
    this.write(address + PATTERN_BYTES, width, 4, 0);
    this.write(address + 2 * PATTERN_BYTES, width, 4, (4 * width) & 7);
    return address;
  }

  private write(address: number, width: number, laneBytes: number, firstBit: number): void {
    const { bytes } = this.machine;
    for (let i = 0; i < 16; i++) {
      const bit = firstBit + Math.floor(i / laneBytes) * width;
      bytes[address + i] = (bit >>> 3) + (i % laneBytes);
      bytes[address + 16 + i] = (1 << (8 * laneBytes - width - (bit & 7))) >>> (8 * (i % laneBytes));
    }
  }
}

/**
 * Gives a reader of the 16 fields at an address. Each field ends at the top of its lane, above arbitrary bits.
 * `patterns` comes from `LanePatterns`.
 */
export function fieldReader(bits: LaneBits, width: I32, patterns: I32): (address: I32) => V128[] {
  const { mul } = bits === 16 ? i16x8 : i32x4;
  const steps = (bits === 16 ? [0] : [1, 2]).map((pattern) => {
    const [order, factors] = [0, 16].map((part) => local(load.v128(patterns, pattern * PATTERN_BYTES + part)));
    return (address: I32): V128 => mul(i8x16.swizzle(load.v128(address), order), factors);
  });
  const half = local(width.shr(1));
  const eight = (address: I32): V128[] => steps.map((step, i) => step(i === 0 ? address : address.add(half)));
  return (address) => [...eight(address), ...eight(address.add(width))];
}

/** The field that starts `bit` bits past `address`, with the bits that follow it above. */
export function fieldAt(address: I32, bit: I32): I32 {
  return load
    .i64(address.add(bit.shr(3)))
    .shr(bit.and(7).toI64())
    .toI32();
}

/** `width` is 1 to 32. */
export function fieldMask(width: I32): I32 {
  return local(local(-1).shr(width.mul(-1)));
}
