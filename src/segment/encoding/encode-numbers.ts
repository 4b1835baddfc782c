import { rankNumbers } from '../../core/sorting/rank.js';
import { countFlagRuns, packFlags } from '../../core/vectors/flags.js';
import type { ArrayType, NumberArray } from '../../core/vectors/vector.js';
import { copyNumbers } from '../../core/vectors/vector-ops.js';
import type { SealedWriter } from '../files/sealed-writer.js';
import { type Encodable, MAX_WIDTH, pack, packedWords, widthOf } from './bit-packing.js';
import { findRuns, scaleExactly, splitBits, splitIntegers, subtractNeighbours } from './encode-kernels.js';
import {
  ANCHOR_ROWS,
  type DeltaLayout,
  type DictionaryLayout,
  type NumberLayout,
  type PackedLayout,
  type RunsLayout,
  type SplitLayout,
} from './layout.js';
import { commonStep, guessDistinct, type NumberProfile, profileNumbers } from './number-profile.js';
import { withDoubles, withInts, withKernelArray } from './scratch.js';

// Every function here takes at least one value. It is quickest in an array from `withKernelArray`.

/** Plain packing is the fastest to decode and to pick from, so another layout must be this much smaller. */
const WORTHWHILE_RATIO = 0.85;

/** What a nested layout adds in description and padding. */
const NESTING_BITS = 1024;

/** Past this many decimals, a double that happens to fit gains little over its bits. */
const MAX_DECIMALS = 9;

/** Stores safe integers in whichever layout is smallest. */
export function encodeIntegers(
  out: SealedWriter,
  values: Encodable,
  count: number,
  profile = profileNumbers(values, count),
  step = commonStep(values, count, profile),
): NumberLayout {
  const { min, max, minDelta, maxDelta, runs } = profile;
  const width = widthOf((max - min) / step);
  const deltasExact = count > 1 && Math.max(max - min, maxDelta - minDelta) <= Number.MAX_SAFE_INTEGER;
  const deltaWidth = deltasExact ? widthOf((maxDelta - minDelta) / step) : Infinity;

  const plainBits = bitsToBeat(count, width);
  const deltaBits = deltaWidth <= MAX_WIDTH ? count * (deltaWidth + width / ANCHOR_ROWS) : Infinity;
  const runBits = runs * (Math.min(width, deltaWidth + 1) + widthOf(count));
  const leastBits = Math.min(plainBits, deltaBits, runBits);

  const dictionary = tryDictionary(out, values, count, width, leastBits);
  if (dictionary) return dictionary;
  if (leastBits === plainBits) return encodePlain(out, values, count, profile, step);
  if (leastBits === runBits) return encodeRuns(out, values, count, runs);
  return encodeDeltas(out, values, count, profile, step);
}

/** As `encodeIntegers`, for any kind of array. */
export function encodeNumberArray(out: SealedWriter, array: NumberArray, count: number): NumberLayout {
  return withKernelArray(typeOf(array), count, (values) =>
    encodeIntegers(out, copyNumbers(array, count, values), count),
  );
}

/** As `encodeIntegers`, for numbers that are each 0 or 1. Unless they make long runs, they are packed as they come. */
export function encodeFlags(out: SealedWriter, flags: Uint8Array, count: number): NumberLayout {
  const runs = countFlagRuns(flags, count);
  if (runs === 1 || runs * (1 + widthOf(count)) < bitsToBeat(count, 1)) return encodeNumberArray(out, flags, count);
  const bits = packFlags(flags, count, 0, new Uint8Array(4 * packedWords(count, 1)));
  return { kind: 'packed', word: out.append(bits) / 4, width: 1, base: 0, step: 1 };
}

/** Doubles that are each exactly one of `integers` over `divisor`. */
export interface ScaledFloats {
  readonly divisor: number;
  readonly integers: Float64Array;
  readonly profile: NumberProfile;
}

/** Null if the doubles are not such. `integers` has room for just as many as are meant. */
export function scaleFloats(values: Float64Array, integers: Float64Array): ScaledFloats | null {
  for (let decimals = 0, divisor = 1; decimals <= MAX_DECIMALS; decimals++, divisor *= 10) {
    if (scaleExactly(values, divisor, integers))
      return { divisor, integers, profile: profileNumbers(integers, integers.length) };
  }
  return null;
}

