// Groupings and sorts on columns with large dictionaries, repeated until they use table-wide codes.
import { afterAll, expect, test, vi } from 'vitest';
import { CodedColumns } from '../../src/query/exec/scan/coded-columns.js';
import { Sandbox } from '../support/databases.js';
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

const QUERIES = [
  'SELECT page, count(*) AS n, max(person) FROM t GROUP BY page ORDER BY n DESC, page LIMIT 40',
  'SELECT person, sum(id) FROM t WHERE rare = 7 GROUP BY person ORDER BY person',
  'SELECT rare % 3, count(DISTINCT person), count(DISTINCT page) FROM t GROUP BY 1 ORDER BY 1',
  'SELECT sum(person), min(page), count(*) FROM (SELECT DISTINCT person, page FROM t) AS d',
  'SELECT count(k), count(*), sum(id) FROM t LEFT JOIN (SELECT page AS k FROM t WHERE id < 7000) AS b ON page = k',
  'SELECT count(*) FROM (SELECT person + 0 AS k FROM t WHERE id < 6000) AS b WHERE NOT EXISTS (SELECT 1 FROM t WHERE person = k AND rare > 2)',
  'SELECT page, person FROM t WHERE rare < 2 ORDER BY person DESC, page',
];

const box = new Sandbox();
afterAll(() => box.remove());

test('codes agree with DuckDB as the table changes', async () => {
  const oracle = await Oracle.open();
  const db = await box.open({ threads: 2 });
  const decode = vi.spyOn(CodedColumns.prototype, 'decode');
  for (const [step, change] of Object.entries(STEPS)) {
    await oracle.run(change);
    await db.query(change);
    if (step === 'one segment') await db.query('CREATE INDEX ON t (rare)');
    await db.waitForJobs();
    decode.mockClear();
    for (const sql of QUERIES) expectSameRows(await db.query(sql), await oracle.rows(sql), `${step}: ${sql}`, true);
    expect(decode.mock.contexts.at(-1).exprs.map(({ type }) => type.kind)).toEqual(['int', 'int']);
  }
  oracle.close();
});
