import { BIGINT, type SqlType } from '../../../core/values/types.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { compare } from '../../expr/predicates.js';
import { constant } from '../../expr/trees.js';
import { extend, join, passThrough, project } from '../../logical/nodes.js';
import type { SetOperation } from '../../parse/ast.js';
import { errorAt } from '../../parse/errors.js';
import type { Binding, BoundQuery } from '../binding.js';
import { cast, type Operand, unifiedType } from '../scalar/coercion.js';
import { comparedAs } from '../scalar/compared-as.js';
import type { Surroundings } from '../scope.js';
import { distinctRows } from './distinct.js';
import { bindQueryIn } from './queries.js';

export function bindSetOperation(node: SetOperation, surroundings: Surroundings): BoundQuery {
  const { binding } = surroundings;
  const { operator, all } = node;
  const keyword = operator.toUpperCase();
  const operands = node.operands.map((operand) => bindQueryIn(operand, surroundings));
  const width = operands[0].columns.length;
  const odd = operands.findIndex(({ columns }) => columns.length !== width);
  if (odd >= 0)
    throw errorAt(node.operands[odd], 'syntax', `each side of ${keyword} must have the same number of columns`);
  const types = operands[0].columns.map((_, i) =>
    unifiedType(
      operands.map((operand) => outputAt(operand, i)),
      keyword,
    ),
  );
  const sides = operands.map((operand) => converted(operand, (output, i) => cast(output, types[i]), binding));
  if (all && operator !== 'union') return sides.reduce((left, right) => counted(left, operator, right, binding));
  const combined = operator === 'union' ? unionAll(sides, types, binding) : matched(sides, operator, binding);
  if (all) return combined;
  const rows = distinctRows(combined.columns, binding);
  return { columns: rows.columns, build: () => rows.of(combined.build()) };
}

export function outputAt({ columns, literals }: BoundQuery, place: number): Operand {
  return literals?.[place] ?? columns[place];
}

/** The query with each output passed through `convert`, which gets a bare literal still without a type. */
export function converted(
  query: BoundQuery,
  convert: (output: Operand, place: number) => Expr,
  binding: Binding,
): BoundQuery {
  const outputs = query.columns.map(({ name }, place) => {
    const expr = convert(outputAt(query, place), place);
    return { column: binding.columnFor(expr, name), expr };
  });
  const columns = outputs.map(({ column }) => column);
  const unchanged = outputs.every(({ expr }) => expr.kind === 'column');
  return { columns, build: unchanged ? query.build : () => project(query.build(), outputs) };
}

export function unionAll(sides: readonly BoundQuery[], types: readonly SqlType[], binding: Binding): BoundQuery {
  const sources = sides.map(({ columns }) => columns);
  const columns = sources[0].map(({ name }, i) =>
    binding.newColumn(
      name,
      types[i],
      sources.every((source) => binding.isNeverNull(source[i])),
    ),
  );
  return { columns, build: () => ({ kind: 'union', inputs: sides.map(({ build }) => build()), columns, sources }) };
}

/** INTERSECT ALL and EXCEPT ALL count each row's copies on both sides, and repeat it as often as the counts allow. */
function counted(left: BoundQuery, operator: 'intersect' | 'except', right: BoundQuery, binding: Binding): BoundQuery {
  const marked = ({ columns, build }: BoundQuery, mark: number | null): BoundQuery => {
    const column = binding.newColumn('left', BIGINT);
    return { columns: [...columns, column], build: () => extend(build(), [{ column, expr: constant(mark, BIGINT) }]) };
  };
  const both = unionAll(
    [marked(left, 1), marked(right, null)],
    [...left.columns.map(({ type }) => type), BIGINT],
    binding,
  );
  const [inBoth, inLeft, copy] = ['rows', 'left rows', 'copy'].map((name) => binding.newColumn(name, BIGINT, true));
  const { columns, of } = distinctRows(both.columns.slice(0, -1), binding, [
    { column: inBoth, name: 'count', argument: null, distinct: false },
    { column: inLeft, name: 'count', argument: both.columns[left.columns.length], distinct: false },
  ]);
  const minus = (a: Expr, b: Expr): Expr => ({ kind: 'arithmetic', operator: '-', type: BIGINT, args: [a, b] });
  const inRight = minus(inBoth, inLeft);
  const fewer: Expr = { kind: 'case', type: BIGINT, args: [compare(inLeft, '<', inRight), inLeft, inRight] };
  const over = operator === 'except' ? minus(inLeft, inRight) : fewer;
  return {
    columns,
    build: () =>
      project(
        { kind: 'expand', inputs: [of(both.build())], column: copy, over, keepsEmpty: false },
        columns.map(passThrough),
      ),
  };
}

/** The first side's rows that every other side has, or that none has. NULLs match each other. */
function matched(
  [first, ...others]: readonly BoundQuery[],
  operator: 'intersect' | 'except',
  binding: Binding,
): BoundQuery {
  const same = (left: ColumnExpr, right: ColumnExpr): Expr =>
    compare(
      comparedAs(left),
      binding.isNeverNull(left) || binding.isNeverNull(right) ? '=' : 'not distinct',
      comparedAs(right),
    );
  return others.reduce(({ columns, build }, other) => {
    const conditions = columns.map((column, i) => same(column, other.columns[i]));
    return {
      columns,
      build: () => join(operator === 'intersect' ? 'semi' : 'anti', build(), other.build(), conditions),
    };
  }, first);
}
