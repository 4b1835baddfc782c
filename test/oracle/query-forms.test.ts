import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { temporaryDatabase } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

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
    seed: Number(process.env.BITLOOM_SEED ?? 1),
    numRuns: Number(process.env.BITLOOM_QUERIES ?? count),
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
  return compare(randomQueries(`${side} ${operator} ${side} {EXCEPT ALL|UNION ALL} ${side}`, 25));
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

test.each([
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
  ['SELECT * FROM t, (SELECT v) x', 'does not exist'],
])('%s is refused', async (sql, reason) => {
  await expect((await temporaryDatabase(SETUP)).query(sql)).rejects.toThrow(reason);
});
