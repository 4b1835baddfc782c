import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BitloomError } from '../../src/core/errors.js';
import { withDictionary } from '../../src/core/sorting/rank.js';
import { BIGINT, BOOLEAN, DOUBLE, decimal, INT, TEXT, TIMESTAMP } from '../../src/core/values/types.js';
import { exact, MICROS_PER_DAY, typeBounds } from '../../src/core/values/values.js';
import { valuesOf } from '../../src/core/vectors/vector.js';
import { vectorOf } from '../../src/core/vectors/vector-builder.js';
import { allocateNew } from '../../src/core/vectors/vector-ops.js';
import { frameOf } from '../../src/query/compile/frame.js';
import { interpret } from '../../src/query/compile/interpret.js';
import { layoutOfVector } from '../../src/query/compile/layout.js';
import { isAllInLoop } from '../../src/query/compile/placement.js';
import { Projector } from '../../src/query/compile/projector.js';
import { tabulatingScope } from '../../src/query/compile/tabulate.js';
import { castTo, column, constant } from '../../src/query/expr/trees.js';
import { scalarFunction } from '../../src/query/functions/catalogue.js';
import { DATE_FIELDS } from '../../src/query/functions/date-fields.js';
import { rounds } from '../support/rounds.js';

const ROWS = 4;
const MONEY = decimal(12, 2);
const oneOf = fc.constantFrom;
const small = fc.integer({ min: -12, max: 12 });
const near = (...powers) =>
  fc
    .tuple(oneOf(...powers), oneOf(0n, 1n, 2n), fc.boolean())
    .map(([power, less, isNegative]) => exact(isNegative ? less - 2n ** power : 2n ** power - 1n - less));

const textOf = (...units) => fc.string({ unit: oneOf(...units), maxLength: 40, size: 'max' });

/** Each has a column, whose id is its place here. */
const KINDS = {
  int: [INT, fc.oneof(small, small, near(31n))],
  big: [BIGINT, fc.oneof(small, near(31n, 32n, 53n, 54n, 63n))],
  money: [
    MONEY,
    fc.oneof(
      small.map((n) => n * 25 + 0),
      fc.integer(),
      oneOf(10 ** 12 - 1),
    ),
  ],
  float: [
    DOUBLE,
    oneOf(0, -0, 0.5, -0.5, 0.49999999999999994, 2.5, -3.5, 9, 2 ** 52 + 1, 1e308, NaN, Infinity, -Infinity),
  ],
  text: [
    TEXT,
    fc.oneof(textOf('a', 'a', 'é', '😀', ' ', 'ΐ', 'Σ'), textOf('a', 'a', 'Z', 'z', '@', '[', ' ', '\x01', '\x04')),
  ],
  time: [
    TIMESTAMP,
    fc
      .tuple(fc.integer({ min: -400, max: 400 }), oneOf(0, -1, 45_296_789_012))
      .map(([day, micros]) => day * MICROS_PER_DAY + micros),
  ],
};

const typed = (type, name, ...args) => ({ kind: 'call', name, type, args });

function call(name, ...args) {
  const { parameterTypes, type } = scalarFunction(name).resolve(
    args.map((arg) => arg.type),
    args.map((arg) => arg.value),
  );
  return typed(type, name, ...args.map((arg, i) => castTo(parameterTypes[i], arg)));
}

const made = (make, ...parts) => fc.tuple(...parts).map((values) => make(...values));
const texts = (...values) => oneOf(...values.map((value) => constant(value, TEXT)));
const places = fc.integer({ min: -2, max: 4 }).map((n) => constant(n, INT));
const separators = texts('', 'a', 'aa', ' ', 'é', 'a😀', '\x01', 'a a');
const units = texts(...DATE_FIELDS.keys());
const periods = texts(...[...DATE_FIELDS.keys()].filter((name) => DATE_FIELDS.get(name).truncate));
const ROUNDERS = ['round', 'trunc', 'floor', 'ceil'];

