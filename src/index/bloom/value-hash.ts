import { dataViewOf } from '../../core/bytes.js';
import type { SqlType } from '../../core/values/types.js';
import { isString } from '../../core/values/types.js';
import type { Scalar } from '../../core/values/values.js';
import { readWide } from '../../core/values/wide-integers.js';
import { hashRange, mixBits } from '../../core/vectors/byte-hash.js';
import type { BytesVector, Vector } from '../../core/vectors/vector.js';
import { vectorOf } from '../../core/vectors/vector-builder.js';

// These hashes are part of the file format. Equal values hash alike however a vector holds them.

const SEED = 0x2f6b_9d15;
const NAN_HASH = 0x7ff8_0000;

const float = new Float64Array(1);
const floatHalves = new Int32Array(float.buffer);

export function hashValue(value: Scalar, type: SqlType): number {
  return typeof value === 'number' ? hashNumber(value) : hashRows(vectorOf([value], type), type)[0];
}

/** One hash for each row. That of a NULL is arbitrary. */
export function hashRows(vector: Vector, type: SqlType): Int32Array {
  if (vector.kind === 'bytes') return hashBytes(vector, type);
  const hashes = new Int32Array(vector.length);
  if (vector.kind === 'number') {
    for (let row = 0; row < hashes.length; row++) hashes[row] = hashNumber(vector.values[row]);
  } else {
    const byCode = hashBytes(vector.dictionary, type);
    for (let row = 0; row < hashes.length; row++) hashes[row] = byCode[vector.codes[row]];
  }
  return hashes;
}

function hashNumber(value: number): number {
  if (Number.isNaN(value)) return NAN_HASH;
  // Adding zero turns -0 into 0.
  float[0] = value + 0;
  return mixBits(floatHalves[0] ^ mixBits(floatHalves[1] ^ SEED));
}

function hashBytes({ bytes, offsets, length }: BytesVector, type: SqlType): Int32Array {
  const view = dataViewOf(bytes);
  const hashes = new Int32Array(length);
  for (let row = 0; row < length; row++) {
    const wide = isString(type) ? null : readWide(bytes, offsets[row], offsets[row + 1]);
    hashes[row] =
      typeof wide === 'number' ? hashNumber(wide) : mixBits(hashRange(view, offsets[row], offsets[row + 1], SEED));
  }
  return hashes;
}
