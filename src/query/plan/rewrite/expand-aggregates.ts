import { isVolatile } from '../../expr/effects.js';
import { exprKey } from '../../expr/identity.js';
import { printExpr } from '../../expr/print.js';
import { renaming } from '../../expr/trees.js';
import { isOrdered, mapOperands, operandsOf } from '../../logical/aggregate-calls.js';
import { outputColumns } from '../../logical/columns.js';
import { aggregate, extend, join } from '../../logical/nodes.js';
import type { Aggregate, AggregateCall, Plan } from '../../logical/plan.js';
import { mapExpressions, transformUp } from '../../logical/traverse.js';
import { sameValues } from '../join-keys.js';
import type { Planning } from '../planning.js';
import { pickFirstRows, pickModes, withoutNullGuards } from './ordered-aggregates.js';
import { reusable } from './reuse.js';

/** Whether no running state can compute it. */
export function needsExpanding(call: AggregateCall): boolean {
  return call.distinct || isOrdered(call);
}

/** Rewrites DISTINCT and ordered calls. Those that need different plans are computed apart, and joined. */
export function expandAggregates(root: Plan, planning: Planning): Plan {
  return transformUp(root, (plan) => {
    if (plan.kind !== 'aggregate' || !plan.calls.some(needsExpanding)) return plan;
    const families = new Map<string, AggregateCall[]>();
    for (const given of plan.calls) {
      const plain = given.order
        ? mapOperands(given, (expr) => withoutNullGuards(expr, plan.inputs[0], planning))
        : given;
      const call = { ...plain, distinct: given.distinct && given.name !== 'min' && given.name !== 'max' };
      const key = familyOf(call);
      families.set(key, [...(families.get(key) ?? []), call]);
    }
    const [first, ...others] = families.values();
    const { inputs, keys } = withStableKeys(plan, planning);
    if (others.length === 0) return expandFamily(aggregate(inputs[0], keys, first), planning);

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
        return join('inner', joined, expandFamily(part as Aggregate, planning), sameGroup);
      },
      expandFamily(aggregate(original, keys, first), planning),
    );
  });
}

/** Equal for calls that one plan can compute. */
function familyOf(call: AggregateCall): string {
  const { name, distinct, descending = false, order } = call;
  if (order) return JSON.stringify(order.map((key) => [exprKey(key.expr), key.descending, key.nullsFirst]));
  if (!needsExpanding(call)) return '';
  return JSON.stringify([isOrdered(call), name === 'mode', distinct, descending, operandsOf(call).map(exprKey)]);
}

function expandFamily(plan: Aggregate, planning: Planning): Aggregate {
  const [call] = plan.calls;
  if (call.name === 'first') return pickFirstRows(plan, planning);
  if (call.name === 'mode') return pickModes(plan, planning);
  return groupTwice(plan, planning);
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

/** The calls are all plain, all percentiles, or all DISTINCT over one argument. */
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
