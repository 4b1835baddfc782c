import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Database } from '../../src/api/index.js';
import { failure, Sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

const ROWS = 72_000;

// `hot` is 7 in a third of the rows and NULL in another. `big` passes 2^53. Nothing is stored in the order of any key.
const TABLES = `
  CREATE TABLE t (id INT, k INT, hot INT, big BIGINT, price DECIMAL(12,2), x DOUBLE, tag TEXT, body TEXT);
  INSERT INTO t SELECT n, m % 30000, CASE n % 3 WHEN 0 THEN 7 WHEN 1 THEN NULL ELSE m % 9000 END,
    9000000000000000000 - (m % 42000) * 1000003, CASE WHEN n % 11 > 0 THEN (m % 100000) * 0.01 END,
    CASE WHEN n % 13 > 0 THEN (m % 4001 - 2000)::DOUBLE / 4 END, CASE WHEN n % 7 > 0 THEN 'tág ' || (m % 5)::TEXT END,
    md5((m % 54000)::TEXT) || md5(n::TEXT)
  FROM (SELECT n, n::BIGINT * 48271 % 2147483647 % 1000003 AS m FROM generate_series(1, ${ROWS}) g(n)) s`;

/** Ties each row's values to its id, in a few numbers. */
const digest = (values: string[], from: string) =>
  `SELECT count(*), max(body), ${values.map((value) => `count(${value}), sum((id % 997 + 1) * ${value})`)} FROM (${from}) q`;
const over = (call: string) => digest(['w'], `SELECT id, body, ${call} AS w FROM t`);
const joined = (join: string) =>
  digest(
    ['other', 'length(more)'],
    `SELECT coalesce(a.id, 0) AS id, a.body, b.id AS other, b.body AS more FROM ${join}`,
  );

const QUERIES = {
  'a grouping by text': digest(
    ['c', 's'],
    'SELECT body, min(id) AS id, count(*) AS c, sum(price) AS s FROM t GROUP BY 1',
  ),
  'a grouping by wide integers, floats and NULLs': digest(
    ['c'],
    'SELECT big, x, hot, min(id) AS id, max(body) AS body, count(tag) AS c FROM t GROUP BY 1, 2, 3',
  ),
  DISTINCT: 'SELECT tag, count(DISTINCT body), count(DISTINCT upper(body) || tag) FROM t GROUP BY tag',
  'percentiles of one group': 'SELECT quantile_disc(body, 0.25), median(big - 9000000000000000000 + id) FROM t',
  'percentiles of skewed groups': digest(
    ['m'],
    `SELECT min(id) AS id, quantile_disc(body, 0.75) AS body, percentile_cont(0.25) WITHIN GROUP (ORDER BY x DESC) AS m FROM t GROUP BY hot`,
  ),
  'subtotals that cannot be added up from finer ones':
    'SELECT tag, grouping(tag), count(DISTINCT body), quantile_disc(body, 0.5) FROM t GROUP BY ROLLUP (tag)',
  'a grouping of unpivoted rows':
    'SELECT part, count(DISTINCT v) FROM (UNPIVOT (SELECT tag, body FROM t) ON tag, body INTO NAME part VALUE v) u GROUP BY 1',
  'a union': digest(['k'], 'SELECT id, k, body FROM t UNION SELECT id, hot, body FROM t'),
  'an inner join': joined('t a JOIN t b ON a.k = b.k AND a.id < b.id'),
  'a left join on text': joined('t a LEFT JOIN t b ON left(a.body, 32) = left(b.body, 32) AND a.id <> b.id'),
  'a full join on wide integers': joined('t a FULL JOIN t b ON a.big = b.big + 1000003 AND a.tag = b.tag'),
  'a join with a common key on one side': joined('t a FULL JOIN t b ON a.hot = b.id'),
  'semi, anti and mark joins': digest(
    ['m'],
    `SELECT id, body, CASE WHEN EXISTS (SELECT 1 FROM t b WHERE b.k = a.k AND b.body > a.body) THEN 1 END AS m FROM t a
     WHERE NOT EXISTS (SELECT 1 FROM t c WHERE c.body = reverse(a.body)) AND upper(body) IN (SELECT upper(body) FROM t WHERE k > 9)`,
  ),
  'a WITH query with two readers': digest(
    ['other'],
    `WITH c AS (SELECT min(id) AS id, body FROM t GROUP BY body)
     SELECT a.id, a.body, b.id AS other FROM c a LEFT JOIN c b ON a.id = b.id + 1 AND a.body < b.body`,
  ),
  'a WITH query that lists a column twice': digest(
    ['other', 'length(again)'],
    `WITH c AS (SELECT min(id) AS id, body, body AS again FROM t GROUP BY body)
     SELECT a.id, a.body, a.again, b.id AS other FROM c a JOIN c b ON a.body = b.again`,
  ),
  'a limit within the query': digest(['k'], 'SELECT * FROM t ORDER BY body LIMIT 60000 OFFSET 777'),
  'ranks in many partitions': over('rank() OVER (PARTITION BY k ORDER BY tag)'),
  'row numbers in skewed partitions': over('row_number() OVER (PARTITION BY hot ORDER BY x DESC, id)'),
  'ranks with long ties': over('rank() OVER (ORDER BY hot)'),
  'dense ranks': over('dense_rank() OVER (ORDER BY hot NULLS FIRST)'),
  'distinct values of a large partition, and of a sliding frame': over(
    'count(DISTINCT body) OVER (PARTITION BY hot) + count(DISTINCT k) OVER (ORDER BY id ROWS 900 PRECEDING)',
  ),
  tiles: over('ntile(7) OVER (ORDER BY hot, id) + ntile(1000000) OVER (ORDER BY id)'),
  'shares of the rows': over(
    'floor(1024 * percent_rank() OVER (ORDER BY hot) + 4096 * cume_dist() OVER (ORDER BY hot DESC))::INT',
  ),
  'a running count': over('count(price) OVER (ORDER BY hot DESC)'),
  'a running sum over peers': over('sum(price) OVER (ORDER BY hot)'),
  'a running sum over rows': over('sum(big) OVER (ORDER BY tag, id ROWS UNBOUNDED PRECEDING)'),
  'a running extreme': over('min(k) OVER (ORDER BY body)'),
  'partitions whose keys have one hash': over(
    'row_number() OVER (PARTITION BY CASE WHEN id % 100 = 0 THEN 1011835000082845 ELSE 1043586000305102 END ORDER BY id)',
  ),
  neighbours: over('lag(k, 3, -1) OVER (ORDER BY body) + lead(id, 700) OVER (PARTITION BY hot ORDER BY id)'),
  'a sliding frame': over('sum(price) OVER (ORDER BY x, id ROWS BETWEEN 900 PRECEDING AND 5 FOLLOWING)'),
};

const SORTS = ['body DESC', 'hot NULLS FIRST, big DESC, id', 'x DESC NULLS LAST, tag, id', 'price * 2, id LIMIT 66000'];

describe('queries larger than the memory limit agree with DuckDB', () => {
  const box = new Sandbox();
  let db: Database;
  /** Shows that each query needs to spill. */
  let inMemory: Database;
  let oracle: Oracle;

  beforeAll(async () => {
    oracle = await Oracle.open();
    await oracle.run(TABLES);
    const writer = await box.open({ segmentRows: 66_000 });
    await writer.query(`${TABLES}; VACUUM`);
    await writer.close();
    db = await box.open({ threads: 2, readOnly: true, memoryLimit: 4 << 20, spillDirectory: box.directory });
    inMemory = await box.open({ threads: 2, readOnly: true, memoryLimit: 4 << 20, spillLimit: 0 });
  });

  afterAll(async () => {
    oracle.close();
    await box.remove();
  });

  it.each(Object.entries(QUERIES))('%s', async (_, sql) => {
    expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
    expect((await failure(inMemory.query(sql))).message).toContain('does not fit');
  });

  it.each(SORTS)('ORDER BY %s', async (keys) => {
    const sql = `SELECT id, big, tag, body FROM t ORDER BY ${keys}`;
    const rows = [];
    for await (const batch of await db.cursor(sql)) for (const row of batch.textRows()) rows.push(row.join());
    const expected = (await oracle.rows(sql)).map((row) => row.join());
    expect([rows.length, rows.find((row, at) => row !== expected[at])]).toEqual([expected.length, undefined]);
  });
});
