// One-column counts that are repeated until running counts of the live rows answer them, while rows are deleted.
import { expect, test, vi } from 'vitest';
import { INT } from '../../src/core/values/types.js';
import { countLive } from '../../src/query/exec/access/live-counts.js';
import { viewSegment } from '../../src/table/read/segment-view.js';
import { seemingSlow } from '../support/clock.js';
import { sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';
import { inPublic } from '../support/names.js';
import { bitmapOn, column, count, latest, load, remove, storeWith, tableSpec } from '../table/support.js';

const CONDITIONS = ['v = 5', 'v = 77', 'v < 300', 'v NOT IN (5, 9, 400)', 'v IS NULL', 'v > 600 OR v IS NULL'];

test('counts of live rows agree with DuckDB after each delete', async () => {
  const [db, oracle] = [await sandbox().open({ threads: 1 }), await Oracle.open()];
  const change = (sql) => Promise.all([db.query(sql), oracle.run(sql)]);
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
    await seemingSlow(compare);
    await compare();
  }
  oracle.close();
});

test('slow counts give way to running counts, which last until the next delete', async () => {
  const { store } = await storeWith(tableSpec('t', [column('v', INT)], { indexes: [bitmapOn('v')] }));
  await load(
    store,
    't',
    count(1000, (row) => [row % 100]),
  );
  for (const deleted of [1, 2]) {
    await remove(store, 't', ([v]) => v < deleted);
    const { schema, segments } = latest(store).table(inPublic('t'));
    const view = viewSegment(store.pool.context, segments[0], schema);
    const index = view.bitmapIndex(schema.columns[0].id);
    const live = 1000 - 10 * deleted;
    const countBySet = vi.fn(() => live);
    const counts = await seemingSlow(async () =>
      count(4, () => countLive({ index, positions: [0, index.end] }, view, countBySet)),
    );
    expect(counts).toEqual([live, live, live, live]);
    // The first count may have waited for the disk, so only the second shows that counting is slow.
    expect(countBySet).toHaveBeenCalledTimes(2);
  }
});
