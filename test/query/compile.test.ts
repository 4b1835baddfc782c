import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { withDictionary } from '../../src/core/sorting/rank.js';
import { BIGINT, BOOLEAN, DOUBLE, INT, LARGEINT, TEXT } from '../../src/core/values/types.js';
import { complement, contains, setOfComparison, setOfValues, union } from '../../src/core/values/value-set.js';
import { exact } from '../../src/core/values/values.js';
import { valuesOf } from '../../src/core/vectors/vector.js';
import { vectorOf } from '../../src/core/vectors/vector-builder.js';
import { evaluate, matchingRows } from '../../src/query/compile/evaluate.js';
import { within } from '../../src/query/expr/predicates.js';
import { column, constant } from '../../src/query/expr/trees.js';
import { rounds } from '../support/rounds.js';

const SEEDED = { seed: 20, numRuns: rounds(400) };
const rowsWhere = (values, holds) => values.flatMap((value, row) => (value !== null && holds(value) ? [row] : []));
const matching = (filter, vector) => [...matchingRows(filter, new Map([[0, vector]]), vector.length)];

describe('LIKE', () => {
  const text = (alphabet, maxLength) => fc.string({ unit: fc.constantFrom(...alphabet), maxLength });
  const asRegExp = (pattern, ignoreCase) => {
    const parts = { '%': '.*', _: '.', '\\%': '%' };
    const source = pattern.replace(/\\%|[%_]/g, (token) => parts[token]);
    return new RegExp(`^${source}$`, ignoreCase ? 'iu' : 'u');
  };

  test('agrees with a regular expression, on plain and on dictionary text', () => {
    const values = fc.array(fc.option(text(['a', 'a', 'b', 'B', '😀', 'é', '%'], 14)), { maxLength: 60, size: 'max' });
    const pattern = text(['a', 'a', 'ab', 'b', 'B', 'é', '😀', '%', '%', '_', '\\%'], 6);
    fc.assert(
      fc.property(values, pattern, fc.boolean(), fc.boolean(), (rows, middle, anywhere, ignoreCase) => {
        const source = anywhere ? `%${middle}%` : middle;
        const like = { kind: 'like', type: BOOLEAN, ignoreCase, args: [column(0, 'c', TEXT), constant(source, TEXT)] };
        const expected = rowsWhere(rows, (value) => asRegExp(source, ignoreCase).test(value));
        expect(matching(like, vectorOf(rows, TEXT))).toEqual(expected);
        if (rows.length > 0) expect(matching(like, withDictionary(vectorOf(rows, TEXT)))).toEqual(expected);
      }),
      { ...SEEDED, numRuns: rounds(800) },
    );
  });
});

describe('a test against a set of values', () => {
  const scalars = {
    'small integers': [INT, fc.integer({ min: -40, max: 40 })],
    'scattered integers': [BIGINT, fc.integer({ min: -9, max: 9 }).map((n) => n * 2 ** 40 + 0)],
    'wide integers': [LARGEINT, fc.bigInt({ min: -9n, max: 9n }).map((n) => exact(n ** 21n))],
    floats: [DOUBLE, fc.constantFrom(Number.NaN, -Infinity, Infinity, 0, 0.5, -1, 1e300)],
    text: [TEXT, fc.constantFrom('', 'a', 'ab', 'b', '～', '😀', 'abcdefgh')],
  };

  test.each(Object.entries(scalars))('of %s agrees with the set', (_, [type, scalar]) => {
    const comparison = fc.tuple(fc.constantFrom('<', '<=', '>', '>='), scalar).map(([op, v]) => setOfComparison(op, v));
    const sets = fc.array(fc.oneof(fc.array(scalar, { maxLength: 9 }).map(setOfValues), comparison), { maxLength: 2 });
    fc.assert(
      fc.property(
        fc.array(fc.option(scalar), { maxLength: 40, size: 'max' }),
        sets,
        fc.boolean(),
        (rows, parts, negate) => {
          const set = negate ? complement(union(parts)) : union(parts);
          const expected = rowsWhere(rows, (value) => parts.some((part) => contains(part, value)) !== negate);
          expect(matching(within(column(0, 'c', type), set), vectorOf(rows, type))).toEqual(expected);
        },
      ),
      SEEDED,
    );
  });
});

