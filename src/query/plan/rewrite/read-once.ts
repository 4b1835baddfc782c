// A subquery often aggregates the very rows that its query reads. If those are few, they are found once and stored.

import type { ColumnId, Expr } from '../../expr/expr.js';
import { sameExpression } from '../../expr/identity.js';
import { tellsZerosApart } from '../../expr/signed-zeros.js';
import { columnsIn, renaming } from '../../expr/trees.js';
import { outputColumns, outputIds } from '../../logical/columns.js';
import type { Aggregate, Join, Plan } from '../../logical/plan.js';
import { mapExpressions, mapInputs, transformUp } from '../../logical/traverse.js';
import { filteredShare } from '../estimate/workload.js';
import { splitKeys } from '../join-keys.js';
import type { Planning } from '../planning.js';
import { type Embedding, embed } from '../properties/same-rows.js';
import { isUniqueOn } from '../properties/uniqueness.js';
import { reusable } from './reuse.js';

/** Storing more than this share of a table's rows costs more than finding them again. */
const MAX_STORED_SHARE = 1 / 16;

export function readOnce(root: Plan, planning: Planning): Plan {
  return transformUp(root, (plan) => (plan.kind === 'join' && plan.type !== 'full' ? shareRows(plan, planning) : plan));
}

function shareRows(plan: Join, planning: Planning): Join {
  const [left, right] = plan.inputs;
  const grouping = groupingAtop(right);
  if (!grouping) return plan;
  // As in `HAVING sum(x) > (SELECT sum(x) / 100 ...)`, the query may group the rows too.
  const outerGrouping = grouping.keys.length === 0 ? groupingAtop(left) : undefined;
  const rows = outerGrouping?.inputs[0] ?? left;
  // A subquery of one table is left alone: scanning it again is as cheap as reading stored rows.
  const embedding = rows.kind === 'join' ? embed(grouping.inputs[0], rows, planning) : undefined;
  if (!embedding || !keepsWholeGroups(embedding, pickedKeys(plan, grouping, embedding), planning)) return plan;
  // An aggregate with no keys gives a row even if a join with another table has dropped all its input.
  if (outerGrouping && embedding.otherScans.length > 0) return plan;
  if (filteredShare(rows, planning) > MAX_STORED_SHARE) return plan;

  const stored = reusable(embedding.host, planning);
  const reader = stored.again();
  const toReader = renaming(outputColumns(stored.original), outputColumns(reader));
  const regrouped = mapExpressions({ ...grouping, inputs: [reader] }, (expr) => toReader(embedding.translate(expr)));
  return { ...plan, inputs: [replacing(left, rows, stored.original), replacing(right, grouping, regrouped)] };
}

/** The aggregate that the plan is, or only filters and projects. */
function groupingAtop(plan: Plan): Aggregate | undefined {
  if (plan.kind === 'filter' || plan.kind === 'project') return groupingAtop(plan.inputs[0]);
  return plan.kind === 'aggregate' ? plan : undefined;
}

/** `old` is at the end of a chain of nodes that have one input each. */
function replacing(plan: Plan, old: Plan, replacement: Plan): Plan {
  return plan === old ? replacement : mapInputs(plan, (input) => replacing(input, old, replacement));
}

/** The host's columns that are group keys, and in which each of its rows meets only the groups that have its own value. */
function pickedKeys({ keys }: Join, grouping: Aggregate, { translate, otherConditions }: Embedding): Set<ColumnId> {
  const areEqual = (a: Expr, b: Expr): boolean =>
    sameExpression(a, b) ||
    otherConditions.some(
      (term) =>
        term.kind === 'compare' &&
        term.operator === '=' &&
        [a, b].every((side) => term.args.some((arg) => sameExpression(arg, side))),
    );
  const picked = new Set<ColumnId>();
  for (const { column, expr } of grouping.keys) {
    const own = translate(expr);
    if (own.kind === 'column' && keys.some(({ left, right }) => sameExpression(right, column) && areEqual(left, own)))
      picked.add(own.id);
  }
  return picked;
}

/** Whether the host's other tables keep or drop rows by these keys alone, and repeat none. */
function keepsWholeGroups(
  { common, otherScans, otherConditions }: Embedding,
  keys: ReadonlySet<ColumnId>,
  planning: Planning,
): boolean {
  const readsOnlyKeys = [...columnsIn(otherConditions).keys()].every((id) => keys.has(id) || !common.has(id));
  return (
    readsOnlyKeys &&
    !otherConditions.some(tellsZerosApart) &&
    otherScans.every((scan) => {
      const matched = splitKeys(otherConditions, keys, outputIds(scan)).keys.map(({ right }) => right);
      return isUniqueOn(scan, matched, planning);
    })
  );
}
