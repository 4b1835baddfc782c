import { INT, isInteger } from '../../core/types.js';
import { type Exact, exact } from '../../core/values.js';
import type { FunctionTable, Implementation, ScalarFunction } from './function.js';
import { unified } from './variadic.js';

function bitwise(combine: (a: bigint, b: bigint) => bigint): ScalarFunction {
  const run = (a: Exact, b: Exact): Exact => exact(combine(BigInt(a), BigInt(b)));
  return {
    resolve: (types) =>
      types.length === 2 && types.every((type) => !type || isInteger(type)) ? unified(types, INT) : undefined,
    implement: () => run as Implementation,
  };
}

/** The operators `&`, `|` and `#`, under Doris's names. */
export const BIT_FUNCTIONS: FunctionTable = {
  bitand: bitwise((a, b) => a & b),
  bitor: bitwise((a, b) => a | b),
  bitxor: bitwise((a, b) => a ^ b),
};
