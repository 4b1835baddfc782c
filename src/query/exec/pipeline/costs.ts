import { sum } from '../../../core/sum.js';
import { CHARACTER_COST } from '../../../core/threads/work-meter.js';
import { isString } from '../../../core/values/types.js';
import { hasInliner } from '../../compile/expressions/write-call.js';
import type { CallExpr, Expr } from '../../expr/expr.js';
import { scalarFunction } from '../../functions/catalogue.js';
import { operandsOf } from '../../logical/aggregate-calls.js';
import { ASSUMED_COPIES } from '../../plan/estimate/rows.js';
import type { Pipeline, SinkSpec, StepSpec } from './pipeline.js';

// Rough nanoseconds. They decide where work runs and how finely it is cut, never its result.

/** What a source row costs on its way down a pipeline, with the rows that joins make of it. */
export function costPerRow({ steps, sink }: Pipeline): number {
  return steps.reduceRight((later, step) => (operatorCost(step) + later) * fanOut(step), operatorCost(sink));
}

export function expressionCost(exprs: readonly Expr[]): number {
  return sum(exprs, (expr) => ownCost(expr) + expressionCost(expr.args));
}

/** Takes a constant number among the arguments to be a count of characters or of copies, as in lpad and repeat. */
function expansionCost({ args }: Expr): number {
  return sum<Expr>(args, (arg) =>
    arg.kind === 'constant' && typeof arg.value === 'number' ? Math.max(arg.value, 0) * CHARACTER_COST : 0,
  );
}

/** Loops compute some functions of text themselves, and compute or look up most of those of numbers and dates. */
function mayRunInLoop({ name, type, args }: CallExpr): boolean {
  return hasInliner(name) || !(isString(type) || args.some((arg) => isString(arg.type)));
}

function ownCost(expr: Expr): number {
  const { kind, type, args } = expr;
  if (kind === 'constant') return 0;
  if (kind === 'call' && scalarFunction(expr.name)?.expands) return 100 + expansionCost(expr);
  if (kind === 'cast' && isString(type)) return 100;
  if (kind === 'call') return mayRunInLoop(expr) ? 20 : 100;
  if (kind === 'like') return 20;
  return args.length > 0 ? 0.5 : 1;
}

function fanOut(step: StepSpec): number {
  if (step.kind === 'expand') return ASSUMED_COPIES;
  return step.kind === 'probe' && (step.output.kind === 'pairs' || step.conditions.length > 0)
    ? step.table.rowsPerKey
    : 1;
}

function operatorCost(operator: StepSpec | SinkSpec): number {
  switch (operator.kind) {
    case 'count':
      return 0;
    case 'filter':
      return expressionCost(operator.filters);
    case 'compute':
      return expressionCost(operator.outputs.map(({ expr }) => expr));
    case 'probe':
      return 4 + expressionCost([...operator.keys, ...operator.conditions]);
    case 'expand':
      return 4 + expressionCost([operator.over]) / ASSUMED_COPIES;
    case 'collect':
    case 'partition':
      return 2 * operator.exprs.length + expressionCost(operator.exprs);
    case 'spill':
      return (operator.routing ? 30 : 0) + 5 * operator.exprs.length;
    case 'aggregate':
      return 6 * operator.keys.length + expressionCost([...operator.keys, ...operator.calls.flatMap(operandsOf)]);
    case 'top':
      return 2 + expressionCost([operator.exprs[operator.keys[0].column]]);
    case 'keyBits':
    case 'mark':
      return 2;
  }
}
