import { expect, onTestFinished, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { temporaryDatabase } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';
import { rounds } from '../support/rounds.js';

const SETUP = `CREATE TABLE t AS SELECT n::INT AS id, nullif(n * 7919 % 101, 0)::INT AS g, 'k' || nullif(n * 31 % 13, 5) AS s,
  (n * 104729 % 997)::LARGEINT * 100000000000000000000 AS wide FROM generate_series(1::BIGINT, 150000) x(n)`;

test('windows and collecting aggregates over many pages and threads equal DuckDB', async () => {
  const db = await temporaryDatabase(SETUP, { threads: 2, segmentRows: 70_000 });
  const oracle = await Oracle.open();
  onTestFinished(() => oracle.close());
  await oracle.run(SETUP);
  const calls = [
    'row_number() OVER (PARTITION BY g ORDER BY s DESC, id)',
    'rank() OVER (PARTITION BY s, g % 3 ORDER BY wide)',
    'dense_rank() OVER (ORDER BY g NULLS FIRST, s)',
    'sum(g) OVER (PARTITION BY s ORDER BY id ROWS 1000 PRECEDING)',
    'sum(id) OVER (PARTITION BY s, g)',
    'sum(g) OVER (PARTITION BY s ORDER BY id DESC RANGE BETWEEN 500 PRECEDING AND 70 FOLLOWING)',
    'length(lag(s) OVER (ORDER BY wide, id))',
  ];
  const queries = [
    ...calls.map((call) => `SELECT s, max(r), sum(r * id) FROM (SELECT id, s, ${call} AS r FROM t) x GROUP BY s`),
    `SELECT s, max(place), sum(total * id), sum(before * place) FROM (
      SELECT id, s, rank() OVER w AS place, sum(id) OVER w AS total, lag(g) OVER w AS before
      FROM t WINDOW w AS (PARTITION BY s ORDER BY g)) x GROUP BY s`,
    'SELECT DISTINCT ON (s) s, id FROM t ORDER BY s, wide DESC, id',
    "SELECT g, md5(string_agg(s, ',' ORDER BY wide DESC, id)), string_agg(DISTINCT s, '' ORDER BY s) FROM t GROUP BY g",
    'SELECT s, count(*), sum(e) FROM (SELECT s, unnest(ARRAY[id, g]) AS e FROM t) x GROUP BY s',
  ];
  for (const sql of queries) expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
  await expect(
    db.query('SELECT count(*) FROM (SELECT generate_series(1, id + 3000000000) FROM t) x'),
  ).rejects.toMatchObject({
    code: 'limit',
  });
});

const SMALL = `CREATE TABLE t AS SELECT n::INT AS id, nullif(n * 7919 % 5, 0)::INT AS g, nullif(n * 37 % 23, 7)::INT - 5 AS v,
  CASE WHEN n * 11 % 7 > 2 THEN 'k' || (n * 31 % 13) END AS s, nullif(n * 53 % 41, 3)::DECIMAL(9,2) * 0.25 AS amount,
  nullif(n * 29 % 31, 4)::DOUBLE / 4 AS x, (n * 13 % 17)::BIGINT + 9007199254740985 AS big,
  DATE '2024-01-25' + nullif(n * 17 % 70, 9)::INT AS day,
  TIMESTAMP '2024-02-25' + INTERVAL '1 hour' * nullif(n * 131 % 900, 131)::INT AS seen
  FROM generate_series(1::BIGINT, 300) x(n)`;

async function besideDuckDb(): Promise<(sql: string) => Promise<void>> {
  const db = await temporaryDatabase(SMALL);
  const oracle = await Oracle.open();
  onTestFinished(() => oracle.close());
  await oracle.run(SMALL);
  return async (sql) => expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
}

const OFFSETS: Record<string, string[]> = {
  v: ['0', '1', '4', '1000'],
  amount: ['0.25', '2'],
  x: ['0.25', '1.5'],
  big: ['1', '6'],
  day: ['3', "INTERVAL '7 days'", "INTERVAL '36 hours'", "INTERVAL '1 month'"],
  seen: ["INTERVAL '5 hours'", "INTERVAL '2 days'"],
};

/** Of any unit. Under ROWS the order leaves no ties. */
function randomWindow(random: RandomSequence, unit = random.pick(['ROWS', 'RANGE', 'RANGE', 'GROUPS'])): string {
  const key = random.pick(Object.keys(OFFSETS));
  const offset = () => random.pick(unit === 'RANGE' ? OFFSETS[key] : ['0', '1', '2', '9']);
  const bounds = () => [`${offset()} PRECEDING`, 'CURRENT ROW', `${offset()} FOLLOWING`];
  const starts = ['UNBOUNDED PRECEDING', ...bounds()];
  const start = random.between(0, 3);
  const end = random.pick([...bounds(), 'UNBOUNDED FOLLOWING'].slice(Math.max(start - 1, 0)));
  const order = `${key} ${random.pick(['', 'DESC', 'NULLS FIRST', 'DESC NULLS LAST'])}${unit === 'ROWS' ? ', id' : ''}`;
  return `${random.pick(['', 'PARTITION BY g'])} ORDER BY ${order} ${unit} BETWEEN ${starts[start]} AND ${end}`;
}

const FRAMED_CALLS = [
  ...['count(*)', 'sum(id)', 'min(s)', 'avg(x)', 'sum(v) FILTER (WHERE x > 2)'],
  ...['count(DISTINCT s)', 'sum(DISTINCT big)', 'avg(DISTINCT amount)', 'var_pop(DISTINCT v)'],
  ...['stddev(amount)', 'var_pop(x)', 'covar_samp(x, v)', 'regr_count(x, v)', 'regr_sxy(x, id)'],
  ...['bit_and(big)', 'bit_or(v)', 'bit_xor(DISTINCT v)', 'arg_max(s, id * 7 % 307)', 'arg_min(day, id)'],
  ...['median(x)', 'median(DISTINCT v)', 'quantile_cont(x, 0.3)', 'quantile_disc(s, 0.75)'],
  ...["string_agg(s, ', ' ORDER BY x, id)", "string_agg(DISTINCT s, '' ORDER BY s DESC)"],
];

const ORDERED_CALLS = [
  "string_agg(s, '-')",
  'ntile(7)',
  'ntile(100)',
  'nth_value(s, 3)',
  'nth_value(s, 2 IGNORE NULLS)',
  'first_value(s IGNORE NULLS)',
  'last_value(v IGNORE NULLS)',
  'last_value(s RESPECT NULLS)',
  'lag(s IGNORE NULLS)',
  "lead(s, 2, 'none' IGNORE NULLS)",
];

test('random frames equal DuckDB', async () => {
  const compare = await besideDuckDb();
  const random = new RandomSequence(17, 'frames');
  for (let round = 0; round < rounds(60); round++) {
    const isOrdered = round % 4 === 0;
    const calls = isOrdered ? ORDERED_CALLS : FRAMED_CALLS;
    const outputs = [0, 1, 2].map(() => `${random.pick(calls)} OVER w`);
    await compare(`SELECT id, ${outputs} FROM t WINDOW w AS (${randomWindow(random, isOrdered ? 'ROWS' : undefined)})`);
  }
});

test('QUALIFY, named windows and whole partitions equal DuckDB', async () => {
  const compare = await besideDuckDb();
  for (const sql of [
    'SELECT * FROM t QUALIFY row_number() OVER (PARTITION BY g ORDER BY v DESC, id) = 1',
    'SELECT id, rank() OVER (PARTITION BY g ORDER BY v) AS place FROM t QUALIFY place <= 2',
    'SELECT id, rank() OVER (ORDER BY id) AS v FROM t QUALIFY v = 2',
    'SELECT g, sum(v) AS total FROM t GROUP BY g HAVING count(*) > 1 QUALIFY rank() OVER (ORDER BY total, g) < 3',
    'SELECT g FROM t GROUP BY g QUALIFY sum(v) >= avg(sum(v)) OVER ()',
    'SELECT DISTINCT g FROM t QUALIFY v IN (SELECT g FROM t) AND row_number() OVER (ORDER BY id) < 9',
    'SELECT id, (SELECT u.id FROM t u WHERE u.g = t.v QUALIFY row_number() OVER (ORDER BY u.id) = 2) FROM t',
    `SELECT id, count(DISTINCT v) OVER w, median(x) OVER w, corr(x, v) OVER w, arg_max(s, id) OVER w, stddev(v) OVER w
      FROM t WINDOW w AS (PARTITION BY g)`,
    "SELECT id, array_to_string(array_agg(id) OVER (PARTITION BY g ORDER BY id ROWS 2 PRECEDING), ',') FROM t",
    `SELECT id, percent_rank() OVER b, cume_dist() OVER b, sum(v) OVER (b RANGE 2 PRECEDING), count(*) OVER a FROM t
      WINDOW a AS (PARTITION BY g), b AS (a ORDER BY v) QUALIFY rank() OVER b > 3`,
  ])
    await compare(sql);
});

test('a frame of months, whose start can move back, holds the rows that a join finds', async () => {
  const db = await temporaryDatabase(SMALL);
  const { rows } =
    await db.query(`SELECT id, min(id) OVER w AS least, sum(x) OVER w AS total FROM t WHERE seen IS NOT NULL
    WINDOW w AS (ORDER BY seen RANGE BETWEEN INTERVAL '1 month' PRECEDING AND INTERVAL '1 month' PRECEDING) ORDER BY 1`);
  const joined = await db.query(`SELECT a.id, min(b.id) AS least, sum(b.x) AS total FROM t a
    LEFT JOIN t b ON b.seen = a.seen - INTERVAL '1 month' WHERE a.seen IS NOT NULL GROUP BY 1 ORDER BY 1`);
  expect(rows.some(({ least }) => least !== null)).toBe(true);
  expect(rows).toEqual(joined.rows);
});
