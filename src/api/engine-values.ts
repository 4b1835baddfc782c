import type { Field } from '../core/types.js';
import type { Value } from '../core/values.js';
import { assign, evaluate } from '../query/bind/scalar/coercion.js';
import { valueLiteral } from '../query/bind/scalar/literals.js';

/** A JavaScript value as a column would store it, had it been given as a parameter. */
export function engineValue(value: unknown, column: Field): Value {
  return evaluate(assign(valueLiteral(value), column));
}
