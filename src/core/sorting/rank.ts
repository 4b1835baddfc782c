import { listBits } from '../bits.js';
import { DOUBLE } from '../values/types.js';
import { ByteInterner } from '../vectors/byte-interner.js';
import { isCompact, numberRange } from '../vectors/number-range.js';
import type { BytesVector, DictionaryVector, NumberVector, Vector } from '../vectors/vector.js';
import { concatVectors, gatherVector, plainBytes, sharedDictionary, totalLength } from '../vectors/vector-ops.js';
import { callKernel, filled, updated, withKernelArrays } from '../wasm/arrays.js';
import { Kernel } from '../wasm/kernel.js';
import { currentMachine } from '../wasm/machine.js';
import { BYTES, byItems, callInStretches, INTS } from '../wasm/number-kernels.js';
import { block, forRange, local, when } from '../wasm/statements.js';
import { constant } from '../wasm/values.js';
import { sortRows } from './sort-rows.js';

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
const markDistances = byItems(
  (items) =>
    new Kernel(
      `markDistances_${items.name}`,
      ['i32', 'f64', 'i32', 'i32', 'i32', 'i32'],
      null,
      (count, min, seen, values, nulls, codes) =>
        forRange(0, count, 1, (row) => {
          const distance = local(-1);
          block((skip) => {
            when(nulls, () => skip(BYTES.get(nulls, row)));
            distance.set(items.getFloat(values, row).sub(min).toI64().toI32());
            const word = local(distance.shr(5));
            INTS.set(seen, word, INTS.get(seen, word).or(constant('i32', 1).shl(distance)));
          });
          INTS.set(codes, row, distance);
        }),
    ),
);

/** Writes the number of bits set before each word, and returns the total. */
const countBefore = new Kernel('countBitsBefore', ['i32', 'i32', 'i32'], 'i32', (count, words, before) => {
  const total = local(0);
  forRange(0, count, 1, (word) => {
    INTS.set(before, word, total);
    total.set(total.add(INTS.get(words, word).popcnt()));
  });
  return total;
});

const rankDistances = new Kernel(
  'rankDistances',
  ['i32', 'i32', 'i32', 'i32', 'i32'],
  null,
  (count, seen, before, nullCode, codes) =>
    forRange(0, count, 1, (row) => {
      const distance = local(INTS.get(codes, row));
      const word = distance.shr(5);
      const lower = INTS.get(seen, word).and(constant('i32', 1).shl(distance).sub(1));
      when(
        distance.ltS(0),
        () => INTS.set(codes, row, nullCode),
        () => INTS.set(codes, row, INTS.get(before, word).add(lower.popcnt())),
      );
    }),
);

function rankInBitmap(vectors: readonly NumberVector[], min: number, max: number): Ranking<NumberVector> {
  const machine = currentMachine();
  const words = ((max - min) >>> 5) + 1;
  const codes = new Int32Array(totalLength(vectors));
  return withKernelArrays(machine, (arrays) => {
    const seen = new Int32Array(machine.buffer, arrays.reserve(4 * words), words).fill(0);
    let at = 0;
    for (const { values, nulls, length } of vectors) {
      callInStretches(markDistances(values), length, [min, seen], (start, end) => [
        values.subarray(start, end),
        nulls?.subarray(start, end) ?? null,
        filled(codes.subarray(at + start, at + end)),
      ]);
      at += length;
    }
    const before = arrays.reserve(4 * words);
    const length = callKernel(countBefore, words, seen, before);
    // With no gap in the range, the distances are the ranks already.
    if (length <= max - min || vectors.some((vector) => vector.nulls))
      callInStretches(rankDistances, codes.length, [seen, before, length], (start, end) => [
        updated(codes.subarray(start, end)),
      ]);
    return {
      values: { kind: 'number', length, nulls: null, values: listBits(seen, min, new Float64Array(length)) },
      codes,
    };
  });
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
