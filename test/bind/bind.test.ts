import { describe, expect, test } from 'vitest';
import { typeName } from '../../src/core/values/types.js';
import { withStarsExpanded } from '../../src/query/bind/bind.js';
import { printExpr } from '../../src/query/expr/print.js';
import { bind, catalog, nodesOf } from './support.js';

const nodes = (sql: string, kind: string, parameters?: unknown[]) =>
  nodesOf(bind(sql, { parameters }).plan).filter((node) => node.kind === kind);

const condition = (where: string, parameters: unknown[] = []) =>
  nodes(`SELECT 1 FROM t WHERE ${where}`, 'filter', parameters)[0].filters.map(printExpr).join(' AND ');

const matching = (code: string, text: string, position?: number) =>
  expect.objectContaining({ code, message: expect.stringContaining(text), ...(position && { position }) });

test.each([
  ['1', 'INT'],
  ['-2147483648', 'INT'],
  ['2147483648', 'BIGINT'],
  ['9223372036854775808', 'LARGEINT'],
  ['0.050', 'DECIMAL(3,3)'],
  ['1e3', 'DECIMAL(4,0)'],
  ['1e300', 'DOUBLE'],
  ['NULL', 'TEXT'],
  ['y + y', 'TINYINT'],
  ["a + '1'", 'INT'],
  ['a / b', 'BIGINT'],
  ['p + 0.001', 'DECIMAL(7,3)'],
  ['p * p', 'DECIMAL(10,4)'],
  ['p / 2', 'DOUBLE'],
  ['p::NUMERIC', 'DECIMAL(5,2)'],
  ['r * r', 'REAL'],
  ['r * 2', 'DOUBLE'],
  ['d + 1', 'DATE'],
  ['d - d', 'INT'],
  ["d + INTERVAL '1' DAY", 'TIMESTAMP'],
  ["coalesce(p, '1.234')", 'DECIMAL(6,3)'],
  ["CASE WHEN ok THEN s ELSE 'longer' END", 'TEXT'],
  ['count(s)', 'BIGINT'],
  ['sum(a)', 'BIGINT'],
  ['sum(b)', 'LARGEINT'],
  ['sum(p)', 'DECIMAL(38,2)'],
  ['avg(p)', 'DOUBLE'],
  ['max(s)', 'VARCHAR(4)'],
])('%s is %s', (expression, type) => {
  expect(typeName(bind(`SELECT ${expression} FROM t`).columns[0].type)).toBe(type);
});

test('names outputs as PostgreSQL does, and columns as they were defined', () => {
  const { columns } = bind('SELECT ID, t.A, a AS "X y", a + 1, abs(a), a::TEXT, CASE WHEN ok THEN 1 END FROM t');
  expect(columns.map(({ name }) => name)).toEqual(['Id', 'a', 'X y', '?column?', 'abs', 'a', 'case']);
});

describe('a comparison with a constant tests the uncast column', () => {
  test.each([
    ['a >= 10.5', 'a > 10'],
    ['10.5 >= a', 'a <= 10'],
    ["a = '20'", 'a = 20'],
    ['a < 2.5::DOUBLE', 'a <= 2'],
    ['p < -2.345', 'p <= -2.35'],
    ["p > '2.345'", 'p > 2.34'],
    ['p BETWEEN 0.7 - 0.1 AND 0.7 + 0.1', 'p >= 0.60 AND p <= 0.80'],
    ['y IN (300, 2, 1.5, 1.0)', 'y IN (1, 2)'],
    ["d < TIMESTAMP '2024-02-29 09:00'", "d <= '2024-02-29'"],
    ["d <= DATE '1998-12-01' - INTERVAL '90' DAY (3)", "d <= '1998-09-02'"],
    ["ts > DATE '2024-12-31'", "ts > '2024-12-31 00:00:00'"],
    ["s = 'longer'", "s = 'longer'"],
    ["s LIKE 'ab%'", "s >= 'ab' AND s < 'ac'"],
    ["s LIKE 'a!%' ESCAPE '!'", "s = 'a%'"],
    ["s LIKE 'a\u{10ffff}%'", "s >= 'a\u{10ffff}' AND s < 'b'"],
    ["s LIKE '\ud7ff%'", "s >= '\ud7ff' AND s < '\ue000'"],
  ])('%s', (where, expected) => {
    expect(condition(where)).toBe(expected);
  });
});

