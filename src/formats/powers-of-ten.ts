// Tables for the kernels that read and write numbers as text. A thread calls `preparePowers` before it runs one.
import { Kernel, threadField } from '../core/wasm/kernel.js';
import type { Machine } from '../core/wasm/machine.js';
import { forRange, local, store } from '../core/wasm/statements.js';
import { constant, type F64, type I32, type I64, load } from '../core/wasm/values.js';
import { productError } from './exact-product.js';

/** As many as always fit 64 bits with no sign. */
export const MOST_DIGITS = 19;
/** Either way from 0. Within it, no part of a product with `MOST_DIGITS` overflows or loses bits. */
export const MOST_EXPONENT = 270;

/** What the double 0.1 lacks of a tenth. */
const TENTH_REST = -(2 ** -55) / 5;

const WHOLE_POWERS = threadField(8 * (MOST_DIGITS + 1));
const FLOAT_POWERS = threadField(16 * (2 * MOST_EXPONENT + 1));

export function wholePower(exponent: I32): I64 {
  return load.i64(WHOLE_POWERS.address.add(exponent.shl(3)));
}

function placeOf(exponent: I32): I32 {
  return FLOAT_POWERS.address.add(exponent.add(MOST_EXPONENT).shl(4));
}

/** Exact for the exponents of `POWERS`. */
export function floatPower(exponent: I32): F64 {
  return load.f64(placeOf(exponent));
}

/** What `floatPower` lacks. Their sum is right to about 95 bits. */
export function powerRest(exponent: I32): F64 {
  return load.f64(placeOf(exponent), 8);
}

const fillPowers = new Kernel('fillPowers', [], null, () => {
  const whole = local(constant('i64', 1));
  forRange(0, MOST_DIGITS + 1, 1, (exponent) => {
    store.i64(WHOLE_POWERS.address.add(exponent.shl(3)), whole);
    whole.set(whole.mul(10));
  });
  const fill = (direction: number, factor: number, factorRest: number): void => {
    const [power, rest] = [local(constant('f64', 1)), local(constant('f64', 0))];
    forRange(0, MOST_EXPONENT + 1, 1, (step) => {
      const place = local(placeOf(step.mul(direction)));
      store.f64(place, power);
      store.f64(place, rest, 8);
      const product = local(power.mul(factor));
      const error = local(
        productError(power, constant('f64', factor)).add(rest.mul(factor)).add(power.mul(factorRest)),
      );
      power.set(product.add(error));
      rest.set(error.sub(power.sub(product)));
    });
  };
  fill(1, 10, 0);
  fill(-1, 0.1, TENTH_REST);
});

class PowerTables {
  constructor(machine: Machine) {
    machine.use(fillPowers)();
  }
}

export function preparePowers(machine: Machine): void {
  machine.local(PowerTables);
}
