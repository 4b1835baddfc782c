// A column in Arrow's layout. This needs nothing of the Arrow library, which workers are spared from loading.

import { isString, type SqlType } from '../../core/values/types.js';
import { listsFromArrays } from '../../core/vectors/array-vectors.js';
import type { ArrayType, BytesVector, Vector } from '../../core/vectors/vector.js';
import { type Allocate, allocateNew, copyNumbers, expandDictionary } from '../../core/vectors/vector-ops.js';
import { packBooleans, packValidity } from '../binary/bits.js';
import { bytesFromBytea, UUID_BYTES } from '../binary/byte-values.js';
import { floatsOf } from '../binary/floats.js';
import { bigEndianIntegers, wordsFromIntegers } from '../binary/integers.js';
import { toMonthDayNanos } from '../binary/intervals.js';

export interface ColumnBuffers {
  /** The rows that the buffers hold. */
  readonly vector: Vector;
  /** Empty if no row is NULL. */
  readonly validity: Uint8Array;
  /** For strings and lists. They start at 0. */
  readonly offsets?: Int32Array;
  /** A list has `items` in place of this. */
  readonly data?: ArrayBufferView;
  /** The data is a vector's own bytes, and did not come from `allocate`. */
  readonly isBorrowed?: boolean;
  readonly items?: ColumnBuffers;
}

/** The buffers come from `allocate`, in the order that Arrow lays them out. */
export function columnBuffers(
  vector: Vector,
  type: SqlType,
  allocate = allocateNew,
  scratch = allocateNew,
): ColumnBuffers {
  const { length, nulls } = vector;
  const validity = nulls ? packValidity(nulls, length, allocate) : allocate<Uint8Array>(Uint8Array, 0);
  if (!isString(type)) return { vector, validity, data: fixedWidthValues(vector, type, allocate, scratch) };
  if (type.kind === 'array') {
    const lists = listsFromArrays(vector, type.element);
    const offsets = copyNumbers(lists.offsets, length + 1, allocate<Int32Array>(Int32Array, length + 1));
    return { vector, validity, offsets, items: columnBuffers(lists.items, type.element, allocate, scratch) };
  }
  const strings = type.kind === 'bytea' ? bytesFromBytea(vector) : vector;
  const { offsets, bytes } =
    strings.kind === 'dictionary'
      ? expandDictionary(strings, allocate, scratch)
      : rebase(strings as BytesVector, allocate);
  return { vector, validity, offsets, data: bytes, isBorrowed: strings.kind === 'bytes' };
}

function rebase({ offsets, bytes, length }: BytesVector, allocate: Allocate): Pick<BytesVector, 'offsets' | 'bytes'> {
  const first = offsets[0];
  const rebased = allocate<Int32Array>(Int32Array, length + 1);
  if (first === 0) copyNumbers(offsets, length + 1, rebased);
  else for (let row = 0; row <= length; row++) rebased[row] = offsets[row] - first;
  return { offsets: rebased, bytes: bytes.subarray(first, offsets[length]) };
}

function fixedWidthValues(vector: Vector, type: SqlType, allocate: Allocate, scratch: Allocate): ArrayBufferView {
  const { length } = vector;
  switch (type.kind) {
    case 'boolean':
      return packBooleans(vector, allocate, scratch);
    case 'tinyint':
    case 'smallint': {
      // An unsigned array wraps a negative value to its two's complement.
      const narrow = allocate(type.kind === 'tinyint' ? Uint8Array : (Uint16Array as ArrayType), length);
      narrow.set(wordsFromIntegers(vector, 1, scratch));
      return narrow;
    }
    case 'real':
    case 'double':
      return floatsOf(vector, type.kind, allocate);
    case 'decimal':
      return wordsFromIntegers(vector, 4, allocate);
    case 'largeint':
      return wordsFromIntegers(vector, 8, allocate);
    case 'uuid':
      return bigEndianIntegers(vector, UUID_BYTES, allocate);
    case 'interval':
      return toMonthDayNanos(vector, allocate);
    default:
      return wordsFromIntegers(vector, type.kind === 'int' || type.kind === 'date' ? 1 : 2, allocate);
  }
}
