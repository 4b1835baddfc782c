// Roundings of numbers, and of the quotients that `functions/quotients.ts` works out from their operands.
import { divisionByZero } from '../../../core/errors.js';
import { SAFE_DIGITS } from '../../../core/text/numbers.js';
import type { Rounding } from '../../../core/values/rounding.js';
import { isFloat, type SqlType, scaleOf } from '../../../core/values/types.js';
import type { Bounds } from '../../../core/values/values.js';
import { local } from '../../../core/wasm/statements.js';
import { type F64, type I64, select } from '../../../core/wasm/values.js';
import type { Expr } from '../../expr/expr.js';
import { OF_QUOTIENT, ROUNDINGS } from '../../functions/quotients.js';
import { checkRange } from '../expressions/write-arithmetic.js';
import { enclose, isNarrow, isWithinInt64, type Layout } from '../layout.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { asInteger, type Flag, type LoopOperand, orIfNull, unlessNull } from '../loops/operand.js';
import {
  type CallInliner,
  directionOf,
  floatResult,
  type Inlined,
  type Inliners,
  integerResult,
  magnitudeOf,
  numberIn,
} from './inlined.js';
import { ofFloat, signOfFloat } from './numbers.js';

const FLOAT_ROUNDINGS: Readonly<Record<Rounding, (value: F64) => F64>> = {
  floor: (value) => value.floor(),
  ceiling: (value) => value.ceil(),
  truncate: (value) => value.trunc(),
  nearest(value) {
    const whole = local(value.trunc());
    return select(value.sub(whole).abs().ge(0.5), whole.add(signOfFloat(value)), whole);
  },
};

/** The counterpart of `divideExact`. Neither operand may be -2^63. */
function writeDivision(dividend: I64, divisor: I64, rounding: Rounding): I64 {
  const truncated = local(dividend.divS(divisor));
  if (rounding === 'truncate') return truncated;
  const left = local(dividend.sub(truncated.mul(divisor)).mul(directionOf(dividend)));
  const direction = directionOf(dividend.xor(divisor));
  const awayFromZero =
    rounding === 'nearest'
      ? left.shl(1).ge(divisor.mul(directionOf(divisor)))
      : left.ne(0).and(direction.eq(rounding === 'floor' ? -1 : 1));
  return local(truncated.add(select(awayFromZero, direction, 0)));
}

/**
 * One intermediate whole number of a rounding. A function that makes a step gives undefined if it may overflow 64 bits.
 */
interface RoundingStep {
  readonly bounds: Bounds<number>;
  write(writer: LoopWriter, operands: readonly LoopOperand[], isNull: Flag): I64;
}

function operandAt(place: number, layouts: readonly Layout[]): RoundingStep | undefined {
  const bounds = layouts[place];
  return isWithinInt64(bounds) ? { bounds, write: (_, operands) => asInteger(operands[place]) } : undefined;
}

/** Multiplies by 10^`digits`, which may be a fraction. */
function shifted(
  step: RoundingStep | undefined,
  digits: number,
  rounding: Rounding = 'nearest',
): RoundingStep | undefined {
  if (!step || digits === 0) return step;
  if (Math.abs(digits) > SAFE_DIGITS) return undefined;
  const power = 10 ** Math.abs(digits);
  const { min, max } = step.bounds;
  const bounds = digits > 0 ? enclose(min * power, max * power) : enclose(min / power, max / power);
  if (!isWithinInt64(bounds)) return undefined;
  return {
    bounds,
    write(writer, operands, isNull) {
      const value = step.write(writer, operands, isNull);
      return digits > 0 ? local(value.mul(writer.i64(power))) : writeDivision(value, writer.i64(power), rounding);
    },
  };
}

/** The quotient of the first two operands, as an unscaled decimal with that many places. */
function quotient(layouts: readonly Layout[], places: number, rounding: Rounding): RoundingStep | undefined {
  const dividend = shifted(operandAt(0, layouts), Math.max(places, 0));
  const divisor = shifted(operandAt(1, layouts), Math.max(-places, 0));
  if (!dividend || !divisor) return undefined;
  const max = magnitudeOf(dividend.bounds);
  return {
    bounds: { min: dividend.bounds.min >= 0 && divisor.bounds.min >= 0 ? 0 : -max, max },
    write(writer, operands, isNull) {
      const [a, b] = [dividend, divisor].map((step) => step.write(writer, operands, isNull));
      writer.failIf(unlessNull(isNull, b.eq(0)), divisionByZero);
      return writeDivision(a, local(orIfNull(isNull, 1, b)), rounding);
    },
  };
}

function checked(step: RoundingStep | undefined, type: SqlType): Inlined | undefined {
  return (
    step && {
      bounds: step.bounds,
      write(writer, operands, isNull) {
        const value = step.write(writer, operands, isNull);
        checkRange(writer, value, step.bounds, type, isNull);
        return integerResult(isNull, value);
      },
    }
  );
}

/** The number of decimal places to round to, if that is a constant. */
function placesIn(argument: Expr | undefined): number | undefined {
  return argument ? numberIn(argument) : 0;
}

function rounder(rounding: Rounding): CallInliner {
  return ({ type, args }, layouts) => {
    if (isFloat(type)) return args.length === 1 ? ofFloat(FLOAT_ROUNDINGS[rounding]) : undefined;
    const places = placesIn(args[1]);
    if (places === undefined) return undefined;
    const rounded = shifted(operandAt(0, layouts), places - scaleOf(args[0].type), rounding);
    return checked(shifted(rounded, scaleOf(type) - places), type);
  };
}

function quotientRounder(rounding: Rounding): CallInliner {
  return ({ args }, layouts) => {
    const places = placesIn(args[2]);
    if (places === undefined || places < 0) return undefined;
    const digits = quotient(layouts, places, rounding);
    // Dividing doubles rounds only once if both operands are exact as doubles.
    if (!digits || !isNarrow(digits.bounds)) return undefined;
    return {
      write: (writer, operands, isNull) =>
        floatResult(
          isNull,
          digits
            .write(writer, operands, isNull)
            .toF64()
            .div(writer.f64(10 ** places)),
        ),
    };
  };
}

function quotientCaster(rounding: Rounding): CallInliner {
  return ({ type, args }, layouts) => {
    const places = placesIn(args[2]);
    return places === undefined
      ? undefined
      : checked(shifted(quotient(layouts, places, rounding), scaleOf(type) - places), type);
  };
}

export const ROUNDING_INLINERS: Inliners = {
  [`${OF_QUOTIENT}cast`]: ({ type }, layouts) => checked(quotient(layouts, scaleOf(type), 'nearest'), type),
  ...Object.fromEntries(
    Object.entries(ROUNDINGS).flatMap(([name, rounding]) => [
      [name, rounder(rounding)],
      [OF_QUOTIENT + name, quotientRounder(rounding)],
      [`${OF_QUOTIENT}${name}.cast`, quotientCaster(rounding)],
    ]),
  ),
};
