// Groupings and sorts on columns with large dictionaries, repeated until they use table-wide dictionaries.
import { afterAll, expect, test } from 'vitest';
import { lines, Sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

const rows = (from, to, values) => `
  SELECT n AS id, CAST(n % 300 AS INT) AS rare,
    CASE WHEN n % 23 > 0 THEN 'é/' || CAST((n * 31) % ${values} + ${from} / 20 AS TEXT) END AS page,
    CASE WHEN n % 29 > 0 THEN (n % ${values} - 50) * 900000000000001 END AS person
  FROM generate_series(${from}, ${to - 1}::BIGINT) AS g (n)`;

const STEPS = {
  'one segment': `CREATE TABLE t AS ${rows(0, 40_000, 5000)}`,
  'a second dictionary': `INSERT INTO t ${rows(40_000, 80_000, 7000)}`,
  'rows with no dictionary': `INSERT INTO t ${rows(80_000, 80_900, 900)}`,
  deletes: 'DELETE FROM t WHERE id % 5000 < 1000',
};

const OVER = 'OVER (PARTITION BY page ORDER BY person, id)';

const QUERIES = [
  'SELECT page, count(*) AS n, max(person) FROM t GROUP BY page ORDER BY n DESC, page LIMIT 40',
  'SELECT person, sum(id) FROM t WHERE rare = 7 GROUP BY person ORDER BY person',
  'SELECT rare % 3, count(DISTINCT person), count(DISTINCT page) FROM t GROUP BY 1 ORDER BY 1',
  'SELECT sum(person), min(page), count(*) FROM (SELECT DISTINCT person, page FROM t) AS d',
  'SELECT count(k), count(*), sum(id) FROM t LEFT JOIN (SELECT page AS k FROM t WHERE id < 7000) AS b ON page = k',
  'SELECT count(*) FROM (SELECT person + 0 AS k FROM t WHERE id < 6000) AS b WHERE NOT EXISTS (SELECT 1 FROM t WHERE person = k AND rare > 2)',
  'SELECT person, person + 1, -person, person % 7, CAST(person AS TEXT), min(person) FROM t GROUP BY person HAVING person > 0 ORDER BY 1 LIMIT 30',
  `SELECT id, sum(person) ${OVER}, max(person) ${OVER}, lag(person) ${OVER}, lag(page) ${OVER} FROM t WHERE rare < 9 ORDER BY id`,
  'SELECT count(*), sum(a.person) FROM (SELECT person FROM t GROUP BY person) AS a FULL JOIN t ON a.person = t.person AND rare = 1',
  'SELECT count(*), sum(person) FROM (SELECT DISTINCT person FROM t UNION ALL SELECT person FROM t GROUP BY person UNION ALL SELECT 5) AS u',
  'SELECT count(*), min(page) FROM (SELECT page FROM t WHERE rare < 99 INTERSECT SELECT page FROM t WHERE id > 9000 EXCEPT SELECT page FROM t WHERE rare = 7) AS s',
  'SELECT count(a.n), count(b.n), sum(a.n * b.n), max(person) FROM (SELECT person, count(*) AS n FROM t WHERE rare < 40 GROUP BY 1) AS a FULL JOIN (SELECT person, count(*) AS n FROM t WHERE id % 9 = 0 GROUP BY 1) AS b USING (person)',
  'SELECT count(*), sum(id) FROM t WHERE person IN (SELECT person FROM t WHERE rare = 5) AND page NOT IN (SELECT page FROM t WHERE rare = 6 AND page IS NOT NULL)',
  'SELECT count(*), sum(b.id) FROM t AS a, LATERAL (SELECT id FROM t WHERE page = a.page ORDER BY person DESC NULLS LAST, id LIMIT 2 OFFSET 1) AS b',
  'SELECT page, person FROM t WHERE rare < 2 ORDER BY person DESC, page',
];

const box = new Sandbox();
afterAll(() => box.remove());

test('codes agree with DuckDB as the table changes', async () => {
  const oracle = await Oracle.open();
  const db = await box.open({ threads: 2 });
  for (const [step, change] of Object.entries(STEPS)) {
    await oracle.run(change);
    await db.query(change);
    if (step === 'one segment') await db.query('CREATE INDEX ON t (rare)');
    await db.waitForJobs();
    for (const sql of QUERIES) expectSameRows(await db.query(sql), await oracle.rows(sql), `${step}: ${sql}`, true);
    // A compaction in the background changes the files, whose dictionaries must then fall due again.
    const plan = () => lines(db, `EXPLAIN (ANALYZE, VERBOSE) ${QUERIES.at(-1)}`);
    await expect.poll(plan, { interval: 1 }).toContainEqual(expect.stringMatching(/Dictionaries: page, person$/));
  }
  const sorted = 'SELECT page, person FROM t ORDER BY person, page';
  for (const format of ['csv', 'parquet', 'arrow']) {
    const file = box.path(`sorted.${format}`);
    await db.query(`COPY (${sorted}) TO '${file}' (FORMAT ${format})`);
    await db.query(`CREATE TABLE ${format}_copy (page TEXT, person BIGINT)`);
    await db.query(`COPY ${format}_copy FROM '${file}' (FORMAT ${format})`);
    const copied = await db.query(`SELECT * FROM ${format}_copy ORDER BY person, page`);
    expectSameRows(copied, await oracle.rows(sorted), format, true);
  }
  await db.query('CREATE TABLE kept AS SELECT person, page, person AS again FROM t GROUP BY person, page');
  const distinct = await oracle.rows('SELECT DISTINCT person, page, person AS again FROM t');
  expectSameRows(await db.query('SELECT * FROM kept'), distinct, 'a table made of groups');
  oracle.close();
});
