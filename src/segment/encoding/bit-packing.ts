import type { NumberArray } from '../../core/vectors/vector.js';
import { callKernel, filled, type Written, withKernelArrays } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { currentMachine } from '../../core/wasm/machine.js';
import { byItems, byWidth, INTS } from '../../core/wasm/number-kernels.js';
import { f64x2, i32x4 } from '../../core/wasm/simd.js';
import { forRange, local, store, when } from '../../core/wasm/statements.js';
import { constant, type I32, type I64, load, type V128 } from '../../core/wasm/values.js';
import { asDoubles } from './lanes.js';

/** What the encoders take. Whole numbers that fit 32 bits are quicker so, since a vector then holds four. */
export type Encodable = Extract<NumberArray, Int32Array | Float64Array>;

/** 32 fields of any width fill a whole number of words. */
const GROUP = 32;

export const MAX_WIDTH = 32;

/** Fields are packed, and unpacked, in whole groups. */
export function paddedLength(count: number): number {
  return Math.ceil(count / GROUP) * GROUP;
}

export function packedWords(count: number, width: number): number {
  return (paddedLength(count) / GROUP) * width;
}

/** The bits needed for codes from 0 to `max`. */
export function widthOf(max: number): number {
  return max < 2 ** 32 ? 32 - Math.clz32(max) : 64 - Math.clz32(max / 2 ** 32);
}

/** Adding this to a smaller double leaves the nearest whole number in the low bits. */
const ROUNDER = 2 ** 52;

/** Writes `(value - base) * scale` as 32 bits for each value, and then zeros to the end of the group. */
const codeKernel = byItems(
  (items) =>
    new Kernel(
      `toCodes_${items.name}`,
      ['i32', 'i32', 'f64', 'f64', 'i32'],
      null,
      (count, values, base, scale, codes) => {
        const [scales, rounders] = [local(f64x2.splat(scale)), local(f64x2.splat(ROUNDER))];
        const scaled = (pairs: readonly V128[]): V128 => {
          const [low, high] = pairs.map((pair) => f64x2.add(f64x2.mul(pair, scales), rounders));
          return i32x4.shuffle(low, high, [0, 2, 4, 6]);
        };
        const byFours = (codesOf: (address: I32) => V128): void =>
          forRange(0, count, 4, (row) =>
            store.v128(codes.add(row.shl(2)), codesOf(local(values.add(row.mul(items.bytes))))),
          );
        if (items.isFloat) {
          const bases = local(f64x2.splat(base));
          byFours((address) => scaled([0, 16].map((offset) => f64x2.sub(load.v128(address, offset), bases))));
        } else {
          const bases = local(i32x4.splat(base.toI64().toI32()));
          const distances = (address: I32): V128 => i32x4.sub(load.v128(address), bases);
          when(
            scale.eq(1),
            () => byFours(distances),
            () => byFours((address) => scaled(asDoubles(local(distances(address))))),
          );
        }
        forRange(count, count.add(GROUP - 1).and(-GROUP), 1, (row) => INTS.set(codes, row, 0));
      },
    ),
);

/** `packCodes` stores this many bytes at a time, and so may write as many past the last field. */
export const STORE_BYTES = 8;

/** Joins `fields` codes, stores them after the bits that it holds, and steps past the bytes that are full. */
const packKernel = byWidth(
  (fields) =>
    new Kernel(`packCodes${fields}`, ['i32', 'i32', 'i32', 'i32'], null, (count, width, codes, to) => {
      const [pending, bits, shift] = [local(constant('i64', 0)), local(0), local(width.toI64())];
      const joined = (address: I32, first: number, length: number): I64 => {
        if (length === 1) return load.i32(address, 4 * first).toI64();
        const half = length / 2;
        return joined(address, first, half).or(joined(address, first + half, half).shl(shift.mul(half)));
      };
      forRange(codes, codes.add(count.shl(2)), 4 * fields, (address) => {
        pending.set(pending.or(joined(address, 0, fields).shl(bits.toI64())));
        store.i64(to, pending);
        bits.set(bits.add(width.mul(fields)));
        to.set(to.add(bits.shr(3)));
        pending.set(pending.shr(bits.and(~7).toI64()));
        bits.set(bits.and(7));
      });
    }),
);

/** One store takes this many new bits, beside the seven that may be left over. */
const STORE_BITS = 8 * STORE_BYTES - 8;

/** Takes a count that is a multiple of eight, the width, and the addresses of the codes and of their packed bytes. */
export function packCodes(width: number): Kernel {
  return packKernel([4, 2].find((fields) => fields * width <= STORE_BITS) ?? 1);
}

/**
 * Packs `(value - base) / step` for the first `count` values. The rest of the last group is zero. If `words` is given,
 * it has just the room for them, and kernels may write a little past it.
 */
export function pack(
  values: Encodable,
  count: number,
  width: number,
  base: number,
  step: number,
  words: Int32Array = new Int32Array(packedWords(count, width)),
): Int32Array {
  if (words.length === 0) return words;
  withKernelArrays(currentMachine(), (arrays) => {
    const toCodes = (codes: number | Written): number =>
      callKernel(codeKernel(values), count, values.subarray(0, count), base, 1 / step, codes);
    if (width === MAX_WIDTH) return toCodes(filled(words));
    const codes = arrays.reserve(4 * paddedLength(count));
    toCodes(codes);
    return callKernel(packCodes(width), paddedLength(count), width, codes, filled(words));
  });
  return words;
}
