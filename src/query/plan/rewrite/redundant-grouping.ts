import { isString } from '../../../core/values/types.js';
import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { isNull } from '../../expr/predicates.js';
import { castTo, constant } from '../../expr/trees.js';
import { project, testsExistence } from '../../logical/nodes.js';
import type { Aggregate, AggregateCall, Computed, Plan, Project } from '../../logical/plan.js';
import { expressionsOf, mapInputs, SharedInputs } from '../../logical/traverse.js';
import type { Planning } from '../planning.js';
import { determinedBy, isFixedBy, isUniqueOn } from '../properties/uniqueness.js';

/** Whether the result is the same however often each input row comes. */
export function ignoresRepeats(plan: Aggregate): boolean {
  return plan.calls.every(({ name }) => name === 'min' || name === 'max') && !expressionsOf(plan).some(isVolatile);
}

/** Removes each DISTINCT whose rows go straight to something that ignores repeats. */
export function dropRedundantDistinct(root: Plan): Plan {
  const sharedInputs = new SharedInputs();
  const visit = (plan: Plan, repeatsMatter: boolean): Plan => {
    switch (plan.kind) {
      case 'aggregate': {
        const isRedundant = !repeatsMatter && plan.calls.length === 0 && plan.keys.length > 0;
        const grouped = mapInputs(plan, (input) => visit(input, !ignoresRepeats(plan)));
        return isRedundant ? project(grouped.inputs[0], plan.keys) : grouped;
      }
      case 'filter':
      case 'project':
      case 'union': {
        const matterBelow = repeatsMatter || expressionsOf(plan).some(isVolatile);
        return mapInputs(plan, (input) => visit(input, matterBelow));
      }
      case 'join': {
        // Below other joins a DISTINCT is kept, since it may stop rows from multiplying.
        const isOpaque = !testsExistence(plan) || plan.conditions.length > 0;
        return mapInputs(plan, (input, place) => visit(input, isOpaque || (place === 0 && repeatsMatter)));
      }
      default:
        return sharedInputs.map(plan, (input) => visit(input, true));
    }
  };
  return visit(root, true);
}

/** Each key is tested against all the others, which is quadratic. */
const MAX_REDUCED_KEYS = 100;

/** Uses unique keys to group by less: not at all if each group is one row, else not by the keys that others fix. */
export function simplifyGrouping(plan: Aggregate, planning: Planning): Aggregate | Project {
  if (plan.keys.length === 0) return plan;
  const [input] = plan.inputs;
  const exprsOf = (keys: readonly Computed[]): Expr[] => keys.map(({ expr }) => expr);
  if (plan.calls.every(({ name }) => OF_ONE_ROW.has(name)) && isUniqueOn(input, exprsOf(plan.keys), planning)) {
    return project(input, [...plan.keys, ...plan.calls.map((call) => ({ column: call.column, expr: ofOneRow(call) }))]);
  }
  if (plan.keys.length > MAX_REDUCED_KEYS) return plan;
  let { keys, calls } = plan;
  // Text is the dearest to hash, so it is the first to go.
  for (const key of plan.keys
    .toReversed()
    .sort((a, b) => Number(isString(b.expr.type)) - Number(isString(a.expr.type)))) {
    const others = keys.filter((other) => other !== key);
    if (others.length === 0 || isVolatile(key.expr)) continue;
    if (!isFixedBy(key.expr, determinedBy(input, exprsOf(others), planning).columns)) continue;
    keys = others;
    calls = [...calls, { column: key.column, name: 'min', argument: key.expr, distinct: false }];
  }
  return { ...plan, keys, calls };
}

const OF_ONE_ROW = new Set<AggregateCall['name']>(['count', 'sum', 'avg', 'min', 'max']);

function ofOneRow({ name, argument, column: { type } }: AggregateCall): Expr {
  if (!argument) return constant(1, type);
  if (name === 'count') return { kind: 'case', type, args: [isNull(argument), constant(0, type), constant(1, type)] };
  return castTo(type, argument);
}
