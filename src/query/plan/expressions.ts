import { commonType } from '../../core/cast.js';
import { sum } from '../../core/sum.js';
import { isFloat, sameType } from '../../core/types.js';
import type { ColumnExpr, ColumnId, Expr } from '../expr/expr.js';
import { substitute } from '../expr/trees.js';
import { isVolatile } from '../expr/volatility.js';
import { scalarFunction } from '../functions/catalogue.js';
import type { Computed, JoinKey } from '../logical/plan.js';

/** A Set of column ids, or a Map from them. */
export interface ColumnSet {
  has(id: ColumnId): boolean;
}

export function readsOnly(expr: Expr, columns: ColumnSet): boolean {
  return expr.kind === 'column' ? columns.has(expr.id) : expr.args.every((arg) => readsOnly(arg, columns));
}

export function readsAny(expr: Expr, columns: ColumnSet): boolean {
  return expr.kind === 'column' ? columns.has(expr.id) : expr.args.some((arg) => readsAny(arg, columns));
}

export function addColumns(ids: Set<ColumnId>, exprs: readonly Expr[]): Set<ColumnId> {
  for (const expr of exprs) {
    if (expr.kind === 'column') ids.add(expr.id);
    else addColumns(ids, expr.args);
  }
  return ids;
}

/** Replaces each of `from` with the expression at the same place in `to`. */
export function renaming(from: readonly ColumnExpr[], to: readonly Expr[]): (expr: Expr) => Expr {
  const replacements = new Map(from.map(({ id }, i) => [id, to[i]]));
  return (expr) => substitute(expr, (id) => replacements.get(id));
}

/** The items that pass a test, and the rest. */
export function partition<T>(items: readonly T[], test: (item: T) => boolean): [T[], T[]] {
  const parts: [T[], T[]] = [[], []];
  for (const item of items) parts[test(item) ? 0 : 1].push(item);
  return parts;
}

export function sizeOf(expr: Expr): number {
  return (expr.args as readonly Expr[]).reduce((size, arg) => size + sizeOf(arg), 1);
}

/** In nodes. Without a bound, nested projections that each use a column twice would double it at every level. */
const MAX_INLINED_SIZE = 64;

/** Writes expressions over a node's outputs as expressions over its input. */
export class Inliner {
  private readonly definitions = new Map<ColumnId, Expr>();

  constructor(outputs: readonly Computed[]) {
    for (const { column, expr } of outputs) {
      if (expr.kind === 'column' || (sizeOf(expr) <= MAX_INLINED_SIZE && !isVolatile(expr))) {
        this.definitions.set(column.id, expr);
      }
    }
  }

  accepts(expr: Expr): boolean {
    return readsOnly(expr, this.definitions) && this.growth(expr) <= MAX_INLINED_SIZE;
  }

  inline(expr: Expr): Expr {
    return substitute(expr, (id) => this.definitions.get(id));
  }

  /** How many nodes inlining would add. */
  private growth(expr: Expr): number {
    if (expr.kind === 'column') return sizeOf(this.definitions.get(expr.id) ?? expr) - 1;
    return sum<Expr>(expr.args, (arg) => this.growth(arg));
  }
}

/** Whether any NULL operand makes the result NULL. */
export function isStrict(expr: Expr): boolean {
  switch (expr.kind) {
    case 'within':
    case 'like':
    case 'arithmetic':
    case 'cast':
    case 'not':
      return true;
    case 'compare':
      return expr.operator !== 'not distinct';
    case 'call':
      return !scalarFunction(expr.name)?.acceptsNull;
    default:
      return false;
  }
}

/** Whether the expression is sure to be NULL when all these columns are. */
export function isNullWithout(expr: Expr, columns: ColumnSet): boolean {
  if (expr.kind === 'column') return columns.has(expr.id);
  return isStrict(expr) && expr.args.some((arg) => isNullWithout(arg, columns));
}

/** Whether a filter is sure to drop a row in which all these columns are NULL. */
export function rejectsNulls(filter: Expr, columns: ColumnSet): boolean {
  if (filter.kind === 'and') return filter.args.some((term) => rejectsNulls(term, columns));
  if (filter.kind === 'or') return filter.args.every((term) => rejectsNulls(term, columns));
  const isNotNullTest = filter.kind === 'not' && filter.args[0].kind === 'isNull';
  return isNullWithout(isNotNullTest ? (filter.args[0].args[0] as Expr) : filter, columns);
}

/** Whether some row might make it throw, leaving aside the overflow of a decimal or a float. */
export function canFail(expr: Expr): boolean {
  if (expr.args.some(canFail)) return true;
  if (expr.kind === 'cast') return !sameType(commonType(expr.args[0].type, expr.type) ?? expr.args[0].type, expr.type);
  if (expr.kind !== 'arithmetic') return expr.kind === 'call';
  return expr.operator === '/' || expr.operator === '%' || !(expr.type.kind === 'decimal' || isFloat(expr.type));
}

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
