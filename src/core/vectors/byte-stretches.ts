import { withKernelArrays } from '../wasm/arrays.js';
import type { ByteSpan } from '../wasm/byte-kernels.js';
import { currentMachine } from '../wasm/machine.js';
import { BYTES, INTS } from '../wasm/number-kernels.js';
import { local, when } from '../wasm/statements.js';
import type { I32 } from '../wasm/values.js';
import { type BytesVector, sliceVector } from './vector.js';

/** A stretch that is this short stays in the processor's cache while kernels pass over it. */
const MAX_STRETCH_BYTES = 1 << 19;
const MAX_STRETCH_ROWS = 1 << 16;

/** Some rows of a vector of byte strings, and a copy of them where kernels can read it. */
export interface ByteStretch {
  /** The first row's place in the whole vector. */
  readonly start: number;
  readonly rows: BytesVector;
  /** A kernel's arguments: the addresses of the offsets, of where offset 0 would lie, and of the NULL flags, or 0. */
  readonly addresses: readonly [offsets: number, text: number, nulls: number];
}

/** Each copy lasts until `visit` returns. */
export function forEachByteStretch(vector: BytesVector, visit: (stretch: ByteStretch) => void): void {
  const { offsets, bytes, nulls, length } = vector;
  for (let start = 0; start < length; ) {
    let count = Math.min(length - start, MAX_STRETCH_ROWS);
    while (count > 1 && offsets[start + count] - offsets[start] > MAX_STRETCH_BYTES) count = Math.ceil(count / 2);
    const end = start + count;
    withKernelArrays(currentMachine(), (arrays) => {
      const addresses = [
        arrays.addressOf(offsets.subarray(start, end + 1)),
        arrays.addressOf(bytes.subarray(offsets[start], offsets[end])) - offsets[start],
        nulls ? arrays.addressOf(nulls.subarray(start, end)) : 0,
      ] as const;
      visit({ start, rows: sliceVector(vector, start, end) as BytesVector, addresses });
    });
    start = end;
  }
}

/** In a kernel, where a row of a stretch lies. */
export function spanAt(offsets: I32, text: I32, row: I32): ByteSpan {
  const start = local(INTS.get(offsets, row));
  return { address: local(text.add(start)), length: local(INTS.get(offsets, row.add(1)).sub(start)) };
}

/** In a kernel, whether a row of a stretch is NULL. */
export function isNullAt(nulls: I32, row: I32): I32 {
  const isNull = local(0);
  when(nulls, () => isNull.set(BYTES.get(nulls, row)));
  return isNull;
}
