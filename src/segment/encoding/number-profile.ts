import { callKernel } from '../../core/wasm/arrays.js';
import { Kernel, threadField } from '../../core/wasm/kernel.js';
import { currentMachine } from '../../core/wasm/machine.js';
import { FLOATS } from '../../core/wasm/number-kernels.js';
import { f64x2, i32x4 } from '../../core/wasm/simd.js';
import { finish, forRange, local, repeatWhile, store, when } from '../../core/wasm/statements.js';
import { constant, load, type V128 } from '../../core/wasm/values.js';

/** What choosing an encoding needs to know of a sequence. NaN is left out of the extremes. */
export interface NumberProfile {
  readonly min: number;
  readonly max: number;
  /** The extremes of the differences between neighbours. */
  readonly minDelta: number;
  readonly maxDelta: number;
  /** The number of runs of equal values. */
  readonly runs: number;
}

/** Two candidates for each of `min`, `max`, `minDelta` and `maxDelta`. */
const EXTREMES = threadField(64);

/** Takes the values two at a time, fills `EXTREMES`, and returns the number of runs. */
const profileKernel = new Kernel('profileNumbers', ['i32', 'i32'], 'i32', (count, values) => {
  const extremes = [Infinity, -Infinity, Infinity, -Infinity].map((start) => local(f64x2.splat(start)));
  const extend = (place: number, pair: V128): void => {
    extremes[place].set(f64x2.pmin(extremes[place], pair));
    extremes[place + 1].set(f64x2.pmax(extremes[place + 1], pair));
  };
  const compare = (pair: V128, previous: V128): void => {
    extend(0, pair);
    extend(2, local(f64x2.sub(pair, previous)));
  };
  const runs = local(1);
  const first = local(load.f64(values));
  extend(0, f64x2.splat(first));
  // The second value goes alone, if that leaves whole pairs.
  const start = local(constant('i32', 2).sub(count.and(1)));
  when(start.eq(2), () => {
    const second = local(load.f64(values, 8));
    compare(f64x2.splat(second), f64x2.splat(first));
    runs.set(runs.add(second.ne(first)));
  });
  const changes = local(constant('v128', 0));
  forRange(start, count, 2, (i) => {
    const before = local(values.add(i.shl(3)).sub(8));
    const [previous, pair] = [local(load.v128(before)), local(load.v128(before, 8))];
    compare(pair, previous);
    changes.set(i32x4.sub(changes, f64x2.ne(pair, previous)));
  });
  for (const [place, pair] of extremes.entries()) store.v128(EXTREMES.address, pair, 16 * place);
  return runs.add(i32x4.lane(changes, 0)).add(i32x4.lane(changes, 2));
});

/** `count` is at least 1. */
export function profileNumbers(values: Float64Array, count: number): NumberProfile {
  const runs = callKernel(profileKernel, count, values);
  const { doubles, base } = currentMachine();
  const at = (base + EXTREMES.offset) / 8;
  return {
    min: Math.min(doubles[at], doubles[at + 1]),
    max: Math.max(doubles[at + 2], doubles[at + 3]),
    minDelta: Math.min(doubles[at + 4], doubles[at + 5]),
    maxDelta: Math.max(doubles[at + 6], doubles[at + 7]),
    runs,
  };
}

export function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

const stepKernel = new Kernel('commonStep', ['i32', 'i32', 'f64', 'f64'], 'f64', (count, values, min, step) => {
  const one = constant('f64', 1);
  const inverse = local(one.div(step));
  forRange(0, count, 1, (i) => {
    const distance = local(FLOATS.getFloat(values, i).sub(min));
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
});

/** The largest number that divides every difference between the whole numbers, such as 100 for whole prices. */
export function commonStep(values: Float64Array, count: number, { min, max }: NumberProfile): number {
  if (max - min <= 1 || max - min > Number.MAX_SAFE_INTEGER) return 1;
  return callKernel(stepKernel, count, values, min, max - min);
}

const SAMPLE_SIZE = 256;

/** A rough count of distinct values, from the repeats in a sample. Infinity if there are too few to tell. */
export function guessDistinct(values: Float64Array, count: number): number {
  if (count < SAMPLE_SIZE) return Infinity;
  const sample = new Set<number>();
  for (let i = 0; i < SAMPLE_SIZE; i++) sample.add(values[Math.floor((i * count) / SAMPLE_SIZE)]);
  return (sample.size * SAMPLE_SIZE) / (SAMPLE_SIZE - sample.size);
}
