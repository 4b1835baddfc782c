import { type Borrowed, peek } from '../../core/memory/borrowed.js';
import { sum } from '../../core/sum.js';
import { isNullAt } from '../../core/vectors/byte-stretches.js';
import { suitsKernel } from '../../core/vectors/gather.js';
import type { Batch, CodeArray, Vector } from '../../core/vectors/vector.js';
import { callKernel } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { byItems } from '../../core/wasm/number-kernels.js';
import { forRange, local } from '../../core/wasm/statements.js';
import { constant, type I32, load } from '../../core/wasm/values.js';

const NUMBER_BYTES = 8;
const OFFSET_BYTES = 4;

export function vectorSize(vector: Vector): number {
  if (vector.kind === 'number') return vector.length * NUMBER_BYTES;
  if (vector.kind === 'bytes') return vector.offsets[vector.length] - vector.offsets[0] + vector.length * OFFSET_BYTES;
  const { codes, dictionary, nulls } = vector;
  return vector.length * OFFSET_BYTES + textSize(codes, dictionary.offsets, nulls, vector.length);
}

const sumSizes = byItems(
  (items) =>
    new Kernel(`textSize_${items.name}`, ['i32', 'i32', 'i32', 'i32'], 'f64', (length, codes, offsets, nulls) => {
      const bytes = local(constant('i64', 0));
      // NULLs fall at random, so this takes no branch on them.
      forRange(0, length, 1, (row) => {
        const ends = local(load.i64(offsets.add((items.get(codes, row) as I32).shl(2))));
        const size = ends.shr(32).sub(ends).toI32();
        bytes.set(bytes.add(size.and(isNullAt(nulls, row).sub(1)).toI64()));
      });
      return bytes.toF64();
    }),
);

function textSize(codes: CodeArray, offsets: Int32Array, nulls: Uint8Array | null, length: number): number {
  if (suitsKernel(length, offsets))
    return callKernel(sumSizes(codes), length, codes.subarray(0, length), offsets, nulls?.subarray(0, length) ?? null);
  let bytes = 0;
  for (let row = 0; row < length; row++) {
    const code = codes[row];
    if (nulls === null || nulls[row] === 0) bytes += offsets[code + 1] - offsets[code];
  }
  return bytes;
}

/** The memory that the rows take with no dictionaries or narrow arrays, which is the most that they can take. */
export function plainSize(batch: Borrowed<Batch>): number {
  return sum(peek(batch).columns, vectorSize);
}
