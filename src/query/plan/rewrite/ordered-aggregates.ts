// Aggregates that need a group's values in order, as groupings and windows. Those spill, and can read an index's counts.

import { BIGINT, DOUBLE } from '../../../core/types.js';
import { setOfComparison } from '../../../core/value-set.js';
import type { ArithmeticExpr, ColumnExpr, Expr } from '../../expr/expr.js';
import { compare, isNull, within } from '../../expr/predicates.js';
import { printExpr } from '../../expr/print.js';
import { allOf, castTo, constant } from '../../expr/trees.js';
import { aggregate, filter } from '../../logical/nodes.js';
import type { Aggregate, AggregateCall, Plan, SortKey, Window } from '../../logical/plan.js';
import type { Planning } from '../planning.js';

/** The calls are all 'first', in one order. No key is volatile. */
export function pickFirstRows({ inputs, keys, calls }: Aggregate, planning: Planning): Aggregate {
  const column = planning.newColumn({ name: 'row_number', type: BIGINT });
  const partition = keys.map(({ expr }) => expr);
  const order = calls[0].order as readonly SortKey[];
  const numbered: Window = { kind: 'window', inputs, column, name: 'row_number', args: [], partition, order };
  return aggregate(
    filter(numbered, [within(column, setOfComparison('=', 1))]),
    keys,
    calls.map((call) => loneValue(call.column, call.argument as Expr)),
  );
}

/** The calls are all 'mode', of one argument. */
export function pickModes(plan: Aggregate, planning: Planning): Aggregate {
  const { counted, keys, value, rows } = countValues(plan, planning);
  const order = [
    { expr: rows, descending: true, nullsFirst: false },
    { expr: value, descending: plan.calls[0].descending === true, nullsFirst: false },
  ];
  const calls = plan.calls.map((call) => ({ ...call, argument: value, order }));
  return pickFirstRows(aggregate(counted, keys, calls), planning);
}

/** The calls are all percentiles of one argument. A running total of the values' counts tells the places that each takes. */
export function pickPercentiles(plan: Aggregate, planning: Planning): Aggregate {
  const { counted, keys, value, rows } = countValues(plan, planning);
  const partition = keys.map(({ expr }) => expr);
  const sumOver = (input: Plan, name: string, order: readonly SortKey[], end: number): Window => ({
    kind: 'window',
    inputs: [input],
    column: planning.newColumn({ name, type: BIGINT }),
    name: 'sum',
    args: [rows],
    partition,
    order,
    frame: { unit: 'rows', start: -Infinity, end },
  });
  const order = [{ expr: value, descending: plan.calls[0].descending === true, nullsFirst: false }];
  const running = sumOver(counted, 'so far', order, 0);
  const total = sumOver(running, 'total', [], Infinity);
  const [own, end, count] = [rows, running.column, total.column].map((each) => castTo(DOUBLE, each));
  const valueAt = (place: Expr): Expr => ({
    kind: 'case',
    type: value.type,
    args: [
      allOf([compare(compute(end, '-', own), '<=', place), compare(place, '<', end)]),
      value,
      constant(null, value.type),
    ],
  });
  const calls = plan.calls.map((call) => {
    const place = placeOf(call, count);
    return loneValue(call.column, call.name === 'percentile_share' ? place : valueAt(place));
  });
  return aggregate(total, keys, calls);
}

const ONE = constant(1, DOUBLE);

/** Which of `count` values in order a call wants, from 0. For a share, it is the share itself. */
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

/** Picks up the one value in a group that is not NULL. */
function loneValue(column: ColumnExpr, argument: Expr): AggregateCall {
  return { column, name: 'min', argument, distinct: false };
}

interface ValueCounts {
  /** A row for each value in each group. */
  readonly counted: Plan;
  /** The original keys, as read from there. */
  readonly keys: Aggregate['keys'];
  readonly value: ColumnExpr;
  /** How often the value counts. NULL does not, but keeps its row so that no group is lost. */
  readonly rows: Expr;
}

function countValues(plan: Aggregate, planning: Planning): ValueCounts {
  const argument = plan.calls[0].argument as Expr;
  const value = planning.newColumn({ name: printExpr(argument), type: argument.type });
  const count = planning.newColumn({ name: 'count', type: BIGINT });
  const inner = plan.keys.map(({ column, expr }) => ({ column: planning.newColumn(column), expr }));
  const { distinct } = plan.calls[0];
  const calls = distinct ? [] : [{ column: count, name: 'count', argument: null, distinct } as const];
  return {
    counted: aggregate(plan.inputs[0], [...inner, { column: value, expr: argument }], calls),
    keys: plan.keys.map(({ column }, i) => ({ column, expr: inner[i].column })),
    value,
    rows: {
      kind: 'case',
      type: BIGINT,
      args: [isNull(value), constant(0, BIGINT), distinct ? constant(1, BIGINT) : count],
    },
  };
}
