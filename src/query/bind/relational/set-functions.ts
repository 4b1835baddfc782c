// Functions that give rows, in FROM or in a select list.

import { BitloomError } from '../../../core/errors.js';
import { encodePath, type JsonPath } from '../../../core/json/path.js';
import { arrayOf, BIGINT, elementType, INT, TEXT } from '../../../core/values/types.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { sameExpression } from '../../expr/identity.js';
import { constant } from '../../expr/trees.js';
import { underJsonNames } from '../../functions/json/tables.js';
import { outputColumns } from '../../logical/columns.js';
import { project } from '../../logical/nodes.js';
import type { Computed, Plan, Repetition } from '../../logical/plan.js';
import type { Call, Expression, TableFunction } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { attachAll, multipliesRows } from '../attachments.js';
import type { BoundQuery } from '../binding.js';
import { arithmetic } from '../scalar/arithmetic.js';
import { asArray, elementAt, recordOf } from '../scalar/arrays.js';
import { callFunction } from '../scalar/call-function.js';
import { cast, type Operand } from '../scalar/coercion.js';
import { bindOperand } from '../scalar/expressions.js';
import { asJson } from '../scalar/json.js';
import type { Scope } from '../scope.js';
import { bindRange, bindSeries } from './series.js';

/** Rows that depend on a row of the input. */
export interface Expansion {
  /** The number of rows, or an array that has an element for each. */
  readonly over: Expr;
  /** The columns of row `index`, counted from 0. They are NULL if `index` and `element` are. */
  columnsAt(index: Expr, element: Expr): readonly { readonly name: string; readonly expr: Expr }[];
}

type SetFunction = (args: readonly Expression[], scope: Scope) => Expansion | BoundQuery;

type Columns = (element: Expr, ordinal: Expr) => ReturnType<Expansion['columnsAt']>;

/** A function of one argument, of which `listed` makes an array. */
function overElements(columns: Columns, listed: (operand: Operand) => Expr = asArray): SetFunction {
  return (args, scope) => {
    if (args.length !== 1) throw new BitloomError('invalid', 'this function takes one argument', { sqlState: '42883' });
    return {
      over: listed(bindOperand(args[0], scope)),
      columnsAt: (index, element) => columns(element, arithmetic(index, '+', constant(1, INT))),
    };
  };
}

/** `list` names the function that makes an array of the document. */
function overJson(list: string, columns: Columns): SetFunction {
  return overElements(columns, (json) => callFunction(list, [asJson(json)]));
}

function jsonPart(json: Expr, path: JsonPath, asText: boolean): Expr {
  return callFunction(asText ? 'json.extract_text' : 'json.extract', [json, constant(encodePath(path), TEXT)]);
}

function jsonElements(asText: boolean): SetFunction {
  return overJson('json.elements', (element) => [
    { name: 'value', expr: asText ? jsonPart(element, [], true) : element },
  ]);
}

function jsonEach(asText: boolean): SetFunction {
  return overJson('json.members', (member) => [
    { name: 'key', expr: jsonPart(member, [0], true) },
    { name: 'value', expr: jsonPart(member, [1], asText) },
  ]);
}

/** `generate_subscripts(array, 1)`. It expands the array itself, so that it advances together with an `unnest` of it. */
function bindSubscripts(args: readonly Expression[], scope: Scope): Expansion {
  if (args.length !== 2) {
    throw new BitloomError('invalid', 'generate_subscripts takes an array and a dimension', { sqlState: '42883' });
  }
  const dimension = cast(bindOperand(args[1], scope), INT);
  // A statement that is only being described has NULL for its parameters.
  const isFirst = dimension.kind === 'constant' && (dimension.value === 1 || !scope.binding.context.parameters);
  if (!isFirst) throw unsupported(args[1], 'a dimension other than 1');
  const over = asArray(bindOperand(args[0], scope));
  const first = callFunction('array_lower', [over, dimension]);
  return { over, columnsAt: (index) => [{ name: 'generate_subscripts', expr: arithmetic(index, '+', first) }] };
}

const unnestOne = overElements((expr) => [{ name: 'unnest', expr }]);

/** Several arrays advance together, and the shorter ones give NULLs. */
function bindUnnest(args: readonly Expression[], scope: Scope): Expansion | BoundQuery {
  if (args.length < 2) return unnestOne(args, scope);
  const arrays = args.map((arg) => scope.reusable(asArray(bindOperand(arg, scope)), 3));
  const lengths = arrays.map((array) => callFunction('cardinality', [array]));
  const at = (array: Expr, index: Expr): Expr =>
    elementAt(array, arithmetic(index, '+', callFunction('array_lower', [array, constant(1, INT)])));
  return {
    over: callFunction('greatest', lengths),
    columnsAt: (index) => arrays.map((array) => ({ name: 'unnest', expr: at(array, index) })),
  };
}

