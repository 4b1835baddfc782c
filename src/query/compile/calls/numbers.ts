import { DOUBLE, isFloat } from '../../../core/values/types.js';
import type { Bounds } from '../../../core/values/values.js';
import { threadField } from '../../../core/wasm/kernel.js';
import { currentMachine } from '../../../core/wasm/machine.js';
import { local, store, when } from '../../../core/wasm/statements.js';
import { constant, type F64, type I64, select } from '../../../core/wasm/values.js';
import type { ArithmeticExpr } from '../../expr/expr.js';
import { MATH_FUNCTIONS } from '../../functions/maths.js';
import { OF_OPERAND } from '../../functions/quotients.js';
import { writeArithmetic, writeExact } from '../expressions/write-arithmetic.js';
import { writeComparison } from '../expressions/write-compare.js';
import { fitsInt64 } from '../layout.js';
import { asFloat, asInteger, type LoopOperand, unlessNull, valueOfFlag } from '../loops/operand.js';
import {
  type CallInliner,
  directionOf,
  floatResult,
  type Inlined,
  type Inliners,
  integerResult,
  magnitudeOf,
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

/**
 * The negative number whose square root was asked for. It is passed to the catalogue's function, which words the error.
 */
const rootless = threadField(8);

function failAtRoot(): unknown {
  const { view, base } = currentMachine();
  return MATH_FUNCTIONS.sqrt.implement([DOUBLE], DOUBLE)(view.getFloat64(base + rootless.offset, true));
}

const sqrt: CallInliner = () => ({
  write(writer, [operand], isNull) {
    const value = asFloat(operand);
    when(unlessNull(isNull, value.lt(0).and(value.gt(-Infinity))), () => {
      store.f64(rootless.address, value);
      writer.fail(failAtRoot);
    });
    return floatResult(isNull, value.sqrt());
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

/** The result is one of the operands. Of equal ones, it is the first. */
function extreme(comparison: '<' | '>'): CallInliner {
  return ({ type }, layouts) => {
    if (!isFloat(type) && !layouts.every(fitsInt64)) return undefined;
    return {
      skipsNulls: true,
      bounds: layouts.reduce<Bounds<number>>(
        (a, b) => ({ min: Math.min(a.min, b.min), max: Math.max(a.max, b.max) }),
        layouts[0],
      ),
      write: (writer, operands) =>
        operands.reduce((best, next): LoopOperand => {
          const beats = writeComparison(writer, comparison, next, best).or(valueOfFlag(best.isNull));
          const isTaken = local(unlessNull(next.isNull, beats));
          const isNull = best.isNull && next.isNull && local(best.isNull.and(next.isNull));
          return isFloat(type)
            ? floatResult(isNull, select(isTaken, asFloat(next), asFloat(best)))
            : integerResult(isNull, select(isTaken, asInteger(next), asInteger(best)));
        }),
    };
  };
}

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
  greatest: extreme('>'),
  least: extreme('<'),
  bitand: bitwise('and'),
  bitor: bitwise('or'),
  bitxor: bitwise('xor'),
};
