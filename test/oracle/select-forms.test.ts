import { expect, onTestFinished, test } from 'vitest';
import { temporaryDatabase } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

const SETUP = `CREATE TABLE t AS SELECT n::INT AS id, nullif(n * n % 7, 0)::INT AS g, nullif(n * 31 % 11, 5)::INT AS v,
  'k' || nullif(n * 17 % 13, 5) AS s, (nullif(n % 9, 2) - 4)::LARGEINT * 100000000000000000001 AS wide,
  (n * 37 % 100 * 0.25)::DECIMAL(6,2) AS price, nullif(n % 6, 1)::DOUBLE / 3 AS f, DATE '2024-01-01' + (n % 8)::INT AS day
  FROM generate_series(1::BIGINT, 60) x(n)`;

async function compare(queries: readonly string[], ordered = false) {
  const db = await temporaryDatabase(SETUP);
  const oracle = await Oracle.open();
  onTestFinished(() => oracle.close());
  await oracle.run(SETUP);
  for (const sql of queries) expectSameRows(await db.query(sql), await oracle.rows(sql), sql, ordered);
}

test('functions over every kind of frame equal DuckDB', async () => {
  const ends = [
    'UNBOUNDED PRECEDING',
    '3 PRECEDING',
    '1 PRECEDING',
    'CURRENT ROW',
    '2 FOLLOWING',
    '40 FOLLOWING',
    'UNBOUNDED FOLLOWING',
  ];
  const frames = ends
    .slice(0, -1)
    .flatMap((start, i) => ends.slice(Math.max(i, 1)).map((end) => `BETWEEN ${start} AND ${end}`));
  const aggregates = [
    'count(*)',
    'count(s)',
    'sum(v)',
    'sum(wide)',
    'sum(price)',
    'sum(f)',
    'avg(v)',
    'avg(price)',
    'avg(f)',
    'avg(wide)',
    'min(s)',
    'max(wide)',
    'max(day)',
    'bool_or(v > 8)',
    'sum(v) FILTER (WHERE id % 2 = 0)',
  ];
  const over = (calls, window) => `SELECT id, ${calls.map((call) => `${call} OVER (${window})`)} FROM t`;
  const byRows = [...frames, 'BETWEEN 1 PRECEDING AND 3 PRECEDING', '2 PRECEDING'];
  const byPeers = frames
    .filter((frame) => !/\d/.test(frame))
    .map((frame) => `PARTITION BY g ORDER BY v RANGE ${frame}`);
  await compare([
    ...byRows.map((frame) =>
      over([...aggregates, 'first_value(s)', 'last_value(wide)'], `PARTITION BY g ORDER BY v DESC, id ROWS ${frame}`),
    ),
    ...['', 'PARTITION BY s', 'ORDER BY day', ...byPeers].map((window) => over(aggregates, window)),
    over(
      ['lag(v)', 'lead(s, 2)', "lag(s, 3, 'none')", 'lead(wide, 1, v)', 'lag(day, 0)', 'lag(v, -1)', 'lag(v, NULL)'],
      'PARTITION BY g ORDER BY id',
    ),
    `${over([...aggregates, "lag(s, 1, 'x')"], '')} WHERE id < 0`,
    'SELECT g, sum(sum(v)) OVER (ORDER BY g), count(*) - lag(count(*)) OVER (ORDER BY g) FROM t GROUP BY g',
    'SELECT * FROM (SELECT id, g, sum(v) OVER (ORDER BY id) AS total FROM t) x WHERE g = 2',
    'SELECT id, (SELECT max(r) FROM (SELECT sum(u.v + t.id) OVER (ORDER BY u.id) AS r FROM t u WHERE u.g = t.g) x) FROM t',
  ]);
});

test('DISTINCT ON equals DuckDB', async () => {
  await compare(
    [
      'SELECT DISTINCT ON (g) * FROM t ORDER BY g, v DESC, id',
      'SELECT DISTINCT ON (g, id % 2) s FROM t ORDER BY g, id % 2, price, id LIMIT 5',
      'SELECT DISTINCT ON (1) s AS k, id FROM t ORDER BY k DESC, id DESC',
      'SELECT DISTINCT ON (g) id FROM t ORDER BY id DESC',
      'SELECT DISTINCT ON (g) g, day, count(*) FROM t GROUP BY g, day ORDER BY g, count(*) DESC, day',
      'SELECT * FROM (SELECT DISTINCT ON (g) g, v FROM t ORDER BY g, id) x WHERE v > 4 ORDER BY g',
      'SELECT count(*) FROM (SELECT DISTINCT ON (s) id FROM t) x',
    ],
    true,
  );
});

