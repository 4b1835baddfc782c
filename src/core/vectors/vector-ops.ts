import { bytesOf, copyBytes } from '../bytes.js';
import { sum } from '../sum.js';
import type { SqlType } from '../values/types.js';
import { isString } from '../values/types.js';
import type { Value } from '../values/values.js';
import { filled, updated } from '../wasm/arrays.js';
import { Kernel } from '../wasm/kernel.js';
import { BYTES, byItems, callInStretches, INTS, MIN_KERNEL_ROWS } from '../wasm/number-kernels.js';
import { forRange } from '../wasm/statements.js';
import { arrayKind, arrayTypeOf } from './array-kernels.js';
import { markMissing, measureBytes, pickBytes, pickNumbers } from './gather.js';
import type {
  ArrayType,
  Batch,
  BytesVector,
  CodeArray,
  DictionaryVector,
  NumberArray,
  NumberVector,
  Vector,
} from './vector.js';
import { checkVectorBytes } from './vector.js';
import { toBytesVector, vectorOf } from './vector-builder.js';

/** Supplies a result's arrays, each of exactly `length` items. They may be shared memory, and need not be zeroed. */
export type Allocate = <A extends NumberArray>(type: ArrayType<A>, length: number) => A;

export const allocateNew: Allocate = (type, length) => new type(length);

const countUp = new Kernel('countUp', ['i32', 'i32', 'i32'], null, (count, first, rows) =>
  forRange(0, count, 1, (i) => INTS.set(rows, i, first.add(i))),
);

/** The numbers below `count`, ascending. */
export function firstRows(count: number, allocate = allocateNew): Int32Array {
  const rows = allocate<Int32Array>(Int32Array, count);
  if (count < MIN_KERNEL_ROWS) for (let row = 0; row < count; row++) rows[row] = row;
  else callInStretches(countUp, count, [], (start, end) => [start, filled(rows.subarray(start, end))]);
  return rows;
}

/** Room for the contents of a `BytesVector`. */
export function allocateBytes(size: number, allocate = allocateNew): Uint8Array {
  checkVectorBytes(size);
  return allocate<Uint8Array>(Uint8Array, size);
}

/** The memory that a vector's arrays take, leaving out a dictionary, which is shared. */
export function vectorBytes(vector: Vector): number {
  const nullBytes = vector.nulls?.byteLength ?? 0;
  if (vector.kind === 'bytes') return nullBytes + vector.offsets.byteLength + vector.bytes.byteLength;
  return nullBytes + (vector.kind === 'number' ? vector.values : vector.codes).byteLength;
}

/** The numbers at the first `count` of `rows`, none of which is -1. */
export function gatherNumbers<A extends NumberArray>(
  from: A,
  rows: Int32Array,
  count: number,
  allocate = allocateNew,
): A {
  const to = allocate(arrayTypeOf(from), count) as A;
  pickNumbers(from, rows, to);
  return to;
}

/** `missing` says whether the vector lacks any of the rows. */
function gatherNulls(
  { nulls, length }: Vector,
  rows: Int32Array,
  count: number,
  missing: boolean,
  allocate: Allocate,
): Uint8Array | null {
  if (!nulls && !missing) return null;
  const gathered = allocate<Uint8Array>(Uint8Array, count);
  if (nulls) pickNumbers(nulls.subarray(0, length), rows, gathered, 1);
  else markMissing(rows, length, gathered);
  // A Buffer's search is many times as quick as a typed array's.
  return missing || Buffer.from(gathered.buffer, gathered.byteOffset, count).includes(1) ? gathered : null;
}

function gatherBytes(
  vector: BytesVector,
  rows: Int32Array,
  count: number,
  allocate: Allocate,
): Pick<BytesVector, 'offsets' | 'bytes'> & { readonly missing: boolean } {
  const offsets = allocate<Int32Array>(Int32Array, count + 1);
  const { size, missing } = measureBytes(vector, rows, offsets);
  const bytes = allocateBytes(size, allocate);
  pickBytes(vector, rows, offsets, bytes);
  return { offsets, bytes, missing };
}

