// Floats have two zeros, which are equal. So an index, a grouping, min and max all hold -0 as 0. A few expressions can
// still tell the two apart, and those must not be moved across such a step.

import { DOUBLE, isFloat, isString } from '../../core/values/types.js';
import { setOfComparison } from '../../core/values/value-set.js';
import type { ColumnExpr, Expr } from './expr.js';
import { within } from './predicates.js';
import { allOf, constant } from './trees.js';

/** Whether putting 0 for -0 in a column may give an unequal result. Only atan2 and a float's text show the sign. */
export function tellsZerosApart(expr: Expr): boolean {
  const showsSign =
    expr.kind === 'call' ? expr.name === 'atan2' || isString(expr.type) : expr.kind === 'cast' && isString(expr.type);
  return (showsSign && expr.args.some(mayCarrySign)) || expr.args.some(tellsZerosApart);
}

/** Whether it is a float that may take the sign of a zero from a column. */
export function mayCarrySign(expr: Expr): boolean {
  return isFloat(expr.type) && (expr.kind === 'column' || expr.args.some(mayCarrySign));
}

export function isNegativeZero(column: ColumnExpr): Expr {
  const double: Expr = column.type.kind === 'double' ? column : { kind: 'cast', type: DOUBLE, args: [column] };
  const angle: Expr = { kind: 'call', name: 'atan2', type: DOUBLE, args: [double, constant(-1, DOUBLE)] };
  return allOf([within(column, setOfComparison('=', 0)), within(angle, setOfComparison('<', 0))]);
}

/** The value that `merged` had before its zeros were merged, given what `isNegativeZero` said of it then. */
export function withSign(merged: ColumnExpr, wasNegativeZero: ColumnExpr): Expr {
  return { kind: 'case', type: merged.type, args: [wasNegativeZero, constant(-0, merged.type), merged] };
}
