// The bit packing of dictionary codes and of levels.
import { type Allocate, copyNumbers } from '../../core/vectors/vector-ops.js';
import { callKernel, filled } from '../../core/wasm/arrays.js';
import { packCodes, STORE_BYTES } from '../../segment/encoding/bit-packing.js';
import { withInts } from '../../segment/encoding/scratch.js';

/** In groups of eight. */
export function packValues(values: Int32Array, width: number, allocate: Allocate): Uint8Array {
  const groups = Math.ceil(values.length / 8);
  const bytes = allocate<Uint8Array>(Uint8Array, groups * width + STORE_BYTES);
  withInts(8 * groups, (codes) => {
    copyNumbers(values, values.length, codes).fill(0, values.length);
    callKernel(packCodes(width), codes.length, width, codes, filled(bytes));
  });
  return bytes.subarray(0, groups * width);
}
