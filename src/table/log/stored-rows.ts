import { bytesOf } from '../../core/bytes.js';
import { isFloat, type SqlType } from '../../core/values/types.js';
import { numberRange } from '../../core/vectors/number-range.js';
import { type ArrayType, arrayTypeFor, type Batch, type NumberVector, type Vector } from '../../core/vectors/vector.js';
import { concatBatches, plainBytes } from '../../core/vectors/vector-ops.js';
import type { DeletedRows } from '../catalog.js';
import { deletedSince, withDeleted } from '../state/deleted-rows.js';

// Rows and delete marks as the commit log holds them. Arrays are little-endian.

/** NULL flags and numbers, whose width tells their array; or NULL flags, bytes and 32-bit offsets into them. */
type StoredVector = readonly [nulls: Uint8Array | null, values: Uint8Array, offsets?: Uint8Array];

export interface StoredBatch {
  readonly length: number;
  readonly columns: readonly StoredVector[];
}

const ARRAYS_BY_WIDTH: Record<number, ArrayType> = { 1: Uint8Array, 2: Uint16Array, 4: Int32Array, 8: Float64Array };

/** A copy is aligned, and does not keep the whole log in memory. */
function ownBuffer(bytes: Uint8Array): ArrayBuffer {
  return new Uint8Array(bytes).buffer;
}

/** Whole numbers take the narrowest array that holds them, since the sync's time grows with the bytes written. */
function storeNumbers(vector: NumberVector, type: SqlType): Uint8Array {
  const values = vector.values.subarray(0, vector.length);
  if (!(values instanceof Float64Array) || isFloat(type)) return bytesOf(values);
  const { min, max } = numberRange([vector]);
  const stored = new (arrayTypeFor(min, max))(vector.length);
  stored.set(values);
  return bytesOf(stored);
}

function storeVector(vector: Vector, type: SqlType): StoredVector {
  const { length } = vector;
  const nulls = vector.nulls?.subarray(0, length) ?? null;
  if (vector.kind === 'number') return [nulls, storeNumbers(vector, type)];
  const { bytes, offsets } = plainBytes(vector);
  const [first] = offsets;
  const own = offsets.subarray(0, length + 1);
  const rebased = first === 0 ? own : own.map((offset) => offset - first);
  return [nulls, bytes.subarray(first, offsets[length]), bytesOf(rebased)];
}

function restoreVector([flags, values, offsets]: StoredVector, length: number): Vector {
  const nulls = flags && new Uint8Array(flags);
  if (!offsets)
    return {
      kind: 'number',
      length,
      nulls,
      values: new ARRAYS_BY_WIDTH[values.length / length](ownBuffer(values), 0, length),
    };
  return { kind: 'bytes', length, nulls, bytes: new Uint8Array(values), offsets: new Int32Array(ownBuffer(offsets)) };
}

/** Stores the batches as one. There must be at least one. */
export function storeBatch(batches: readonly Batch[], types: readonly SqlType[]): StoredBatch {
  const { length, columns } = batches.length === 1 ? batches[0] : concatBatches(batches, types);
  return { length, columns: columns.map((column, place) => storeVector(column, types[place])) };
}

export function restoreBatch({ length, columns }: StoredBatch): Batch {
  return { length, columns: columns.map((column) => restoreVector(column, length)) };
}

/** The newly deleted rows as 32-bit numbers or, where that is shorter, the whole bitmap. */
export type StoredDeletes = { readonly rows: Uint8Array } | { readonly count: number; readonly words: Uint8Array };

export function storeDeletes(earlier: DeletedRows | null, later: DeletedRows | null): StoredDeletes | null {
  if (!later || later === earlier) return null;
  const { count, words } = later;
  if (count - (earlier?.count ?? 0) > words.length) return { count, words: bytesOf(words) };
  return { rows: bytesOf(deletedSince(earlier, later)) };
}

export function restoreDeletes(
  earlier: DeletedRows | null,
  stored: StoredDeletes | null,
  rows: number,
): DeletedRows | null {
  if (!stored) return earlier;
  if ('rows' in stored) return withDeleted(earlier, new Int32Array(ownBuffer(stored.rows)), rows);
  return { count: stored.count, words: new Int32Array(ownBuffer(stored.words)) };
}
