// A join's conditions as keys, and its keys as conditions.

import { isVolatile } from '../expr/effects.js';
import type { Expr } from '../expr/expr.js';
import { compare } from '../expr/predicates.js';
import { type ColumnSet, readsAny, readsOnly } from '../expr/trees.js';
import type { Join, JoinKey } from '../logical/plan.js';

/** The condition as a join key, if it equates something of one side with something of the other. */
export function asJoinKey(condition: Expr, left: ColumnSet, right: ColumnSet): JoinKey | undefined {
  if (condition.kind !== 'compare' || (condition.operator !== '=' && condition.operator !== 'not distinct'))
    return undefined;
  const belongs = (expr: Expr, side: ColumnSet): boolean =>
    readsOnly(expr, side) && readsAny(expr, side) && !isVolatile(expr);
  const [a, b] = condition.args;
  const nullsMatch = condition.operator === 'not distinct';
  if (belongs(a, left) && belongs(b, right)) return { left: a, right: b, nullsMatch };
  return belongs(b, left) && belongs(a, right) ? { left: b, right: a, nullsMatch } : undefined;
}

export function splitKeys(
  conditions: readonly Expr[],
  left: ColumnSet,
  right: ColumnSet,
): { keys: JoinKey[]; conditions: Expr[] } {
  const split = { keys: [] as JoinKey[], conditions: [] as Expr[] };
  for (const condition of conditions) {
    const key = asJoinKey(condition, left, right);
    if (key) split.keys.push(key);
    else split.conditions.push(condition);
  }
  return split;
}

export function keyCondition({ left, right, nullsMatch }: JoinKey): Expr {
  return compare(left, nullsMatch ? 'not distinct' : '=', right);
}

/** All that a pair of rows must meet, keys included. */
export function joinConditions({ keys, conditions }: Join): readonly Expr[] {
  return keys.length === 0 ? conditions : [...keys.map(keyCondition), ...conditions];
}

/** Pairs the columns of two lists, letting NULL match NULL. */
export function sameValues(left: readonly Expr[], right: readonly Expr[]): Expr[] {
  return left.map((expr, i) => compare(expr, 'not distinct', right[i]));
}
