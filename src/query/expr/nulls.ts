// How NULLs pass through expressions.

import { scalarFunction } from '../functions/catalogue.js';
import type { ColumnExpr, Expr } from './expr.js';
import type { ColumnSet } from './trees.js';

/** Whether any NULL operand makes the result NULL. */
function isStrict(expr: Expr): boolean {
  switch (expr.kind) {
    case 'within':
    case 'like':
    case 'arithmetic':
    case 'cast':
    case 'not':
      return true;
    case 'compare':
      return expr.operator !== 'not distinct';
    case 'call':
      return !scalarFunction(expr.name)?.acceptsNull;
    default:
      return false;
  }
}

/** Whether no row makes the expression NULL, given which columns are never NULL. */
export function neverGivesNull(expr: Expr, isNeverNull: (column: ColumnExpr) => boolean): boolean {
  if (expr.kind === 'column') return isNeverNull(expr);
  if (expr.kind === 'constant') return expr.value !== null;
  const holds = (arg: Expr): boolean => neverGivesNull(arg, isNeverNull);
  return expr.kind === 'coalesce' ? expr.args.some(holds) : isStrict(expr) && expr.args.every(holds);
}

/** Whether the expression is sure to be NULL when all these columns are. */
export function isNullWithout(expr: Expr, columns: ColumnSet): boolean {
  if (expr.kind === 'column') return columns.has(expr.id);
  return isStrict(expr) && expr.args.some((arg) => isNullWithout(arg, columns));
}

/** Whether a filter is sure to drop a row in which all these columns are NULL. */
export function rejectsNulls(filter: Expr, columns: ColumnSet): boolean {
  if (filter.kind === 'and') return filter.args.some((term) => rejectsNulls(term, columns));
  if (filter.kind === 'or') return filter.args.every((term) => rejectsNulls(term, columns));
  const isNotNullTest = filter.kind === 'not' && filter.args[0].kind === 'isNull';
  return isNullWithout(isNotNullTest ? (filter.args[0].args[0] as Expr) : filter, columns);
}
