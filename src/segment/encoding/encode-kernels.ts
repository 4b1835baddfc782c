// The passes over a page of doubles from which the layouts are made.
import { callKernel, filled } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { FLOATS, INTS } from '../../core/wasm/number-kernels.js';
import { finish, forRange, local, when } from '../../core/wasm/statements.js';
import { constant, type F64, type I32 } from '../../core/wasm/values.js';

const halfKernel = new Kernel('copyHalves', ['i32', 'i32', 'i32', 'i32'], null, (count, half, values, to) =>
  forRange(0, count, 1, (i) => FLOATS.set(to, i, INTS.getFloat(values, i.shl(1).add(half)))),
);

/** Fills `to` with the low (0) or the high (1) 32 bits of each double, as a signed number. */
export function copyHalves(values: Float64Array, half: number, to: Float64Array): void {
  callKernel(halfKernel, to.length, half, values, filled(to));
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

const deltaKernel = new Kernel('subtractNeighbours', ['i32', 'f64', 'i32', 'i32'], null, (count, first, values, to) => {
  const at = (i: I32): F64 => FLOATS.getFloat(values, i);
  FLOATS.set(to, constant('i32', 0), first);
  forRange(1, count, 1, (i) => FLOATS.set(to, i, at(i).sub(at(i.sub(1)))));
});

/** Fills `deltas` with `first`, and then each value's difference from the one before. */
export function subtractNeighbours(values: Float64Array, first: number, deltas: Float64Array): void {
  callKernel(deltaKernel, deltas.length, first, values, filled(deltas));
}

const runKernel = new Kernel('findRuns', ['i32', 'i32', 'i32', 'i32'], null, (count, values, runValues, ends) => {
  const run = local(0);
  const previous = local(FLOATS.getFloat(values, run));
  forRange(0, count, 1, (i) => {
    const value = local(FLOATS.getFloat(values, i));
    run.set(run.add(value.ne(previous)));
    FLOATS.set(runValues, run, value);
    FLOATS.set(ends, run, i.add(1).toF64());
    previous.set(value);
  });
});

/** Writes the value of each run of equal values, and the row at which it ends. */
export function findRuns(values: Float64Array, count: number, runValues: Float64Array, ends: Float64Array): void {
  callKernel(runKernel, count, values, filled(runValues), filled(ends));
}
