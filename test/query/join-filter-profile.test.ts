import { afterAll, expect, test } from 'vitest';
import { Sandbox } from '../support/databases.js';

const box = new Sandbox();
afterAll(() => box.remove());

test('a scan tells what each of its packed tests removed', async () => {
  const db = await box.open({ threads: 1 });
  await db.query(`
    CREATE TABLE facts AS SELECT n / 4 AS key, n % 2 AS parity FROM generate_series(0, 199999) AS g (n);
    CREATE TABLE chosen AS SELECT n * 100 AS key FROM generate_series(0, 499) AS g (n)`);
  const sql = 'SELECT count(*) AS n FROM facts JOIN chosen USING (key) WHERE parity = 1';
  const { rows, stats } = await db.query(sql);
  expect(Number(rows[0].n)).toBe(1000);

  const plan = (await db.query(`EXPLAIN ANALYZE ${sql}`)).rows.flatMap(Object.values).join('\n');
  const [, byJoin, tested] = (plan.match(/on key: in the scan, removed (\d+) of (\d+)/) ?? []).map(Number);
  const byFilter = Number(plan.match(/Rows Removed by Filter: (\d+)/)?.[1]);
  // Whichever test goes first, the join's keys pass one row in a hundred.
  expect(byJoin).toBe(0.99 * tested);
  expect(byJoin + byFilter).toBe(199_000);
  expect(stats.RowsJoinFiltered).toBe(byJoin);
});
