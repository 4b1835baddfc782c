// Gives a segment's vectors the table-wide dictionary in place of their own.
import { compareBytes } from '../../../core/bytes.js';
import type { BytesVector, CodeArray, DictionaryVector, Vector } from '../../../core/vectors/vector.js';
import { type Allocate, copyNumbers, gatherNumbers, plainBytes } from '../../../core/vectors/vector-ops.js';
import type { TableDictionary } from './table-dictionary.js';

/**
 * Codes a segment's vector with the table-wide dictionary. `rows` lists the rows that it was read from, or is the first
 * of a run.
 */
export function recode(
  vector: Vector,
  { values, codes }: TableDictionary,
  segment: number,
  rows: Int32Array | number,
  allocate: Allocate,
): DictionaryVector {
  const { length } = vector;
  const places = codes[segment];
  if (!places) return coded(vector, (vector as DictionaryVector).codes, values);
  const wanted = vector.kind === 'dictionary' ? copyNumbers(vector.codes, length, allocate(Int32Array, length)) : rows;
  if (typeof wanted === 'number') return coded(vector, places.subarray(wanted, wanted + length), values);
  return coded(vector, gatherNumbers(places, wanted, length, allocate), values);
}

/** For values that an index gave. Each is searched for, unless it is the one after the last. */
export function recodeValues(vector: Vector, dictionary: BytesVector): DictionaryVector {
  const { bytes, offsets, length } = plainBytes(vector);
  const compare = (place: number, row: number): number =>
    compareBytes(
      dictionary.bytes,
      dictionary.offsets[place],
      dictionary.offsets[place + 1],
      bytes,
      offsets[row],
      offsets[row + 1],
    );
  const codes = new Int32Array(length);
  for (let row = 0, next = 0; row < length; next = codes[row++] + 1) {
    let [first, last] =
      next < dictionary.length && compare(next, row) === 0 ? [next, next] : [0, dictionary.length - 1];
    while (first < last) {
      const middle = (first + last) >>> 1;
      if (compare(middle, row) < 0) first = middle + 1;
      else last = middle;
    }
    codes[row] = first;
  }
  return coded(vector, codes, dictionary);
}

function coded({ length, nulls }: Vector, codes: CodeArray, dictionary: BytesVector): DictionaryVector {
  return { kind: 'dictionary', length, nulls, codes, dictionary };
}
