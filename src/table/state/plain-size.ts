import { type Borrowed, peek } from '../../core/borrowed.js';
import { sum } from '../../core/sum.js';
import type { Batch, CodeArray, Vector } from '../../core/vector.js';

const NUMBER_BYTES = 8;
const OFFSET_BYTES = 4;

export function vectorSize(vector: Vector): number {
  if (vector.kind === 'number') return vector.length * NUMBER_BYTES;
  if (vector.kind === 'bytes') return vector.offsets[vector.length] - vector.offsets[0] + vector.length * OFFSET_BYTES;
  const { codes, dictionary, nulls } = vector;
  return vector.length * OFFSET_BYTES + textSize(codes, dictionary.offsets, nulls, vector.length);
}

function textSize(codes: CodeArray, offsets: Int32Array, nulls: Uint8Array | null, length: number): number {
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
