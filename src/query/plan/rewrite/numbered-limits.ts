// A correlated LIMIT applies to each outer value's rows, so it is restated as a window, which can be partitioned.

import { BIGINT } from '../../../core/values/types.js';
import { setOfComparison } from '../../../core/values/value-set.js';
import { addExact } from '../../../core/values/values.js';
import { within } from '../../expr/predicates.js';
import { filter } from '../../logical/nodes.js';
import type { Limit, Plan } from '../../logical/plan.js';
import type { Planning } from '../planning.js';

/** Numbers the rows, and keeps those whose numbers are in range. */
export function numberRows(limit: Limit, planning: Planning): Plan {
  const [input] = limit.inputs;
  if (input.kind === 'project') return { ...input, inputs: [numberRows({ ...limit, inputs: input.inputs }, planning)] };
  if (input.kind === 'limit') return numberRows(mergeLimits(limit, input), planning);
  const [rows, order] = input.kind === 'sort' ? [input.inputs[0], input.keys] : [input, []];
  const column = planning.newColumn({ name: 'row_number', type: BIGINT });
  const { offset, count } = limit;
  const tests = offset > 0 ? [within(column, setOfComparison('>', offset))] : [];
  if (count !== null) tests.push(within(column, setOfComparison('<=', addExact(offset, count))));
  return filter({ kind: 'window', inputs: [rows], column, name: 'row_number', args: [], partition: [], order }, tests);
}

function mergeLimits(outer: Limit, inner: Limit): Limit {
  const left = inner.count === null ? null : Math.max(inner.count - outer.offset, 0);
  const count = left === null ? outer.count : Math.min(left, outer.count ?? left);
  return { ...inner, count, offset: Math.min(inner.offset + outer.offset, Number.MAX_SAFE_INTEGER) };
}
