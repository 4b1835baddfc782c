import { BOOLEAN } from '../../core/values/types.js';
import { contains, type ValueSet } from '../../core/values/value-set.js';
import type { CompareExpr, Expr, WithinExpr } from './expr.js';
import { FALSE, TRUE, UNKNOWN } from './trees.js';

export function not(operand: Expr): Expr {
  return { kind: 'not', type: BOOLEAN, args: [operand] };
}

export function isNull(operand: Expr): Expr {
  return { kind: 'isNull', type: BOOLEAN, args: [operand] };
}

export function within(operand: Expr, set: ValueSet): WithinExpr {
  return { kind: 'within', type: BOOLEAN, args: [operand], set };
}

export function compare(left: Expr, operator: CompareExpr['operator'], right: Expr): CompareExpr {
  return { kind: 'compare', type: BOOLEAN, args: [left, right], operator };
}

/** As `within`, but settled at once if the operand is a constant. */
export function isWithin(operand: Expr, set: ValueSet): Expr {
  if (operand.kind !== 'constant') return within(operand, set);
  if (operand.value === null) return UNKNOWN;
  return contains(set, operand.value) ? TRUE : FALSE;
}
