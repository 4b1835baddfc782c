// Shorthands for the plan nodes that the binder makes.

import type { ColumnExpr, Expr } from '../expr/expr.js';
import type { Computed, Join, JoinType, Plan } from '../logical/plan.js';

/** The input of a SELECT with no FROM. */
export const ONE_ROW: Plan = { kind: 'values', inputs: [], columns: [], batch: { length: 1, columns: [] } };

export function filter(input: Plan, filters: readonly Expr[]): Plan {
  return filters.length === 0 ? input : { kind: 'filter', inputs: [input], filters };
}

export function project(input: Plan, outputs: readonly Computed[]): Plan {
  return { kind: 'project', inputs: [input], outputs: onePerColumn(outputs) };
}

export function distinct(input: Plan, columns: readonly ColumnExpr[]): Plan {
  return { kind: 'aggregate', inputs: [input], keys: onePerColumn(columns.map(passThrough)), calls: [] };
}

export function join(type: JoinType, left: Plan, right: Plan, conditions: readonly Expr[]): Join {
  return { kind: 'join', type, inputs: [left, right], keys: [], conditions, build: 'right' };
}

export function passThrough(column: ColumnExpr): Computed {
  return { column, expr: column };
}

function onePerColumn(outputs: readonly Computed[]): readonly Computed[] {
  return outputs.length < 2 ? outputs : [...new Map(outputs.map((output) => [output.column.id, output])).values()];
}
