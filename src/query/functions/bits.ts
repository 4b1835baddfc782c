import { rangeCheck } from '../../core/values/cast.js';
import { INT, isInteger } from '../../core/values/types.js';
import { type Exact, exact } from '../../core/values/values.js';
import { badArgument, converts, type FunctionTable, type ScalarFunction } from './function.js';
import { unified } from './variadic.js';

/** A function of two integers, which gives their common type. */
export function ofIntegers(combine: (a: bigint, b: bigint) => bigint): ScalarFunction {
  return {
    resolve: (types) =>
      types.length === 2 && types.every((type) => !type || isInteger(type)) ? unified(types, INT) : undefined,
    implement(_, type) {
      const checked = rangeCheck(type);
      return (a, b) => checked(exact(combine(BigInt(a as Exact), BigInt(b as Exact))));
    },
  };
}

/** A shift by more than the bits of the widest integer gives what one by so many does. */
const MAX_SHIFT = 128n;

/** The result has the first operand's type, and overflows as a product does. */
function shifter(shift: (value: bigint, places: bigint) => bigint): ScalarFunction {
  return {
    ...ofIntegers((value, places) => {
      if (places < 0) throw badArgument(`cannot shift by ${places} bits`);
      return shift(value, places < MAX_SHIFT ? places : MAX_SHIFT);
    }),
    resolve: ([type = INT, ...others]) =>
      isInteger(type) && others.length === 1 && converts(others[0], INT)
        ? { parameterTypes: [type, INT], type }
        : undefined,
  };
}

/** The operators `&`, `|`, `#`, `<<` and `>>`, under Doris's names. */
export const BIT_FUNCTIONS: FunctionTable = {
  bitand: ofIntegers((a, b) => a & b),
  bitor: ofIntegers((a, b) => a | b),
  bitxor: ofIntegers((a, b) => a ^ b),
  bit_shift_left: shifter((value, places) => value << places),
  bit_shift_right: shifter((value, places) => value >> places),
};
