import { describe, expect, test } from 'vitest';
import { isComplete, parse } from '../../src/query/parse/parse.js';
import { SAMPLES } from './samples.js';

const tree = (sql: string) =>
  JSON.stringify(parse(sql), (key, value) =>
    key === 'position' || (key === 'text' && value === sql) ? undefined : value,
  );

function failureOf(sql: string) {
  try {
    parse(sql);
  } catch (error) {
    return error;
  }
  throw new Error(`${sql} parsed`);
}

test.each(SAMPLES)('parses %s', (sql) => {
  expect(parse(sql)).toHaveLength(sql.split(/;(?!')/).length);
});

test.each([
  ['a OR b AND NOT c = d', 'a OR (b AND (NOT (c = d)))'],
  ['a + b * c - d / e % f', '(a + (b * c)) - ((d / e) % f)'],
  ['-a::INT ^ 2', '(-(CAST(a AS INT))) ^ 2'],
  ['a || b + c LIKE d || e', '(a || (b + c)) LIKE (d || e)'],
  ['a BETWEEN b AND c AND d', '(a BETWEEN b AND c) AND d'],
  ['a = b IS NOT NULL', 'NOT ((a = b) IS NULL)'],
  ['a = b NOT IN (c)', 'a = (NOT (b IN (c)))'],
  ['a != b', 'a <> b'],
  ['a<-1', 'a < (-1)'],
  ['a OPERATOR(pg_catalog.~) b COLLATE pg_catalog.default', 'a ~ b'],
  ['a IN ((SELECT 1) UNION SELECT 2)', 'a IN (SELECT 1 UNION SELECT 2)'],
  ['1 UNION SELECT 2 INTERSECT SELECT 3', '1 UNION (SELECT 2 INTERSECT SELECT 3)'],
  ['1 FROM ((SELECT 1) LIMIT 1) x', '1 FROM (SELECT 1 LIMIT 1) AS x'],
  ['1 /* a /* nested */ comment */ x', '1 AS `x`'],
  [String.raw`E'\x41\303\251\u20ac\'\\'''`, String.raw`'Aé€''\'''`],
  ["$q$a'$$b$q$", "'a''$$b'"],
  ['?, ?', '$1, $2'],
])('reads %s as %s', (written, meant) => {
  expect(tree(`SELECT ${written}`)).toBe(tree(`SELECT ${meant}`));
});

test('gives each statement its text, parameters and hints', () => {
  expect(parse("; /*+ Set(A off) SET_VAR(b = 'x') */ SELECT $2 -- c\n; SELECT ';';;")).toMatchObject([
    {
      text: 'SELECT $2',
      parameterCount: 2,
      hints: [
        { name: 'a', value: 'off' },
        { name: 'b', value: 'x' },
      ],
    },
    { text: "SELECT ';'", position: 54, parameterCount: 0, hints: [] },
  ]);
});

test('reads the old options of COPY as the new', () => {
  expect(tree("COPY t FROM 'f' WITH CSV HEADER NULL AS ''")).toBe(
    tree("COPY t FROM 'f' (FORMAT csv, HEADER, NULL '')"),
  );
});

test('reads a Doris table', () => {
  expect(parse(SAMPLES.find((sql) => sql.includes('OLAP')))[0]).toMatchObject({
    table: { name: 'v' },
    ifNotExists: true,
    columns: [
      { name: 'day', notNull: true, comment: 'd' },
      {
        name: 'n',
        type: { name: 'int', modifiers: [11] },
        aggregation: 'sum',
        default: { expression: { kind: 'string', value: '0' } },
      },
    ],
    indexes: [{ name: 'i', column: { name: 'day' }, method: { name: 'bitmap' }, comment: 'c' }],
    key: { model: 'aggregate', columns: [{ name: 'day' }] },
    comment: 't',
    properties: [{ name: 'a', value: '1' }],
  });
});

// In these, ‸ marks where the error must point.
test.each([
  ['‸SELEC 1', 'did you mean "SELECT"'],
  ['SELECT a + ‸FROM t', 'expected an expression'],
  ['SELECT (1‸', 'the end of the input'],
  ["SELECT ‸'abc", 'unterminated quoted string'],
  ['SELECT 1 ‸/* x', 'unterminated comment'],
  ['SELECT ‸1x', '"1x"'],
  ['SELECT $1, ‸?', 'not both'],
  ['SELECT ‸$0', 'from $1'],
  ['SELECT ‸""', 'a name'],
  ['SELECT 1 = 2 ‸= 3', 'syntax error'],
  ['CREATE TABLE t (‸order INT)', 'reserved word'],
  ['SELECT ‸\u001b', String.raw`\u001b`],
  [String.raw`SELECT ‸E'\xff'`, 'not valid Unicode'],
])('rejects %s', (marked, message) => {
  expect(failureOf(marked.replace('‸', ''))).toMatchObject({
    code: 'syntax',
    position: marked.indexOf('‸'),
    message: expect.stringContaining(message),
  });
});

test.each([
  ['WITH RECURSIVE r AS (SELECT 1) CYCLE a SET b USING c SELECT 1', 'CYCLE'],
  ['SELECT sum(a) OVER (ROWS CURRENT ROW EXCLUDE TIES) FROM t', 'EXCLUDE'],
  ['SELECT * FROM t ASOF JOIN u ON true', 'ASOF'],
  ['SELECT * FROM t FOR UPDATE NOWAIT', 'NOWAIT'],
  ['SELECT a::INT[][] FROM t', 'arrays of arrays'],
  ['SELECT a COLLATE "en_US" FROM t', 'collations'],
  ['SELECT /*+ SeqScan(t) */ 1', 'SeqScan'],
  ['INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = 1', 'ON DUPLICATE KEY'],
  ['CREATE INDEX i ON t (a, b)', 'one index on each'],
  ['CREATE INDEX i ON t (a) WHERE a > 1', 'partial'],
  ['CREATE TABLE t (a INT CHECK (a > 0))', 'CHECK'],
  ['CREATE TABLE t (a INT) PARTITION BY RANGE (a) ()', 'PARTITION'],
  ['CREATE MATERIALIZED VIEW v AS SELECT 1', 'MATERIALIZED VIEW'],
  ['LISTEN news', 'LISTEN'],
])('refuses %s by name', (sql, feature) => {
  expect(failureOf(sql)).toMatchObject({ code: 'unsupported', message: expect.stringContaining(feature) });
});

describe('nesting', () => {
  const deep = 100_000;
  test.each([
    ['parentheses', `SELECT ${'('.repeat(deep)}1`],
    ['NOT', `SELECT ${'NOT '.repeat(deep)}a`],
    ['signs', `SELECT ${'- '.repeat(deep)}a`],
    ['sums', `SELECT a${' + a'.repeat(deep)}`],
    ['sums of sums', `SELECT ${'('.repeat(100)}a${`${' + a'.repeat(100)})`.repeat(100)}`],
    ['casts', `SELECT a${'::INT'.repeat(deep)}`],
    ['subqueries', 'SELECT * FROM ('.repeat(deep)],
    ['joins', `SELECT 1 FROM t${', t'.repeat(deep)}`],
    ['joins in parentheses', `SELECT 1 FROM ${'('.repeat(deep)}`],
    ['set operations', `SELECT 1${' EXCEPT SELECT 1'.repeat(deep)}`],
  ])('stops at too many %s', (_, sql) => {
    expect(failureOf(sql)).toMatchObject({ code: 'limit' });
  });
});

test.each([
  ['', true],
  ['SELECT 1; -- done', true],
  ['SELECT 1', false],
  ["SELECT ';", false],
  ['SELECT 1 -- ;', false],
  ['SELECT 1; /* ;', false],
  ['SELECT $$;', false],
  ['nonsense ¤ ;', true],
])('isComplete(%j) is %s', (sql, complete) => {
  expect(isComplete(sql)).toBe(complete);
});
