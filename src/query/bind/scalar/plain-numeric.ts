// Casts to NUMERIC with no precision, of values whose type does not say how many decimal places they have.
import {
  BOOLEAN,
  decimal,
  INT,
  isFloat,
  isInteger,
  MAX_DECIMAL_PRECISION,
  type SqlType,
  scaleOf,
} from '../../../core/values/types.js';
import type { Expr } from '../../expr/expr.js';
import { constant } from '../../expr/trees.js';
import { isNumericCast, significantDigits } from '../../functions/plain-numeric.js';
import { ROUNDINGS } from '../../functions/quotients.js';
import { fold, type Operand } from './coercion.js';

/** Whether a value of this type may have more places than a cast to `to`, a decimal or an array of them, keeps. */
export function mayLosePlaces(from: SqlType, to: SqlType): boolean {
  if (from.kind === 'text') return true;
  if (to.kind === 'array') return from.kind === 'array' && mayLosePlaces(from.element, to.element);
  return from.kind === 'json' || isFloat(from);
}

/** A constant gets as many places as it needs. Any other value must fit those of `type`. */
export function castKeepingPlaces(value: Expr, type: SqlType, orNull: boolean): Expr {
  const isKnown = value.kind === 'constant' && value.value !== null && type.kind === 'decimal';
  const places = (isKnown && significantDigits(value.value, value.type)?.scale) || 0;
  return fold({
    kind: 'call',
    name: orNull ? 'numeric.try_cast' : 'numeric.cast',
    type: places > scaleOf(type) ? decimal(MAX_DECIMAL_PRECISION, Math.min(places, MAX_DECIMAL_PRECISION)) : type,
    args: [value, constant(0, BOOLEAN)],
  });
}

/** The arguments of a call. A rounding needs none of the places that it drops, so `round(x::numeric, 2)` takes any x. */
export function forRounding(name: string, operands: readonly Operand[]): readonly Operand[] {
  if (!Object.hasOwn(ROUNDINGS, name) || operands.length === 0) return operands;
  const [value, places = constant(0, INT)] = operands;
  const isKnown = places.kind === 'constant' && isInteger(places.type) && typeof places.value === 'number';
  return isKnown ? [roundedNext(value, places.value as number), ...operands.slice(1)] : operands;
}

/** The operand of a rounding, or of a cast, that keeps only `places` decimal places. */
export function roundedNext(operand: Operand, places: number): Operand {
  if (operand.kind !== 'call' || !isNumericCast(operand.name) || places >= scaleOf(operand.type)) return operand;
  return { ...operand, args: [operand.args[0], constant(1, BOOLEAN)] };
}

/** Undoes `roundedNext`, which gives the cast as GROUP BY would have bound it. */
export function asWritten(expr: Expr): Expr {
  return expr.kind === 'call' && isNumericCast(expr.name)
    ? { ...expr, args: [expr.args[0], constant(0, BOOLEAN)] }
    : expr;
}
