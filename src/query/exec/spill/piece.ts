// A piece is a few rows as they lie in a temporary file: each column's arrays, and before each its kind and length.

import { bytesOf, copyBytes } from '../../../core/bytes.js';
import { alignUp } from '../../../core/memory/bump-allocator.js';
import { sum } from '../../../core/sum.js';
import { readFrom, type SpillFile } from '../../../core/system/spill-file.js';
import { ARRAY_TYPES, arrayKind } from '../../../core/vectors/array-kernels.js';
import type { Batch, BytesVector, NumberArray, NumberVector, Vector } from '../../../core/vectors/vector.js';
import type { Allocate } from '../../../core/vectors/vector-ops.js';

export interface SpilledPiece {
  readonly position: number;
  readonly bytes: number;
  /** Its rows. */
  readonly length: number;
}

export type PlainVector = NumberVector | BytesVector;

const HEADER_BYTES = 8;
const NO_ARRAY = new Uint8Array(0);

/** The arrays that hold rows `start` up to `end`: three for each column, some of them empty. */
export function arraysOf(columns: readonly PlainVector[], start: number, end: number): NumberArray[] {
  return columns.flatMap((vector) => {
    const nulls = vector.nulls?.subarray(start, end) ?? NO_ARRAY;
    if (vector.kind === 'number') return [nulls, NO_ARRAY, vector.values.subarray(start, end)];
    const { offsets, bytes } = vector;
    return [nulls, offsets.subarray(start, end + 1), bytes.subarray(offsets[start], offsets[end])];
  });
}

export function pieceBytes(arrays: readonly NumberArray[]): number {
  return sum(arrays, ({ byteLength }) => HEADER_BYTES + alignUp(byteLength));
}

/** `target` starts at a multiple of 8. */
export function encodePiece(arrays: readonly NumberArray[], target: Uint8Array): void {
  const words = new Int32Array(target.buffer, target.byteOffset, target.length / 4);
  let at = 0;
  for (const array of arrays) {
    words[at / 4] = arrayKind(array);
    words[at / 4 + 1] = array.length;
    if (array.length > 0) copyBytes(bytesOf(array), 0, array.byteLength, target, at + HEADER_BYTES);
    at += HEADER_BYTES + alignUp(array.byteLength);
  }
}

export function readPiece(file: SpillFile, { position, bytes, length }: SpilledPiece, allocate: Allocate): Batch {
  const words = allocate<Int32Array>(Int32Array, bytes / 4);
  readFrom(file, position, bytesOf(words));
  let at = 0;
  const next = (): NumberArray => {
    const type = ARRAY_TYPES[words[at / 4]];
    const array = new type(words.buffer, words.byteOffset + at + HEADER_BYTES, words[at / 4 + 1]);
    at += HEADER_BYTES + alignUp(array.byteLength);
    return array;
  };
  const columns: Vector[] = [];
  while (at < bytes) {
    const [flags, offsets, values] = [next() as Uint8Array, next() as Int32Array, next()];
    const nulls = flags.includes(1) ? flags : null;
    for (let row = offsets.length - 1; row >= 0; row--) offsets[row] -= offsets[0];
    columns.push(
      offsets.length > 0
        ? { kind: 'bytes', length, nulls, offsets, bytes: values as Uint8Array }
        : { kind: 'number', length, nulls, values },
    );
  }
  return { length, columns };
}
