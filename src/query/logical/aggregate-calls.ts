import type { Expr } from '../expr/expr.js';
import type { AggregateCall } from './plan.js';

type Operands = Pick<AggregateCall, 'argument' | 'paired' | 'order'>;

/** All that a call reads of each row. */
export function operandsOf({ argument, paired, order = [] }: Operands): Expr[] {
  return argument ? [argument, ...(paired ? [paired] : []), ...order.map(({ expr }) => expr)] : [];
}

export function mapOperands<Call extends Operands>(call: Call, change: (expr: Expr) => Expr): Call {
  const { argument, paired, order } = call;
  if (!argument) return call;
  return {
    ...call,
    argument: change(argument),
    ...(paired && { paired: change(paired) }),
    ...(order && { order: order.map((key) => ({ ...key, expr: change(key.expr) })) }),
  };
}

/** Whether it needs a group's values in order, and so is rewritten by the planner. */
export function isOrdered({ name, fraction }: Pick<AggregateCall, 'name' | 'fraction'>): boolean {
  return name === 'first' || name === 'mode' || fraction !== undefined;
}
