import { quoteForMessage } from '../../../core/text/characters.js';
import { BIGINT, DOUBLE, INT, isInteger, type SqlType, TEXT, typeName } from '../../../core/values/types.js';
import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { constant } from '../../expr/trees.js';
import type { WindowCall, WindowName } from '../../logical/plan.js';
import { windowExpressions } from '../../logical/traverse.js';
import { windowOperands } from '../../logical/window-aggregates.js';
import type { Call, WindowSpec } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { bindSummary } from '../aggregates/table.js';
import { multipliesRows } from '../attachments.js';
import { typeMismatch } from '../binding.js';
import { isAggregate } from '../grouping/aggregates.js';
import { bindCollection, COLLECTING_NAMES } from '../grouping/collecting.js';
import { sortKey } from '../relational/ordering.js';
import { constantValue, isClosed, type Operand, unify } from '../scalar/coercion.js';
import { comparedAs } from '../scalar/compared-as.js';
import { bindExpression, bindOperand } from '../scalar/expressions.js';
import { checkArgumentCount, refuseAggregateSyntax } from '../scalar/functions.js';
import { meet } from '../scalar/literals.js';
import type { Scope } from '../scope.js';
import { completeWindow } from './named-windows.js';
import { type BoundFrame, bindFrame } from './window-frames.js';

/** Computes a function over the window that is being bound. */
type Over = (name: WindowName, type: SqlType, args: readonly Expr[], details?: Details) => Expr;

type Details = Pick<WindowCall, 'frame' | 'limits' | 'options'>;

type WindowForm = (call: Call, frame: BoundFrame, over: Over, scope: Scope) => Expr;

const CLAUSES_WITH_WINDOWS = ['SELECT', 'QUALIFY', 'ORDER BY'];
const TAKE_NULL_TREATMENT = ['first_value', 'last_value', 'nth_value', 'lag', 'lead'];

