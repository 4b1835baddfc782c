import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { isJsonLookUp } from '../../expr/json-paths.js';
import { mapArgs } from '../../expr/trees.js';
import { outputIds } from '../../logical/columns.js';
import { extend, passThrough } from '../../logical/nodes.js';
import type { Computed, Plan } from '../../logical/plan.js';
import { mapExpressions, mapInputs, transformUp } from '../../logical/traverse.js';
import type { Planning } from '../planning.js';

/**
 * Reads a part of a JSON document before its row is repeated. Beside the elements of one of its own arrays, a document
 * would otherwise be copied and scanned once for each, in time that grows with the square of its length.
 */
export function lookUpBeforeExpanding(root: Plan, planning: Planning): Plan {
  return transformUp(root, (node) => {
    if (node.kind === 'union' || node.kind === 'recursive' || node.kind === 'shared') return node;
    let { inputs } = node as { inputs: readonly Plan[] };
    const moved = new Map<string, ColumnExpr>();
    const move = (expr: Expr): Expr => {
      if (!isJsonLookUp(expr)) return mapArgs(expr, move);
      const key = exprKey(expr);
      if (!moved.has(key)) {
        const column = planning.newColumn({ name: 'part', type: expr.type });
        const changed = inputs.map((input) => computedBeneath(input, { column, expr }) ?? input);
        if (changed.some((input, i) => input !== inputs[i])) moved.set(key, column);
        inputs = changed;
      }
      return moved.get(key) ?? expr;
    };
    const changed = mapExpressions(node, move);
    return moved.size === 0 ? node : mapInputs(changed, (_, place) => inputs[place]);
  });
}

/** The plan with the look-up computed beneath the lowest expansion that its document passes. Undefined if it passes none. */
function computedBeneath(plan: Plan, lookUp: Computed): Plan | undefined {
  const { id } = lookUp.expr.args[0] as ColumnExpr;
  if (!PASSING_KINDS.includes(plan.kind)) return undefined;
  const place = plan.inputs.findIndex((input) => outputIds(input).has(id));
  if (place < 0) return undefined;
  const input = plan.inputs[place] as Plan;
  const changed = computedBeneath(input, lookUp) ?? (plan.kind === 'expand' ? extend(input, [lookUp]) : undefined);
  if (!changed) return undefined;
  const result = mapInputs(plan, (other, i) => (i === place ? changed : other));
  return result.kind === 'project' ? { ...result, outputs: [...result.outputs, passThrough(lookUp.column)] } : result;
}

/** A look-up of a NULL is NULL, so it may go beneath an outer join too. */
const PASSING_KINDS: readonly Plan['kind'][] = ['expand', 'filter', 'project', 'join', 'sort', 'limit', 'window'];
