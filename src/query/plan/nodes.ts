import type { ColumnId, Expr } from '../expr/expr.js';
import { compare } from '../expr/predicates.js';
import { constant } from '../expr/trees.js';
import { outputColumns } from '../logical/columns.js';
import { passThrough } from '../logical/nodes.js';
import type { Aggregate, AggregateCall, Computed, Join, JoinKey, Plan, Project } from '../logical/plan.js';

export function project(input: Plan, outputs: readonly Computed[]): Project {
  return { kind: 'project', inputs: [input], outputs };
}

export function aggregate(input: Plan, keys: readonly Computed[], calls: readonly AggregateCall[] = []): Aggregate {
  return { kind: 'aggregate', inputs: [input], keys, calls };
}

/** The input's columns, and some more. */
export function extend(input: Plan, outputs: readonly Computed[]): Project {
  return project(input, [...outputColumns(input).map(passThrough), ...outputs]);
}

export function orElse(value: Expr, fallback: number): Expr {
  return { kind: 'coalesce', type: value.type, args: [value, constant(fallback, value.type)] };
}

export function keyCondition({ left, right, nullsMatch }: JoinKey): Expr {
  return compare(left, nullsMatch ? 'not distinct' : '=', right);
}

/** All that a pair of rows must meet, keys included. */
export function joinConditions({ keys, conditions }: Join): readonly Expr[] {
  return keys.length === 0 ? conditions : [...keys.map(keyCondition), ...conditions];
}

/** Pairs the columns of two lists, letting NULL match NULL. */
export function sameValues(left: readonly Expr[], right: readonly Expr[]): Expr[] {
  return left.map((expr, i) => compare(expr, 'not distinct', right[i]));
}

export function outputIds(plan: Plan): Set<ColumnId> {
  const ids = new Set<ColumnId>();
  for (const { id } of outputColumns(plan)) ids.add(id);
  return ids;
}
