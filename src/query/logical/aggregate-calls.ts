import type { SqlType } from '../../core/values/types.js';
import type { Expr } from '../expr/expr.js';
import { isNull, not } from '../expr/predicates.js';
import { constant } from '../expr/trees.js';
import type { Aggregate, AggregateCall } from './plan.js';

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

/** One argument of a covariance, made NULL wherever the other is. The covariance's state also gives its variance. */
export function sideOfPair(side: Expr, other: Expr): Expr {
  return { kind: 'case', type: side.type, args: [not(isNull(other)), side, constant(null, side.type)] };
}

/** Whether it needs a group's values in order. */
export function isOrdered({ name, fraction }: Pick<AggregateCall, 'name' | 'fraction'>): boolean {
  return name === 'first' || name === 'mode' || fraction !== undefined;
}

/** In a finished plan, such a grouping has no other calls, and all have one argument. */
export function hasPercentiles({ calls }: Pick<Aggregate, 'calls'>): boolean {
  return calls.some(({ fraction }) => fraction !== undefined);
}

/**
 * The place, from 0, of the value that a percentile wants among `count` sorted values. For a 'share' call, the fraction
 * of the way from that value to the next.
 */
export function percentilePlace(
  { name, fraction = 0 }: Pick<AggregateCall, 'name' | 'fraction'>,
  count: number,
): number {
  if (name === 'percentile_disc') return Math.max(Math.ceil(fraction * count) - 1, 0);
  const exact = fraction * (count - 1);
  if (name === 'percentile_share') return exact - Math.floor(exact);
  return name === 'percentile_before' ? Math.floor(exact) : Math.ceil(exact);
}

/** No table has rows enough to overflow a sum of decimals with this many digits. */
const MAX_SUMMED_DIGITS = 26;

/** Whether a rewrite may add up values of this type that the query does not. Only floats near 1e308 could overflow. */
export function canAlwaysSum(type: SqlType): boolean {
  return type.kind === 'decimal' ? type.precision <= MAX_SUMMED_DIGITS : type.kind !== 'largeint';
}
