import { rankNumbers } from '../../core/sorting/rank.js';
import type { NumberArray } from '../../core/vectors/vector.js';
import { copyNumbers } from '../../core/vectors/vector-ops.js';
import type { SealedWriter } from '../files/sealed-writer.js';
import { MAX_WIDTH, pack, widthOf } from './bit-packing.js';
import { copyHalves, findRuns, scaleExactly, splitIntegers, subtractNeighbours } from './encode-kernels.js';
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
import { withDoubles } from './scratch.js';

// Every function here takes at least one value. It is quickest in an array from `withDoubles`.

/** Plain packing is the fastest to decode and to pick from, so another layout must be this much smaller. */
const WORTHWHILE_RATIO = 0.85;

/** What a nested layout adds in description and padding. */
const NESTING_BITS = 1024;

/** Past this many decimals, a double that happens to fit gains little over its bits. */
const MAX_DECIMALS = 9;

/** Stores safe integers in whichever layout is smallest. */
export function encodeIntegers(
  out: SealedWriter,
  values: Float64Array,
  count: number,
  profile = profileNumbers(values, count),
  step = commonStep(values, count, profile),
): NumberLayout {
  const { min, max, minDelta, maxDelta, runs } = profile;
  const width = widthOf((max - min) / step);
  const deltasExact = count > 1 && Math.max(max - min, maxDelta - minDelta) <= Number.MAX_SAFE_INTEGER;
  const deltaWidth = deltasExact ? widthOf((maxDelta - minDelta) / step) : Infinity;

  const plainBits = count * width * WORTHWHILE_RATIO - NESTING_BITS;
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
  return withDoubles(count, (values) => encodeIntegers(out, copyNumbers(array, count, values), count));
}

/** Stores doubles exactly, -0 included. */
export function encodeFloats(out: SealedWriter, values: Float64Array, count: number): NumberLayout {
  return withDoubles(count, (integers): NumberLayout => {
    for (let decimals = 0, divisor = 1; decimals <= MAX_DECIMALS; decimals++, divisor *= 10) {
      if (scaleExactly(values, divisor, integers)) {
        return { kind: 'scaled', divisor, integers: encodeIntegers(out, integers, count) };
      }
    }
    const encodeHalf = (half: number): NumberLayout => {
      copyHalves(values, half, integers);
      return encodeIntegers(out, integers, count);
    };
    return { kind: 'bits', high: encodeHalf(1), low: encodeHalf(0) };
  });
}

function encodePacked(
  out: SealedWriter,
  values: Float64Array,
  count: number,
  base: number,
  max: number,
  step: number,
): PackedLayout {
  const width = widthOf((max - base) / step);
  return { kind: 'packed', word: out.append(pack(values, count, width, base, step)) / 4, width, base, step };
}

function encodePlain(
  out: SealedWriter,
  values: Float64Array,
  count: number,
  { min, max }: NumberProfile,
  step: number,
): PackedLayout | SplitLayout {
  if (widthOf((max - min) / step) <= MAX_WIDTH) return encodePacked(out, values, count, min, max, step);
  return withDoubles(2 * count, (halves) => {
    splitIntegers(values, halves);
    const high = encodeIntegers(out, halves, count);
    return { kind: 'split', high, low: encodeIntegers(out, halves.subarray(count), count) };
  });
}

function encodeDeltas(
  out: SealedWriter,
  values: Float64Array,
  count: number,
  profile: NumberProfile,
  step: number,
): DeltaLayout {
  return withDoubles(count, (scratch) => {
    const anchorCount = Math.ceil(count / ANCHOR_ROWS);
    for (let i = 0; i < anchorCount; i++) scratch[i] = values[i * ANCHOR_ROWS];
    const anchors = encodePlain(out, scratch, anchorCount, profile, step);
    subtractNeighbours(values, profile.minDelta, scratch);
    const deltas = encodePacked(out, scratch, count, profile.minDelta, profile.maxDelta, step);
    return { kind: 'delta', anchors, deltas };
  });
}

function encodeRuns(out: SealedWriter, values: Float64Array, count: number, runs: number): RunsLayout {
  return withDoubles(2 * runs, (runValues) => {
    const runEnds = runValues.subarray(runs);
    findRuns(values, count, runValues, runEnds);
    const ends = encodePacked(out, runEnds, runs, 0, count, 1);
    return { kind: 'runs', count: runs, values: encodeIntegers(out, runValues, runs), ends };
  });
}

/** Null unless it takes fewer than `rivalBits`. Ranking is costly, so a sample must promise as much first. */
function tryDictionary(
  out: SealedWriter,
  values: Float64Array,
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
