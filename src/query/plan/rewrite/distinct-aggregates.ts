import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { printExpr } from '../../expr/print.js';
import { renaming } from '../../expr/trees.js';
import { outputColumns } from '../../logical/columns.js';
import { aggregate, extend, join } from '../../logical/nodes.js';
import type { Aggregate, AggregateCall, Plan } from '../../logical/plan.js';
import { mapExpressions, transformUp } from '../../logical/traverse.js';
import { sameValues } from '../join-keys.js';
import type { Planning } from '../planning.js';
import { reusable } from './reuse.js';

/** Rewrites DISTINCT calls as two groupings. Calls with different arguments are computed apart, and joined. */
export function expandDistinctAggregates(root: Plan, planning: Planning): Plan {
  return transformUp(root, (plan) => {
    if (plan.kind !== 'aggregate' || !plan.calls.some(({ distinct }) => distinct)) return plan;
    const families = new Map<string, AggregateCall[]>();
    for (const call of plan.calls) {
      const distinct = call.distinct && call.name !== 'min' && call.name !== 'max';
      const key = distinct ? exprKey(call.argument as Expr) : '';
      families.set(key, [...(families.get(key) ?? []), { ...call, distinct }]);
    }
    const [first, ...others] = families.values();
    if (others.length === 0) return groupTwice({ ...plan, calls: first }, planning);

    const { inputs, keys } = withStableKeys(plan, planning);
    const { original, again } = reusable(inputs[0], planning);
    return others.reduce(
      (joined: Plan, calls) => {
        const reader = again();
        const copies = keys.map(({ column, expr }) => ({ column: planning.newColumn(column), expr }));
        const part = mapExpressions(
          aggregate(reader, copies, calls),
          renaming(outputColumns(original), outputColumns(reader)),
        );
        const sameGroup = sameValues(
          keys.map(({ column }) => column),
          copies.map(({ column }) => column),
        );
        return join('inner', joined, groupTwice(part as Aggregate, planning), sameGroup);
      },
      groupTwice(aggregate(original, keys, first), planning),
    );
  });
}

/** Computes volatile keys once, so that every part sees the same groups. */
function withStableKeys(plan: Aggregate, planning: Planning): Aggregate {
  if (!plan.keys.some(({ expr }) => isVolatile(expr))) return plan;
  const computed = plan.keys.map(({ column, expr }) => ({ column: planning.newColumn(column), expr }));
  return aggregate(
    extend(plan.inputs[0], computed),
    plan.keys.map(({ column }, i) => ({ column, expr: computed[i].column })),
  );
}

/** The calls are all plain, or all DISTINCT over one argument. */
function groupTwice(plan: Aggregate, planning: Planning): Aggregate {
  const [{ distinct, argument }] = plan.calls;
  if (!distinct || !argument) return plan;
  const value = planning.newColumn({ name: printExpr(argument), type: argument.type });
  const keys = plan.keys.map(({ column, expr }) => ({ column: planning.newColumn(column), expr }));
  return aggregate(
    aggregate(plan.inputs[0], [...keys, { column: value, expr: argument }]),
    plan.keys.map(({ column }, i) => ({ column, expr: keys[i].column })),
    plan.calls.map((call) => ({ ...call, argument: value, distinct: false })),
  );
}
