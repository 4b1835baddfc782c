// Aggregates that need a group's values in order.

import { BIGINT } from '../../../core/types.js';
import { setOfComparison } from '../../../core/value-set.js';
import { within } from '../../expr/predicates.js';
import { aggregate, filter } from '../../logical/nodes.js';
import type { Aggregate, SortKey, Window } from '../../logical/plan.js';
import { countValues } from '../../logical/value-counts.js';
import { estimateNode } from '../estimate/rows.js';
import { rowsOf } from '../estimate/values.js';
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
    calls.map((call) => ({ column: call.column, name: 'min', argument: call.argument, distinct: false })),
  );
}

/** The calls are all 'mode', of one argument. */
export function pickModes(plan: Aggregate, planning: Planning): Aggregate {
  const { counted, keys, value, rows } = countValues(plan, (like) => planning.newColumn(like));
  const order = [
    { expr: rows, descending: true, nullsFirst: false },
    { expr: value, descending: plan.calls[0].descending === true, nullsFirst: false },
  ];
  const calls = plan.calls.map((call) => ({ ...call, argument: value, order }));
  return pickFirstRows(aggregate(counted, keys, calls), planning);
}

/** Counting pays if it leaves no more than this share of the rows, in a table that stays in the cache. */
const MAX_COUNTED_SHARE = 1 / 16;
const MAX_COUNTED_VALUES = 1 << 18;

/** Percentiles of few values are found from their counts, which an index may have. The input has its estimates. */
export function countBeforePercentiles(plan: Aggregate, planning: Planning): Aggregate {
  if (plan.calls[0].paired) return plan;
  const { counted, keys, value, rows } = countValues(plan, (like) => planning.newColumn(like));
  const estimated = estimateNode(counted, planning);
  if (rowsOf(estimated) > Math.min(rowsOf(plan.inputs[0]) * MAX_COUNTED_SHARE, MAX_COUNTED_VALUES)) return plan;
  return aggregate(
    estimated,
    keys,
    plan.calls.map((call) => ({ ...call, argument: value, paired: rows })),
  );
}
