import type { SqlType } from '../../core/values/types.js';
import type { Comparison, ValueSet } from '../../core/values/value-set.js';
import type { Value } from '../../core/values/values.js';

/** Names one column throughout a statement's plan. */
export type ColumnId = number;

interface Node<Kind extends string, Args extends readonly Expr[] = readonly Expr[]> {
  readonly kind: Kind;
  readonly type: SqlType;
  /** Every operand, so that a tree can be walked without knowing its kinds. */
  readonly args: Args;
}

export interface ColumnExpr extends Node<'column', readonly []> {
  readonly id: ColumnId;
  /** For plans and messages only. */
  readonly name: string;
}

export interface ConstantExpr extends Node<'constant', readonly []> {
  readonly value: Value;
}

/** Both sides are text, both floats, or both exact and of one scale. Comparisons with constants are `within`. */
export interface CompareExpr extends Node<'compare', readonly [Expr, Expr]> {
  readonly operator: Comparison | 'not distinct';
}

/** Whether the operand is in a set of values of its own type; NULL if the operand is. */
export interface WithinExpr extends Node<'within', readonly [Expr]> {
  readonly set: ValueSet;
}

/** The pattern escapes with a backslash. */
export interface LikeExpr extends Node<'like', readonly [text: Expr, pattern: Expr]> {
  readonly ignoreCase: boolean;
}

/**
 * Both operands are floats, or both exact. Exact ones are combined as held, with no rescaling: the binder gives
 * those of all but `*` one scale. Exact `/` truncates, unless `type` is DOUBLE. A result outside `type` is an error.
 */
export interface ArithmeticExpr extends Node<'arithmetic', readonly [Expr, Expr]> {
  readonly operator: '+' | '-' | '*' | '/' | '%';
}

/** A scalar function, by its name in the function catalogue. */
export interface CallExpr extends Node<'call'> {
  readonly name: string;
}

/** A typed expression. Plain data: it is posted to workers, which compile it. */
export type Expr =
  | ColumnExpr
  | ConstantExpr
  | CompareExpr
  | WithinExpr
  | LikeExpr
  | ArithmeticExpr
  | CallExpr
  | Node<'and'>
  | Node<'or'>
  | Node<'not', readonly [Expr]>
  | Node<'isNull', readonly [Expr]>
  | Node<'cast', readonly [Expr]>
  /** Pairs of condition and result, then the ELSE result. Only the chosen result is evaluated. */
  | Node<'case'>
  | Node<'coalesce'>;