test('aggregates of whole partitions equal DuckDB', async () => {
  const totals = 'id, sum(v) OVER (PARTITION BY g) AS a, count(*) OVER () AS b, max(s) OVER (PARTITION BY g) AS c';
  const odd = "CASE id % 4 WHEN 0 THEN 'NaN'::DOUBLE WHEN 1 THEN f * -1 * 0 WHEN 2 THEN 0 END";
  await compare([
    ...['wide', 'f', 's, day', 'v > 5', '1 + 1', 'NULL::INT', 'g, g', odd].map(
      (keys) => `SELECT id, avg(price) OVER (PARTITION BY ${keys}), count(v) OVER (PARTITION BY ${keys}) FROM t`,
    ),
    `SELECT ${totals}, rank() OVER (ORDER BY v), min(f) OVER (PARTITION BY s) FROM t WHERE id > 7`,
    `SELECT * FROM (SELECT g, v, ${totals} FROM t) x WHERE v > 4 AND g < 3 AND a > v`,
    `SELECT id, b FROM (SELECT ${totals} FROM t) x`,
    `SELECT id, sum(a) OVER (PARTITION BY c) FROM (SELECT ${totals} FROM t) x`,
    `WITH w AS (SELECT ${totals} FROM t) SELECT x.a, y.c FROM w x JOIN w y ON x.id = y.id + 1`,
    `SELECT ${totals} FROM (SELECT * FROM t ORDER BY v, id LIMIT 20) x`,
    'SELECT a.id, sum(b.v) OVER (PARTITION BY b.g) FROM t a LEFT JOIN t b ON b.id = a.id * 2',
    'SELECT g, sum(v) - sum(sum(v)) OVER () FROM t GROUP BY g',
    'SELECT id, (SELECT max(r) FROM (SELECT sum(u.v + t.id) OVER () AS r FROM t u WHERE u.g = t.g) x) FROM t',
    'SELECT count(*) OVER (), sum(1) OVER (PARTITION BY 2 + 2)',
  ]);
});

test('rows ranked first equal DuckDB', async () => {
  const orders = ['v', 's DESC', 'wide DESC', 'f', 'v > 8', 'nullif(g, 1) + 0'].flatMap((key) =>
    ['FIRST', 'LAST'].map((end) => `${key} NULLS ${end}`),
  );
  const ranked = (call, test) => `SELECT id, r FROM (SELECT id, ${call} AS r FROM t WHERE id > 2) x WHERE ${test}`;
  await compare([
    ...orders.flatMap((order) => [
      `SELECT DISTINCT ON (g) g, id FROM t ORDER BY g, ${order}, id DESC`,
      ranked(`rank() OVER (PARTITION BY g ORDER BY ${order})`, 'r = 1'),
      ranked(`dense_rank() OVER (ORDER BY ${order}, day)`, 'r < 2'),
    ]),
    ...['r <= 2', 'r <> 2', 'r = 1 AND id > 30', 'r = 1 OR id = 9'].map((test) =>
      ranked('row_number() OVER (PARTITION BY g ORDER BY v, id)', test),
    ),
  ]);
});

test('groupings stand in for windows', async () => {
  const db = await temporaryDatabase(SETUP);
  const planOf = async (sql) => JSON.stringify((await db.query(`EXPLAIN ${sql}`)).rows);
  expect(await planOf('SELECT sum(v) OVER (PARTITION BY g) FROM t')).not.toMatch(/window/i);
  expect(await planOf('SELECT DISTINCT ON (g) id FROM t ORDER BY g, v')).toMatch(/max|min/);
  expect(await planOf('SELECT DISTINCT ON (id) g FROM t ORDER BY id, v')).not.toMatch(/max|min/);
});

test('casts of a column of text equal DuckDB', async () => {
  const numbers = ['0', '-0', '007', '12', '-128', '128', '+5', ' 7 ', '2147483648', '9007199254740993', 'x1', '-', ''];
  const fractions = [
    ...numbers,
    '1.5',
    '-0.25',
    '1.255',
    '.5',
    '5.',
    '1e3',
    '0.1234567890123456789',
    'NaN',
    'inf',
    '1x',
  ];
  const moments = ['2024-02-29', '2023-02-29', '2024-1-5', '2024-01-01 08:30:15', '2024-01-01T23:59:59.5', 'x', ''];
  const cases = [
    [numbers, ['TINYINT', 'INT', 'BIGINT', 'LARGEINT']],
    [fractions, ['DECIMAL(4,2)', 'DECIMAL(38,25)', 'DOUBLE']],
    [moments, ['DATE', 'TIMESTAMP']],
  ];
  await compare(
    cases.flatMap(([texts, types]) => {
      const rows = `(VALUES (NULL), ${texts.map((text) => `('${text}')`)}) v(s)`;
      return types.map((type) => {
        const tried = `try_cast(s AS ${type})`;
        return `SELECT s, ${tried}, CASE WHEN ${tried} IS NOT NULL THEN s::${type} END FROM ${rows}`;
      });
    }),
  );
});

test('a cast of a column of text applies a UTC offset', async () => {
  const db = await temporaryDatabase(SETUP);
  const texts = "(VALUES ('2024-01-01 08:30+02'), ('2024-01-01 08:30:00+02'), ('2024-01-01 06:30:00')) v(s)";
  expect((await db.query(`SELECT DISTINCT s::TIMESTAMP FROM ${texts}`)).rows).toHaveLength(1);
});

