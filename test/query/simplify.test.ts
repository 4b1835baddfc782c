import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { BOOLEAN, DOUBLE, INT, TEXT } from '../../src/core/values/types.js';
import { complement, contains, setOfComparison, setOfValues } from '../../src/core/values/value-set.js';
import type { Value } from '../../src/core/values/values.js';
import type { Expr } from '../../src/query/expr/expr.js';
import { compare, isNull, not, within } from '../../src/query/expr/predicates.js';
import { printExpr } from '../../src/query/expr/print.js';
import { simplify, simplifyFilters } from '../../src/query/expr/simplify.js';
import { allOf, anyOf, column, constant } from '../../src/query/expr/trees.js';
import { rounds } from '../support/rounds.js';

const [a, b, flag] = [column(0, 'a', INT), column(1, 'b', INT), column(2, 'flag', BOOLEAN)];
const ROWS = [null, 0, 1, 2].flatMap((x) => [null, 0, 1, 2].flatMap((y) => [null, 0, 1].map((z) => [x, y, z])));

/** Three-valued logic, written the plain way. */
function evaluate(expr: Expr, row: Value[]): Value {
  if (expr.kind === 'column') return row[expr.id];
  if (expr.kind === 'constant') return expr.value;
  const values = expr.args.map((arg) => evaluate(arg, row));
  const [x, y] = values as number[];
  if (expr.kind === 'isNull') return Number(x === null);
  if (expr.kind === 'and' && values.includes(0)) return 0;
  if (expr.kind === 'or' && values.includes(1)) return 1;
  if (expr.kind === 'compare' && expr.operator === 'not distinct') return Number(x === y);
  if (values.includes(null)) return null;
  if (expr.kind === 'within') return Number(contains(expr.set, x));
  if (expr.kind !== 'compare') return expr.kind === 'not' ? 1 - x : x;
  return Number(
    { '=': x === y, '<>': x !== y, '<': x < y, '<=': x <= y, '>': x > y, '>=': x >= y }[expr.operator as string],
  );
}

const operand = fc.constantFrom<Expr>(a, b, a, b, constant(1, INT), constant(null, INT));
const comparison = fc.constantFrom('=', '<>', '<', '<=', '>', '>=');
const { predicate } = fc.letrec<{ predicate: Expr }>((tie) => ({
  predicate: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(
      fc.constantFrom<Expr>(flag, constant(0, BOOLEAN), constant(1, BOOLEAN), constant(null, BOOLEAN)),
      operand.map(isNull),
      fc.tuple(operand, comparison, fc.nat(2)).map(([x, operator, y]) => within(x, setOfComparison(operator, y))),
      fc.tuple(operand, fc.oneof(comparison, fc.constant('not distinct')), operand).map((args) => compare(...args)),
    ),
    tie('predicate').map(not),
    fc.array(tie('predicate'), { minLength: 2, maxLength: 3 }).map(allOf),
    fc.array(tie('predicate'), { minLength: 2, maxLength: 3 }).map(anyOf),
    fc
      .tuple(tie('predicate'), tie('predicate'), tie('predicate'))
      .map(([x, y, z]) => anyOf([allOf([x, y]), allOf([z, x])])),
  ),
}));

describe('simplify', () => {
  it('keeps the value of a predicate, and the rows of a filter', () => {
    const check = (expr: Expr) => {
      const values = (of: Expr) => ROWS.map((row) => evaluate(of, row));
      const kept = (of: Expr) => values(of).map((value) => value === 1);
      expect(values(simplify(expr))).toEqual(values(expr));
      expect(kept(allOf(simplifyFilters([expr])))).toEqual(kept(expr));
    };
    fc.assert(fc.property(predicate, check), { seed: 1, numRuns: rounds(500) });
  });

  const is = (x: Expr, operator: '=' | '<' | '>', value: number) => within(x, setOfComparison(operator, value));
  const random: Expr = { kind: 'call', name: 'random', type: DOUBLE, args: [] };

  it.each([
    [not(anyOf([is(a, '<', 1), is(a, '>', 5), isNull(b)])), '(a >= 1 AND a <= 5) AND (b IS NOT NULL)'],
    [anyOf([is(a, '=', 3), is(a, '=', 1)]), 'a IN (1, 3)'],
    [
      anyOf([allOf([compare(a, '=', b), flag]), allOf([isNull(a), compare(a, '=', b)])]),
      '(a = b) AND (flag OR (a IS NULL))',
    ],
    [allOf([is(random, '<', 0.5), is(random, '>', 0.5)]), '(random() < 0.5) AND (random() > 0.5)'],
  ])('gives the expected form %#', (expr, printed) => {
    expect(printExpr(simplify(expr))).toBe(printed);
  });
});

describe('printExpr', () => {
  it('cuts long lists short', () => {
    const set = complement(setOfValues(Array.from({ length: 25 }, (_, i) => i)));
    expect(printExpr(within(a, set))).toBe('a NOT IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, ... 15 more)');
  });

  it('escapes quotes and control characters', () => {
    expect(printExpr(constant("it's\u001b[0m", TEXT))).toBe("'it''s\\x1b[0m'");
  });
});
