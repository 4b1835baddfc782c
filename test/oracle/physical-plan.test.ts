// Each choice that lowering makes shows in EXPLAIN ANALYZE, and gives DuckDB's rows.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { lines, Sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

const SEGMENTS = 4;
const SETUP = `
  CREATE TABLE t AS SELECT n AS id, n % 5 AS a, CASE WHEN n % 7 > 0 THEN 'b' || CAST(n % 3 AS TEXT) END AS b,
    n % 11 AS c, (n * 7919) % 8009 AS rank, 'note ' || CAST(n AS TEXT) AS note
  FROM generate_series(0, 7999::BIGINT) AS g (n);
  CREATE TABLE picks AS SELECT n AS pick FROM generate_series(1, 2::BIGINT) AS g (n)`;
const DELETE = 'DELETE FROM t WHERE id % 13 = 0 AND id > 3000';

const box = new Sandbox();
const db = await box.open({ segmentRows: 8000 / SEGMENTS, threads: 1 });
const oracle = await Oracle.open();

beforeAll(async () => {
  await db.query(`${SETUP}; CREATE INDEX ON t (a); CREATE INDEX ON t (b); CREATE INDEX ON t (c)`);
  await db.waitForJobs();
  await db.query(`${DELETE}; SET enable_seqscan = off`);
  await oracle.run(`${SETUP}; ${DELETE}`);
});

afterAll(async () => {
  oracle.close();
  await box.remove();
});

// Zone maps settle this for the first two segments. The others need a generated loop.
const MIXED = 'id < 4000 OR id % 3 = c';

test.each([
  ['SELECT count(*) FROM t WHERE a = 1 AND c < 4', /^Index Aggregate.*Segments: counted=4\n.*BitmapAnd/s],
  ['SELECT count(b) FROM t WHERE a = 1', /Segments: counted=4\n.*b IS NOT NULL/s],
  ['SELECT count(b), count(*), count(c) FROM t WHERE a = 1', /Segments: counted=4\n/],
  ['SELECT count(*), b FROM t WHERE a = 1 GROUP BY b', /^Index Aggregate.*Segments: counted=4\n/s],
  ['SELECT b, count(*) FROM t WHERE a = 9 GROUP BY b', /^Index Aggregate.*actual rows=0/],
  [`SELECT count(*), count(b) FROM t WHERE ${MIXED}`, /Segments: counted=2 scanned=2\n/],
  [`SELECT b, count(*) FROM t WHERE ${MIXED} GROUP BY b`, /Segments: counted=2 scanned=2\n/],
  ['SELECT count(*), count(b) FROM t WHERE c IN (SELECT pick FROM picks)', /Segments: counted=4\n.*Semi Join/s],
  ['SELECT count(*) FROM t WHERE c IN (SELECT pick FROM picks WHERE pick > 5)', /^Index Aggregate.*actual rows=1/],
  [
    `SELECT a, count(*) FROM t WHERE b = 'b1' GROUP BY a UNION ALL SELECT c, count(*) FROM t WHERE b = 'b1' GROUP BY c
     UNION ALL SELECT a, count(*) FROM t WHERE b = 'b2' GROUP BY a`,
    /^(?!.*Shared Filter: 2).*Shared Filter: 1.*Shared Filter: 1/s,
  ],
  ['SELECT * FROM t WHERE a = 2 ORDER BY rank DESC LIMIT 7', /Late Fetch on t.*Columns: (\w+, ){4}note\n.*Top 7/s],
  ['SELECT * FROM t ORDER BY rank + c, id LIMIT 7 OFFSET 2', /^Limit 7 Offset 2.*actual rows=7.*Late Fetch on t/s],
  ['SELECT * FROM t JOIN picks ON pick = c ORDER BY rank LIMIT 3', /Late Fetch on t.*Hash Join/s],
  ['SELECT * FROM t JOIN picks ON pick = c WHERE pick % 9 = 8 ORDER BY rank LIMIT 3', /^Limit 3.*actual rows=0/],
])('%s', async (sql, plan) => {
  expectSameRows(await db.query(sql), await oracle.rows(sql), sql, sql.includes('ORDER BY'));
  expect((await lines(db, `EXPLAIN ANALYZE ${sql}`)).join('\n')).toMatch(plan);
});

test('a search counts each facet under every part of its filter but its own', async () => {
  const filter = { c: { lt: 4 }, b: { isNull: false } };
  const { total, facets } = await db.search('t', { facets: ['a', 'b', 'rank'], filter, multiSelect: true, limit: 3 });
  expect([[String(total)]]).toEqual(await oracle.rows('SELECT count(*) FROM t WHERE c < 4 AND b IS NOT NULL'));
  expect(facets.a.map(({ value, count }) => [String(value), String(count)])).toEqual(
    await oracle.rows('SELECT a, count(*) FROM t WHERE c < 4 AND b IS NOT NULL GROUP BY a ORDER BY 2 DESC, 1'),
  );
  const nulls = facets.b.find(({ value }) => value === null);
  expect([[String(nulls.count)]]).toEqual(await oracle.rows('SELECT count(*) FROM t WHERE c < 4 AND b IS NULL'));
});