function trees(depth) {
  const leaves = Object.entries(KINDS).map(([name, [type, value]], id) => {
    const read = fc.constant(column(id, name, type));
    return [
      name,
      fc.oneof(
        read,
        read,
        fc.option(value, { freq: 12 }).map((each) => constant(each, type)),
      ),
    ];
  });
  if (depth === 0) return Object.fromEntries(leaves);
  const below = trees(depth - 1);
  const { int, big, money, float, text, time } = below;
  const anyType = (same) => [
    made(call, oneOf('greatest', 'least'), same, same, same),
    made((a, b) => ({ kind: 'coalesce', type: a.type, args: [a, b] }), same, same),
    made(
      (operator, a, b, c) => ({
        kind: 'case',
        type: a.type,
        args: [{ kind: 'compare', type: BOOLEAN, operator, args: [a, b] }, c, a],
      }),
      oneOf('=', '<', '>='),
      same,
      same,
      same,
    ),
  ];
  const numeric = (same, ...operators) => [
    made(call, oneOf('abs', 'sign', ...ROUNDERS), same),
    made(call, oneOf('round', 'trunc'), same, places),
    made(call, oneOf('mod'), same, same),
    made(
      (operator, a, b) => ({ kind: 'arithmetic', type: a.type, operator, args: [a, b] }),
      oneOf(...operators),
      same,
      same,
    ),
  ];
  const integer = (same) => [
    ...numeric(same, '+', '-', '*', '/', '%'),
    made(call, oneOf('bitand', 'bitor', 'bitxor'), same, same),
    made(call, oneOf('bit_shift_right'), same, places),
  ];
  const quotients = (type, suffix) =>
    made(
      (name, ...args) => typed(type, `quotient.${name}${suffix}`, ...args),
      oneOf(...ROUNDERS),
      fc.oneof(int, big),
      int,
      places,
    );
  const branches = {
    int: [
      ...integer(int),
      big,
      quotients(INT, '.cast'),
      made(call, oneOf('length', 'octet_length', 'ascii'), text),
      made(call, oneOf('starts_with', 'ends_with', 'contains', 'strpos'), text, fc.oneof(text, separators)),
    ],
    big: [...integer(big), int, made(typed, oneOf(BIGINT), oneOf('operand.abs', 'operand.negate'), int)],
    money: [
      ...numeric(money, '+', '-'),
      quotients(MONEY, '.cast'),
      made(typed, oneOf(MONEY), oneOf('quotient.cast'), money, money),
    ],
    float: [
      ...numeric(float, '+', '*', '/'),
      quotients(DOUBLE, ''),
      made(call, oneOf('sqrt', 'ln', 'exp', 'sin'), float),
      made(call, oneOf('power', 'log'), float, float),
      made(call, oneOf('date_part'), units, time),
      made(
        call,
        oneOf(...DATE_FIELDS.keys()).map((name) => `extract_${name}`),
        time,
      ),
    ],
    text: [
      made(call, oneOf('left', 'right', 'substring'), text, fc.oneof(places, int)),
      made(call, oneOf('substring'), text, fc.oneof(places, int), fc.oneof(places, int)),
      made(call, oneOf('upper', 'lower', 'btrim', 'reverse', 'md5'), text),
      made(call, oneOf('btrim', 'ltrim', 'rtrim'), text, separators),
      made(call, oneOf('textcat', 'concat', 'concat_ws'), text, text, separators),
      made(
        call,
        oneOf('lpad', 'rpad'),
        text,
        oneOf(0, 3, 30).map((n) => constant(n, INT)),
        separators,
      ),
      int,
      big,
      money,
      made(call, oneOf('replace'), text, separators, separators),
      made((whole, at, place) => call('array.at', call('string_split', whole, at), place), text, separators, places),
      made(call, oneOf('split_part'), text, separators, places),
      made(
        (name, ...args) => call('array_to_string', call(name, ...args), constant('|', TEXT)),
        oneOf('string_split', 'string_to_array'),
        text,
        separators,
      ),
      made(call, oneOf('to_char'), time, texts('YYYY-MM', 'Dy "HH" IW', 'DD am', 'MM MI')),
      time,
    ],
    time: [made(call, oneOf('date_trunc'), periods, time)],
  };
  return Object.fromEntries(
    leaves.map(([name, leaf]) => [
      name,
      fc.oneof(leaf, ...anyType(below[name]), ...branches[name]).map((expr) => castTo(KINDS[name][0], expr)),
    ]),
  );
}

function outcomeOf(compute) {
  try {
    return compute();
  } catch (error) {
    if (error instanceof BitloomError) return error;
    throw error;
  }
}

function scopeOver(vectors, expectedRows) {
  const scope = tabulatingScope(expectedRows);
  for (const [id, [type]] of Object.values(KINDS).entries()) scope.define(id, layoutOfVector(vectors[id], type));
  return scope;
}

test('loops give the values and the errors that the interpreter does, within the layouts that they promise', () => {
  const exprs = fc.oneof(...[1, 2, 3].flatMap((depth) => Object.values(trees(depth))));
  const table = fc.tuple(
    ...Object.values(KINDS).map(([, value]) =>
      fc.array(fc.option(value, { freq: 8 }), { minLength: ROWS, maxLength: ROWS }),
    ),
  );
  fc.assert(
    fc.property(exprs, table, fc.boolean(), oneOf(0, 4000), (expr, columns, isCoded, expectedRows) => {
      const vectors = Object.values(KINDS).map(([type], id) => {
        const vector = vectorOf(columns[id], type);
        return isCoded && type === TEXT ? withDictionary(vector) : vector;
      });
      const functionOf = (node) =>
        node.kind === 'column' ? (row) => columns[node.id][row] : interpret(node, functionOf);
      const expected = Array.from({ length: ROWS }, (_, row) => outcomeOf(() => functionOf(expr)(row)));
      const projector = new Projector(scopeOver(vectors, expectedRows), expr);
      const actual = outcomeOf(() =>
        valuesOf(projector.apply(frameOf(new Map(vectors.entries()), ROWS), allocateNew), expr.type),
      );
      // Where several parts fail, which is met first is left open.
      if (expected.some((value) => value instanceof Error)) return void expect(actual).toBeInstanceOf(BitloomError);
      expect(actual).toEqual(expected);
      const { nullable, min, max } = projector.layout;
      expect(
        expected.filter((value) => (value === null ? !nullable : expr.type !== TEXT && (value < min || value > max))),
      ).toEqual([]);
    }),
    { seed: 15, numRuns: rounds(1200), endOnFailure: true },
  );
});

