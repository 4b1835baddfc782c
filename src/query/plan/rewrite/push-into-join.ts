import { partition } from '../../../core/partition.js';
import { BOOLEAN, INT } from '../../../core/values/types.js';
import { complement, contains, intersection } from '../../../core/values/value-set.js';
import { canFail, isVolatile } from '../../expr/effects.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import { rejectsNulls } from '../../expr/nulls.js';
import { compare, within } from '../../expr/predicates.js';
import { isFalse, simplifyFilters } from '../../expr/simplify.js';
import { allOf, anyOf, conjuncts, constant, FALSE, mapArgs, readsOnly } from '../../expr/trees.js';
import { outputColumns, outputIds } from '../../logical/columns.js';
import { extend, filter, join } from '../../logical/nodes.js';
import type { Join, JoinKey, JoinType, Plan } from '../../logical/plan.js';
import { joinConditions, splitKeys } from '../join-keys.js';
import type { Planning } from '../planning.js';
import { filteredValues, isNeverNull, originOf } from '../properties/origin.js';
import { hasExactlyOneRow, matchesOnce } from '../properties/uniqueness.js';

export interface Pushdown {
  readonly planning: Planning;
  /** Applies `filters` to the plan. `later` are tested further up, so a row that must fail one need not be made. */
  push(plan: Plan, filters: readonly Expr[], later?: readonly Expr[]): Plan;
}

type SideColumns = ReadonlySet<ColumnId>;

/** Gives the join the simplest type that the filters allow, then divides them and its conditions among its sides. */
export function pushIntoJoin(plan: Join, filters: readonly Expr[], later: readonly Expr[], pushdown: Pushdown): Plan {
  const { planning } = pushdown;
  const [left, right] = plan.inputs.map(outputIds);
  const conditions = simplifyFilters(joinConditions(plan).map((term) => foldNullTests(term, plan, planning)));
  const keyed = { ...plan, ...splitKeys(conditions, left, right) };
  const simpler =
    markAsFilter(keyed, filters) ??
    outerAsAnti(keyed, filters, right) ??
    keyedByNulls(keyed, planning) ??
    strengthen(keyed, [...filters, ...later], left, right, planning);
  if (simpler) return pushdown.push(simpler, filters, later);
  return distribute(keyed, filters, later, left, right, pushdown);
}

/** Turns the NULL-safe comparisons that set operations make into plain ones, where the columns cannot be NULL. */
function foldNullTests(condition: Expr, plan: Join, planning: Planning): Expr {
  const neverNull = (expr: Expr): boolean => plan.inputs.some((input) => isNeverNull(expr, input, planning));
  if (condition.kind === 'compare' && condition.operator === 'not distinct' && condition.args.some(neverNull)) {
    return compare(condition.args[0], '=', condition.args[1]);
  }
  if (condition.kind === 'isNull') return neverNull(condition.args[0]) ? FALSE : condition;
  const isConnective = condition.kind === 'and' || condition.kind === 'or';
  return isConnective ? mapArgs(condition, (term) => foldNullTests(term, plan, planning)) : condition;
}

/** A filter on the mark makes the join a semi or an anti join, and the mark a constant. */
function markAsFilter({ mark, ...plan }: Join, filters: readonly Expr[]): Plan | undefined {
  if (!mark) return undefined;
  const test = filters.find(
    (term) => term.kind === 'within' && term.args[0].kind === 'column' && term.args[0].id === mark.id,
  );
  if (test?.kind !== 'within') return undefined;
  const matched = contains(test.set, 1);
  if (matched && contains(test.set, 0)) return undefined;
  return extend({ ...plan, type: matched ? 'semi' : 'anti' }, [
    { column: mark, expr: constant(Number(matched), BOOLEAN) },
  ]);
}

/** `LEFT JOIN r ON l.k = r.k WHERE r.k IS NULL` keeps just the rows with no match. */
function outerAsAnti(plan: Join, filters: readonly Expr[], right: SideColumns): Plan | undefined {
  if (plan.type !== 'left') return undefined;
  const isUnmatchedTest = ({ kind, args: [operand] }: Expr): boolean =>
    kind === 'isNull' &&
    operand?.kind === 'column' &&
    right.has(operand.id) &&
    joinConditions(plan).some((term) => rejectsNulls(term, new Set([operand.id])));
  if (!filters.some(isUnmatchedTest)) return undefined;
  const nulls = outputColumns(plan.inputs[1]).map((column) => ({ column, expr: constant(null, column.type) }));
  return extend({ ...plan, type: 'anti' }, nulls);
}

