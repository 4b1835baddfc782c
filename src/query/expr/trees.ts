import { BOOLEAN, isString, type SqlType, sameType } from '../../core/values/types.js';
import type { Value } from '../../core/values/values.js';
import type { ColumnExpr, ColumnId, ConstantExpr, Expr } from './expr.js';

export function column(id: ColumnId, name: string, type: SqlType): ColumnExpr {
  return { kind: 'column', type, args: [], id, name };
}

export function constant(value: Value, type: SqlType): ConstantExpr {
  return { kind: 'constant', type, args: [], value };
}

export const TRUE: ConstantExpr = constant(1, BOOLEAN);
export const FALSE: ConstantExpr = constant(0, BOOLEAN);
export const UNKNOWN: ConstantExpr = constant(null, BOOLEAN);

export function allOf(terms: readonly Expr[]): Expr {
  return terms.length > 1 ? { kind: 'and', type: BOOLEAN, args: terms } : (terms[0] ?? TRUE);
}

export function anyOf(terms: readonly Expr[]): Expr {
  return terms.length > 1 ? { kind: 'or', type: BOOLEAN, args: terms } : (terms[0] ?? FALSE);
}

/** The terms of an AND, however nested. */
export function conjuncts(expr: Expr): Expr[] {
  return addConjuncts(expr, []);
}

function addConjuncts(expr: Expr, terms: Expr[]): Expr[] {
  if (expr.kind === 'and') for (const arg of expr.args) addConjuncts(arg, terms);
  else if (expr.kind !== 'constant' || expr.value !== 1) terms.push(expr);
  return terms;
}

export function mapArgs(expr: Expr, change: (arg: Expr) => Expr): Expr {
  let args: Expr[] | undefined;
  for (let i = 0; i < expr.args.length; i++) {
    const arg = change(expr.args[i]);
    if (arg === expr.args[i]) continue;
    args ??= [...expr.args];
    args[i] = arg;
  }
  return args ? ({ ...expr, args } as Expr) : expr;
}

/** Replaces the columns for which `replacement` has an expression. */
export function substitute(expr: Expr, replacement: (id: ColumnId) => Expr | undefined): Expr {
  return expr.kind === 'column' ? (replacement(expr.id) ?? expr) : mapArgs(expr, (arg) => substitute(arg, replacement));
}

/** The distinct columns that the expressions read. */
export function columnsIn(exprs: readonly Expr[], found = new Map<ColumnId, ColumnExpr>()): Map<ColumnId, ColumnExpr> {
  for (const expr of exprs) {
    if (expr.kind === 'column') found.set(expr.id, expr);
    else columnsIn(expr.args, found);
  }
  return found;
}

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

export function castTo(type: SqlType, expr: Expr): Expr {
  return sameType(type, expr.type) ? expr : { kind: 'cast', type, args: [expr] };
}

export function orElse(value: Expr, fallback: number): Expr {
  return { kind: 'coalesce', type: value.type, args: [value, constant(fallback, value.type)] };
}

/** Whether it calls a function, or reads or makes text. Looking up its result is then quicker than computing it. */
export function isCostly(expr: Expr): boolean {
  if (expr.kind === 'call') return true;
  if (expr.kind === 'cast' && isString(expr.args[0].type)) return true;
  if (isString(expr.type)) return expr.args.length > 0;
  return (expr.args as readonly Expr[]).some(isCostly);
}
