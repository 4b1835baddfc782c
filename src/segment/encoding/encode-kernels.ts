// The passes over a page of numbers from which the layouts are made. Those that write whole vectors run a little over.
import { callKernel, filled } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { byItems, FLOATS, INTS } from '../../core/wasm/number-kernels.js';
import { f64x2, i32x4 } from '../../core/wasm/simd.js';
import { finish, forRange, local, store, when } from '../../core/wasm/statements.js';
import { constant, type I32, load } from '../../core/wasm/values.js';
import type { Encodable } from './bit-packing.js';

const halvesKernel = new Kernel('splitBits', ['i32', 'i32', 'i32', 'i32'], null, (count, values, lows, highs) =>
  forRange(0, count.shl(2), 16, (at) => {
    const [first, second] = [0, 16].map((offset) => local(load.v128(values.add(at.shl(1)), offset)));
    store.v128(lows.add(at), i32x4.shuffle(first, second, [0, 2, 4, 6]));
    store.v128(highs.add(at), i32x4.shuffle(first, second, [1, 3, 5, 7]));
  }),
);

/** Fills the arrays with the low and the high 32 bits of each double. */
export function splitBits(values: Float64Array, lows: Int32Array, highs: Int32Array): void {
  callKernel(halvesKernel, lows.length, values, filled(lows), filled(highs));
}

const scaleKernel = new Kernel('scaleExactly', ['i32', 'f64', 'i32', 'i32'], 'i32', (count, divisor, values, to) => {
  forRange(0, count, 1, (i) => {
    const value = local(FLOATS.getFloat(values, i));
    const integer = local(value.mul(divisor).add(0.5).floor());
    const isExact = integer.abs().le(Number.MAX_SAFE_INTEGER).and(integer.div(divisor).bits().eq(value.bits()));
    when(isExact.eq(0), () => finish(constant('i32', 0)));
    FLOATS.set(to, i, integer);
  });
  return constant('i32', 1);
});

/** Fills `integers` with safe integers that give the values when divided. Returns false if there are none such. */
export function scaleExactly(values: Float64Array, divisor: number, integers: Float64Array): boolean {
  return callKernel(scaleKernel, integers.length, divisor, values, filled(integers)) !== 0;
}

const splitKernel = new Kernel('splitIntegers', ['i32', 'i32', 'i32'], null, (count, values, highs) =>
  forRange(0, count, 1, (i) => {
    const value = local(FLOATS.getFloat(values, i));
    const high = local(value.mul(2 ** -32).floor());
    FLOATS.set(highs, i, high);
    FLOATS.set(highs, i.add(count), value.sub(high.mul(2 ** 32)));
  }),
);

/** Writes each integer as `high * 2^32 + low`. `halves` gets all the highs, and then all the lows. */
export function splitIntegers(values: Float64Array, halves: Float64Array): void {
  callKernel(splitKernel, halves.length / 2, values, filled(halves));
}

const deltaKernel = byItems(
  (items) =>
    new Kernel(`subtractNeighbours_${items.name}`, ['i32', 'i32', 'i32'], null, (count, values, to) => {
      const { sub } = items.isFloat ? f64x2 : i32x4;
      forRange(0, count.sub(1).mul(items.bytes), 16, (at) => {
        const previous = local(values.add(at));
        store.v128(to.add(at), sub(load.v128(previous, items.bytes), load.v128(previous)), items.bytes);
      });
    }),
);

/** Fills `deltas` with `first`, and then each value's difference from the one before. */
export function subtractNeighbours<A extends Encodable>(values: A, first: number, deltas: A): void {
  callKernel(deltaKernel(values), deltas.length, values, filled(deltas));
  deltas[0] = first;
}

const runKernel = byItems(
  (items) =>
    new Kernel(`findRuns_${items.name}`, ['i32', 'i32', 'i32', 'i32'], null, (count, values, runValues, ends) => {
      const run = local(0);
      const previous = local(items.get(values, run) as I32);
      forRange(0, count, 1, (i) => {
        const value = local(items.get(values, i) as I32);
        run.set(run.add(value.ne(previous)));
        items.set(runValues, run, value);
        INTS.set(ends, run, i.add(1));
        previous.set(value);
      });
    }),
);

/** Writes the value of each run of equal values, and the row at which it ends. */
export function findRuns<A extends Encodable>(values: A, count: number, runValues: A, ends: Int32Array): void {
  callKernel(runKernel(values), count, values, filled(runValues), filled(ends));
}
