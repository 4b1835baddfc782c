import { expect, onTestFinished, test } from 'vitest';
import { temporaryDatabase } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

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
    'length(lag(s) OVER (ORDER BY wide, id))',
  ];
  const queries = [
    ...calls.map((call) => `SELECT s, max(r), sum(r * id) FROM (SELECT id, s, ${call} AS r FROM t) x GROUP BY s`),
    'SELECT DISTINCT ON (s) s, id FROM t ORDER BY s, wide DESC, id',
    "SELECT g, md5(string_agg(s, ',' ORDER BY wide DESC, id)), string_agg(DISTINCT s, '' ORDER BY s) FROM t GROUP BY g",
    'SELECT s, count(*), sum(e) FROM (SELECT s, unnest(ARRAY[id, g]) AS e FROM t) x GROUP BY s',
  ];
  for (const sql of queries) expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
  await expect(db.query('SELECT count(*) FROM (SELECT generate_series(1, id * 1000) FROM t) x')).rejects.toMatchObject({
    code: 'limit',
  });
});
