import { isFloat } from '../../../core/values/types.js';
import type { Bounds } from '../../../core/values/values.js';
import { local, when } from '../../../core/wasm/statements.js';
import { constant, type F64, type I64, select } from '../../../core/wasm/values.js';
import type { ArithmeticExpr } from '../../expr/expr.js';
import { OF_OPERAND } from '../../functions/quotients.js';
import { writeArithmetic, writeExact } from '../expressions/write-arithmetic.js';
import { fitsInt64, isNarrow } from '../layout.js';
import { asFloat, asInteger, unlessNull } from '../loops/operand.js';
import { writeCallBack } from './call-back.js';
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

export function ofFloat(write: (value: F64) => F64): Inlined {
  return { write: (_, [operand], isNull) => floatResult(isNull, write(asFloat(operand))) };
}

/** Zero has no sign, and NaN stays as it is. */
export function signOfFloat(value: F64): F64 {
  return select(value.gt(0), constant('f64', 1), select(value.lt(0), constant('f64', -1), value.add(0)));
}

/** Multiplies an exact value by 1 or -1. */
function signChanger(
  boundsOf: (operand: Bounds<number>) => Bounds<number>,
  factorOf: (value: I64) => I64,
): CallInliner {
  return ({ type }, [layout]) => {
    if (!fitsInt64(layout)) return undefined;
    const bounds = boundsOf(layout);
    return {
      bounds,
      write(writer, [operand], isNull) {
        const value = asInteger(operand);
        return integerResult(
          isNull,
          writeExact(writer, { operator: '*', type, bounds, isNull }, value, factorOf(value)),
        );
      },
    };
  };
}

const exactAbs = signChanger((operand) => ({ min: 0, max: magnitudeOf(operand) }), directionOf);

const sign: CallInliner = (_, [layout]) => {
  if (isFloat(layout.type)) return ofFloat(signOfFloat);
  if (!fitsInt64(layout)) return undefined;
  return {
    bounds: { min: -1, max: 1 },
    write: (_, [operand], isNull) =>
      integerResult(isNull, asInteger(operand).shrS(63).or(asInteger(operand).ne(0).toI64())),
  };
};

const sqrt: CallInliner = (call) => ({
  write(_, operands, isNull) {
    const value = asFloat(operands[0]);
    const root = local(value.sqrt());
    // The catalogue's function words the error.
    when(unlessNull(isNull, value.lt(0)), () => root.set(writeCallBack(call, operands)));
    return floatResult(isNull, root);
  },
});

const mod: CallInliner = ({ type, args: [dividend, divisor] }, layouts) => {
  if (!layouts.every(fitsInt64)) return undefined;
  const remainder: ArithmeticExpr = { kind: 'arithmetic', operator: '%', type, args: [dividend, divisor] };
  const max = Math.min(...layouts.map(magnitudeOf));
  return {
    bounds: { min: layouts[0].min < 0 ? -max : 0, max },
    write: (writer, operands) => writeArithmetic(writer, remainder, operands),
  };
};

function bitwise(operator: 'and' | 'or' | 'xor'): CallInliner {
  return (_, layouts) => {
    if (!layouts.every(fitsInt64)) return undefined;
    const naturals = layouts.filter(({ min }) => min >= 0);
    // No result has more bits than the longer operand, and a mask lets through only its own.
    const limit = 2 * Math.max(...layouts.map(magnitudeOf));
    const isMasked = operator === 'and' && naturals.length > 0;
    return {
      bounds: isMasked
        ? { min: 0, max: Math.min(...naturals.map(({ max }) => max)) }
        : { min: naturals.length === 2 ? 0 : -limit, max: limit },
      write: (_, [a, b], isNull) => integerResult(isNull, asInteger(a)[operator](asInteger(b))),
    };
  };
}

/** By a constant. The value never grows, so nothing can overflow. */
const shiftRight: CallInliner = ({ args }, [layout]) => {
  const places = numberIn(args[1]) ?? -1;
  if (places < 0 || places >= 64 || !isNarrow(layout)) return undefined;
  const shifted = (bound: number): number => Math.floor(bound / 2 ** places);
  return {
    bounds: { min: shifted(layout.min), max: shifted(layout.max) },
    write: (_, [value, by], isNull) => integerResult(isNull, asInteger(value).shrS(asInteger(by))),
  };
};

export const NUMBER_INLINERS: Inliners = {
  abs: (call, layouts) => (isFloat(call.type) ? ofFloat((value) => value.abs()) : exactAbs(call, layouts)),
  [`${OF_OPERAND}abs`]: exactAbs,
  [`${OF_OPERAND}negate`]: signChanger(
    ({ min, max }) => ({ min: -max, max: -min }),
    () => constant('i64', -1),
  ),
  sign,
  sqrt,
  mod,
  bitand: bitwise('and'),
  bitor: bitwise('or'),
  bitxor: bitwise('xor'),
  bit_shift_right: shiftRight,
};
