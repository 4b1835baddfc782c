import { BitloomError } from '../../../core/errors.js';
import { isVolatile } from '../../expr/effects.js';
import type { ColumnExpr, ColumnId } from '../../expr/expr.js';
import { columnsIn, renaming, substitute } from '../../expr/trees.js';
import { outputColumns } from '../../logical/columns.js';
import { project } from '../../logical/nodes.js';
import type { Plan } from '../../logical/plan.js';
import {
  expressionsOf,
  mapDefinitions,
  mapExpressions,
  mapInputs,
  nodesOf,
  transformUp,
} from '../../logical/traverse.js';
import type { Planning } from '../planning.js';

/** The columns that a subplan reads from an enclosing query. */
export function freeColumns(plan: Plan): Map<ColumnId, ColumnExpr> {
  const nodes = nodesOf(plan);
  const free = columnsIn(nodes.flatMap(expressionsOf));
  for (const node of nodes) for (const { id } of outputColumns(node)) free.delete(id);
  return free;
}

/** The same rows under new column ids, in the same order. */
function copyPlan(root: Plan, planning: Planning): Plan {
  const copies = new Map<ColumnId, ColumnExpr>();
  const rename = (column: ColumnExpr): ColumnExpr => {
    const copy = copies.get(column.id) ?? planning.newColumn(column);
    copies.set(column.id, copy);
    return copy;
  };
  const visit = (plan: Plan): Plan => {
    if (plan.kind === 'shared') return mapDefinitions(plan, rename);
    return mapExpressions(mapDefinitions(mapInputs(plan, visit), rename), (expr) =>
      substitute(expr, (id) => copies.get(id)),
    );
  };
  return visit(root);
}

/** Reading a table again costs less than storing its rows, and lets each reader push its own filters down. */
function isCheapToRepeat(plan: Plan): boolean {
  if (plan.kind === 'shared') return true;
  if (expressionsOf(plan).some(isVolatile)) return false;
  if (plan.kind === 'filter' || plan.kind === 'project') return isCheapToRepeat(plan.inputs[0]);
  return plan.inputs.length === 0;
}

/** A shared input runs once, so it cannot depend on the row of an enclosing query. */
export function shouldRepeat(plan: Plan): boolean {
  if (isCheapToRepeat(plan)) return true;
  if (freeColumns(plan).size === 0) return false;
  if (!nodesOf(plan).flatMap(expressionsOf).some(isVolatile)) return true;
  throw new BitloomError('unsupported', 'a volatile function is not supported in correlated rows that are read twice');
}

export interface Reusable {
  /** Stands in for the plan, under its own column ids. */
  readonly original: Plan;
  /** Another reader of the same rows. Its output columns are new, and in the same order. */
  again(): Plan;
}

export function reusable(plan: Plan, planning: Planning): Reusable {
  if (shouldRepeat(plan)) return { original: plan, again: () => copyPlan(plan, planning) };
  const input = copyPlan(plan, planning);
  const original: Plan = {
    kind: 'shared',
    id: planning.newId(),
    inputs: [input],
    columns: outputColumns(plan),
    sources: outputColumns(input),
  };
  return { original, again: () => copyPlan(original, planning) };
}

/** Replaces a `shared` node with its input wherever storing the rows would gain nothing. */
export function inlineShared(root: Plan, planning: Planning): Plan {
  const readers = new Map<number, number>();
  for (const node of nodesOf(root)) if (node.kind === 'shared') readers.set(node.id, (readers.get(node.id) ?? 0) + 1);
  return transformUp(root, (plan) => {
    if (plan.kind !== 'shared' || (readers.get(plan.id) !== 1 && !shouldRepeat(plan.inputs[0]))) return plan;
    const copy = copyPlan(plan.inputs[0], planning);
    const rename = renaming(outputColumns(plan.inputs[0]), outputColumns(copy));
    return project(
      copy,
      plan.columns.map((column, i) => ({ column, expr: rename(plan.sources[i]) })),
    );
  });
}
