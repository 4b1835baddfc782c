import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { temporaryDatabase } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';
import { rounds, SEED } from '../support/rounds.js';

const SETUP = `CREATE TABLE t AS SELECT n::INT AS id, nullif(n * n % 7, 0)::INT AS g, nullif(n * 31 % 11, 5)::INT AS v,
  'k' || nullif(n * 17 % 13, 5) AS s, nullif(n % 6, 1)::DOUBLE / 4 AS f, nullif(n / 3, 0)::INT AS parent
  FROM generate_series(1::BIGINT, 60) x(n)`;

async function compare(queries: readonly string[]) {
  const db = await temporaryDatabase(SETUP);
  const oracle = await Oracle.open();
  onTestFinished(() => oracle.close());
  await oracle.run(SETUP);
  for (const sql of queries) expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
}

/** Fills each `{a|b}` of the template with one of its choices. */
function randomQueries(template: string, count: number): string[] {
  const parts = template.split(/[{}]/).map((part, i) => fc.constantFrom(...(i % 2 ? part.split('|') : [part])));
  const options = {
    seed: SEED,
    numRuns: rounds(count),
  };
  return fc.sample(fc.tuple(...parts), options).map((chosen) => chosen.join(''));
}

test('the short forms of a select list equal DuckDB', () =>
  compare([
    'SELECT * EXCLUDE (g, S) REPLACE (v + id AS v) FROM t',
    'SELECT a.* EXCLUDE id, b.* REPLACE -b.id AS id FROM t a JOIN t b ON a.id = b.parent',
    'SELECT * EXCLUDE (a.id, g) FROM t a JOIN t b ON a.id = b.parent',
    'SELECT v + 1 AS a, a * 2 AS b, a + b, FROM t',
    'SELECT id + 100 AS v, v + 1 FROM t',
    'SELECT g + 1 AS k, k * 2 AS d, sum(v) AS total, total + d, rank() OVER (ORDER BY total) FROM t GROUP BY g',
    'SELECT id * 7 % 61 AS k FROM t ORDER BY -k LIMIT 3',
    "SELECT ([v, 2])[1], id = ANY([1, 2]), (['a', s])[2] FROM t",
    'FROM t WHERE id IN (FROM t SELECT g) UNION ALL FROM (FROM t ORDER BY id LIMIT 2)',
    'SELECT 1,',
  ]));

test('a volatile output that is used again is computed once', async () => {
  const db = await temporaryDatabase(SETUP);
  const { rows } = await db.query('SELECT random() AS r, r AS same, r + same AS twice FROM t');
  expect(rows).toEqual(rows.map(({ r }) => ({ r, same: r, twice: 2 * r })));
  expect(new Set(rows.map(({ r }) => r)).size).toBe(60);
});

test('INTERSECT ALL and EXCEPT ALL equal DuckDB', () => {
  const side = 'SELECT {g|v|id % 3|NULL::INT}, {s|s|NULL::TEXT} FROM t WHERE id {> 0|> 20|< 40|< 0}';
  const operator = '{INTERSECT ALL|EXCEPT ALL}';
  return compare(randomQueries(`${side} ${operator} ${side} {EXCEPT ALL|UNION ALL} ${side}`, 16));
});

