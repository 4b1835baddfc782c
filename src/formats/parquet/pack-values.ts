// The bit packing of dictionary codes and of levels.
import type { Allocate } from '../../core/vectors/vector-ops.js';
import { filled } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { callInStretches, INTS } from '../../core/wasm/number-kernels.js';
import { forRange, local, store } from '../../core/wasm/statements.js';
import { int64 } from '../../core/wasm/values.js';

/** The kernel stores this many bytes at a time. */
const STORE_BYTES = 8;

/** After each value, it stores the bits that it holds, and steps past the bytes that are full. */
const packKernel = new Kernel('packValues', ['i32', 'i32', 'i32', 'i32'], null, (count, width, values, to) => {
  const pending = local(int64(0n));
  const bits = local(0);
  forRange(0, count, 1, (i) => {
    pending.set(pending.or(INTS.get(values, i).toI64().shl(bits.toI64())));
    store.i64(to, pending);
    bits.set(bits.add(width));
    to.set(to.add(bits.shr(3)));
    pending.set(pending.shr(bits.and(~7).toI64()));
    bits.set(bits.and(7));
  });
});

/** In groups of eight. The width is 31 at most. */
export function packValues(values: Int32Array, width: number, allocate: Allocate): Uint8Array {
  const bytesBefore = (count: number): number => Math.ceil((count * width) / 8);
  const size = Math.ceil(values.length / 8) * width;
  const bytes = allocate<Uint8Array>(Uint8Array, size + STORE_BYTES);
  // Each stretch starts a group.
  callInStretches(packKernel, values.length, [width], (start, end) => [
    values.subarray(start, end),
    filled(bytes.subarray(bytesBefore(start), bytesBefore(end) + STORE_BYTES)),
  ]);
  return bytes.fill(0, bytesBefore(values.length)).subarray(0, size);
}
