import { perArrayKind } from './array-kernels.js';
import { countBits, listBits } from './bits.js';
import { ByteInterner } from './byte-interner.js';
import { isCompact, numberRange } from './number-range.js';
import { sortRows } from './sort-rows.js';
import { DOUBLE } from './types.js';
import type { BytesVector, DictionaryVector, NumberArray, NumberVector, Vector } from './vector.js';
import { concatVectors, gatherVector, plainBytes, sharedDictionary, totalLength } from './vector-ops.js';

export interface Ranking<V extends Vector = NumberVector | BytesVector> {
  /** The values that occur, ascending, with no repeats and no NULL. Numbers come in a Float64Array. */
  readonly values: V;
  /** For each row, its value's position in `values`; for NULL, `values.length`. */
  readonly codes: Int32Array;
}

/** Whole numbers are ranked in a bitmap of their range if that takes at most this many bits a row. */
const BITMAP_BITS_PER_ROW = 128;

/** Ranks the rows of the vectors taken end to end. All NaNs are one value, the last; -0 and 0 are one value. */
export function rank(vectors: readonly Vector[]): Ranking {
  if (vectors.every((vector): vector is NumberVector => vector.kind === 'number')) return rankNumbers(vectors);
  const dictionary = sharedDictionary(vectors);
  return dictionary ? rankCodes(vectors as DictionaryVector[], dictionary) : rankBytes(vectors, totalLength(vectors));
}

/** The same text, coded with a dictionary of its own. */
export function withDictionary(vector: Vector): Vector {
  const { values, codes } = rank([vector]);
  const { length, nulls } = vector;
  if (nulls) for (let row = 0; row < length; row++) if (nulls[row]) codes[row] = 0;
  return { kind: 'dictionary', length, nulls, codes, dictionary: values as BytesVector };
}

export function rankNumbers(vectors: readonly NumberVector[]): Ranking<NumberVector> {
  const range = numberRange(vectors);
  const affordable = Math.min(2 ** 31, BITMAP_BITS_PER_ROW * totalLength(vectors));
  if (isCompact(range, affordable)) return rankInBitmap(vectors, range.min, range.max);
  return rankBySorting(concatVectors(vectors, DOUBLE) as NumberVector);
}

/** The interner's values in order, and the place in that order of each of its codes. */
export function rankInterned(interner: ByteInterner): Ranking<BytesVector> {
  const vector = interner.values();
  const order = sortRows([{ vector, descending: false, nullsFirst: false }], vector.length);
  const codes = new Int32Array(order.length);
  for (let place = 0; place < order.length; place++) codes[order[place]] = place;
  return { values: gatherVector(vector, order, order.length), codes };
}

function rankCodes(vectors: readonly DictionaryVector[], dictionary: BytesVector): Ranking {
  const { values: used, codes } = rankNumbers(
    vectors.map(({ length, nulls, codes: values }) => ({ kind: 'number', length, nulls, values })),
  );
  if (used.length === dictionary.length) return { values: dictionary, codes };
  return { values: gatherVector(dictionary, new Int32Array(used.values), used.length), codes };
}

/** As `rank`, for `rows` byte strings. Each vector is done with before the next is asked for. */
export function rankBytes(vectors: Iterable<Vector>, rows: number): Ranking {
  const interner = new ByteInterner();
  const codes = new Int32Array(rows);
  let at = 0;
  for (const vector of vectors) {
    interner.internAll(plainBytes(vector), codes, at);
    at += vector.length;
  }
  const { values, codes: places } = rankInterned(interner);
  for (let row = 0; row < codes.length; row++) codes[row] = codes[row] < 0 ? values.length : places[codes[row]];
  return { values, codes };
}

/** Writes each row's distance from `min` to `codes`, or -1 for NULL, and sets that bit of `seen`. */
const markDistances = perArrayKind(
  (values: NumberArray, nulls: Uint8Array | null, min: number, seen: Int32Array, codes: Int32Array): void => {
    for (let row = 0; row < codes.length; row++) {
      const distance = nulls !== null && nulls[row] !== 0 ? -1 : (values[row] - min) | 0;
      codes[row] = distance;
      if (distance >= 0) seen[distance >>> 5] |= 1 << distance;
    }
  },
);

function rankInBitmap(vectors: readonly NumberVector[], min: number, max: number): Ranking<NumberVector> {
  const seen = new Int32Array(((max - min) >>> 5) + 1);
  const codes = new Int32Array(totalLength(vectors));
  let at = 0;
  for (const { values, nulls, length } of vectors) {
    markDistances(values)(values, nulls, min, seen, codes.subarray(at, at + length));
    at += length;
  }
  const before = bitsBefore(seen);
  const length = before[seen.length];
  // With no gap in the range, the distances are the ranks already.
  if (length <= max - min || vectors.some((vector) => vector.nulls)) rankDistances(codes, seen, before);
  return {
    values: { kind: 'number', length, nulls: null, values: listBits(seen, min, new Float64Array(length)) },
    codes,
  };
}

/** The number of bits set before each word, and last of all the total. */
function bitsBefore(words: Int32Array): Int32Array {
  const before = new Int32Array(words.length + 1);
  for (let i = 0; i < words.length; i++) before[i + 1] = before[i] + countBits(words[i]);
  return before;
}

function rankDistances(codes: Int32Array, seen: Int32Array, before: Int32Array): void {
  const nullCode = before[seen.length];
  for (let row = 0; row < codes.length; row++) {
    const distance = codes[row];
    const word = distance >> 5;
    codes[row] = distance < 0 ? nullCode : before[word] + countBits(seen[word] & ~(-1 << distance));
  }
}

function rankBySorting(vector: NumberVector): Ranking<NumberVector> {
  const order = sortRows([{ vector, descending: false, nullsFirst: false }], vector.length);
  const { values: sorted, nulls } = gatherVector(vector, order, order.length);
  const values = sorted instanceof Float64Array ? sorted : new Float64Array(sorted);
  const codes = new Int32Array(order.length);
  const firstNull = nulls ? nulls.indexOf(1) : order.length;
  let length = 0;
  for (let i = 0; i < firstNull; i++) {
    const value = values[i] + 0;
    // NaN is last, so whatever follows it is NaN too.
    if (length === 0 || (value !== values[length - 1] && !Number.isNaN(values[length - 1]))) values[length++] = value;
    codes[order[i]] = length - 1;
  }
  for (let i = firstNull; i < order.length; i++) codes[order[i]] = length;
  return { values: { kind: 'number', length, nulls: null, values: values.slice(0, length) }, codes };
}