describe('parameters', () => {
  test.each([
    ['p = $1', 0.07, 'p = 0.07'],
    ['p > $1', 0.1 + 0.2, 'p > 0.30'],
    ['r = $1', 0.1, 'r = 0.1'],
    ['f < $1', 1e20, 'f < 1e+20'],
    ['b = $1', 2n ** 53n + 1n, 'b = 9007199254740993'],
    ['d >= $1', new Date('2024-02-29T00:00:00Z'), "d >= '2024-02-29'"],
    ['ok = $1', true, 'ok = true'],
    ['a = ANY($1)', [3, '1', 2n], 'a IN (1, 2, 3)'],
    ['a = ANY($1)', Int32Array.of(1, 2), 'a IN (1, 2)'],
    ['s = ANY($1::TEXT[])', '{a , "b,\\"c"}', `s IN ('a', 'b,"c')`],
  ])('%s with %s', (where, value, expected) => {
    expect(condition(where, [value])).toBe(expected);
  });

  test.each([
    ['b = $1', 2 ** 53, 'safe integer'],
    ['a = $1', undefined, 'undefined'],
    ['a = $1', {}, 'cannot compare INT with JSON'],
    ['a = $1', [1], 'cannot compare INT with INT[]'],
    ['a = ANY($1)', new Array(1), 'undefined'],
    ['s = $1', 5, 'cannot compare'],
    ['a = $2', 1, '$2'],
  ])('%s refuses %s', (where, value, message) => {
    expect(() => condition(where, [value])).toThrow(matching('invalid', message));
  });

  test.each([
    ['SELECT a + $1 FROM t WHERE d = $2 AND b = ANY($3) AND s LIKE $4 LIMIT $5', 'INT DATE BIGINT[] TEXT BIGINT'],
    ['INSERT INTO t (p, ok) VALUES ($1, $2)', 'DECIMAL(5,2) BOOLEAN'],
    ['INSERT INTO t (d) SELECT $1', 'DATE'],
  ])('learns the types in %s', (sql, expected) => {
    const parameterTypes = [];
    bind(sql, { parameters: null, parameterTypes });
    expect(parameterTypes.map((type) => typeName(type) + (type.array ? '[]' : '')).join(' ')).toBe(expected);
  });
});

describe('plans', () => {
  test('a scan lists only the columns used', () => {
    const [scan] = nodes('SELECT count(*) FROM t WHERE a = 5 AND b BETWEEN 1 AND a', 'scan');
    expect(scan.columns.map(({ source }) => source.name)).toEqual(['a', 'b']);
  });

  test.each([
    ['a IN (SELECT k FROM u)', 'semi'],
    ['NOT EXISTS (SELECT 1 FROM u WHERE k = a)', 'dependent anti'],
    ['id NOT IN (SELECT n FROM u)', 'anti'],
    ['a NOT IN (SELECT n FROM u)', 'single, anti'],
    ['id NOT IN (SELECT u.n FROM u AS v LEFT JOIN u ON false)', 'single, anti, left, left'],
    ['ok OR a IN (SELECT k FROM u)', 'mark'],
    ['a > ALL (SELECT k FROM u)', 'single'],
    ['a = (SELECT k FROM u WHERE n = id)', 'dependent single'],
  ])('%s joins by %s', (where, expected) => {
    const joins = nodes(`SELECT 1 FROM t WHERE ${where}`, 'join');
    expect(joins.map(({ type, dependent }) => (dependent ? `dependent ${type}` : type)).join(', ')).toBe(expected);
  });

  test('a WITH query is shared only if it is read twice', () => {
    expect(nodes('WITH w AS (SELECT a FROM t) SELECT * FROM w', 'shared')).toEqual([]);
    const [first, second] = nodes('WITH w AS (SELECT a FROM t) SELECT * FROM w, w AS v', 'shared');
    expect(first.id).toBe(second.id);
    expect(first.columns[0].id).not.toBe(second.columns[0].id);
  });

  test('a volatile operand is computed once', () => {
    const projects = nodes('SELECT CASE floor(random() * 2) WHEN 0 THEN 1 WHEN 1 THEN 2 END FROM t', 'project');
    const printed = projects.flatMap(({ outputs }) => outputs.map(({ expr }) => printExpr(expr))).join();
    expect(printed.match(/random/g)).toHaveLength(1);
  });
});

test.each([
  ['SELECT *, 1 FROM u AS "x`"', 'SELECT `x```.`k`, `x```.`s`, `x```.`n`, 1 FROM u AS "x`"'],
  ['SELECT v . * FROM (SELECT * FROM (SELECT 1 a)) v', 'SELECT `v`.`a` FROM (SELECT `a` FROM (SELECT 1 a)) v'],
  ['SELECT * FROM u JOIN u v USING (k, s)', 'SELECT `k`, `s`, `u`.`n`, `v`.`n` FROM u JOIN u v USING (k, s)'],
  ['TABLE u', 'SELECT `u`.`k`, `u`.`s`, `u`.`n` FROM u'],
])('a view stores %s with its stars spelled out', (sql, stored) => {
  expect(withStarsExpanded(sql, { catalog, parameters: [] })).toBe(stored);
});