test.each([
  ['month', 1, 12],
  ['hour', 0, 23],
])('the %s of a timestamp is found in the loop, with tight bounds', (field, min, max) => {
  const scope = tabulatingScope(1e6);
  scope.define(0, layoutOfVector(vectorOf([0, 1000 * MICROS_PER_DAY], TIMESTAMP), TIMESTAMP));
  const expr = call(`extract_${field}`, column(0, 'at', TIMESTAMP));
  expect(isAllInLoop(scope, expr)).toBe(true);
  expect(scope.layoutOf(expr)).toMatchObject({ nullable: false, min, max });
});

/** Holds the loop of an expression to the interpreter. Each column is a type and its values. */
function expectSameInLoop(expr, ...columns) {
  const vectors = columns.map(([type, values]) => vectorOf(values, type));
  const scope = tabulatingScope(0);
  for (const [id, [type]] of columns.entries()) scope.define(id, layoutOfVector(vectors[id], type));
  expect(isAllInLoop(scope, expr)).toBe(true);
  const functionOf = (node) =>
    node.kind === 'column' ? (row) => columns[node.id][1][row] : interpret(node, functionOf);
  const { length } = vectors[0];
  const result = new Projector(scope, expr).apply(frameOf(new Map(vectors.entries()), length), allocateNew);
  const run = functionOf(expr);
  expect(valuesOf(result, expr.type)).toEqual(Array.from({ length }, (_, row) => run(row)));
}

const sampleOf = (value, seed) => fc.sample(fc.option(value, { freq: 30 }), { seed, numRuns: rounds(4000) });
const wordsOf = (maxLength, ...units) => fc.string({ unit: oneOf(...units), maxLength, size: 'max' });
const twoTexts = [column(0, 'text', TEXT), column(1, 'sought', TEXT)];

test.each([false, true])('a LIKE pattern may differ from row to row (ignoring case: %s)', (ignoreCase) => {
  const like = { kind: 'like', type: BOOLEAN, args: twoTexts, ignoreCase };
  for (const letters of [
    ['a', 'A', '@', '`'],
    ['k', 'K', '\u212a', 'é', 'É', '😀'],
  ]) {
    const patterns = wordsOf(6, ...letters, '%', '%', '%', '_', '_', '\\%', '\\\\');
    expectSameInLoop(like, [TEXT, sampleOf(wordsOf(5, ...letters, '%', '\\'), 1)], [TEXT, sampleOf(patterns, 2)]);
  }
  const long = 'a'.repeat(500);
  expectSameInLoop(like, [TEXT, [long, `${long}b`]], [TEXT, Array(2).fill(`%${long.slice(400)}b`)]);
  expect(() => expectSameInLoop(like, [TEXT, ['b', 'b']], [TEXT, ['b', 'a\\']])).toThrow(
    'must not end with its escape',
  );
});

test.each(['strpos', 'contains'])('%s seeks text of any length that differs from row to row', (name) => {
  const [haystacks, needles] = [6, 2].map((length) =>
    wordsOf(length, 'a', 'é', 'é'.repeat(40), `${'a'.repeat(250)}😀`),
  );
  expectSameInLoop(call(name, ...twoTexts), [TEXT, sampleOf(haystacks, 3)], [TEXT, sampleOf(needles, 4)]);
});

test('loops spell timestamps of every year', () => {
  const { min, max } = typeBounds(TIMESTAMP);
  const moment = fc
    .tuple(fc.bigInt(BigInt(min), BigInt(max)), oneOf(1n, 100n, 1000n, 1_000_000n, 3_600_000_000n))
    .map(([micros, unit]) => exact((micros / unit) * unit));
  const [at, moments] = [column(0, 'at', TIMESTAMP), [TIMESTAMP, [min, max, ...sampleOf(moment, 5)]]];
  expectSameInLoop(castTo(TEXT, at), moments);
  for (const [name, template] of [
    ['to_char', 'FMYYYY YY Month FMDD Dy D HH12 FMMI SS.MS am'],
    ['strftime', '%c.%f é %e %-H %A'],
    ['date_format', '%c/%e %l %r'],
  ])
    expectSameInLoop(call(name, at, constant(template, TEXT)), moments);
});
