/** What choosing an encoding needs to know of a sequence. NaN is left out of the extremes. */
export interface NumberProfile {
  readonly min: number;
  readonly max: number;
  /** Of the differences between neighbours. With a single value, Infinity and -Infinity. */
  readonly minDelta: number;
  readonly maxDelta: number;
  readonly runs: number;
}

/** `count` is at least 1. */
export function profileNumbers(values: Float64Array, count: number): NumberProfile {
  let min = Infinity;
  let max = -Infinity;
  let minDelta = Infinity;
  let maxDelta = -Infinity;
  let runs = 1;
  let previous = values[0];
  if (!Number.isNaN(previous)) min = max = previous;
  for (let i = 1; i < count; i++) {
    const value = values[i];
    const delta = value - previous;
    if (value < min) min = value;
    if (value > max) max = value;
    if (delta < minDelta) minDelta = delta;
    if (delta > maxDelta) maxDelta = delta;
    runs += +(value !== previous);
    previous = value;
  }
  return { min, max, minDelta, maxDelta, runs };
}

function greatestCommonDivisor(a: number, b: number): number {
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

const SAMPLE_SIZE = 256;

/** A rough count of distinct values, from the repeats in a sample. Infinity if there are too few to tell. */
export function guessDistinct(values: Float64Array, count: number): number {
  if (count < SAMPLE_SIZE) return Infinity;
  const sample = new Set<number>();
  for (let i = 0; i < SAMPLE_SIZE; i++) sample.add(values[Math.floor((i * count) / SAMPLE_SIZE)]);
  return (sample.size * SAMPLE_SIZE) / (SAMPLE_SIZE - sample.size);
}
