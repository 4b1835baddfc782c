// Functions that give rows, in FROM or in a select list.

import { BitloomError } from '../../../core/errors.js';
import { BIGINT, INT } from '../../../core/types.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { sameExpression } from '../../expr/identity.js';
import { constant } from '../../expr/trees.js';
import { outputColumns } from '../../logical/columns.js';
import { project } from '../../logical/nodes.js';
import type { Computed, Plan } from '../../logical/plan.js';
import type { Call, Expression, TableFunction } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { attachAll, multipliesRows } from '../attachments.js';
import type { BoundQuery } from '../binding.js';
import { arithmetic } from '../scalar/arithmetic.js';
import { asArray, elementAt, recordOf } from '../scalar/arrays.js';
import { cast } from '../scalar/coercion.js';
import { comparison } from '../scalar/comparisons.js';
import { bindOperand } from '../scalar/expressions.js';
import { callFunction } from '../scalar/functions.js';
import type { Scope } from '../scope.js';
import { bindSeries } from './series.js';

/** Rows that depend on a row of the input. */
export interface Expansion {
  readonly count: Expr;
  /** The columns of row `index`, counted from 0. */
  columnsAt(index: Expr): readonly { readonly name: string; readonly expr: Expr }[];
}

type SetFunction = (args: readonly Expression[], scope: Scope) => Expansion | BoundQuery;

function overElements(columns: (element: Expr, ordinal: Expr) => ReturnType<Expansion['columnsAt']>): SetFunction {
  return (args, scope) => {
    if (args.length !== 1) throw new BitloomError('invalid', 'this function takes one array', { sqlState: '42883' });
    const operand = bindOperand(args[0], scope);
    const array = operand.kind === 'untyped' ? operand : scope.reusable(operand, 3);
    const one = constant(1, INT);
    const lower = callFunction('array_lower', [asArray(array), one]);
    return {
      count: callFunction('cardinality', [array]),
      columnsAt: (index) => columns(elementAt(array, arithmetic(index, '+', lower)), arithmetic(index, '+', one)),
    };
  };
}

const SET_FUNCTIONS: ReadonlyMap<string, SetFunction> = new Map<string, SetFunction>([
  ['generate_series', bindSeries],
  ['unnest', overElements((expr) => [{ name: 'unnest', expr }])],
  [
    'information_schema._pg_expandarray',
    overElements((element, ordinal) => [
      { name: 'x', expr: element },
      { name: 'n', expr: ordinal },
    ]),
  ],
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
  const isPadded = keepsEmpty && scope.reads.length > 0;
  const count = isPadded ? scope.reusable(set.count, 3) : set.count;
  const one = constant(1, INT);
  const index = expand({ ...set, count: isPadded ? callFunction('greatest', [count, one]) : count }, scope);
  const ordinal = withOrdinality ? [{ name: 'ordinality', expr: cast(arithmetic(index, '+', one), BIGINT) }] : [];
  const outputs = [...set.columnsAt(index), ...ordinal].map(({ name, expr }): Computed => {
    const { type } = expr;
    const column = scope.binding.newColumn(name, type);
    return {
      column,
      expr: isPadded ? { kind: 'case', type, args: [comparison(index, '<', count), expr, constant(null, type)] } : expr,
    };
  });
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
  const misplaced = (): BitloomError =>
    errorAt(call, 'unsupported', `Bitloom supports ${call.name} only in FROM, or once in a select list`);
  if (scope.clause !== 'SELECT' || scope.isGuarded) throw misplaced();
  const set = bindSet(call, scope);
  const earlier = scope.attachments.find((each) => each.kind === 'window' || multipliesRows(each));
  if ('build' in set) {
    if (earlier) throw misplaced();
    scope.attachments.push({ kind: 'join', type: 'inner', build: set.build, conditions: [], correlated: [] });
    return set.columns[0];
  }
  const shared = earlier?.kind === 'expand' && sameExpression(earlier.expr, set.count) ? earlier.column : undefined;
  if (earlier && !shared) throw misplaced();
  const columns = set.columnsAt(shared ?? expand(set, scope));
  return columns.length === 1 ? columns[0].expr : recordOf(columns);
}

function expand({ count }: Expansion, scope: Scope): Expr {
  scope.binding.countSubquery();
  const column = scope.binding.newColumn('index', INT);
  scope.attachments.push({ kind: 'expand', column, expr: count });
  return column;
}
