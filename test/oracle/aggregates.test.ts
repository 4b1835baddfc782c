import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Database } from '../../src/api/index.js';
import { failure, Sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

const SETUP = `
  CREATE TABLE t (id INT, g INT, few INT, x DOUBLE, tag TEXT, seen TIMESTAMP);
  INSERT INTO t SELECT n, nullif(n % 5, 4), nullif(m % 40, 3), CASE WHEN n % 5 <> 2 THEN (m % 9001)::DOUBLE / 8 END,
    'tag ' || (m % 700)::TEXT, TIMESTAMP '2024-01-01' + m * INTERVAL '4 seconds'
  FROM (SELECT n, n::BIGINT * 48271 % 2147483647 % 1000003 AS m FROM generate_series(1, 30000) g(n)) s;
  CREATE INDEX by_few ON t (few); CREATE INDEX by_g ON t (g)`;

const CALLS = [
  'median(few), quantile_disc(few, 0.125), median(DISTINCT few), median(few) FILTER (WHERE id % 3 = 0)',
  "array_to_string(quantile_disc(x * 8, ARRAY[1, 0, 0.75, 0.25, 0.25])::INT[], ','), quantile_cont(x, 0.999)",
  "median(tag), median(seen), extract(epoch FROM median(seen - TIMESTAMP '2023-01-01'))::BIGINT, median(seen::DATE), count(*)",
  "quantile_disc(CASE WHEN few > 30 THEN 'NaN'::DOUBLE ELSE x END, 0.5), percentile_cont(0.125) WITHIN GROUP (ORDER BY x DESC)",
  'arg_max(tag, id), arg_min(x, id), arg_max(few, seen), mode() WITHIN GROUP (ORDER BY tag)',
  'covar_samp(x, few), regr_intercept(x, id), regr_syy(few, x), corr(id, few) FILTER (WHERE x > 9)',
];

describe('aggregates', () => {
  const box = new Sandbox();
  let db: Database;
  let oracle: Oracle;
  const textOf = async (sql: string) => [...(await db.query(sql)).textRows()].map((row) => row.join('|'));

  beforeAll(async () => {
    [oracle, db] = await Promise.all([Oracle.open(), box.open({ segmentRows: 20_000, threads: 2 })]);
    const deletion = 'DELETE FROM t WHERE id % 7 = 0 OR few = 39';
    await Promise.all([oracle.run(`${SETUP}; ${deletion}`), db.query(`${SETUP}; VACUUM; ${deletion}`)]);
  });

  afterAll(async () => {
    oracle.close();
    await box.remove();
  });

  it.each(CALLS)('agree with DuckDB: %s', async (calls) => {
    for (const rest of [
      '',
      'WHERE g <> 1',
      'WHERE id < 0',
      'GROUP BY g',
      'WHERE id < 0 GROUP BY g',
      'GROUP BY ROLLUP (g)',
    ]) {
      const sql = `SELECT ${calls} FROM t ${rest}`;
      expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
    }
  });

  it('work in a correlated subquery', async () => {
    const sql = `SELECT id, (SELECT median(x) + arg_max(few, id) FROM t b WHERE b.few < a.id) FROM t a WHERE id < 6`;
    expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
  });

  it('take a percentile of an indexed column from its counts', async () => {
    expect(await textOf('EXPLAIN ANALYZE SELECT median(few) FROM t')).toContain('RawRowsRead: 0');
  });

  it('keep a regression accurate far from zero', async () => {
    const [row] = await textOf(
      'SELECT corr(y, x), regr_slope(y, x) FROM (SELECT 1e12 + few AS x, 1e13 - 3 * few AS y FROM t) s',
    );
    const [correlation, slope] = row.split('|').map(Number);
    expect(correlation).toBeCloseTo(-1, 12);
    expect(slope).toBeCloseTo(-3, 12);
  });

  it.each([
    ['count_if(a > 9), approx_count_distinct(b), mode(a), any_value(b)', '0|2|1|x'],
    ['corr(a, 1), regr_slope(1, a), regr_r2(1, a), regr_r2(a, 1)', '|0|1|'],
    [
      "percentile_cont(ARRAY[0.5, NULL]) WITHIN GROUP (ORDER BY a), quantile_disc(a, '{0,1}'), quantile(a, NULL)",
      '{2,NULL}|{1,4}|',
    ],
    ['first(b ORDER BY a), last(b ORDER BY a) FILTER (WHERE a < 4), any_value(b ORDER BY a)', '|x|x'],
  ])('give %s', async (calls, row) => {
    expect(await textOf(`SELECT ${calls} FROM (VALUES (1, NULL), (2, 'x'), (4, 'y')) v(a, b)`)).toEqual([row]);
  });

  it.each([
    ['quantile_cont(x, 1.5)', 'between 0 and 1, not 1.5'],
    ['quantile_cont(x, few)', 'not a constant'],
    ['quantile_cont(tag, 0.5)', 'no aggregate quantile_cont(TEXT)'],
    ['percentile_cont(0.5)', 'WITHIN GROUP'],
    ['rank(1) WITHIN GROUP (ORDER BY x)', 'WITHIN GROUP, except after'],
    ['first(x)', 'first with no ORDER BY'],
    ['corr(DISTINCT x, few)', 'DISTINCT on several arguments'],
  ])('refuse %s', async (call, message) => {
    expect((await failure(db.query(`SELECT ${call} FROM t`))).message).toContain(message);
  });
});
