// What an entry in the table of aggregates is, and what entries have in common.

import { BitloomError } from '../../../core/errors.js';
import { DOUBLE, isNumeric, type SqlType, typeName } from '../../../core/values/types.js';
import type { ArithmeticExpr, Expr } from '../../expr/expr.js';
import { constant } from '../../expr/trees.js';
import type { AggregateCall } from '../../logical/plan.js';
import type { Call, Expression } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { bindBoolean, bindExpression } from '../scalar/expressions.js';
import { elapsed, elapsedMicros } from '../scalar/time/interval-parts.js';
import type { Scope } from '../scope.js';

/** A call of one of the primitive aggregates that plans support, before it is given a column. */
export interface Summarizer extends Omit<AggregateCall, 'column' | 'distinct'> {
  readonly distinct?: boolean;
  readonly type: SqlType;
}

/** Gives the column of an aggregate, or of a window function. */
export type Summarize = (summarizer: Summarizer) => Expr;

/** Builds an aggregate's result from as many primitive aggregates as it needs, as a variance does from sums. */
export type AggregateRecipe = (summarize: Summarize) => Expr;

/** Binds a call's arguments. */
export type AggregateForm = (call: Call, scope: Scope) => AggregateRecipe;

export type AggregateTable = Readonly<Record<string, AggregateForm>>;

/** The value, or NULL where the condition does not hold. */
export function onlyIf(condition: Expr, value: Expr): Expr {
  const micros = elapsedMicros(value);
  if (micros) return elapsed(onlyIf(condition, micros));
  return { kind: 'case', type: value.type, args: [condition, value, constant(null, value.type)] };
}

/** The value, or NULL for a row that the call's FILTER leaves out. */
export function filtered(value: Expr, { filter }: Call, scope: Scope): Expr {
  return filter ? onlyIf(bindBoolean(filter, scope, 'FILTER'), value) : value;
}

/** The arguments of a call that takes no ORDER BY. */
export function plainArguments(call: Call, count: 1 | 2): readonly Expression[] {
  if (call.orderBy) throw unsupported(call, `ORDER BY inside ${call.name}`);
  if (call.args.length === count) return call.args;
  throw wrongArguments(call, count === 1 ? 'one argument' : 'two arguments');
}

export function bindNumber(node: Expression, call: Call, scope: Scope): Expr {
  const value = bindExpression(node, scope, DOUBLE);
  if (!isNumeric(value.type)) throw noSuchAggregate(call, value.type);
  return value;
}

export function wrongArguments(call: Call, wanted: string): BitloomError {
  return errorAt(call, 'invalid', `${call.name} takes ${wanted}`, '42883');
}

export function noSuchAggregate({ name }: Call, type: SqlType): BitloomError {
  return new BitloomError('invalid', `there is no aggregate ${name}(${typeName(type)})`, { sqlState: '42883' });
}

/** Arithmetic on operands that are held alike, in the type of the first unless another is given. */
export function compute(left: Expr, operator: ArithmeticExpr['operator'], right: Expr, type = left.type): Expr {
  return { kind: 'arithmetic', operator, type, args: [left, right] };
}
