import type { ColumnExpr, ColumnId } from '../../expr/expr.js';
import { column } from '../../expr/trees.js';
import { aggregate, onePerColumn, passThrough, project } from '../../logical/nodes.js';
import type { AggregateCall, Plan } from '../../logical/plan.js';
import type { Binding } from '../binding.js';
import { comparedAs } from '../scalar/compared-as.js';

export interface DistinctRows {
  readonly columns: readonly ColumnExpr[];
  of(input: Plan): Plan;
}

/**
 * Each distinct row once. Where equal values are stored in different ways, the least stored form is kept. `calls` are
 * aggregates over each row's copies.
 */
export function distinctRows(
  inputs: readonly ColumnExpr[],
  binding: Binding,
  calls: readonly AggregateCall[] = [],
): DistinctRows {
  const picks = new Map<ColumnId, AggregateCall>();
  const keys = onePerColumn(inputs.map(passThrough)).map((key) => {
    const { id, name, type } = key.column;
    const expr = comparedAs(key.expr);
    if (expr === key.expr) return key;
    picks.set(id, { column: binding.newColumn(name, type), name: 'min', argument: key.expr, distinct: false });
    return { column: binding.columnFor(expr, name), expr };
  });
  if (picks.size === 0) return { columns: inputs, of: (input) => aggregate(input, keys, calls) };
  const columns = inputs.map(({ id, name, type }) => column(picks.get(id)?.column.id ?? id, name, type));
  const outputs = [...columns, ...calls.map((call) => call.column)].map(passThrough);
  return { columns, of: (input) => project(aggregate(input, keys, [...picks.values(), ...calls]), outputs) };
}
