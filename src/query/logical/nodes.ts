// Shorthands for the nodes that both the binder and the planner make.
import type { ColumnExpr, Expr } from '../expr/expr.js';
import type { Computed, Join, JoinType, Plan } from './plan.js';

export function filter(input: Plan, filters: readonly Expr[]): Plan {
  return filters.length === 0 ? input : { kind: 'filter', inputs: [input], filters };
}

export function join(type: JoinType, left: Plan, right: Plan, conditions: readonly Expr[]): Join {
  return { kind: 'join', type, inputs: [left, right], keys: [], conditions, build: 'right' };
}

export function passThrough(column: ColumnExpr): Computed {
  return { column, expr: column };
}