test.each(['', 'GROUP BY id % 2'])(
  'an average sums and counts the same draws of a volatile argument %s',
  async (by) => {
    const db = await temporaryDatabase(SETUP);
    const one = 'CASE WHEN random() < 0.5 THEN 1 END';
    const means = [1, 2, 3, 4, 5].map((n) => `avg(${one}) AS m${n}`);
    const { rows } = await db.query(
      `SELECT count(${one}) * 0 + 1 AS n, ${means} FROM generate_series(1, 999) x(id) ${by}`,
    );
    expect(new Set(rows.flatMap(Object.values).map(Number))).toEqual(new Set([1]));
  },
);

test('names of outputs in HAVING equal DuckDB', async () => {
  await compare([
    'SELECT g, count(*) AS n FROM t GROUP BY g HAVING n > 8',
    'SELECT g, sum(v) AS v FROM t GROUP BY g HAVING v > 50 AND max(v) > 9',
    'SELECT id % 5 AS k, avg(v) AS mean FROM t GROUP BY k HAVING k > 1 AND mean > (SELECT min(v) FROM t)',
    'SELECT count(*) AS g FROM t GROUP BY g HAVING g > 1',
    'SELECT count(*) AS n FROM t HAVING n > 100',
  ]);
});

test('a name that a key reads means the input in HAVING, as in PostgreSQL', async () => {
  const db = await temporaryDatabase(SETUP);
  const { rows } = await db.query('SELECT v + 1 AS v FROM t GROUP BY t.v + 1 HAVING v + 1 > 10');
  expect(rows).toEqual([{ v: 11 }]);
});

test("DuckDB's own spellings mean what they do there", async () => {
  await compare([
    'SELECT g, count(), count() FILTER (v > 3), mean(v), len(list(s)), list(id ORDER BY v, id)[1] FROM t GROUP BY g',
    'SELECT id, count() OVER (PARTITION BY g), mean(price) FILTER ((v > 3) OR g = 1) OVER (ORDER BY id) FROM t',
    "SELECT datepart('day', day)::INT, datetrunc('week', day)::DATE, list_contains([1, 2], g) FROM t",
    "SELECT id, v // 2, g IN [1, 3], array_to_string(list_sort([s, 'm', NULL, '']), '|') FROM t",
    'SELECT id, v * 2 AS twice, g + 1 AS v FROM t WHERE twice > 6 AND v > 4',
    'SELECT * FROM t SEMI JOIN t u ON u.v = t.g AND u.id <> t.id',
    'SELECT * FROM t ANTI JOIN (SELECT g + 1 AS g FROM t) u USING (g)',
    'SELECT range, i * 3000000000 FROM range(3), range(10, 0, -5) r(i)',
    'SELECT count(*) FROM range(0)',
    "SELECT range::DATE FROM range(DATE '2024-01-01', DATE '2024-04-01', INTERVAL 1 MONTH) r",
  ]);
});

test('TRY_CAST equals DuckDB', async () => {
  const texts = "(VALUES ('12'), (' 7 '), ('x'), (''), (NULL), ('300'), ('2024-02-29'), ('2023-02-29')) v(s)";
  await compare([
    ...['INT', 'TINYINT', 'DECIMAL(3,1)', 'DOUBLE', 'DATE', 'BOOLEAN', 'TEXT'].map(
      (type) => `SELECT s, try_cast(s AS ${type}) FROM ${texts}`,
    ),
    "SELECT try_cast(wide AS BIGINT), try_cast(id * 5 AS TINYINT), try_cast('x' AS INT), try_cast(NULL AS DATE) FROM t",
    'SELECT count(*) FROM t WHERE try_cast(substring(s, 3) AS INT) IS NULL',
    'SELECT count(*) FROM t a LEFT JOIN t b ON b.id = a.id + 50 WHERE try_cast(b.id * 3 AS TINYINT) IS NULL',
  ]);
});

test.each([
  ['SELECT lag(v, id) OVER () FROM t', 'not a constant'],
  ['SELECT skewness(v) FROM t', 'does not support the function skewness'],
  ['SELECT lag(v) FROM t', 'needs OVER'],
  ['SELECT sum(sum(v) OVER ()) OVER () FROM t', 'not allowed in a window'],
  ['SELECT sum(v) OVER (ROWS 1 FOLLOWING) FROM t', 'ends before it starts'],
  ['SELECT sum(9e37) OVER () FROM t', 'out of range'],
  ['SELECT g, sum(random()) AS r FROM t GROUP BY g HAVING r > 1', 'volatile output'],
  ['SELECT g, min(v) AS m, max(v) AS m FROM t GROUP BY g HAVING m > 1', 'ambiguous'],
  ['SELECT g, v AS w FROM t GROUP BY g HAVING w > 1', 'must be in GROUP BY'],
  ['SELECT try_cast(day AS INT) FROM t', 'cannot cast DATE to INT'],
])('%s is refused', async (sql, reason) => {
  await expect((await temporaryDatabase(SETUP)).query(sql)).rejects.toThrow(reason);
});
