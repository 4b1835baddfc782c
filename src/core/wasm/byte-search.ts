// Searching bytes, a SIMD vector at a time. These read whole vectors, and so a little past their bytes.
import { writeEqualBytes } from './byte-kernels.js';
import { Kernel } from './kernel.js';
import { i8x16, v128 } from './simd.js';
import { finish, forEachBit, forRange, local, when } from './statements.js';
import { constant, type I32, least, load, type V128 } from './values.js';

/** The bytes in a vector. */
export const LANES = 16;

/** A bit for each of a vector's first `count` lanes, which is that lane's top bit. `count` may be any unsigned number. */
export function laneBits(lanes: V128, count: I32): I32 {
  return i8x16.bitmask(lanes).and(constant('i32', 1).shl(least(count, LANES)).sub(1));
}

/**
 * The offset of the first place where the sought bytes lie, or `length` if there is none. They must not be empty.
 * Only places that have both their first and their last byte are compared in full.
 */
export const findBytes = new Kernel('findBytes', ['i32', 'i32', 'i32', 'i32'], 'i32', (text, length, sought, size) => {
  when(length.ge(size), () => {
    const lastAt = local(size.sub(1));
    const places = local(length.sub(lastAt));
    const [first, last] = [sought, sought.add(lastAt)].map((address) => local(i8x16.splat(load.u8(address))));
    forRange(0, places, LANES, (at) => {
      const block = local(text.add(at));
      const likely = local(v128.and(i8x16.eq(load.v128(block), first), i8x16.eq(load.v128(block.add(lastAt)), last)));
      when(v128.anyTrue(likely), () =>
        forEachBit(laneBits(likely, local(places.sub(at))).toI64(), (place) => {
          const candidate = { address: local(block.add(place)), length: size };
          when(writeEqualBytes(candidate, { address: sought, length: size }), () => finish(at.add(place)));
        }),
      );
    });
  });
  return length;
});
