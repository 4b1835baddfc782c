// Percentiles of more values than fit in memory, as groupings and windows, which spill in turn.

import { BIGINT, DOUBLE } from '../../../core/values/types.js';
import type { ArithmeticExpr, Expr } from '../../expr/expr.js';
import { compare, isNull, not } from '../../expr/predicates.js';
import { allOf, castTo, constant } from '../../expr/trees.js';
import { aggregate } from '../../logical/nodes.js';
import type { Aggregate, AggregateCall, Plan, Window } from '../../logical/plan.js';
import { planValueCounts } from '../../logical/value-counts.js';
import type { Divider } from './divider.js';

/** Running totals of the values' counts, from either end, tell which places each value takes, and out of how many. */
export function splitPercentiles(divider: Divider, plan: Aggregate): Promise<void> {
  const { spiller } = divider;
  const { counted, keys, value, rows } = planValueCounts(plan, ({ type }) => spiller.newColumn(type));
  const estimatedRows = plan.inputs[0].estimatedRows ?? 0;
  const runningTotal = (input: Plan, descending: boolean): Window => ({
    kind: 'window',
    inputs: [input],
    estimatedRows,
    column: spiller.newColumn(BIGINT),
    name: 'sum',
    args: [rows],
    partition: keys.map(({ expr }) => expr),
    order: [{ expr: value, descending, nullsFirst: false }],
    frame: { unit: 'rows', start: -Infinity, end: 0 },
  });
  const { descending = false } = plan.calls[0];
  const forwards = runningTotal({ ...counted, estimatedRows }, descending);
  const backwards = runningTotal(forwards, !descending);
  const [own, end, remaining] = [rows, forwards.column, backwards.column].map((each) => castTo(DOUBLE, each));
  const start = compute(end, '-', own);
  const calls = plan.calls.map((call): AggregateCall => {
    const { column } = call;
    const place = placeOf(call, compute(start, '+', remaining));
    const isShare = call.name === 'percentile_share';
    const holds = isShare ? not(isNull(value)) : allOf([compare(start, '<=', place), compare(place, '<', end)]);
    const args = [holds, isShare ? place : value, constant(null, column.type)];
    return { column, name: 'min', argument: { kind: 'case', type: column.type, args }, distinct: false };
  });
  return divider.run({ ...aggregate(backwards, keys, calls), estimatedRows: plan.estimatedRows ?? 0 });
}

const ONE = constant(1, DOUBLE);

/** `percentilePlace`, as an expression. */
function placeOf({ name, fraction = 0 }: AggregateCall, count: Expr): Expr {
  const part = constant(fraction, DOUBLE);
  if (name === 'percentile_disc')
    return fraction === 0 ? part : compute(rounded('ceil', compute(part, '*', count)), '-', ONE);
  const exact = compute(part, '*', compute(count, '-', ONE));
  if (name === 'percentile_share') return compute(exact, '-', rounded('floor', exact));
  return rounded(name === 'percentile_before' ? 'floor' : 'ceil', exact);
}

function compute(left: Expr, operator: ArithmeticExpr['operator'], right: Expr): Expr {
  return { kind: 'arithmetic', operator, type: DOUBLE, args: [left, right] };
}

function rounded(name: 'floor' | 'ceil', value: Expr): Expr {
  return { kind: 'call', name, type: DOUBLE, args: [value] };
}