function bindRegexpMatches(args: readonly Expression[], scope: Scope): Expansion {
  return {
    over: callFunction(
      'regexp.matches',
      args.map((arg) => bindOperand(arg, scope)),
    ),
    columnsAt: (_, groups) => [{ name: 'regexp_matches', expr: cast(groups, arrayOf(TEXT)) }],
  };
}

const SET_FUNCTIONS: ReadonlyMap<string, SetFunction> = new Map<string, SetFunction>([
  ['generate_series', bindSeries],
  ['generate_subscripts', bindSubscripts],
  ['range', bindRange],
  ['regexp_matches', bindRegexpMatches],
  ['unnest', bindUnnest],
  [
    'information_schema._pg_expandarray',
    overElements((element, ordinal) => [
      { name: 'x', expr: element },
      { name: 'n', expr: ordinal },
    ]),
  ],
  ...underJsonNames({
    array_elements: jsonElements(false),
    array_elements_text: jsonElements(true),
    each: jsonEach(false),
    each_text: jsonEach(true),
    object_keys: overJson('json.members', (member) => [{ name: 'key', expr: jsonPart(member, [0], true) }]),
  }),
]);

export const SET_FUNCTION_NAMES: readonly string[] = [...SET_FUNCTIONS.keys()];

export function isSetFunction(name: string): boolean {
  return SET_FUNCTIONS.has(name);
}

function bindSet({ name, args }: Call, scope: Scope): Expansion | BoundQuery {
  return (SET_FUNCTIONS.get(name) as SetFunction)(args, scope);
}

/** The rows of a function in FROM. Each row of `input` is repeated for the rows that the function gives it. */
export interface RowsBeside {
  readonly columns: readonly ColumnExpr[];
  beside(input: Plan): Plan;
}

/** With `keepsEmpty`, a row for which the function gives none is kept, beside NULLs. */
export function bindSetInFrom(
  { call, withOrdinality }: TableFunction,
  scope: Scope,
  keepsEmpty: boolean,
): RowsBeside | BoundQuery {
  const set = bindSet(call, scope);
  if ('build' in set) {
    if (withOrdinality) throw unsupported(call, 'WITH ORDINALITY after a series of constants');
    return set;
  }
  const copies = expand(set, keepsEmpty && scope.reads.length > 0, scope);
  const ordinal = cast(arithmetic(copies.column, '+', constant(1, INT)), BIGINT);
  const outputs = [...columnsOf(set, copies), ...(withOrdinality ? [{ name: 'ordinality', expr: ordinal }] : [])].map(
    ({ name, expr }): Computed => ({ column: scope.binding.newColumn(name, expr.type), expr }),
  );
  return {
    columns: outputs.map(({ column }) => column),
    beside: (input) =>
      project(attachAll(input, scope.attachments), [
        ...outputColumns(input).map((column) => ({ column, expr: column })),
        ...outputs,
      ]),
  };
}

/** In a select list, the set multiplies the rows. Sets that are sure to be of one length advance together. */
export function bindSetInSelect(call: Call, scope: Scope): Expr {
  // DuckDB's function of this name is a test.
  const hint = call.name === 'regexp_matches' ? '; to test for a match, use regexp_like' : '';
  const misplaced = (): BitloomError =>
    errorAt(call, 'unsupported', `Bitloom supports ${call.name} only in FROM, or once in a select list${hint}`);
  if (call.name === 'range') throw unsupported(call, 'range as a list; it gives rows in FROM');
  if (call.name === 'unnest' && call.args.length > 1)
    throw unsupported(call, 'unnest of several arrays except in FROM');
  if (scope.clause !== 'SELECT' || scope.isGuarded) throw misplaced();
  const set = bindSet(call, scope);
  const earlier = scope.attachments.find((each) => each.kind === 'window' || multipliesRows(each));
  if ('build' in set) {
    if (earlier) throw misplaced();
    scope.attachments.push({ kind: 'join', type: 'inner', build: set.build, conditions: [], correlated: [] });
    return set.columns[0];
  }
  const shared = earlier?.kind === 'expand' && sameExpression(earlier.over, set.over) ? earlier : undefined;
  if (earlier && !shared) throw misplaced();
  const columns = columnsOf(set, shared ?? expand(set, false, scope));
  return columns.length === 1 ? columns[0].expr : recordOf(columns);
}

function expand({ over }: Expansion, keepsEmpty: boolean, scope: Scope): Repetition {
  const { binding } = scope;
  binding.countSubquery();
  const type = elementType(over.type);
  const element = type && binding.newColumn('element', type);
  const copies = { column: binding.newColumn('index', INT), over, element, keepsEmpty };
  scope.attachments.push({ kind: 'expand', ...copies });
  return copies;
}

function columnsOf(set: Expansion, { column, element = column }: Repetition): ReturnType<Expansion['columnsAt']> {
  return set.columnsAt(column, element);
}