/** The first `count` of `rows`, in their order, as a new vector of the same kind. A row that it lacks, such as -1, gives NULL. */
export function gatherVector<V extends Vector>(vector: V, rows: Int32Array, count: number, allocate?: Allocate): V;
export function gatherVector(vector: Vector, rows: Int32Array, count: number, allocate = allocateNew): Vector {
  if (vector.kind === 'bytes') {
    const { offsets, bytes, missing } = gatherBytes(vector, rows, count, allocate);
    return { kind: 'bytes', length: count, nulls: gatherNulls(vector, rows, count, missing, allocate), offsets, bytes };
  }
  const from = vector.kind === 'number' ? vector.values : vector.codes;
  const whole = from.length > vector.length ? from.subarray(0, vector.length) : from;
  const to = allocate(arrayTypeOf(from), count);
  const nulls = gatherNulls(vector, rows, count, pickNumbers(whole, rows, to), allocate);
  return vector.kind === 'number'
    ? { kind: 'number', length: count, nulls, values: to }
    : { kind: 'dictionary', length: count, nulls, codes: to as CodeArray, dictionary: vector.dictionary };
}

export function gatherBatch(batch: Batch, rows: Int32Array, count: number, allocate = allocateNew): Batch {
  return { length: count, columns: batch.columns.map((column) => gatherVector(column, rows, count, allocate)) };
}

const dropNulls = new Kernel('dropNulls', ['i32', 'i32', 'i32'], null, (count, nulls, rows) =>
  forRange(0, count, 1, (i) => INTS.set(rows, i, INTS.get(rows, i).or(BYTES.get(nulls, i).mul(-1)))),
);

/** Text out of its dictionary. Only the offsets and the bytes come from `allocate`. */
export function expandDictionary(vector: DictionaryVector, allocate = allocateNew, scratch = allocateNew): BytesVector {
  const { codes, dictionary, length, nulls } = vector;
  const rows = copyNumbers(codes, length, scratch<Int32Array>(Int32Array, length));
  if (nulls)
    callInStretches(dropNulls, length, [], (start, end) => [
      nulls.subarray(start, end),
      updated(rows.subarray(start, end)),
    ]);
  const { offsets, bytes } = gatherBytes(dictionary, rows, length, allocate);
  return { kind: 'bytes', length, nulls, offsets, bytes };
}

const widen = byItems((narrow) =>
  byItems(
    (wide) =>
      new Kernel(`widen_${narrow.name}_${wide.name}`, ['i32', 'i32', 'i32'], null, (count, from, to) =>
        forRange(0, count, 1, (i) => wide.set(to, i, wide.isFloat ? narrow.getFloat(from, i) : narrow.get(from, i))),
      ),
  ),
);

/** Copies `count` numbers to `to`, from `at` on, and returns it. `set` is slow on shared memory. */
export function copyNumbers<A extends NumberArray>(from: NumberArray, count: number, to: A, at = 0): A {
  const size = to.BYTES_PER_ELEMENT;
  if (from.BYTES_PER_ELEMENT === size) copyBytes(bytesOf(from), 0, count * size, bytesOf(to), at * size);
  else if (from.BYTES_PER_ELEMENT < size && count >= MIN_KERNEL_ROWS && to.buffer instanceof SharedArrayBuffer) {
    callInStretches(widen(from)(to), count, [], (start, end) => [
      from.subarray(start, end),
      filled(to.subarray(at + start, at + end)),
    ]);
  } else to.set(from.subarray(0, count), at);
  return to;
}

export function totalLength(vectors: readonly { readonly length: number }[]): number {
  return sum(vectors, (vector) => vector.length);
}

/** Joins one array of each vector in the widest of their kinds. A null array stands for zeros. */
function concatArrays<V extends Vector>(
  vectors: readonly V[],
  allocate: Allocate,
  arrayOf: (vector: V) => NumberArray | null,
): NumberArray {
  let widest: NumberArray = new Uint8Array(0);
  for (const array of vectors.map(arrayOf)) if (array && arrayKind(array) > arrayKind(widest)) widest = array;
  const joined = allocate(arrayTypeOf(widest), totalLength(vectors));
  let at = 0;
  for (const vector of vectors) {
    const array = arrayOf(vector);
    if (array) copyNumbers(array, vector.length, joined, at);
    else joined.fill(0, at, at + vector.length);
    at += vector.length;
  }
  return joined;
}

const shiftOffsets = new Kernel('shiftOffsets', ['i32', 'i32', 'i32', 'i32'], null, (count, shift, from, to) =>
  forRange(0, count, 1, (i) => INTS.set(to, i, INTS.get(from, i).add(shift))),
);