describe('exact arithmetic', () => {
  const operations = {
    '+': (a, b) => a + b,
    '-': (a, b) => a - b,
    '*': (a, b) => a * b,
    '/': (a, b) => a / b,
    '%': (a, b) => a % b,
  };
  const near = fc.tuple(
    fc.constantFrom(0n, 26n, 31n, 52n, 53n, 62n),
    fc.bigInt({ min: -2n, max: 2n }),
    fc.constantFrom(1n, -1n),
  );
  const integer = near.map(([power, offset, sign]) => sign * (2n ** power + offset));

  test.each(Object.keys(operations))(
    '%s agrees with bigint on both sides of 2^53, and reports overflow',
    (operator) => {
      fc.assert(
        fc.property(fc.array(fc.tuple(integer, integer), { minLength: 1, maxLength: 3 }), (pairs) => {
          const columns = new Map(
            [0, 1].map((side) => [
              side,
              vectorOf(
                pairs.map((pair) => exact(pair[side])),
                BIGINT,
              ),
            ]),
          );
          const expr = {
            kind: 'arithmetic',
            operator,
            type: BIGINT,
            args: [column(0, 'a', BIGINT), column(1, 'b', BIGINT)],
          };
          const run = () => valuesOf(evaluate(expr, columns, pairs.length), BIGINT);
          if ('/%'.includes(operator) && pairs.some(([, b]) => b === 0n))
            return void expect(run).toThrow('division by zero');
          const expected = pairs.map(([a, b]) => operations[operator](a, b));
          if (expected.some((value) => BigInt.asIntN(64, value) !== value))
            expect(run).toThrow('out of range for BIGINT');
          else expect(run()).toEqual(expected.map(exact));
        }),
        SEEDED,
      );
    },
  );
});

test('a list of short texts matches those alone', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'a', 'a', '\0', '\x07', 'é'), maxLength: 9 });
  const texts = fc.array(text, { maxLength: 17, size: 'max' });
  fc.assert(
    fc.property(texts, texts, (listed, others) => {
      const rows = [...listed, null, ...others, ...listed.map((value) => value.padEnd(256 + value.length, '\0'))];
      const found = matching(within(column(0, 'c', TEXT), setOfValues(listed)), vectorOf(rows, TEXT));
      expect(found).toEqual(rowsWhere(rows, (value) => listed.includes(value)));
    }),
    SEEDED,
  );
});

test('length and substring count characters, not bytes', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'é', '～', '😀'), maxLength: 20, size: 'max' });
  fc.assert(
    fc.property(fc.array(text, { minLength: 1 }), fc.integer({ min: 1, max: 22 }), fc.nat(12), (rows, from, length) => {
      const call = (name, type, ...args) =>
        valuesOf(
          evaluate(
            { kind: 'call', name, type, args: [column(0, 'c', TEXT), ...args] },
            new Map([[0, vectorOf(rows, TEXT)]]),
            rows.length,
          ),
          type,
        );
      expect(call('length', INT)).toEqual(rows.map((row) => [...row].length));
      const expected = rows.map((row) => [...row].slice(from - 1, from - 1 + length).join(''));
      expect(call('substring', TEXT, constant(from, INT), constant(length, INT))).toEqual(expected);
    }),
    SEEDED,
  );
});

test('text that looks like code stays text', () => {
  const hostile = "*/ '); throw 1; // `\n";
  expect(matching(within(column(0, hostile, TEXT), setOfValues([hostile])), vectorOf(['x', hostile], TEXT))).toEqual([
    1,
  ]);
});
