import { MIRRORED, NEGATED } from '../../core/values/comparisons.js';
import { complement, intersection, setOfComparison, union, type ValueSet } from '../../core/values/value-set.js';
import { isVolatile } from './effects.js';
import type { ColumnId, CompareExpr, Expr } from './expr.js';
import { exprKey } from './identity.js';
import { isNull, isWithin, not, within } from './predicates.js';
import { allOf, anyOf, conjuncts, FALSE, mapArgs, TRUE, UNKNOWN } from './trees.js';

type Connective = 'and' | 'or';

const ONLY_TRUE = setOfComparison('=', 1);
const ONLY_FALSE = setOfComparison('=', 0);

/**
 * An expression of the same value, NULL included, with NOT at the leaves, ANDs and ORs flat, the `within`s of one
 * operand merged, and the terms that every branch of an OR shares lifted out of it.
 */
export function simplify(expr: Expr): Expr {
  if (expr.args.length === 0) return expr;
  const node = mapArgs(expr, simplify);
  switch (node.kind) {
    case 'and':
    case 'or':
      return connect(node.kind, node.args);
    case 'not':
      return negate(node.args[0]);
    case 'compare':
      return simplifyComparison(node);
    case 'within':
      return isWithin(node.args[0], node.set);
    case 'isNull':
      return node.args[0].kind === 'constant' ? truth(node.args[0].value === null) : node;
    default:
      return node;
  }
}

/** Simplified terms that keep the same rows as `filters`. Just FALSE if they plainly keep none. */
export function simplifyFilters(filters: readonly Expr[]): Expr[] {
  if (filters.length === 0) return [];
  return conjuncts(asFilter(simplify(allOf(filters))));
}

export function isFalse(expr: Expr): boolean {
  return expr.kind === 'constant' && expr.value === 0;
}

/** Uses the freedom that a filter gives: NULL and FALSE both drop the row. */
function asFilter(expr: Expr): Expr {
  switch (expr.kind) {
    case 'constant':
      return truth(expr.value === 1);
    case 'column':
      return within(expr, ONLY_TRUE);
    case 'within':
      return expr.set.length === 0 ? FALSE : expr;
    case 'and':
    case 'or': {
      const changed = mapArgs(expr, asFilter);
      return changed === expr ? expr : asFilter(connect(expr.kind, changed.args));
    }
    default:
      return expr;
  }
}

function truth(holds: boolean): Expr {
  return holds ? TRUE : FALSE;
}

function negate(expr: Expr): Expr {
  switch (expr.kind) {
    case 'constant':
      return isWithin(expr, ONLY_FALSE);
    case 'column':
      return within(expr, ONLY_FALSE);
    case 'not':
      return expr.args[0];
    case 'and':
    case 'or':
      return connect(expr.kind === 'and' ? 'or' : 'and', expr.args.map(negate));
    case 'within':
      return within(expr.args[0], complement(expr.set));
    case 'compare':
      return expr.operator === 'not distinct' ? not(expr) : { ...expr, operator: NEGATED[expr.operator] };
    default:
      return not(expr);
  }
}

/** Substitution can leave a constant where the binder saw a column. */
function simplifyComparison(expr: CompareExpr): Expr {
  const { operator } = expr;
  const mirrored = expr.args[1].kind !== 'constant';
  const [operand, bound] = mirrored ? expr.args.toReversed() : expr.args;
  if (bound.kind !== 'constant') return expr;
  if (operator === 'not distinct') {
    if (bound.value === null) return simplify(isNull(operand));
    if (isVolatile(operand)) return expr;
    return connect('and', [isWithin(operand, setOfComparison('=', bound.value)), simplify(not(isNull(operand)))]);
  }
  if (bound.value === null) return UNKNOWN;
  return isWithin(operand, setOfComparison(mirrored ? MIRRORED[operator] : operator, bound.value));
}

/** Joins terms that are already simple. */
function connect(kind: Connective, operands: readonly Expr[]): Expr {
  const decisive = kind === 'and' ? 0 : 1;
  const terms: Expr[] = [];
  for (const operand of operands) {
    if (operand.kind === kind) for (const term of operand.args) terms.push(term);
    else if (operand.kind !== 'constant' || operand.value === null) terms.push(operand);
    else if (operand.value === decisive) return operand;
  }
  const merged = mergeSets(kind, terms);
  return kind === 'and' ? allOf(merged) : liftSharedTerms(merged);
}

function mergeSets(kind: Connective, terms: readonly Expr[]): Expr[] {
  const merged: Expr[] = [];
  const operands = new Map<ColumnId | string, { place: number; operand: Expr; sets: ValueSet[] }>();
  for (const term of terms) {
    if (term.kind === 'within' && !isVolatile(term)) {
      const [operand] = term.args;
      const key = operand.kind === 'column' ? operand.id : exprKey(operand);
      const seen = operands.get(key);
      seen?.sets.push(term.set);
      if (seen) continue;
      operands.set(key, { place: merged.length, operand, sets: [term.set] });
    }
    merged.push(term);
  }
  if (merged.length === terms.length) return merged;
  for (const { place, operand, sets } of operands.values()) {
    merged[place] = within(operand, kind === 'or' ? union(sets) : intersectAll(sets));
  }
  return merged;
}

/** By halves, so that a long run of `<>` terms is not quadratic. */
function intersectAll(sets: readonly ValueSet[]): ValueSet {
  const half = sets.length >> 1;
  return half === 0 ? sets[0] : intersection(intersectAll(sets.slice(0, half)), intersectAll(sets.slice(half)));
}

/** `(a AND b) OR (a AND c)` becomes `a AND (b OR c)`, which shows `a` to indexes and joins. */
function liftSharedTerms(branches: readonly Expr[]): Expr {
  if (branches.length < 2 || !branches.some(({ kind }) => kind === 'and') || branches.some(isVolatile)) {
    return anyOf(branches);
  }
  const keyed = branches.map((branch) => new Map(conjuncts(branch).map((term) => [exprKey(term), term])));
  const shared = [...keyed[0]].filter(([key]) => keyed.every((terms) => terms.has(key)));
  if (shared.length === 0) return anyOf(branches);
  for (const terms of keyed) for (const [key] of shared) terms.delete(key);
  const rest = connect(
    'or',
    keyed.map((terms) => allOf([...terms.values()])),
  );
  return connect('and', [...shared.map(([, term]) => term), rest]);
}
