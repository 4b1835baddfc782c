import { sum } from '../../core/sum.js';
import type { Batch, Vector } from '../../core/vector.js';

const NUMBER_BYTES = 8;
const OFFSET_BYTES = 4;

function vectorSize(vector: Vector): number {
  if (vector.kind === 'number') return vector.length * NUMBER_BYTES;
  if (vector.kind === 'bytes') return vector.offsets[vector.length] - vector.offsets[0] + vector.length * OFFSET_BYTES;
  const { codes, dictionary, nulls } = vector;
  let bytes = vector.length * OFFSET_BYTES;
  for (let row = 0; row < vector.length; row++) {
    if (!nulls?.[row]) bytes += dictionary.offsets[codes[row] + 1] - dictionary.offsets[codes[row]];
  }
  return bytes;
}

/** The memory that the rows take with no dictionaries or narrow arrays, which is the most that they can take. */
export function plainSize(batch: Batch): number {
  return sum(batch.columns, vectorSize);
}
