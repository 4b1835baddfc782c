// One hash of bytes, for JavaScript and for kernels. Bloom filters store it, so it cannot change.
import type { ByteSpan } from '../wasm/byte-kernels.js';
import { i32x4, v128 } from '../wasm/simd.js';
import { forRange, hoist, local } from '../wasm/statements.js';
import { blend, type I32, load, type V128 } from '../wasm/values.js';

const FIRST_FACTOR = 0x85eb_ca6b;
const SECOND_FACTOR = 0xc2b2_ae35;
const WORD_FACTOR = 0x9e37_79b1;

/** Spreads every bit of a 32-bit word over all the others. */
export function mixBits(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), FIRST_FACTOR);
  const twice = Math.imul(once ^ (once >>> 13), SECOND_FACTOR);
  return twice ^ (twice >>> 16);
}

/** A value's last four bytes, or all of them if it has fewer. */
function lastWord(view: DataView, start: number, end: number): number {
  if (end - start >= 4) return view.getInt32(end - 4, true);
  if (end === start) return 0;
  return view.getUint8(start) | (view.getUint8((start + end) >>> 1) << 8) | (view.getUint8(end - 1) << 16);
}

/** Hashes bytes four at a time. The high bits are the best mixed. */
export function hashRange(view: DataView, start: number, end: number, seed: number): number {
  let hash = Math.imul(seed ^ (end - start), FIRST_FACTOR);
  for (let at = start; at < end - 4; at += 4) {
    hash = Math.imul(hash ^ view.getInt32(at, true), WORD_FACTOR);
    hash ^= hash >>> 15;
  }
  return Math.imul(hash ^ lastWord(view, start, end), WORD_FACTOR);
}

/** As `mixBits`, in a kernel. */
export function writeMixBits(word: I32): I32 {
  const mixed = local(word);
  mixed.set(mixed.xor(mixed.shr(16)).mul(FIRST_FACTOR));
  mixed.set(mixed.xor(mixed.shr(13)).mul(SECOND_FACTOR));
  return local(mixed.xor(mixed.shr(16)));
}

/** As `mixBits`, for each of a vector's four words. */
export function writeMixLanes(words: V128): V128 {
  const mixed = local(words);
  const folded = (shift: number): V128 => v128.xor(mixed, i32x4.shrU(mixed, shift));
  mixed.set(i32x4.mul(folded(16), hoist(i32x4.splat(FIRST_FACTOR))));
  mixed.set(i32x4.mul(folded(13), hoist(i32x4.splat(SECOND_FACTOR))));
  return local(folded(16));
}

/** Lengths vary at random, so this many bytes are hashed with no branch on the length. */
const BRANCHLESS_BYTES = 12;

/** As `hashRange`, in a kernel. It reads a little to either side of the bytes. */
export function writeHashRange({ address, length }: ByteSpan, seed: I32): I32 {
  const hash = local(length.xor(seed).mul(FIRST_FACTOR));
  const withWord = (word: I32): I32 => {
    const product = local(hash.xor(word).mul(WORD_FACTOR));
    return product.xor(product.shr(15));
  };
  for (let at = 0; at < BRANCHLESS_BYTES; at += 4)
    hash.set(blend(length.gt(at + 4), withWord(load.i32(address, at)), hash));
  forRange(BRANCHLESS_BYTES + 4, length, 4, (next) => hash.set(withWord(load.i32(address.add(next).sub(4)))));
  const end = local(address.add(length));
  const [first, middle, last] = [address, address.add(length.shr(1)), end.sub(1)].map((at) => load.u8(at));
  const few = local(blend(length, first.or(middle.shl(8)).or(last.shl(16)), 0));
  return local(hash.xor(blend(length.ge(4), load.i32(end.sub(4)), few)).mul(WORD_FACTOR));
}
