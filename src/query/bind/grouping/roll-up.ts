// Grouping sets repeat each row for each set. Where the aggregates allow, the rows are grouped by all the keys first,
// so that only those groups are repeated.

import {
  BIGINT,
  DOUBLE,
  decimal,
  isInteger,
  LARGEINT,
  MAX_DECIMAL_PRECISION,
  type SqlType,
} from '../../../core/values/types.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { castTo, mapArgs, readsOnly } from '../../expr/trees.js';
import { canAlwaysSum } from '../../logical/aggregate-calls.js';
import { outputIds } from '../../logical/columns.js';
import { aggregate, passThrough } from '../../logical/nodes.js';
import type { Aggregate, AggregateCall, AggregateName, Computed, Plan } from '../../logical/plan.js';
import type { Binding } from '../binding.js';

export interface RolledUp {
  readonly grouping: Aggregate;
  /** The original grouping's columns, as they are read from this one. */
  readonly outputs: readonly Computed[];
}

/** `original` groups `repeat(rows)`, by keys that are made of `values` and the number of the set. */
export function rollUp(
  original: Aggregate,
  rows: Plan,
  values: readonly Expr[],
  repeat: (input: Plan) => Plan,
  binding: Binding,
): RolledUp | undefined {
  const available = outputIds(rows);
  const readsRows = ({ argument }: AggregateCall): boolean => !argument || readsOnly(argument, available);
  if (values.length === 0 || !original.calls.every((call) => canRollUp(call) && readsRows(call))) return undefined;

  const finest = new Map<string, Computed>();
  const keyFor = (expr: Expr): ColumnExpr => {
    const key = finest.get(exprKey(expr)) ?? { column: binding.columnFor(expr, 'key'), expr };
    finest.set(exprKey(expr), key);
    return key.column;
  };
  for (const value of values) keyFor(value);
  const onGroups = (expr: Expr): Expr =>
    expr.kind === 'constant' ? expr : (finest.get(exprKey(expr))?.column ?? mapArgs(expr, onGroups));
  const keys = original.keys.map(({ column, expr }) => ({ column, expr: onGroups(expr) }));

  const partials: AggregateCall[] = [];
  const calls: AggregateCall[] = [];
  const inTwoSteps = (name: AggregateName, argument: Expr | null, column: ColumnExpr): ColumnExpr => {
    const partial = binding.newColumn(name, column.type);
    partials.push({ column: partial, name, argument, distinct: false });
    calls.push({ column, name: name === 'count' ? 'sum' : name, argument: partial, distinct: false });
    return column;
  };
  const results = original.calls.map((call): Computed => {
    const { column, name, argument, distinct } = call;
    if (argument && distinct) calls.push({ ...call, argument: keyFor(argument) });
    else if (argument && name === 'avg') {
      const sum = inTwoSteps('sum', argument, binding.newColumn('sum', sumType(argument.type)));
      const count = inTwoSteps('count', argument, binding.newColumn('count', BIGINT));
      return {
        column,
        expr: { kind: 'arithmetic', operator: '/', type: DOUBLE, args: [sum, castTo(sum.type, count)] },
      };
    } else inTwoSteps(name, argument, column);
    return passThrough(column);
  });
  return {
    grouping: aggregate(repeat(aggregate(rows, [...finest.values()], partials)), keys, calls),
    outputs: [...keys.map(({ column }) => passThrough(column)), ...results],
  };
}

function canRollUp({ name, argument, distinct }: AggregateCall): boolean {
  if (name !== 'avg') return name === 'count' || name === 'sum' || name === 'min' || name === 'max';
  return distinct || canAlwaysSum((argument as Expr).type);
}

function sumType(type: SqlType): SqlType {
  if (type.kind === 'decimal') return decimal(MAX_DECIMAL_PRECISION, type.scale);
  return isInteger(type) ? LARGEINT : DOUBLE;
}