test('LATERAL and correlated limits equal DuckDB', () => {
  const rows = 'FROM t u WHERE {u.g = a.g|u.parent = a.id|u.v < a.v|u.s = a.s AND u.id <> a.id|u.id < 4}';
  const top = `${rows} ORDER BY {u.v|u.s DESC|u.f + a.id}, u.id {LIMIT 1|LIMIT 3|LIMIT 2 OFFSET 1|OFFSET 4|LIMIT 0}`;
  const outer = '{| WHERE x.n > 3| WHERE x.n IS NULL| WHERE a.id < 9| WHERE x.n = a.v}';
  const joined = (query) =>
    `SELECT a.id, x.* FROM t a {JOIN|LEFT JOIN} LATERAL (${query}) x(n, m) ON {true|true|x.n > a.g|x.n = a.v}${outer}`;
  return compare(
    [
      ...randomQueries(joined(`SELECT {u.v|a.v|u.id + a.id|1}, u.s ${top}`), 30),
      ...randomQueries(joined(`SELECT {u.v|a.v|1}, {u.s|a.s} ${rows}`), 15),
      ...randomQueries(joined(`SELECT {count(*)|max(u.v) + a.g}, min(u.s) ${rows} {|GROUP BY u.g}`), 20),
      ...randomQueries(`SELECT id, v IN (SELECT u.v ${top}) FROM t a`, 8),
    ]
      .map((sql) => sql.replace(/LEFT JOIN (.*) ON x\.n > a\.g/, 'LEFT JOIN $1 ON true'))
      .concat(
        'SELECT id, y, z FROM t, LATERAL (SELECT v + 1 AS y) p CROSS JOIN LATERAL (SELECT y * g AS z) q',
        'SELECT a.id, b.id, z FROM t a, t b JOIN LATERAL (SELECT a.v + b.v AS z) q ON z = 3',
        'SELECT id, k FROM t, LATERAL (VALUES (g), (v)) p(k)',
        'SELECT id, k FROM t, LATERAL (SELECT g UNION SELECT v) p(k)',
        'SELECT a.id, k FROM t a, LATERAL ((SELECT id FROM t WHERE g = a.g ORDER BY id DESC LIMIT 4 OFFSET 1) LIMIT 9) p(k)',
      ),
  );
});

test('a function inside a join reads the items of FROM before that join', () =>
  compare([
    'SELECT a.id, e, b.s FROM t a, unnest([a.g, a.v]) x(e) JOIN t b ON b.id = e',
    'SELECT a.id, e, b.s FROM t a, generate_series(1, a.g) x(e) LEFT JOIN t b ON b.parent = e + 18',
    'SELECT a.id, e, b.id FROM t a, t b JOIN unnest([a.g, b.v]) x(e) ON b.id = e',
    // The nearest `g` is that of `b`, not that of the enclosing query.
    'SELECT id, (SELECT count(*) FROM t b, generate_series(1, g) x(e) JOIN (VALUES (2)) c(n) ON n = e) FROM t',
  ]));

test('the first rows of each partition equal DuckDB', () => {
  const lead =
    "{v|s|f|g|id % 2|CASE WHEN v = 3 THEN 'NaN' WHEN v = 4 THEN '-inf' ELSE f END} {ASC|DESC} NULLS {FIRST|LAST}";
  const call = `{rank|row_number}() OVER (PARTITION BY {g|g|s|v > 4|id % 3 - 1} ORDER BY ${lead}, id)`;
  return compare(randomQueries(`FROM (SELECT id, s, ${call} AS r FROM t) x WHERE r {<= 2|< 4|= 3|IN (1, 3)|> 2}`, 24));
});

