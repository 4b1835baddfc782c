// Shorthands for the nodes that the binder and the planner make.

import type { ColumnExpr, Expr } from '../expr/expr.js';
import { outputColumns } from './columns.js';
import type { Aggregate, AggregateCall, Computed, Join, JoinType, Plan, Project } from './plan.js';

/** The input of a SELECT with no FROM. */
export const ONE_ROW: Plan = { kind: 'values', inputs: [], columns: [], batch: { length: 1, columns: [] } };

export function filter(input: Plan, filters: readonly Expr[]): Plan {
  return filters.length === 0 ? input : { kind: 'filter', inputs: [input], filters };
}

export function join(type: JoinType, left: Plan, right: Plan, conditions: readonly Expr[]): Join {
  return { kind: 'join', type, inputs: [left, right], keys: [], conditions, build: 'right' };
}

export function passThrough(column: ColumnExpr): Computed {
  return { column, expr: column };
}

export function project(input: Plan, outputs: readonly Computed[]): Project {
  return { kind: 'project', inputs: [input], outputs: onePerColumn(outputs) };
}

/** The input's columns, and some more. */
export function extend(input: Plan, outputs: readonly Computed[]): Project {
  return project(input, [...outputColumns(input).map(passThrough), ...outputs]);
}

export function aggregate(input: Plan, keys: readonly Computed[], calls: readonly AggregateCall[] = []): Aggregate {
  return { kind: 'aggregate', inputs: [input], keys, calls };
}

export function distinct(input: Plan, columns: readonly ColumnExpr[]): Aggregate {
  return aggregate(input, onePerColumn(columns.map(passThrough)));
}

/** A query may list a column twice, but a node defines it once. */
export function onePerColumn(outputs: readonly Computed[]): readonly Computed[] {
  return outputs.length < 2 ? outputs : [...new Map(outputs.map((output) => [output.column.id, output])).values()];
}

/** Whether the join asks only if a left row has a match, and so outputs no column of the right. */
export function testsExistence({ type }: Join): boolean {
  return type === 'semi' || type === 'anti' || type === 'mark';
}
