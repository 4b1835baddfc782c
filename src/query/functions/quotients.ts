// Roundings and casts of a quotient, worked out from its two operands, which are exact and of one scale.

import { divisionByZero } from '../../core/errors.js';
import { SAFE_DIGITS } from '../../core/text/numbers.js';
import { rangeCheck, rescale } from '../../core/values/cast.js';
import { divideExact, divideToDouble, type Rounding } from '../../core/values/rounding.js';
import { scaleOf } from '../../core/values/types.js';
import { type Exact, fitsType, multiplyExact, powerOfTen, type Value } from '../../core/values/values.js';
import type { FunctionTable, Implementation, ScalarFunction } from './function.js';
import { clampPlaces } from './maths.js';

/** Before the name of what would be done to the quotient as a DOUBLE. */
export const OF_QUOTIENT = 'quotient.';

/** Before a change of sign that was written around a quotient, and is made to an operand instead. */
export const OF_OPERAND = 'operand.';

export type SignChange = 'negate' | 'abs';

/** The binder gives the result a type that holds it. */
function signChanger(change: (value: Exact) => Exact): ScalarFunction {
  return { resolve: () => undefined, implement: () => (value) => change(value as Exact) };
}

const opposite = (value: Exact): Exact => (value === 0 ? 0 : -value);

export const OPERAND_FUNCTIONS: FunctionTable = {
  [`${OF_OPERAND}negate`]: signChanger(opposite),
  [`${OF_OPERAND}abs`]: signChanger((value) => (value < 0 ? opposite(value) : value)),
};

export const ROUNDINGS: Readonly<Record<string, Rounding>> = {
  round: 'nearest',
  trunc: 'truncate',
  floor: 'floor',
  ceil: 'ceiling',
  ceiling: 'ceiling',
};

/** The quotient as an unscaled decimal with that many places. */
function divideToPlaces(dividend: Value, divisor: Value, places: number, rounding: Rounding): Exact {
  if (divisor === 0) throw divisionByZero();
  return places < 0
    ? divideExact(dividend as Exact, multiplyExact(divisor as Exact, powerOfTen(-places)), rounding)
    : divideExact(multiplyExact(dividend as Exact, powerOfTen(places)), divisor as Exact, rounding);
}

/** The binder states the types. */
function internal(implement: ScalarFunction['implement']): ScalarFunction {
  return { resolve: () => undefined, implement };
}

function rounder(rounding: Rounding): ScalarFunction {
  return internal(() => (dividend, divisor, wanted = 0) => {
    const places = clampPlaces(wanted as number);
    const digits = divideToPlaces(dividend, divisor, places, rounding);
    return places >= 0 && places <= SAFE_DIGITS
      ? divideToDouble(digits, powerOfTen(places))
      : Number(`${digits}e${-places}`);
  });
}

/** The quotient as an unscaled decimal of that scale. */
type ExactDivision = (dividend: Value, divisor: Value, scale: number, places: Value) => Exact;

function roundingFirst(rounding: Rounding): ExactDivision {
  return (dividend, divisor, scale, wanted) => {
    const places = clampPlaces(wanted as number);
    return rescale(divideToPlaces(dividend, divisor, places, rounding), places, scale);
  };
}

function casts(prefix: string, divide: ExactDivision): FunctionTable {
  return {
    [`${prefix}cast`]: internal((_, type): Implementation => {
      const checked = rangeCheck(type);
      return (dividend, divisor, places = 0) => checked(divide(dividend, divisor, scaleOf(type), places));
    }),
    [`${prefix}try_cast`]: {
      ...internal((_, type) => (dividend, divisor, places = 0) => {
        if (dividend === null || divisor === null || places === null) return null;
        const value = divide(dividend, divisor, scaleOf(type), places);
        return fitsType(value, type) ? value : null;
      }),
      acceptsNull: true,
    },
  };
}

/** A name lists the steps from the inside out: `quotient.round`, `quotient.cast`, `quotient.round.cast`. */
export const QUOTIENT_FUNCTIONS: FunctionTable = Object.assign(
  casts(OF_QUOTIENT, (dividend, divisor, scale) => divideToPlaces(dividend, divisor, scale, 'nearest')),
  ...Object.entries(ROUNDINGS).map(([name, rounding]) => ({
    [OF_QUOTIENT + name]: rounder(rounding),
    ...casts(`${OF_QUOTIENT}${name}.`, roundingFirst(rounding)),
  })),
);
