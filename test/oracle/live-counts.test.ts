// One-column counts that are repeated until running counts of the live rows answer them, while rows are deleted.
import { expect, test, vi } from 'vitest';
import { BitmapIndex } from '../../src/index/bitmap/bitmap-index.js';
import { sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

const CONDITIONS = ['v = 5', 'v = 77', 'v < 300', 'v NOT IN (5, 9, 400)', 'v IS NULL', 'v > 600 OR v IS NULL'];

test('counts of live rows agree with DuckDB after each delete', async () => {
  const [db, oracle] = [await sandbox().open({ threads: 1 }), await Oracle.open()];
  const change = (sql) => Promise.all([db.query(sql), oracle.run(sql)]);
  const passes = vi.spyOn(BitmapIndex.prototype, 'rowCounterAmong');
  const compare = async () => {
    for (const sql of CONDITIONS.map((condition) => `SELECT count(*) FROM t WHERE ${condition}`))
      expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
  };
  await change(`CREATE TABLE t AS SELECT n, CASE WHEN n % 3 = 0 THEN 5 WHEN n % 7 > 0 THEN (n * 7919) % 701 END AS v
    FROM generate_series(0, 69999) AS g (n)`);
  await db.query('CREATE INDEX ON t (v)');
  await db.waitForJobs();
  for (const divisor of [101, 103, 107]) {
    await change(`DELETE FROM t WHERE n % ${divisor} = 0`);
    passes.mockClear();
    await compare();
    while (passes.mock.calls.length === 0) await db.query('SELECT count(*) FROM t WHERE v = 77');
    await compare();
    expect(passes).toHaveBeenCalledOnce();
  }
  passes.mockRestore();
  oracle.close();
});
