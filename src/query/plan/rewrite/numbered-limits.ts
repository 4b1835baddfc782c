// A correlated LIMIT applies to each outer value's rows, so it is restated as a window, which can be partitioned.

import { BIGINT } from '../../../core/values/types.js';
import { setOfComparison } from '../../../core/values/value-set.js';
import { addExact } from '../../../core/values/values.js';
import { within } from '../../expr/predicates.js';
import { filter } from '../../logical/nodes.js';
import type { Limit, Plan } from '../../logical/plan.js';
import type { Planning } from '../planning.js';

/** Numbers the rows, and keeps those whose numbers are in range, in their order. */
export function numberRows(limit: Limit, planning: Planning): Plan {
  const [input] = limit.inputs;
  if (input.kind === 'project') return { ...input, inputs: [numberRows({ ...limit, inputs: input.inputs }, planning)] };
  if (input.kind === 'limit') return numberRows(mergeLimits(limit, input), planning);
  const [rows, order] = input.kind === 'sort' ? [input.inputs[0], input.keys] : [input, []];
  const column = planning.newColumn({ name: 'row_number', type: BIGINT });
  const { offset, count } = limit;
  const tests = offset > 0 ? [within(column, setOfComparison('>', offset))] : [];
  if (count !== null) tests.push(within(column, setOfComparison('<=', addExact(offset, count))));
  const numbered: Plan = { kind: 'window', inputs: [rows], column, name: 'row_number', args: [], partition: [], order };
  const kept = filter(numbered, tests);
  if (order.length === 0) return kept;
  // A window leaves its rows where they were. `ARRAY(query)` sees their order; if nothing does, the sort is dropped.
  return { kind: 'sort', inputs: [kept], keys: [{ expr: column, descending: false, nullsFirst: false }] };
}

function mergeLimits(outer: Limit, inner: Limit): Limit {
  const left = inner.count === null ? null : Math.max(inner.count - outer.offset, 0);
  const count = left === null ? outer.count : Math.min(left, outer.count ?? left);
  return { ...inner, count, offset: Math.min(inner.offset + outer.offset, Number.MAX_SAFE_INTEGER) };
}
