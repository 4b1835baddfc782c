import type { ColumnExpr, ColumnId, Expr } from '../../expr/expr.js';
import { substitute } from '../../expr/trees.js';
import { onePerColumn, project } from '../../logical/nodes.js';
import type { Plan, Query } from '../../logical/plan.js';
import { expressionsOf, mapDefinitions, mapExpressions, mapInputs, transformUp } from '../../logical/traverse.js';
import { Inliner } from './inliner.js';

/** Removes the projections that only rename, and folds the others into the projection or aggregate above them. */
export function mergeProjections({ plan: root, columns }: Query): Query {
  const renamed = new Map<ColumnId, ColumnExpr>();
  const rename = (expr: Expr): Expr => substitute(expr, (id) => renamed.get(id));

  const merge = (plan: Plan): Plan => {
    const merged = absorbInput(plan);
    if (merged.kind !== 'project' || merged.outputs.some(({ expr }) => expr.kind !== 'column')) return merged;
    for (const { column, expr } of merged.outputs) {
      if ((expr as ColumnExpr).id !== column.id) renamed.set(column.id, expr as ColumnExpr);
    }
    return merged.inputs[0];
  };

  const plan = transformUp(root, (node) =>
    merge(renamed.size === 0 ? node : keepPassedIds(mapExpressions(node, rename), renamed)),
  );
  return { plan, columns: columns.map((column) => ({ ...column, id: renamed.get(column.id)?.id ?? column.id })) };
}

/** A node may output a column under its input's id. If the input's id is renamed, so is the output's. */
function keepPassedIds(original: Plan, renamed: ReadonlyMap<ColumnId, ColumnExpr>): Plan {
  if (original.kind !== 'project' && original.kind !== 'aggregate') return original;
  const plan = mapDefinitions(original, (column) => renamed.get(column.id) ?? column) as typeof original;
  return plan.kind === 'project'
    ? { ...plan, outputs: onePerColumn(plan.outputs) }
    : { ...plan, keys: onePerColumn(plan.keys) };
}

function absorbInput(plan: Plan): Plan {
  const [input] = plan.inputs;
  const isTopSort = plan.kind === 'sort' && plan.top !== undefined;
  if (input?.kind !== 'project' || !(plan.kind === 'project' || plan.kind === 'aggregate' || isTopSort)) return plan;
  const inliner = new Inliner(input.outputs);
  if (!expressionsOf(plan).every((expr) => inliner.accepts(expr))) return plan;
  const inlined = mapExpressions(
    mapInputs(plan, () => input.inputs[0]),
    (expr) => inliner.inline(expr),
  );
  // Above a top-N sort, the outputs are computed only for the rows that win.
  return isTopSort ? project(inlined, input.outputs) : inlined;
}
