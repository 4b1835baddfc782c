import { callKernel, filled } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { FLOATS } from '../../core/wasm/number-kernels.js';
import { forRange, local, store, when } from '../../core/wasm/statements.js';
import { constant } from '../../core/wasm/values.js';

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

const packKernel = new Kernel(
  'pack',
  ['i32', 'i32', 'i32', 'f64', 'f64', 'i32'],
  null,
  (count, values, width, base, scale, to) => {
    const pending = local(constant('i64', 0));
    const bits = local(0);
    // Storing the word whether or not it is full spares a branch.
    forRange(0, count, 1, (row) => {
      const code = FLOATS.getFloat(values, row).sub(base).mul(scale).add(0.5).toI64();
      pending.set(pending.or(code.toI32().toI64().shl(bits.toI64())));
      store.i32(to, pending.toI32());
      bits.set(bits.add(width));
      const fullBits = local(bits.and(32));
      to.set(to.add(fullBits.shr(3)));
      pending.set(pending.shr(fullBits.toI64()));
      bits.set(bits.and(31));
    });
    when(bits, () => store.i32(to, pending.toI32()));
  },
);

/** Packs `(value - base) / step` for the first `count` values. The rest of the last group is zero. */
export function pack(values: Float64Array, count: number, width: number, base: number, step: number): Int32Array {
  const words = new Int32Array(packedWords(count, width));
  const used = words.subarray(0, Math.ceil((count * width) / 32));
  if (used.length > 0) callKernel(packKernel, count, values, width, base, 1 / step, filled(used));
  return words;
}
