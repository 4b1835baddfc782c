// Casts that only multiply the whole number that a value is held as.
import { SAFE_DIGITS } from '../../core/text/numbers.js';
import { isTemporal } from '../../core/values/cast.js';
import { isExact, isNumeric, scaleOf } from '../../core/values/types.js';
import { MICROS_PER_DAY, multiplyExact, typeBounds } from '../../core/values/values.js';
import type { ColumnExpr, Expr } from './expr.js';

/** What a cast multiplies the held value by, if that is all it does. */
export function castFactor({ type: to, args: [{ type: from }] }: Expr & { kind: 'cast' }): number | undefined {
  if (to.kind.startsWith('timestamp') && isTemporal(from)) return from.kind === 'date' ? MICROS_PER_DAY : 1;
  const isNumber = (type: typeof to): boolean => isExact(type) && isNumeric(type);
  const digits = scaleOf(to) - scaleOf(from);
  return isNumber(from) && isNumber(to) && digits >= 0 && digits <= SAFE_DIGITS ? 10 ** digits : undefined;
}

/** The column behind an expression that holds its value unchanged, such as a cast from INT to BIGINT. */
export function plainColumn(expr: Expr): ColumnExpr | undefined {
  if (isLosslessCast(expr) && castFactor(expr) === 1) return plainColumn(expr.args[0]);
  return expr.kind === 'column' ? expr : undefined;
}

/** Whether it is a cast between exact types that can neither round nor overflow. */
export function isLosslessCast(expr: Expr): expr is Expr & { kind: 'cast' } {
  const factor = expr.kind === 'cast' && castFactor(expr);
  return !!factor && multiplyExact(typeBounds(expr.args[0].type).max, factor) <= typeBounds(expr.type).max;
}
