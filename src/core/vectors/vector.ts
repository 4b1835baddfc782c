import { decodeText } from '../bytes.js';
import { BitloomError } from '../errors.js';
import type { SqlType } from '../values/types.js';
import { isString } from '../values/types.js';
import type { Value } from '../values/values.js';
import { readWide } from '../values/wide-integers.js';

export type CodeArray = Uint8Array | Uint16Array | Int32Array;
export type NumberArray = CodeArray | Float64Array;

/** Arrays may be longer than `length`. What a NULL row holds is arbitrary, but safe to read. */
interface VectorBase {
  readonly length: number;
  /** One byte a row, 1 for NULL. Absent when no row is NULL. */
  readonly nulls: Uint8Array | null;
}

/** Floats, and exact values that are all safe integers. */
export interface NumberVector extends VectorBase {
  readonly kind: 'number';
  readonly values: NumberArray;
}

/** Text as UTF-8, or exact values as wide integers (see `writeWide`). Row i is `bytes[offsets[i], offsets[i + 1])`. */
export interface BytesVector extends VectorBase {
  readonly kind: 'bytes';
  readonly offsets: Int32Array;
  readonly bytes: Uint8Array;
}

/**
 * Text, or the wide integers of a stored column, which are expanded before they leave a query. The dictionary is sorted
 * and holds no repeats and no NULL, so codes order as their values do.
 */
export interface DictionaryVector extends VectorBase {
  readonly kind: 'dictionary';
  readonly codes: CodeArray;
  readonly dictionary: BytesVector;
}

/** A run of one column's values. Plain data, so it can be posted to another thread; never changed once built. */
/** In `nulls`, on the way into a table: the row gave no value, and its default is yet to be computed. */
export const LEFT_OUT = 2;

export type Vector = NumberVector | BytesVector | DictionaryVector;

/** Rows in column form. */
export interface Batch {
  readonly length: number;
  readonly columns: readonly Vector[];
}

/** Reads one value. For cold paths: hot loops take the arrays. */
export function valueAt(vector: Vector, row: number, type: SqlType): Value {
  if (vector.nulls?.[row]) return null;
  if (vector.kind === 'number') return vector.values[row];
  if (vector.kind === 'dictionary') return valueAt(vector.dictionary, vector.codes[row], type);
  return (isString(type) ? decodeText : readWide)(vector.bytes, vector.offsets[row], vector.offsets[row + 1]);
}

export function valuesOf(vector: Vector, type: SqlType): Value[] {
  return Array.from({ length: vector.length }, (_, row) => valueAt(vector, row, type));
}

/** Rows `start` up to `end`, sharing the vector's memory. */
export function sliceVector<V extends Vector>(vector: V, start: number, end: number): V {
  if (start === 0 && end === vector.length) return vector;
  const slice = { ...vector, length: end - start, nulls: vector.nulls?.subarray(start, end) ?? null };
  switch (vector.kind) {
    case 'number':
      return { ...slice, values: vector.values.subarray(start, end) };
    case 'bytes':
      return { ...slice, offsets: vector.offsets.subarray(start, end + 1) };
    case 'dictionary':
      return { ...slice, codes: vector.codes.subarray(start, end) };
  }
}

export function sliceBatch(batch: Batch, start: number, end: number): Batch {
  return { length: end - start, columns: batch.columns.map((column) => sliceVector(column, start, end)) };
}

export interface ArrayType<A extends NumberArray = NumberArray> {
  new (length: number): A;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): A;
  readonly BYTES_PER_ELEMENT: number;
}

/** The narrowest array that holds every whole number from `min` to `max`. */
export function arrayTypeFor(min: number, max: number): ArrayType {
  if (min >= 0 && max <= 0xff) return Uint8Array;
  if (min >= 0 && max <= 0xffff) return Uint16Array;
  return min >= -0x8000_0000 && max <= 0x7fff_ffff ? Int32Array : Float64Array;
}

/** The most text that one vector holds, since its offsets are signed 32-bit integers. */
export const MAX_VECTOR_BYTES = 2 ** 31 - 1;

export function vectorTooLarge(): BitloomError {
  return new BitloomError('limit', 'one batch of a column cannot hold over 2 GiB of text');
}

export function checkVectorBytes(size: number): void {
  if (size > MAX_VECTOR_BYTES) throw vectorTooLarge();
}
