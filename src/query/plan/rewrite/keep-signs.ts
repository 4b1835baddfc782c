// A grouping turns -0 into 0. Where the planner adds one that the query did not ask for, the sign goes along in a column.

import { BOOLEAN, isFloat } from '../../../core/values/types.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { isNegativeZero, mayCarrySign, tellsZerosApart, withSign } from '../../expr/signed-zeros.js';
import { renaming } from '../../expr/trees.js';
import { extend } from '../../logical/nodes.js';
import type { Computed, Join, Plan } from '../../logical/plan.js';
import { mapExpressions, mapInputs } from '../../logical/traverse.js';
import type { Planning } from '../planning.js';
import { freeColumns } from './reuse.js';

function signOf(float: ColumnExpr, planning: Planning): Computed {
  return { column: planning.newColumn({ name: `${float.name} is -0`, type: BOOLEAN }), expr: isNegativeZero(float) };
}

/** Makes a subquery that can see the sign of a zero in the `outer` columns read it from a column of its own. */
export function correlateOnSigns(
  plan: Join,
  outer: readonly ColumnExpr[],
  planning: Planning,
): { plan: Join; outer: readonly ColumnExpr[] } {
  const floats = outer.filter(({ type }) => isFloat(type));
  if (floats.length === 0) return { plan, outer };
  const signs = floats.map((float) => signOf(float, planning));
  const restore = renaming(
    floats,
    floats.map((float, i) => withSign(float, signs[i].column)),
  );
  const signed = (expr: Expr): Expr => (tellsZerosApart(expr) || mayCarrySign(expr) ? restore(expr) : expr);
  const rewrite = (node: Plan): Plan =>
    node.kind === 'shared' ? node : mapExpressions(mapInputs(node, rewrite), signed);
  const right = rewrite(plan.inputs[1]);
  const free = freeColumns(right);
  const read = signs.filter(({ column }) => free.has(column.id));
  if (read.length === 0) return { plan, outer };
  return {
    plan: { ...plan, inputs: [extend(plan.inputs[0], read), right] },
    outer: [...outer, ...read.map(({ column }) => column)],
  };
}
