import { widthOf } from './bit-packing.js';

/** What choosing an encoding needs to know of a sequence. NaN is left out of the extremes. */
export interface NumberProfile {
  readonly min: number;
  readonly max: number;
  /** Bounds on the differences between neighbours; `minDelta` is negative only if some difference is. */
  readonly minDelta: number;
  readonly maxDelta: number;
  /** The number of runs of equal values, or the number of values if runs are too short to be worth counting. */
  readonly runs: number;
}

const SAMPLE_SIZE = 256;

/** `count` is at least 1. */
export function profileNumbers(values: Float64Array, count: number): NumberProfile {
  const { min, max } = findExtremes(values, count);
  if (count > 4 * SAMPLE_SIZE) {
    // Most columns are noise, which a sample shows. They are spared the costly pass over all neighbours.
    const sample = compareNeighbours(values, count, Math.floor(count / SAMPLE_SIZE) | 1);
    const width = widthOf(max - min);
    const rough = sample.minDelta < 0 && sample.maxDelta - sample.minDelta >= (max - min) / 2;
    if (rough && sample.runs * (width + widthOf(count)) > SAMPLE_SIZE * width) {
      return { min, max, minDelta: min - max, maxDelta: max - min, runs: count };
    }
  }
  return { min, max, ...compareNeighbours(values, count, 1) };
}

function findExtremes(values: Float64Array, count: number): Pick<NumberProfile, 'min' | 'max'> {
  let min = Infinity;
  let max = -Infinity;
  // Two at a time, as the loop's own checks cost as much as its work.
  for (let low = 0, high = count - 1; low <= high; low++, high--) {
    const a = values[low];
    const b = values[high];
    if (a < min) min = a;
    if (a > max) max = a;
    if (b < min) min = b;
    if (b > max) max = b;
  }
  return { min, max };
}

/** Compares every `stride`-th value with the one before it. */
function compareNeighbours(values: Float64Array, count: number, stride: number): Omit<NumberProfile, 'min' | 'max'> {
  let minDelta = Infinity;
  let maxDelta = -Infinity;
  let runs = 1;
  for (let i = 1; i < count; i += stride) {
    const delta = values[i] - values[i - 1];
    if (delta < minDelta) minDelta = delta;
    if (delta > maxDelta) maxDelta = delta;
    runs += +(values[i] !== values[i - 1]);
  }
  return { minDelta, maxDelta, runs };
}

export function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

/** The largest number that divides every difference between the whole numbers, such as 100 for whole prices. */
export function commonStep(values: Float64Array, count: number, { min, max }: NumberProfile): number {
  if (min === max || max - min > Number.MAX_SAFE_INTEGER) return 1;
  let step = max - min;
  let inverse = 1 / step;
  for (let i = 0; i < count && step > 1; i++) {
    const distance = values[i] - min;
    // Multiplying is far cheaper than a remainder, and a false alarm only repeats the step.
    if (Math.floor(distance * inverse + 0.5) * step === distance) continue;
    step = greatestCommonDivisor(distance, step);
    inverse = 1 / step;
  }
  return step;
}

/** A rough count of distinct values, from the repeats in a sample. Infinity if there are too few to tell. */
export function guessDistinct(values: Float64Array, count: number): number {
  if (count < SAMPLE_SIZE) return Infinity;
  const sample = new Set<number>();
  for (let i = 0; i < SAMPLE_SIZE; i++) sample.add(values[Math.floor((i * count) / SAMPLE_SIZE)]);
  return (sample.size * SAMPLE_SIZE) / (SAMPLE_SIZE - sample.size);
}