/** A full join `ON false` keeps both sides whole. Keys that are always NULL spare it from testing every pair of rows. */
function keyedByNulls(plan: Join, planning: Planning): Join | undefined {
  if (plan.type !== 'full' || !plan.conditions.some(isFalse)) return undefined;
  const keys = plan.inputs.map(() => planning.newColumn({ name: 'no_match', type: INT }));
  const [left, right] = plan.inputs.map((input, i) => extend(input, [{ column: keys[i], expr: constant(null, INT) }]));
  return { ...plan, inputs: [left, right], keys: [], conditions: [compare(keys[0], '=', keys[1])] };
}

/**
 * Simplifies the join's type. An outer join need not pad rows that a filter would drop, and a 'single' join need not
 * check a uniqueness that is proved.
 */
function strengthen(
  plan: Join,
  filters: readonly Expr[],
  left: SideColumns,
  right: SideColumns,
  planning: Planning,
): Join | undefined {
  if (plan.dependent) return undefined;
  const needs = (side: SideColumns): boolean => filters.some((term) => rejectsNulls(term, side));
  const retyped = (type: JoinType): Join => ({ ...plan, type });
  switch (plan.type) {
    case 'single':
      return matchesOnce(plan, 'right', planning) ? retyped('left') : undefined;
    case 'left': {
      const alwaysMatches = joinConditions(plan).length === 0 && hasExactlyOneRow(plan.inputs[1]);
      return alwaysMatches || needs(right) ? retyped('inner') : undefined;
    }
    case 'full':
      if (needs(left)) return retyped('left');
      return needs(right) ? join('left', plan.inputs[1], plan.inputs[0], joinConditions(plan)) : undefined;
    default:
      return undefined;
  }
}

function distribute(
  plan: Join,
  filters: readonly Expr[],
  later: readonly Expr[],
  left: SideColumns,
  right: SideColumns,
  pushdown: Pushdown,
): Plan {
  const { type } = plan;
  // These types of join drop a left row that has no match, so their conditions can be treated as filters.
  const mustMatch = type === 'inner' || type === 'semi';
  const movable =
    (side: SideColumns) =>
    (term: Expr): boolean =>
      type !== 'full' && readsOnly(term, side) && !isVolatile(term);

  const [onLeft, above] = mustMatch
    ? partition([...plan.conditions, ...filters], movable(left))
    : partition(filters, movable(left));
  const [onRight, between] = partition(mustMatch ? above : plan.conditions, movable(right));
  const { keys: newKeys, conditions } = splitKeys(between, left, right);
  const keys = [...plan.keys, ...newKeys];
  const joined = { ...plan, keys, conditions };
  const tested = joinConditions(joined);
  if (type === 'full') {
    return filter({ ...joined, inputs: [pushdown.push(plan.inputs[0], []), pushdown.push(plan.inputs[1], [])] }, above);
  }

  const laterOnLeft = [...later, ...(mustMatch ? tested : above)];
  let leftInput = pushdown.push(
    plan.inputs[0],
    [...onLeft, ...impliedByOrs(mustMatch ? conditions : above, left)],
    laterOnLeft,
  );
  const rightInput = pushdown.push(
    plan.inputs[1],
    [...onRight, ...impliedByOrs(conditions, right), ...impliedByKeys(keys, 'left', leftInput, plan.inputs[1])],
    type === 'inner' ? laterOnLeft : tested,
  );
  const fromRight = mustMatch ? impliedByKeys(keys, 'right', rightInput, leftInput) : [];
  if (fromRight.length > 0) leftInput = pushdown.push(leftInput, fromRight);
  return filter({ ...joined, inputs: [leftInput, rightInput] }, mustMatch ? [] : above);
}

/** From `(a1 AND b1) OR (a2 AND b2)`, side a learns `a1 OR a2`. */
function impliedByOrs(conditions: readonly Expr[], side: SideColumns): Expr[] {
  return conditions.flatMap((condition) => {
    if (condition.kind !== 'or') return [];
    const branches = condition.args.map((branch) =>
      conjuncts(branch).filter((term) => readsOnly(term, side) && !canFail(term)),
    );
    return branches.every((terms) => terms.length > 0) ? [anyOf(branches.map(allOf))] : [];
  });
}

/**
 * Gives the keys of `target` the ranges that the filters in `source` imply, unless its scan has those filters already.
 */
function impliedByKeys(keys: readonly JoinKey[], from: 'left' | 'right', source: Plan, target: Plan): Expr[] {
  const implied: Expr[] = [];
  for (const key of keys) {
    const [known, other] = from === 'left' ? [key.left, key.right] : [key.right, key.left];
    if (key.nullsMatch || known.kind !== 'column' || other.kind !== 'column') continue;
    const sourceOrigin = originOf(source, known.id);
    const values = sourceOrigin && filteredValues(sourceOrigin);
    const origin = values && originOf(target, other.id);
    if (!values || origin?.node.kind !== 'scan' || origin.sealed) continue;
    const present = filteredValues(origin);
    if (!present || intersection(present, complement(values)).length > 0) implied.push(within(other, values));
  }
  return implied;
}
