import { isExact } from '../../../core/values/types.js';
import type { Expr } from '../../expr/expr.js';
import { project } from '../../logical/nodes.js';
import type { Aggregate, Plan } from '../../logical/plan.js';
import { SharedInputs } from '../../logical/traverse.js';
import type { Planning } from '../planning.js';

/** The `x` of an exact `x * step + origin`, where the other two are constants and the step is not zero. */
function stepsOf(key: Expr): Expr | undefined {
  if (key.kind !== 'arithmetic' || key.operator !== '+' || !isExact(key.type)) return undefined;
  const [product, origin] = key.args;
  if (product.kind !== 'arithmetic' || product.operator !== '*') return undefined;
  const [steps, step] = product.args;
  return origin.kind === 'constant' && origin.value !== null && step.kind === 'constant' && step.value
    ? steps
    : undefined;
}

function narrowed(plan: Aggregate, planning: Planning): Plan {
  if (!plan.keys.some(({ expr }) => stepsOf(expr))) return plan;
  const outputs = [...plan.keys, ...plan.calls].map(({ column }) => ({ column, expr: column as Expr }));
  const keys = plan.keys.map((key, place) => {
    const steps = stepsOf(key.expr);
    if (!steps) return key;
    const column = planning.newColumn({ name: key.column.name, type: steps.type });
    const [product, origin] = key.expr.args as Expr[];
    const scaled = { ...product, args: [column, product.args[1]] } as Expr;
    outputs[place].expr = { ...key.expr, args: [scaled, origin] } as Expr;
    return { column, expr: steps };
  });
  return project({ ...plan, keys }, outputs);
}

/**
 * Groups by `x` in place of `x * step + origin`, as a time bucket is, and scales each group's key afterwards.
 * The narrower range often lets groups be addressed with no hash.
 */
export function narrowGroupKeys(root: Plan, planning: Planning): Plan {
  const sharedInputs = new SharedInputs();
  const visit = (plan: Plan): Plan => {
    const visited = sharedInputs.map(plan, visit);
    return visited.kind === 'aggregate' ? narrowed(visited, planning) : visited;
  };
  return visit(root);
}
