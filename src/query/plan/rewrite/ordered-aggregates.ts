// Aggregates that need a group's values in order.

import { BIGINT, sameType } from '../../../core/values/types.js';
import { setOfComparison } from '../../../core/values/value-set.js';
import type { Expr } from '../../expr/expr.js';
import { within } from '../../expr/predicates.js';
import { simplify } from '../../expr/simplify.js';
import { FALSE, mapArgs } from '../../expr/trees.js';
import { aggregate, filter } from '../../logical/nodes.js';
import type { Aggregate, Plan, SortKey, Window } from '../../logical/plan.js';
import { planValueCounts } from '../../logical/value-counts.js';
import { estimateNode } from '../estimate/rows.js';
import { rowsOf } from '../estimate/values.js';
import type { Planning } from '../planning.js';
import { isNeverNull } from '../properties/origin.js';

/** Drops the guards against NULLs that cannot come, so that calls share an order and a scan can seek its first value. */
export function withoutNullGuards(expr: Expr, input: Plan, planning: Planning): Expr {
  const node = mapArgs(expr, (arg) => withoutNullGuards(arg, input, planning));
  if (node.kind === 'isNull') return isNeverNull(node.args[0], input, planning) ? FALSE : node;
  if (node.kind !== 'case') return node;
  const condition = simplify(node.args[0]);
  return condition.kind === 'constant' && condition.value === 1 && sameType(node.args[1].type, node.type)
    ? node.args[1]
    : node;
}

/** The calls are all 'first', in one order. No key is volatile. */
export function pickFirstRows({ inputs, keys, calls }: Aggregate, planning: Planning): Aggregate {
  const column = planning.newColumn({ name: 'row_number', type: BIGINT });
  const partition = keys.map(({ expr }) => expr);
  const order = calls[0].order as readonly SortKey[];
  const numbered: Window = { kind: 'window', inputs, column, name: 'row_number', args: [], partition, order };
  return aggregate(
    filter(numbered, [within(column, setOfComparison('=', 1))]),
    keys,
    calls.map((call) => ({ column: call.column, name: 'min', argument: call.argument, distinct: false })),
  );
}

/** The calls are all 'mode', of one argument. */
export function pickModes(plan: Aggregate, planning: Planning): Aggregate {
  const { counted, keys, value, rows } = planValueCounts(plan, (like) => planning.newColumn(like));
  const order = [
    { expr: rows, descending: true, nullsFirst: false },
    { expr: value, descending: plan.calls[0].descending === true, nullsFirst: false },
  ];
  const calls = plan.calls.map((call) => ({ ...call, argument: value, order }));
  return pickFirstRows(aggregate(counted, keys, calls), planning);
}

/**
 * Values are counted before percentiles are taken if that leaves at most this share of the rows, and the counts fit the
 * cache.
 */
const MAX_COUNTED_SHARE = 1 / 16;
const MAX_COUNTED_VALUES = 1 << 18;

/** Percentiles of few values are found from their counts, which an index may have. The input has its estimates. */
export function countBeforePercentiles(plan: Aggregate, planning: Planning): Aggregate {
  if (plan.calls[0].paired) return plan;
  const { counted, keys, value, rows } = planValueCounts(plan, (like) => planning.newColumn(like));
  const estimated = estimateNode(counted, planning);
  if (rowsOf(estimated) > Math.min(rowsOf(plan.inputs[0]) * MAX_COUNTED_SHARE, MAX_COUNTED_VALUES)) return plan;
  return aggregate(
    estimated,
    keys,
    plan.calls.map((call) => ({ ...call, argument: value, paired: rows })),
  );
}