function concatBytes(vectors: readonly BytesVector[], nulls: Uint8Array | null, allocate: Allocate): BytesVector {
  const length = totalLength(vectors);
  const offsets = allocate<Int32Array>(Int32Array, length + 1);
  offsets[0] = 0;
  const bytes = allocateBytes(
    sum(vectors, (part) => part.offsets[part.length] - part.offsets[0]),
    allocate,
  );
  let row = 0;
  for (const { offsets: starts, bytes: from, length: count } of vectors) {
    copyBytes(from, starts[0], starts[count], bytes, offsets[row]);
    const shift = offsets[row] - starts[0];
    if (count < MIN_KERNEL_ROWS) for (let i = 1; i <= count; i++) offsets[row + i] = starts[i] + shift;
    else if (shift === 0) copyNumbers(starts, count + 1, offsets, row);
    else {
      callInStretches(shiftOffsets, count + 1, [shift], (start, end) => [
        starts.subarray(start, end),
        filled(offsets.subarray(row + start, row + end)),
      ]);
    }
    row += count;
  }
  return { kind: 'bytes', length, nulls, offsets, bytes };
}

/** The dictionary that all the vectors use, if there is one. */
export function sharedDictionary(vectors: readonly Vector[]): BytesVector | null {
  const dictionary = vectors[0]?.kind === 'dictionary' ? vectors[0].dictionary : null;
  return vectors.every((vector) => vector.kind === 'dictionary' && vector.dictionary === dictionary)
    ? dictionary
    : null;
}

/**
 * The vectors end to end; those of mixed kinds or dictionaries give bytes. A lone vector is returned as it is,
 * unless `allocate` says where the result must go. A dictionary that they share is never copied: see `copyVector`.
 */
export function concatVectors(vectors: readonly Vector[], type: SqlType, allocate = allocateNew): Vector {
  const parts = vectors.filter((vector) => vector.length > 0);
  if (parts.length === 0) return vectorOf([], type);
  if (parts.length === 1 && allocate === allocateNew) return parts[0];
  const length = totalLength(parts);
  const nulls = parts.some((part) => part.nulls)
    ? (concatArrays(parts, allocate, (part) => part.nulls) as Uint8Array)
    : null;
  if (parts.every((part): part is NumberVector => part.kind === 'number')) {
    return { kind: 'number', length, nulls, values: concatArrays(parts, allocate, (part) => part.values) };
  }
  const dictionary = sharedDictionary(parts);
  if (!dictionary) return concatBytes(parts.map(plainBytes), nulls, allocate);
  const codes = concatArrays(parts as DictionaryVector[], allocate, (part) => part.codes) as CodeArray;
  return { kind: 'dictionary', length, nulls, codes, dictionary };
}

/** A copy that shares no memory with the vector, not even a dictionary. */
export function copyVector(vector: Vector): Vector {
  const { length } = vector;
  const copy = <A extends NumberArray>(array: A): A =>
    copyNumbers(array, length, new (arrayTypeOf(array))(length) as A);
  const nulls = vector.nulls && copy(vector.nulls);
  if (vector.kind === 'number') return { kind: 'number', length, nulls, values: copy(vector.values) };
  if (vector.kind === 'bytes') return concatBytes([vector], nulls, allocateNew);
  const dictionary = concatBytes([vector.dictionary], null, allocateNew);
  return { kind: 'dictionary', length, nulls, codes: copy(vector.codes), dictionary };
}

/** As `toBytesVector`, but expands a dictionary in bulk. */
export function plainBytes(vector: Vector): BytesVector {
  return vector.kind === 'dictionary' ? expandDictionary(vector) : toBytesVector(vector);
}

export function concatBatches(batches: readonly Batch[], types: readonly SqlType[], allocate = allocateNew): Batch {
  const columns = types.map((type, column) =>
    concatVectors(
      batches.map((batch) => batch.columns[column]),
      type,
      allocate,
    ),
  );
  return { length: totalLength(batches), columns };
}

/** One value, `length` times. Text comes as a dictionary of one entry, and numbers in a Float64Array. */
export function constantVector(value: Value, type: SqlType, length: number): Vector {
  const nulls = value === null ? new Uint8Array(length).fill(1) : null;
  if (isString(type)) {
    const dictionary = vectorOf([value ?? ''], type) as BytesVector;
    return { kind: 'dictionary', length, nulls, codes: new Uint8Array(length), dictionary };
  }
  if (typeof value === 'bigint') return gatherVector(vectorOf([value], type), new Int32Array(length), length);
  return { kind: 'number', length, nulls, values: new Float64Array(length).fill(Number(value)) };
}
