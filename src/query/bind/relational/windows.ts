import { quoteForMessage } from '../../../core/text/characters.js';
import { BIGINT, INT, isInteger, type SqlType, typeName } from '../../../core/types.js';
import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { constant } from '../../expr/trees.js';
import type { FramedName, WindowCall, WindowName } from '../../logical/plan.js';
import { windowExpressions } from '../../logical/traverse.js';
import type { Call, WindowFrame, WindowSpec } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { multipliesRows } from '../attachments.js';
import { typeMismatch } from '../binding.js';
import { evaluate, isClosed, type Operand, unify } from '../scalar/coercion.js';
import { comparedAs } from '../scalar/compared-as.js';
import { bindExpression, bindOperand } from '../scalar/expressions.js';
import { checkArgumentCount, refuseAggregateSyntax } from '../scalar/functions.js';
import { meet } from '../scalar/literals.js';
import type { Scope } from '../scope.js';
import { bindSummary } from './aggregates.js';
import { sortKey } from './ordering.js';

/** Computes a function over the window that is being bound. */
type Over = (name: WindowName, type: SqlType, args: readonly Expr[], frame?: WindowFrame) => Expr;

type WindowForm = (call: Call, frame: WindowFrame, over: Over, scope: Scope) => Expr;

/** With no ORDER BY all rows are peers, so this is then the whole partition. */
const DEFAULT_FRAME: WindowFrame = { unit: 'range', start: -Infinity, end: 0 };

export function bindWindowCall(call: Call, { partitionBy, orderBy, frame }: WindowSpec, scope: Scope): Expr {
  const form = WINDOW_FORMS.get(call.name) ?? (AGGREGATES_OVER.includes(call.name) ? bindAggregateOver : undefined);
  if (!form) throw unsupported(call, `${quoteForMessage(call.name)} as a window function`);
  const { clause } = scope;
  if (clause !== 'SELECT' && clause !== 'ORDER BY') {
    throw errorAt(call, 'invalid', `a window function is not allowed in ${clause}`, '42P20');
  }
  if (scope.attachments.some(multipliesRows))
    throw unsupported(call, 'a window function beside a function that gives rows');
  scope.clause = 'a window';
  const partition = partitionBy.map((node) => comparedAs(bindExpression(node, scope)));
  const order = orderBy.map((item) => sortKey(bindExpression(item.expression, scope), item));
  const over: Over = (name, type, args, rows) => {
    const column = scope.binding.newColumn(name, type, !rows || name === 'count');
    return attachWindow({ column, name, args, partition, order, frame: rows }, scope);
  };
  const result = form(call, frame ?? DEFAULT_FRAME, over, scope);
  scope.clause = clause;
  return result;
}

export function attachWindow(window: WindowCall, scope: Scope): Expr {
  const key = keyOf(window);
  const known = scope.attachments.filter((each) => each.kind === 'window').find((each) => keyOf(each) === key);
  if (known && !windowExpressions(window).some(isVolatile)) return known.column;
  scope.binding.countSubquery();
  scope.attachments.push({ kind: 'window', ...window });
  return window.column;
}

function keyOf({ column, name, args, partition, order, frame }: WindowCall): string {
  const keys = order.map((key) => ({ ...key, expr: exprKey(key.expr) }));
  return JSON.stringify([name, column.type, args.map(exprKey), partition.map(exprKey), keys, frame]);
}

function bindArguments(call: Call, fewest: number, most: number, scope: Scope): Operand[] {
  refuseAggregateSyntax(call);
  checkArgumentCount(call, fewest, most);
  return call.args.map((arg) => bindOperand(arg, scope));
}

function ranking(name: WindowName): [string, WindowForm] {
  const form: WindowForm = (call, _, over, scope) => {
    bindArguments(call, 0, 0, scope);
    return over(name, BIGINT, []);
  };
  return [name, form];
}

function frameEnd(name: 'first_value' | 'last_value'): [string, WindowForm] {
  const form: WindowForm = (call, frame, over, scope) => {
    const value = meet(bindArguments(call, 1, 1, scope)[0], undefined);
    return over(name, value.type, [value], frame);
  };
  return [name, form];
}

/** `lag` and `lead` read a frame of one row. */
function neighbour(direction: 1 | -1): WindowForm {
  return (call, _, over, scope) => {
    const [value, distance = constant(1, INT), fallback] = bindArguments(call, 1, 3, scope);
    const args = unify(fallback ? [value, fallback] : [value], call.name);
    const { type } = args[0];
    const steps = meet(distance, INT);
    if (!isClosed(steps)) throw unsupported(call, `an offset of ${call.name} that is not a constant`);
    if (!isInteger(steps.type))
      throw typeMismatch(`the offset of ${call.name} is an integer, not ${typeName(steps.type)}`);
    const count = evaluate(steps);
    if (count === null) return constant(null, type);
    const offset = direction * Number(count);
    return over('first_value', type, args, { unit: 'rows', start: offset, end: offset });
  };
}

const WINDOW_FORMS: ReadonlyMap<string, WindowForm> = new Map([
  ...(['row_number', 'rank', 'dense_rank'] as const).map(ranking),
  ...(['first_value', 'last_value'] as const).map(frameEnd),
  ['lag', neighbour(-1)],
  ['lead', neighbour(1)],
]);

export function needsWindow(name: string): boolean {
  return WINDOW_FORMS.has(name);
}

const AGGREGATES_OVER = ['count', 'sum', 'avg', 'min', 'max', 'bool_and', 'bool_or', 'every'];

function bindAggregateOver(call: Call, frame: WindowFrame, over: Over, scope: Scope): Expr {
  return bindSummary(
    call,
    scope,
  )(({ name, argument, distinct, type }) => {
    if (distinct) throw unsupported(call, 'DISTINCT in a window function');
    return over(name as FramedName, type, argument ? [argument] : [], frame);
  });
}
