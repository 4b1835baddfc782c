// How vectors take packed fields apart. Eight fields fill a whole number of bytes, so one pattern serves each eight:
// a swizzle gives every field a lane with the bytes that hold it, and a multiplication moves it to the lane's top.

import { SHARED } from '../../core/wasm/heap.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { f64x2, i8x16, i16x8, i32x4 } from '../../core/wasm/simd.js';
import { forRange, local, store, when } from '../../core/wasm/statements.js';
import { constant, type I32, load, type V128 } from '../../core/wasm/values.js';

export type LaneBits = 16 | 32;

/** A swizzle and its multipliers: for 16-bit lanes, and for each half of the eight fields in 32-bit lanes. */
const PATTERN_BYTES = 32;
/** A width has three patterns, and then a flag to say that they are written. */
const WIDTH_BYTES = 4 * PATTERN_BYTES;

/** A field can start up to 7 bits into its first byte, but only at multiples of the width's lowest bit. */
export function fitsLanes(width: number, bits: LaneBits): boolean {
  return width > 0 && width + 8 - Math.min(width & -width, 8) <= bits;
}

/** The address of a width's patterns. Threads that write them at once write the same bytes. */
const patternsFor = new Kernel('patternsFor', ['i32'], 'i32', (width) => {
  const address = local(width.mul(WIDTH_BYTES).add(SHARED.lanePatterns));
  when(load.atomicI64(address, 3 * PATTERN_BYTES).eq(0), () => {
    forRange(0, 3 * 16, 1, (i) => {
      const pattern = local(i.shr(4));
      const laneShift = local(pattern.ne(0).add(1));
      const inLane = local(i.and(constant('i32', 1).shl(laneShift).sub(1)));
      const bit = local(
        i
          .and(15)
          .shr(laneShift)
          .mul(width)
          .add(pattern.shr(1).mul(width.mul(4).and(7))),
      );
      const factor = constant('i32', 1).shl(constant('i32', 8).shl(laneShift).sub(width).sub(bit.and(7)));
      const at = local(address.add(pattern.mul(PATTERN_BYTES)).add(i.and(15)));
      store.u8(at, bit.shr(3).add(inLane));
      store.u8(at, factor.shr(inLane.mul(8)), 16);
    });
    store.atomicI64(address, 1, 3 * PATTERN_BYTES);
  });
  return address;
});

/** Gives a reader of the 16 fields at an address. Each field ends at the top of its lane, above arbitrary bits. */
export function fieldReader(bits: LaneBits, width: I32): (address: I32) => V128[] {
  const patterns = local(patternsFor.call(width));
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

/** Gives a function that takes vectors of i32 in order, and makes each lane the sum of `start` and all up to it. */
export function runningSums(start: I32 | number = 0): (values: V128) => V128 {
  const [zero, carried] = [local(constant('v128', 0)), local(i32x4.splat(start))];
  return (values) => {
    const sums = local(values);
    sums.set(i32x4.add(sums, i32x4.shuffle(zero, sums, [3, 4, 5, 6])));
    sums.set(i32x4.add(sums, i32x4.shuffle(zero, sums, [2, 3, 4, 5])));
    const result = local(i32x4.add(sums, carried));
    carried.set(i32x4.add(carried, i32x4.shuffle(sums, sums, [3, 3, 3, 3])));
    return result;
  };
}

/** Makes each lane, of 8 or 16 bits, the sum of all up to it. */
export function sumsWithin(bits: 8 | 16, values: V128): V128 {
  const [{ add, shuffle }, count, sums] = [bits === 8 ? i8x16 : i16x8, 128 / bits, local(values)];
  for (let shift = 1; shift < count; shift *= 2) {
    const lanes = Array.from({ length: count }, (_, lane) => count - shift + lane);
    sums.set(add(sums, shuffle(constant('v128', 0), sums, lanes)));
  }
  return sums;
}

/** Narrows 16 small signed numbers or outcomes of comparisons, in lanes of 16 or 32 bits, to a byte each. */
export function toBytes([a, b, c, d]: readonly V128[]): V128 {
  return c ? i8x16.narrowS(i16x8.narrowS(a, b), i16x8.narrowS(c, d)) : i8x16.narrowS(a, b);
}

/** Four unsigned i32 as two pairs of doubles. `values` should be cheap to evaluate again. */
export function asDoubles(values: V128): V128[] {
  return [values, i32x4.shuffle(values, values, [2, 3, 2, 3])].map(f64x2.convertLowU);
}
