import { writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { createBudget, MemoryBudget } from '../../src/core/memory/memory.js';
import { nodeFiles } from '../../src/core/system/node-files.js';
import { ThreadContext } from '../../src/core/threads/tasks.js';
import { WorkerPool } from '../../src/core/threads/worker-pool.js';
import { Scheduler } from '../../src/query/exec/pipeline/scheduler.js';
import { optimize } from '../../src/query/plan/optimize.js';
import { DEFAULT_PLAN_SETTINGS } from '../../src/query/settings.js';
import { Store } from '../../src/table/store.js';
import { sandbox } from '../support/databases.js';
import { bindSql } from '../support/plans.js';

const contextIn = (directory: string) =>
  new ThreadContext(directory, nodeFiles, new MemoryBudget(createBudget(2 ** 28, 2)));

/** Its workers never finish starting, and exit if they are sent anything. */
function idlePool() {
  const entry = sandbox().path('idle.cjs');
  writeFileSync(entry, "require('node:worker_threads').parentPort.on('message', () => process.exit());");
  const pool = new WorkerPool(contextIn(''), 2, entry);
  onTestFinished(() => pool.close());
  return pool;
}

test('a worker that is still starting is not waited for', async () => {
  const pool = idlePool();
  const scheduler = new Scheduler(pool, undefined);
  const double = { name: 'double', run: (n: number) => 2 * n };
  expect(await scheduler.runTasks(double, [1, 2, 3, 4], 2 * pool.inlineBudget)).toEqual([2, 4, 6, 8]);
  await scheduler.release();
  expect(pool.started).toBe(1);
});

test('workers that start ahead of heavy work take no light work from the caller', () => {
  const pool = idlePool();
  const [light, heavy] = [pool.inlineBudget - 1, pool.inlineBudget];
  pool.anticipate(() => light);
  expect(pool.started).toBe(0);
  pool.anticipate(() => heavy);
  // The caller's thread is the other of the two.
  expect(pool.started).toBe(1);
  expect(pool.inlineBudget).toBeGreaterThan(light);
  pool.wake(2);
  expect(pool.keepsInline(light)).toBe(false);
});

test('counts and look-ups are not expected to be heavy', async () => {
  const box = sandbox();
  const db = await box.open();
  await db.query('CREATE TABLE t AS SELECT n, n % 7 AS k FROM generate_series(1, 50000) AS g (n)');
  const context = contextIn(box.path('test.db'));
  const store = await Store.open(new WorkerPool(context, 1), { readOnly: true });
  const { snapshot, release } = store.pin();
  const expected = (sql: string) => {
    let nanoseconds = 0;
    const anticipate = (cost: () => number) => {
      nanoseconds = cost();
    };
    optimize(bindSql(sql, snapshot), { context, settings: DEFAULT_PLAN_SETTINGS, anticipate });
    return nanoseconds;
  };
  try {
    expect(expected('SELECT count(*) FROM t WHERE k > 1')).toBe(0);
    expect(expected('SELECT k, count(*) FROM t GROUP BY k')).toBe(0);
    expect(expected('SELECT * FROM t ORDER BY n LIMIT 5')).toBe(0);
    const lookUp = expected('SELECT * FROM t a JOIN t b ON a.k = b.n WHERE a.n = 9');
    // Whatever a row is taken to cost, these read 50,000 where the look-up reads a few.
    for (const sql of ['SELECT * FROM t a JOIN t b ON a.k = b.n', 'SELECT k, sum(n) FROM t GROUP BY k'])
      expect(expected(sql), sql).toBeGreaterThan(50 * lookUp);
  } finally {
    release();
    await store.close();
  }
});