test('WITH RECURSIVE equals DuckDB', () => {
  const start = "SELECT id, 0, {s|'x'} FROM t WHERE {id = 1|id < 4|g = 2|id < 0}";
  const steps = [
    'SELECT t.id, d + 1, {p|t.s|concat(p, t.s)} FROM r JOIN t ON {t.parent = r.n|t.id = r.n + 1|t.id = r.n + r.d} WHERE d < 20',
    'SELECT {n + 1|n * 2 % 7|nullif(n, 3)}, d + 1, {p|concat(p, n)|NULL} FROM r WHERE d < {3|30}',
    'SELECT coalesce(x.m, n + 1), d + 1, p FROM r LEFT JOIN (SELECT v, max(id) % 11 AS m FROM t GROUP BY v) x ON x.v = n WHERE d < 12',
    'SELECT n + 1, d + 1, p FROM r WHERE d < 14 AND {|NOT} EXISTS (SELECT 1 FROM t WHERE {id = n|id = n + 50|id > n * 5})',
    'SELECT n + 1, d + 1, (SELECT min(s) FROM t WHERE id > n + d) FROM r WHERE d < 11',
  ];
  const reader =
    '{FROM r|SELECT d, count(*) FROM r GROUP BY d|FROM r a JOIN r b USING (n, d) WHERE d < 3|SELECT p FROM r WHERE d = 2}';
  return compare([
    ...steps.flatMap((step) =>
      randomQueries(`WITH RECURSIVE r(n, d, p) AS (${start} {UNION|UNION ALL} ${step}) ${reader}`, 5),
    ),
    `WITH RECURSIVE r(n, big, x) AS (SELECT 1::BIGINT, 1::LARGEINT, 0::DOUBLE
      UNION SELECT n + 1, big * 7, f FROM r JOIN t ON id = n WHERE n < 40) FROM r`,
    'WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT (n * 3 + 1) % 17 FROM r) FROM r',
    'WITH RECURSIVE r(n, s) AS (SELECT g, s FROM t UNION SELECT t.v, t.s FROM r JOIN t ON t.g = r.n) FROM r',
    'WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 10000) SELECT sum(n) FROM r',
    'WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r, (VALUES (1), (2)) two WHERE n < 18) SELECT sum(n) FROM r',
    'WITH RECURSIVE a AS (SELECT 1 AS n UNION SELECT 2), r AS (FROM a UNION ALL SELECT r.n + a.n FROM r, a WHERE r.n < 6) FROM r',
    `WITH RECURSIVE r(n) AS (SELECT 1 UNION (WITH x AS (SELECT max(n) AS m FROM r) SELECT a.m + b.m FROM x a, x b WHERE a.m < 5000)) FROM r`,
  ]);
});

test('a recursive query that reads an enclosing one equals DuckDB', () => {
  const steps = [
    'SELECT {n + 1|n + a.g|a.v}, d + 1 FROM r WHERE d < {3|a.g}',
    'SELECT t.parent, d + 1 FROM {t, r|r, t} WHERE t.id = r.n {|AND t.v <> a.v}',
  ];
  const reader = '{SELECT sum(n + d) FROM r|SELECT count(*) FROM r|SELECT n FROM r ORDER BY d DESC, n LIMIT 1}';
  const query = (step: string) =>
    `SELECT id, (WITH RECURSIVE r(n, d) AS (SELECT {a.id, 0|7, 0|id, 0 FROM t WHERE g = a.g} {UNION|UNION ALL} ${step}) ${reader}) FROM t a`;
  return compare(steps.flatMap((step) => randomQueries(query(step), 5)));
});

test('unnest of several arrays pads the shorter ones', async () => {
  const sql = `SELECT k, x, y FROM (VALUES (1, '[0:1]={7,8}'::INT[], ARRAY['a']), (2, NULL, ARRAY['b']), (3, NULL, NULL)) v(k, p, q),
    unnest(p, q) u(x, y) ORDER BY k, x`;
  expect((await (await temporaryDatabase()).query(sql)).textRows().map(String)).toEqual(['1,7,a', '1,8,', '2,,b']);
});

const ENDLESS = 'WITH RECURSIVE r(n) AS (SELECT 1::BIGINT UNION ALL SELECT n + 1 FROM r)';

test.each([
  [`${ENDLESS} FROM r LIMIT 3 OFFSET 1`, ['2', '3', '4']],
  [`${ENDLESS} SELECT n / 1000 FROM r WHERE n % 1000 = 0 LIMIT 2`, ['1', '2']],
  [`${ENDLESS} SELECT id FROM r JOIN t ON id = n - 50 LIMIT 1`, ['1']],
  ['WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n * 10 FROM r) FROM r WHERE n > 1e8 LIMIT 1', ['1000000000']],
  // A step that makes a row out of none must not run again for an outer row whose recursion has ended.
  [
    `SELECT (WITH RECURSIVE r(n) AS (SELECT k UNION ALL SELECT coalesce(max(n) + 1, 9) FROM r HAVING coalesce(max(n), 0) < 4)
      SELECT sum(n) FROM r) FROM (VALUES (1), (3)) a(k) ORDER BY k`,
    ['10', '7'],
  ],
  ['WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 0.5 FROM r WHERE n < 2) FROM r', ['1.0', '1.5', '2.0']],
])('%s gives its rows', async (sql, expected) => {
  expect((await (await temporaryDatabase(SETUP)).query(sql)).textRows().flat()).toEqual(expected);
});

