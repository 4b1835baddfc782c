import { callKernel, filled } from './wasm/arrays.js';
import { Kernel } from './wasm/kernel.js';
import { byItems, INTS } from './wasm/number-kernels.js';
import { finish, forEachBit, forRange, local, when } from './wasm/statements.js';

/** The number of bits set in a 32-bit word. */
export function countBits(word: number): number {
  const pairs = (word - ((word >>> 1) & 0x5555_5555)) | 0;
  const nibbles = (pairs & 0x3333_3333) + ((pairs >>> 2) & 0x3333_3333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f_0f0f, 0x0101_0101) >>> 24;
}

/** 1 if bit `place` is set, else 0. Bits past the end are clear. */
export function bitAt(words: Int32Array, place: number): number {
  return place >>> 5 < words.length ? (words[place >>> 5] >>> place) & 1 : 0;
}

const listKernel = byItems(
  (items) =>
    new Kernel(`listBits_${items.name}`, ['i32', 'i32', 'f64', 'i32', 'i32'], null, (words, count, min, out, room) => {
      const at = local(0);
      const wholeMin = local(min.toI64().toI32());
      forRange(0, count, 1, (word) =>
        forEachBit(INTS.get(words, word).toI64(), (bit) => {
          const place = word.shl(5).add(bit);
          when(at.eq(room), () => finish());
          items.set(out, at, items.isFloat ? min.add(place.toF64()) : wholeMin.add(place));
          at.set(at.add(1));
        }),
      );
    }),
);

/** Fills `out`, which has an item for each set bit, with `min` plus the bits' places, ascending. */
export function listBits<A extends Int32Array | Float64Array>(words: Int32Array, min: number, out: A): A {
  callKernel(listKernel(out), words, words.length, min, filled(out), out.length);
  return out;
}
