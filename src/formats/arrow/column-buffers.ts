// A column in Arrow's layout. This needs nothing of the Arrow library, which workers are spared from loading.
import type { SqlType } from '../../core/types.js';
import type { ArrayType, BytesVector, Vector } from '../../core/vector.js';
import { type Allocate, allocateNew, copyNumbers, expandDictionary } from '../../core/vector-ops.js';
import { packBooleans, packValidity } from '../binary/bits.js';
import { floatsOf } from '../binary/floats.js';
import { wordsFromIntegers } from '../binary/integers.js';

export interface ColumnBuffers {
  /** Empty if no row is NULL. */
  readonly validity: Uint8Array;
  /** For text. They start at 0. */
  readonly offsets?: Int32Array;
  readonly data: ArrayBufferView;
}

/** The buffers come from `allocate`, in order, but for text that is not in a dictionary: its bytes are the vector's. */
export function columnBuffers(
  vector: Vector,
  type: SqlType,
  allocate = allocateNew,
  scratch = allocateNew,
): ColumnBuffers {
  const { length, nulls } = vector;
  const validity = nulls ? packValidity(nulls, length, allocate) : allocate<Uint8Array>(Uint8Array, 0);
  if (type.kind !== 'text') return { validity, data: fixedWidthValues(vector, type, allocate, scratch) };
  const { offsets, bytes } =
    vector.kind === 'dictionary'
      ? expandDictionary(vector, allocate, scratch)
      : rebase(vector as BytesVector, allocate);
  return { validity, offsets, data: bytes };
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
    default:
      return wordsFromIntegers(vector, type.kind === 'int' || type.kind === 'date' ? 1 : 2, allocate);
  }
}