test('an endless recursive query is stopped by each limit', async () => {
  const db = await temporaryDatabase(SETUP, { memoryLimit: 64 << 20 });
  for (const step of [
    'UNION ALL SELECT s || s FROM r',
    "UNION SELECT s || 'x' FROM r",
    'UNION ALL SELECT r.s FROM r, t',
  ])
    await expect(
      db.query(`WITH RECURSIVE r(s) AS (SELECT repeat('x', 999) ${step}) SELECT count(s) FROM r`),
    ).rejects.toThrow('memory limit');
  await expect(db.query(`${ENDLESS} FROM r`, [], { signal: AbortSignal.timeout(20) })).rejects.toThrow(/cancel/);
  await expect(db.query(`/*+ SET_VAR(statement_timeout = 20) */ ${ENDLESS} FROM r`)).rejects.toThrow(/time/);
});

test.each([
  'WITH RECURSIVE r AS (FROM t WHERE id = 1 UNION SELECT t.* FROM r JOIN t ON t.parent = r.id AND r.v > 0) FROM r',
  'SELECT*EXCLUDE(g)REPLACE(v + (SELECT max(v) FROM (SELECT * EXCLUDE (id) FROM t) u) AS v)FROM t',
  'FROM t WHERE v > 3',
  'SELECT v + 1 AS a, a * 2 AS b, FROM t',
  'SELECT id, x.* FROM t, LATERAL (SELECT v AS w, v + 1 AS z) x',
])('a view follows renames: %s', async (query) => {
  const db = await temporaryDatabase(SETUP);
  const expected = (await db.query(query)).textRows();
  await db.query(`CREATE VIEW seen AS ${query}`);
  for (const change of ['t RENAME COLUMN v TO value', 't ADD COLUMN extra INT', 't RENAME TO renamed'])
    await db.query(`ALTER TABLE ${change}`);
  expectSameRows(await db.query('FROM seen'), expected, query);
});

test.each([
  ['SELECT * EXCLUDE (idd) FROM t', 'did you mean "id"'],
  ['SELECT * EXCLUDE (v) REPLACE (1 AS v) FROM t', 'already excluded'],
  ['SELECT * EXCLUDE (a) FROM (SELECT 1 AS a) x', 'leaves no column'],
  ['SELECT a + 1, 1 AS a', 'does not exist'],
  ['SELECT a + 1 AS a', 'does not exist'],
  ['SELECT 1 AS a, 2 AS a, a', 'ambiguous'],
  ['SELECT random() AS r, sum(r) FROM t', 'volatile output'],
  ['SELECT * FROM t RIGHT JOIN LATERAL (SELECT v) x ON true', 'left side of a RIGHT JOIN'],
  ['WITH RECURSIVE t AS (FROM t) FROM t', 'after the last UNION'],
  ['WITH RECURSIVE r(n) AS (SELECT 1.0 UNION ALL SELECT n * 1.5 FROM r) FROM r', 'grows with each step'],
  ['WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL FROM r LIMIT 3) FROM r', 'LIMIT or OFFSET on a recursive UNION'],
  ['SELECT * FROM t, (SELECT v) x', 'does not exist'],
])('%s is refused', async (sql, reason) => {
  await expect((await temporaryDatabase(SETUP)).query(sql)).rejects.toThrow(reason);
});