/** Stores doubles exactly, -0 included, given what `scaleFloats` made of them. */
export function encodeFloats(
  out: SealedWriter,
  values: Float64Array,
  count: number,
  scaled: ScaledFloats | null,
): NumberLayout {
  if (scaled) {
    const { divisor, integers, profile } = scaled;
    return { kind: 'scaled', divisor, integers: encodeIntegers(out, integers, count, profile) };
  }
  return withInts(count, (lows) =>
    withInts(count, (highs): NumberLayout => {
      splitBits(values, lows, highs);
      return { kind: 'bits', high: encodeIntegers(out, highs, count), low: encodeIntegers(out, lows, count) };
    }),
  );
}

/** The narrowest type that the encoders take and that holds the array's values. */
function typeOf(array: NumberArray): ArrayType<Encodable> {
  return array instanceof Float64Array ? Float64Array : Int32Array;
}

/** The size under which another layout is preferred to plain packing. */
function bitsToBeat(count: number, width: number): number {
  return count * width * WORTHWHILE_RATIO - NESTING_BITS;
}

function encodePacked(
  out: SealedWriter,
  values: Encodable,
  count: number,
  base: number,
  max: number,
  step: number,
): PackedLayout {
  const width = widthOf((max - base) / step);
  const offset = withInts(packedWords(count, width), (words) =>
    out.appendCopy(pack(values, count, width, base, step, words)),
  );
  return { kind: 'packed', word: offset / 4, width, base, step };
}

function encodePlain(
  out: SealedWriter,
  values: Encodable,
  count: number,
  { min, max }: NumberProfile,
  step: number,
): PackedLayout | SplitLayout {
  if (widthOf((max - min) / step) <= MAX_WIDTH) return encodePacked(out, values, count, min, max, step);
  return withDoubles(2 * count, (halves) => {
    splitIntegers(values as Float64Array, halves);
    const high = encodeIntegers(out, halves, count);
    return { kind: 'split', high, low: encodeIntegers(out, halves.subarray(count), count) };
  });
}

function encodeDeltas(
  out: SealedWriter,
  values: Encodable,
  count: number,
  profile: NumberProfile,
  step: number,
): DeltaLayout {
  return withKernelArray(typeOf(values), count, (scratch) => {
    const anchorCount = Math.ceil(count / ANCHOR_ROWS);
    for (let i = 0; i < anchorCount; i++) scratch[i] = values[i * ANCHOR_ROWS];
    const anchors = encodePlain(out, scratch, anchorCount, profile, step);
    subtractNeighbours(values, profile.minDelta, scratch);
    const deltas = encodePacked(out, scratch, count, profile.minDelta, profile.maxDelta, step);
    return { kind: 'delta', anchors, deltas };
  });
}

function encodeRuns(out: SealedWriter, values: Encodable, count: number, runs: number): RunsLayout {
  return withKernelArray(typeOf(values), runs, (runValues) =>
    withInts(runs, (runEnds): RunsLayout => {
      findRuns(values, count, runValues, runEnds);
      const ends = encodePacked(out, runEnds, runs, 0, count, 1);
      return { kind: 'runs', count: runs, values: encodeIntegers(out, runValues, runs), ends };
    }),
  );
}

/**
 * A dictionary layout, if that takes fewer than `rivalBits`. Building one is costly, so a sample must first suggest
 * that it will.
 */
function tryDictionary(
  out: SealedWriter,
  values: Encodable,
  count: number,
  width: number,
  rivalBits: number,
): DictionaryLayout | null {
  const wins = (distinct: number): boolean =>
    distinct < count && count * widthOf(distinct - 1) + distinct * width < rivalBits * WORTHWHILE_RATIO;
  if (!wins(2) || !wins(guessDistinct(values, count))) return null;
  const { values: distinct, codes } = rankNumbers([{ kind: 'number', length: count, nulls: null, values }]);
  if (!wins(distinct.length)) return null;
  return {
    kind: 'dictionary',
    count: distinct.length,
    values: encodeNumberArray(out, distinct.values, distinct.length),
    codes: encodeNumberArray(out, codes, count),
  };
}