export function bindWindowCall(call: Call, window: WindowSpec, scope: Scope): Expr {
  const form = WINDOW_FORMS.get(call.name) ?? (isAggregate(call.name) ? bindAggregateOver : undefined);
  if (!form) throw unsupported(call, `${quoteForMessage(call.name)} as a window function`);
  if (call.nulls && !TAKE_NULL_TREATMENT.includes(call.name))
    throw unsupported(call, `${call.nulls.toUpperCase()} NULLS in ${call.name}`);
  const { clause } = scope;
  if (!CLAUSES_WITH_WINDOWS.includes(clause)) {
    throw errorAt(call, 'invalid', `a window function is not allowed in ${clause}`, '42P20');
  }
  if (scope.attachments.some(multipliesRows))
    throw unsupported(call, 'a window function beside a function that gives rows');
  scope.clause = 'a window';
  const { partitionBy, orderBy, frame } = completeWindow(window, scope.windows);
  const partition = partitionBy.map((node) => comparedAs(bindExpression(node, scope)));
  const sorted = orderBy.map(({ expression }) => bindExpression(expression, scope));
  const order = orderBy.map((item, i) => sortKey(sorted[i], item));
  const over: Over = (name, type, args, details) => {
    const column = scope.binding.newColumn(name, type, !details?.frame || name === 'count');
    return attachWindow({ column, name, args, partition, order, ...details }, scope);
  };
  const result = form(call, bindFrame(frame, order, sorted[0], scope), over, scope);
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

function keyOf(window: WindowCall): string {
  const { column, name, args, partition, order, frame, options } = window;
  const directions = order.map(({ descending, nullsFirst }) => [descending, nullsFirst]);
  const shape = [name, column.type, args.length, partition.length, directions, frame, options];
  return JSON.stringify([shape, windowExpressions(window).map(exprKey)]);
}

function bindArguments(call: Call, fewest: number, most: number, scope: Scope): Operand[] {
  refuseAggregateSyntax(call);
  checkArgumentCount(call, fewest, most);
  return call.args.map((arg) => bindOperand(arg, scope));
}

/** `what` names the argument in messages. Null stands for NULL. */
function constantInteger(operand: Operand, what: string, call: Call): number | null {
  const expr = meet(operand, INT);
  if (!isClosed(expr)) throw unsupported(call, `${what} of ${call.name} that is not a constant`);
  if (!isInteger(expr.type)) throw typeMismatch(`${what} of ${call.name} is an integer, not ${typeName(expr.type)}`);
  const value = constantValue(expr);
  return value === null ? null : Number(value);
}

function positiveInteger(operand: Operand, what: string, call: Call, sqlState: string): number | null {
  const value = constantInteger(operand, what, call);
  if (value === null || value > 0) return value;
  throw errorAt(call, 'data', `${what} of ${call.name} must be greater than zero`, sqlState);
}

function ranking(name: WindowName, type: SqlType): [string, WindowForm] {
  const form: WindowForm = (call, _, over, scope) => {
    bindArguments(call, 0, 0, scope);
    return over(name, type, []);
  };
  return [name, form];
}

const bindNtile: WindowForm = (call, _, over, scope) => {
  const n = positiveInteger(bindArguments(call, 1, 1, scope)[0], 'an argument', call, '22014');
  return n === null ? constant(null, BIGINT) : over('ntile', BIGINT, [], { options: { n } });
};

/** With `argumentCount` 2, the second says which row from that end of the frame. */
function frameRow(name: 'first_value' | 'last_value', argumentCount: 1 | 2): WindowForm {
  return (call, frame, over, scope) => {
    const [operand, place] = bindArguments(call, argumentCount, argumentCount, scope);
    const value = meet(operand, undefined);
    const n = place ? positiveInteger(place, 'a position', call, '22016') : 1;
    if (n === null) return constant(null, value.type);
    const options = { ...(n > 1 && { n }), ...(call.nulls === 'ignore' && { ignoresNulls: true }) };
    return over(name, value.type, [value], { ...frame, options });
  };
}

/** `lag` and `lead` read a frame of one row. To pass over NULLs, they count values among all the rows on that side. */
function neighbour(direction: 1 | -1): WindowForm {
  return (call, _, over, scope) => {
    const [value, distance = constant(1, INT), fallback] = bindArguments(call, 1, 3, scope);
    const args = unify(fallback ? [value, fallback] : [value], call.name);
    const { type } = args[0];
    const count = constantInteger(distance, 'an offset', call);
    if (count === null) return constant(null, type);
    const offset = direction * count;
    if (call.nulls !== 'ignore' || offset === 0)
      return over('first_value', type, args, { frame: { unit: 'rows', start: offset, end: offset } });
    const options = { n: Math.abs(offset), ignoresNulls: true };
    return offset < 0
      ? over('last_value', type, args, { frame: { unit: 'rows', start: -Infinity, end: -1 }, options })
      : over('first_value', type, args, { frame: { unit: 'rows', start: 1, end: Infinity }, options });
  };
}

const WINDOW_FORMS: ReadonlyMap<string, WindowForm> = new Map([
  ...(['row_number', 'rank', 'dense_rank'] as const).map((name) => ranking(name, BIGINT)),
  ...(['percent_rank', 'cume_dist'] as const).map((name) => ranking(name, DOUBLE)),
  ['ntile', bindNtile],
  ['first_value', frameRow('first_value', 1)],
  ['last_value', frameRow('last_value', 1)],
  ['nth_value', frameRow('first_value', 2)],
  ['lag', neighbour(-1)],
  ['lead', neighbour(1)],
]);

export function windowFunctionNames(): string[] {
  return [...WINDOW_FORMS.keys()];
}

export function needsWindow(name: string): boolean {
  return WINDOW_FORMS.has(name);
}

function bindAggregateOver(call: Call, frame: BoundFrame, over: Over, scope: Scope): Expr {
  const overFrame = (name: WindowName, type: SqlType, { args, options }: ReturnType<typeof windowOperands>): Expr =>
    over(name, type, args, { ...frame, options });
  if (COLLECTING_NAMES.includes(call.name)) {
    const collect = bindCollection(call, scope);
    return collect(({ piece, separator, ...details }) =>
      overFrame('string_agg', TEXT, windowOperands([piece, separator], details)),
    );
  }
  const summary = bindSummary(call, scope);
  return summary(({ name, type, argument, paired, ...details }) =>
    overFrame(name, type, windowOperands([argument ?? [], paired ?? []].flat(), details)),
  );
}
