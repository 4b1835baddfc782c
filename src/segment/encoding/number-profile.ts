import type { Bounds } from '../../core/values/values.js';
import { callKernel } from '../../core/wasm/arrays.js';
import { Kernel, threadField } from '../../core/wasm/kernel.js';
import { currentMachine } from '../../core/wasm/machine.js';
import { byItems } from '../../core/wasm/number-kernels.js';
import { f64x2, i32x4 } from '../../core/wasm/simd.js';
import { finish, forRange, local, repeatWhile, store, when } from '../../core/wasm/statements.js';
import { constant, type I32, load, type V128 } from '../../core/wasm/values.js';
import type { Encodable } from './bit-packing.js';

/** What choosing an encoding needs to know of a sequence. NaN is left out of the extremes. */
export interface NumberProfile {
  readonly min: number;
  readonly max: number;
  /** No difference between neighbours lies outside these. They are the extremes, unless `deltasOverflow`. */
  readonly minDelta: number;
  readonly maxDelta: number;
  /** The number of runs of equal values. */
  readonly runs: number;
}

const VECTOR_BYTES = 16;
const MAX_INT = 2 ** 31 - 1;

/** A vector of candidates for each of `min`, `max`, `minDelta` and `maxDelta`. */
const EXTREMES = threadField(4 * VECTOR_BYTES);

const DOUBLE_LANES = { ...f64x2, min: f64x2.pmin, max: f64x2.pmax, most: Infinity, least: -Infinity };
const INT_LANES = { ...i32x4, min: i32x4.minS, max: i32x4.maxS, most: MAX_INT, least: -MAX_INT - 1 };

/** Takes the values a vector at a time, fills `EXTREMES`, and returns the number of runs. */
const profileKernel = byItems(
  (items) =>
    new Kernel(`profile_${items.name}`, ['i32', 'i32'], 'i32', (count, values) => {
      const { min, max, sub, ne, splat, most, least } = items.isFloat ? DOUBLE_LANES : INT_LANES;
      const lanes = VECTOR_BYTES / items.bytes;
      const inEachLane = (index: I32): V128 => local(splat(items.get(values, index) as never));
      const extremes = [most, least, most, least].map((start) => local(splat(start)));
      const extend = (place: number, vector: V128): void => {
        extremes[place].set(min(extremes[place], vector));
        extremes[place + 1].set(max(extremes[place + 1], vector));
      };
      /** Gives -1 in each lane where a run starts. */
      const compare = (vector: V128, previous: V128): V128 => {
        extend(0, vector);
        extend(2, local(sub(vector, previous)));
        return ne(vector, previous);
      };
      const runs = local(1);
      extend(0, inEachLane(constant('i32', 0)));
      // The next few go alone, which leaves whole vectors.
      const start = local(count.sub(1).rem(lanes).add(1));
      forRange(1, start, 1, (i) => runs.set(runs.sub(i32x4.lane(compare(inEachLane(i), inEachLane(i.sub(1))), 0))));
      const changes = local(constant('v128', 0));
      const before = (index: I32): I32 => values.add(index.sub(1).mul(items.bytes));
      forRange(before(start), before(count), VECTOR_BYTES, (address) => {
        changes.set(i32x4.sub(changes, compare(local(load.v128(address, items.bytes)), local(load.v128(address)))));
      });
      for (const [place, vector] of extremes.entries()) store.v128(EXTREMES.address, vector, VECTOR_BYTES * place);
      for (let word = 0; word < 4; word += items.bytes / 4) runs.set(runs.add(i32x4.lane(changes, word)));
      return runs;
    }),
);

/** `count` is at least 1. */
export function profileNumbers(values: Encodable, count: number): NumberProfile {
  const runs = callKernel(profileKernel(values), count, values);
  const { doubles, words, base } = currentMachine();
  const size = values.BYTES_PER_ELEMENT;
  const candidates = (place: number): Encodable => {
    const start = base + EXTREMES.offset + place * VECTOR_BYTES;
    return (size === 8 ? doubles : words).subarray(start / size, (start + VECTOR_BYTES) / size);
  };
  const [min, max] = [Math.min(...candidates(0)), Math.max(...candidates(1))];
  if (deltasOverflow(values, { min, max })) return { min, max, minDelta: min - max, maxDelta: max - min, runs };
  return { min, max, minDelta: Math.min(...candidates(2)), maxDelta: Math.max(...candidates(3)), runs };
}

export function deltasOverflow(values: Encodable, { min, max }: Bounds<number>): boolean {
  return values instanceof Int32Array && max - min > MAX_INT;
}

export function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

const stepKernel = byItems(
  (items) =>
    new Kernel(`commonStep_${items.name}`, ['i32', 'i32', 'f64', 'f64'], 'f64', (count, values, min, step) => {
      const one = constant('f64', 1);
      const inverse = local(one.div(step));
      forRange(0, count, 1, (i) => {
        const distance = local(items.getFloat(values, i).sub(min));
        // Multiplying is far cheaper than a remainder, and a false alarm only repeats the step.
        when(distance.mul(inverse).nearest().mul(step).ne(distance), () => {
          const [divisor, rest] = [local(step.toI64()), local(distance.toI64())];
          repeatWhile(rest.ne(0), () => {
            const next = local(divisor.rem(rest));
            divisor.set(rest);
            rest.set(next);
          });
          when(divisor.eq(1), () => finish(one));
          step.set(divisor.toF64());
          inverse.set(one.div(step));
        });
      });
      return step;
    }),
);

/** The largest number that divides every difference between the whole numbers, such as 100 for whole prices. */
export function commonStep(values: Encodable, count: number, { min, max }: NumberProfile): number {
  if (max - min <= 1 || max - min > Number.MAX_SAFE_INTEGER) return 1;
  return callKernel(stepKernel(values), count, values, min, max - min);
}

const SAMPLE_SIZE = 256;

/** A rough count of distinct values, from the repeats in a sample. Infinity if there are too few to tell. */
export function guessDistinct(values: Encodable, count: number): number {
  if (count < SAMPLE_SIZE) return Infinity;
  const sample = new Set<number>();
  for (let i = 0; i < SAMPLE_SIZE; i++) sample.add(values[Math.floor((i * count) / SAMPLE_SIZE)]);
  return (sample.size * SAMPLE_SIZE) / (SAMPLE_SIZE - sample.size);
}