// In these, ‸ marks where the error must point.
test.each([
  ['SELECT ‸okk FROM t', 'not_found', 'did you mean "ok"'],
  ['SELECT a FROM ‸tt', 'not_found', 'did you mean "t"'],
  ['SELECT ‸x.a FROM t', 'not_found', 'no table "x"'],
  ['SELECT ‸lenght(s) FROM t', 'not_found', 'did you mean "length"'],
  ['SELECT a::‸intger FROM t', 'not_found', 'did you mean "integer"'],
  ['SELECT ‸s FROM t, u', 'invalid', 'ambiguous'],
  ['SELECT 1 FROM t, ‸t', 'invalid', 'twice'],
  ['SELECT ‸a, count(*) FROM t', 'invalid', 'GROUP BY'],
  ['SELECT ‸a, sum(a) FROM t', 'invalid', 'GROUP BY'],
  ['SELECT (SELECT k FROM u WHERE k = ‸a) FROM t GROUP BY b', 'invalid', 'GROUP BY'],
  ['SELECT a FROM t WHERE ‸count(*) > 1', 'invalid', 'not allowed in WHERE'],
  ['SELECT sum(‸max(a)) FROM t', 'invalid', 'aggregate'],
  ['SELECT a FROM t WHERE ‸a', 'invalid', 'BOOLEAN'],
  ['SELECT a FROM t WHERE a ‸= s', 'invalid', 'INT with VARCHAR(4)'],
  ["SELECT a FROM t WHERE d = ‸'soon'", 'data', 'not a valid DATE'],
  ['SELECT 1 + 1 ‸/ 0', 'data', 'division by zero'],
  ["INSERT INTO t (s) VALUES ('a'), (‸'longer')", 'data', 'too long'],
  ['INSERT INTO t (y) VALUES (‸300)', 'data', 'out of range'],
  ['UPDATE t SET a = ‸s', 'invalid', 'column "a" is INT'],
  ['SELECT * FROM ‸stale', 'not_found', 'in view "stale"'],
  ['SELECT * FROM ‸loop', 'invalid', 'depends on itself'],
  ["SELECT INTERVAL '1 day' ‸% 2", 'invalid', 'INTERVAL'],
  ['SELECT ‸group_concat(a) FROM t', 'unsupported', 'group_concat'],
])('rejects %s', (marked, code, message) => {
  expect(() => bind(marked.replace('‸', ''))).toThrow(matching(code, message, marked.indexOf('‸')));
});

describe('size', () => {
  const repeated = (count: number, part: (i: number) => string, separator: string) =>
    Array.from({ length: count }, (_, i) => part(i)).join(separator);

  test.each([
    ['OR chain', `SELECT 1 FROM t WHERE ${repeated(50_000, (i) => `a = ${i}`, ' OR ')}`],
    ['IN list', `SELECT 1 FROM t WHERE a IN (${repeated(200_000, String, ',')})`],
    ['VALUES', `INSERT INTO t (a, s) VALUES ${repeated(100_000, (i) => `(${i}, 'x')`, ',')}`],
    ['UNION ALL', repeated(5000, (i) => `SELECT ${i}`, ' UNION ALL ')],
    ['list of aggregates', `SELECT ${repeated(1500, (i) => `sum(a + ${i})`, ',')} FROM t`],
    ['sum', `SELECT ${repeated(400, () => 'a', ' + ')} FROM t`],
    ['nest of calls', `SELECT ${'coalesce(a, '.repeat(480)}1${')'.repeat(480)} FROM t`],
    ['nest of subqueries', `SELECT ${'(SELECT '.repeat(80)}1${')'.repeat(80)}`],
  ])('a long %s binds', (_, sql) => {
    expect(bind(sql).columns.length).toBeGreaterThan(0);
  });

  test.each([
    ['WITH queries', `WITH w0 AS (SELECT 1) ${repeated(200, (i) => `, w${i + 1} AS (TABLE w${i})`, '')} TABLE w200`],
    ['NULLIF', `SELECT ${'nullif('.repeat(100)}a${', b)'.repeat(100)} FROM t`],
    ['NOT IN', `SELECT a FROM t WHERE ${'a NOT IN (SELECT k FROM u WHERE '.repeat(40)}true${')'.repeat(40)}`],
  ])('a nest of %s that is small as text but too large as a plan is refused', (_, sql) => {
    expect(() => bind(sql)).toThrow(matching('limit', 'more than'));
  });
});
