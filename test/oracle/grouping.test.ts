import { expect, onTestFinished, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { temporaryDatabase } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';
import { rounds, SEED } from '../support/rounds.js';

const QUERIES = rounds(24);

const SETUP = `CREATE TABLE t (id INT NOT NULL, k INT NOT NULL, g INT, v INT, s TEXT, wide LARGEINT, price DECIMAL(6,2), f DOUBLE, day DATE);
  INSERT INTO t SELECT n, n % 3, nullif(n * n % 7, 0), nullif(n * 31 % 11, 5), 'k' || nullif(n * 17 % 5, 3),
  (nullif(n % 4, 2) - 1)::LARGEINT * 100000000000000000001, n * 37 % 100 * 0.25, nullif(n % 6, 1)::DOUBLE / 4,
  DATE '2024-01-30' + (n % 4)::INT FROM generate_series(1::BIGINT, 60) x(n);
  CREATE TABLE tall AS SELECT t.*, n::INT AS n FROM t, generate_series(1::BIGINT, 100) x(n)`;

async function compare(queries: readonly string[], ordered = false) {
  const db = await temporaryDatabase(SETUP);
  const oracle = await Oracle.open();
  onTestFinished(() => oracle.close());
  await oracle.run(SETUP);
  for (const sql of queries) {
    const result = await db.query(sql).catch((cause) => Promise.reject(new Error(sql, { cause })));
    expectSameRows(result, await oracle.rows(sql), sql, ordered);
  }
  return db;
}

const KEYS = ['k', 'g', 's', 'wide', 'f', 'day', 'v % 2', "coalesce(s, 'none')", 'price > 10'];
const CALLS = [
  'count(*)',
  'count(s)',
  'count(DISTINCT v)',
  'sum(DISTINCT g)',
  'sum(v)',
  'sum(k)',
  'sum(wide)',
  'sum(price)',
  'avg(v)',
  'avg(price)',
  'avg(f)',
  'avg(wide)',
  'min(s)',
  'max(day)',
  'var_pop(v)',
  'median(v)',
  'arg_max(price, id)',
  "string_agg(s, ',' ORDER BY id)",
  'count(*) FILTER (WHERE v > 3)',
];
const FILTERS = ['true', 'v > 2', 'id = 7', 'id < 0', 'v + id < 0'];

function some<T>(random: RandomSequence, items: readonly T[], most: number): T[] {
  return [...new Set(Array.from({ length: random.between(1, most) }, () => random.pick(items)))];
}

test('random grouping sets equal DuckDB', async () => {
  const random = new RandomSequence(SEED, 'grouping');
  const query = () => {
    const keys = some(random, KEYS, 4);
    const [first, ...rest] = keys;
    const subset = () => `(${keys.filter(() => random.between(0, 1))})`;
    const clause = random.pick([
      `ROLLUP (${keys})`,
      `CUBE (${keys})`,
      `${first}, ROLLUP (${[...rest, first]})`,
      `ROLLUP (${first}), CUBE ((${keys}), ${first})`,
      `GROUPING SETS ((${keys}), ${subset()}, ${subset()})`,
      `GROUPING SETS (${keys}, (), ROLLUP (${first}))`,
    ]);
    const having = random.pick(['true', 'count(*) > 2', `(${first}) IS NULL`, `grouping(${first}) = 0`]);
    return `SELECT ${keys}, grouping_id(${some(random, keys, 3)}), ${some(random, CALLS, 3)} FROM t
      WHERE ${random.pick(FILTERS)} GROUP BY ${clause} HAVING ${having}`;
  };
  await compare(Array.from({ length: QUERIES }, query));
});

test('a key that a set leaves out is NULL to all that reads it', async () => {
  await compare([
    'SELECT k AS a, k + 1, count(*) FROM t GROUP BY ROLLUP (a)',
    'SELECT k, k NOT IN (SELECT k + 1 FROM t), (SELECT count(*) FROM t u WHERE u.k = t.k) FROM t GROUP BY ROLLUP (k)',
    'SELECT 7 NOT IN (SELECT k FROM t GROUP BY ROLLUP (k))',
    'SELECT * FROM (SELECT k, g, sum(v) AS n FROM t GROUP BY CUBE (k, g)) x WHERE k = 1',
    'SELECT n FROM (SELECT k, count(*) AS n FROM t GROUP BY ROLLUP (k)) x',
    'SELECT k, g, rank() OVER (PARTITION BY grouping(k, g) ORDER BY sum(v)) FROM t GROUP BY ROLLUP (k, g)',
    'SELECT id, (SELECT max(n) FROM (SELECT count(*) AS n FROM t u WHERE u.v = t.v GROUP BY ROLLUP (u.k)) x) FROM t',
    'SELECT t.k, u.s, count(*), sum(t.v) FROM t JOIN t u ON u.id = t.g GROUP BY CUBE (t.k, u.s)',
    'SELECT count(*) FROM t WHERE id < 0 GROUP BY GROUPING SETS ((), ())',
    "SELECT 'x' AS c, k FROM t GROUP BY ROLLUP (1, 2)",
    'SELECT k, grouping(k) FROM t GROUP BY k',
  ]);
});

test('GROUP BY ALL and ORDER BY ALL equal DuckDB', async () => {
  await compare(
    [
      'SELECT s, sum(v) + 1, k % 2, 5 FROM t GROUP BY ALL ORDER BY ALL',
      'SELECT *, count(*) FROM (SELECT k, s FROM t) x GROUP BY ALL ORDER BY ALL DESC NULLS LAST',
      "SELECT 'all', count(*) FROM t WHERE id < 0 GROUP BY ALL",
      'SELECT 1 FROM t GROUP BY ALL',
      'SELECT k, s FROM t GROUP BY ALL ORDER BY ALL LIMIT 4',
      'SELECT k, s FROM t UNION SELECT g, s FROM t ORDER BY ALL DESC',
    ],
    true,
  );
});

test('other spellings of sets, and those that are refused', async () => {
  const db = await temporaryDatabase(SETUP);
  const rows = async (sql: string) => (await db.query(sql)).textRows();
  const rolledUp = await rows('SELECT k, count(*) FROM t GROUP BY ROLLUP (k) ORDER BY 1');
  expect(await rows('SELECT k, count(*) FROM t GROUP BY k WITH ROLLUP ORDER BY 1')).toEqual(rolledUp);
  expect(await rows('SELECT k, count(*) FROM t GROUP BY DISTINCT ROLLUP (k), CUBE (k) ORDER BY 1')).toEqual(rolledUp);
  await expect(rows(`SELECT 1 FROM t GROUP BY CUBE (${Array(13).fill('k')})`)).rejects.toThrow('4096 grouping sets');
  await expect(rows('SELECT grouping(g) FROM t GROUP BY ROLLUP (k)')).rejects.toThrow('must be keys of GROUP BY');
  await expect(rows('SELECT k FROM t WHERE grouping(k) = 0 GROUP BY k')).rejects.toThrow('not allowed in WHERE');
});

test('random pivots equal DuckDB', async () => {
  const random = new RandomSequence(SEED, 'pivots');
  const lists = { k: '0, 2 AS two, 9', s: "'k0', NULL, 'k4'", day: "'2024-01-31', '2024-02-01'", g: '1, 4' };
  const query = () => {
    const axes = some(random, Object.keys(lists), 2);
    const listed = axes.map((axis) => `${axis} IN (${lists[axis]})`);
    const calls = some(random, ['count(*)', 'sum(v)', 'avg(price)', 'count(DISTINCT v)', 'max(v) + 1'], 2);
    const measures = [...calls, 'min(price + v)'].map((call, i) => `${call} AS m${i}`);
    const source = `(SELECT f, v, price, ${axes} FROM t WHERE ${random.pick(FILTERS.slice(0, 2))}) x`;
    return random.pick([
      `SELECT * FROM ${source} PIVOT (${measures} FOR ${listed.join(' ')}) p`,
      `PIVOT ${source} ON ${listed} USING ${measures} GROUP BY f`,
      `PIVOT ${source} ON ${axes} USING ${measures}`,
    ]);
  };
  await compare(Array.from({ length: QUERIES / 4 }, query));
});

test('UNPIVOT equals DuckDB', async () => {
  await compare([
    'SELECT * FROM t UNPIVOT (n FOR what IN (k, g, v AS vee))',
    'SELECT id, what, n FROM t UNPIVOT INCLUDE NULLS (n FOR what IN (g, v)) u WHERE u.id < 20',
    "SELECT * FROM t UNPIVOT ((a, b) FOR what IN ((g, v), (k, id) AS 'other'))",
    'UNPIVOT (SELECT s, g, v, f FROM t) ON COLUMNS(* EXCLUDE (s)) INTO NAME what VALUE n',
    'SELECT name, count(value) FROM (UNPIVOT t ON g::TEXT, s, day::TEXT) GROUP BY ALL',
    'UNPIVOT (PIVOT t ON k IN (0, 1) USING sum(v) GROUP BY s) ON "0", "1"',
  ]);
});

test('a PIVOT finds its columns in the rows that its statement sees', async () => {
  const db = await temporaryDatabase(SETUP);
  const names = async (sql: string) => (await db.query(sql)).columns.map(({ name }) => name);
  expect(await names('PIVOT t ON k USING sum(v) GROUP BY s')).toEqual(['s', '0', '1', '2']);
  expect(await names('PIVOT t ON k IN (1), s IN (k0) USING sum(v), max(v) AS top GROUP BY g')).toEqual([
    'g',
    '1_k0_sum(v)',
    '1_k0_top',
  ]);
  await db.query('CREATE TABLE wide AS WITH w AS (SELECT k, s FROM t WHERE k > 0) PIVOT w ON k');
  expect(await names('TABLE wide')).toEqual(['s', '1', '2']);
  await expect(db.query('CREATE VIEW p AS PIVOT t ON k')).rejects.toThrow('no IN list in a view');
  await expect(db.query('PIVOT generate_series(1, 5000) x(n) ON n')).rejects.toThrow('more than 1000 columns');
  await db.query('CREATE VIEW p AS PIVOT t ON k IN (1) USING sum(v) GROUP BY s');
  await db.query('ALTER TABLE t RENAME COLUMN v TO w');
  expect(await names('TABLE p')).toEqual(['s', '1']);
  expect(await names('SELECT (pivot + 1) AS summarize FROM (SELECT 1) pivot (pivot)')).toEqual(['summarize']);
});

test('SUMMARIZE describes each column of a table or a query', async () => {
  const exact = 'column_name, min, max, avg::DOUBLE, std::DOUBLE, count, null_percentage';
  const db = await compare([`SELECT ${exact} FROM (SUMMARIZE SELECT g, s, price FROM t)`], true);
  // DuckDB only estimates the distinct values and the quartiles.
  const rows = (await db.query('SUMMARIZE t')).textRows();
  expect(rows.map(([name]) => name)).toEqual(['id', 'k', 'g', 'v', 's', 'wide', 'price', 'f', 'day']);
  expect(rows[0].toSpliced(6, 1)).toEqual(['id', 'INT', '1', '60', '60', '30.5', '15', '30', '45', '60', '0.00']);
  const empty = await db.query('SUMMARIZE SELECT s FROM t WHERE id < 0');
  expect(empty.textRows()).toEqual([['s', 'TEXT', null, null, '0', null, null, null, null, null, '0', null]]);
});

test('calls that differ only in their FILTER are computed once, for finer groups', async () => {
  const random = new RandomSequence(SEED, 'filters');
  const tests = ['g = 1', 'g IS NULL', "s <> 'k0'", "g > 1 OR s = 'k4'", 'g = 99', 'k = 1'];
  const query = () => {
    const calls = some(random, ['count(*)', 'count(v)', 'sum(v)', 'sum(price)', 'min(s)', 'max(day)', 'sum(f)'], 2);
    const filtered = calls.flatMap((call) => [
      call,
      ...some(random, tests, 3).map((test) => `${call} FILTER (WHERE ${test})`),
    ]);
    return `SELECT k, ${filtered} FROM tall WHERE ${random.pick(FILTERS)} GROUP BY k`;
  };
  const db = await compare([
    ...Array.from({ length: QUERIES / 4 }, query),
    'SELECT DISTINCT k, n % 7, v + 1, day + 1, v > 3 FROM tall',
  ]);
  const plan = await db.query('EXPLAIN PIVOT tall ON g USING sum(v) GROUP BY k');
  expect(plan.textRows().join()).toContain('Group Key: k, g');
});
