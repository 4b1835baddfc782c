import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Database } from '../../src/api/index.js';
import { Sandbox } from '../support/databases.js';

const box = new Sandbox();
const live = Array.from({ length: 60_000 }, (_, n) => n).filter((n) => n % 101 !== 0);
const count = (passes: (n: number) => boolean) => live.filter(passes).length;
const flatten = (node) => [node, ...node.Plans.flatMap(flatten)];
let db: Database;

beforeAll(async () => {
  db = await box.open();
  await db.query('CREATE TABLE t AS SELECT n, n % 7 AS a, n % 23 AS b FROM generate_series(0, 59999) s(n)');
  for (const column of ['a', 'b']) await db.query(`CREATE INDEX i${column} ON t (${column}) USING BITMAP`);
  await db.waitForJobs();
  await db.query('DELETE FROM t WHERE n % 101 = 0');
  await db.query('SET enable_seqscan = off');
});
afterAll(() => box.remove());

async function explain(sql: string, options = 'ANALYZE') {
  const result = await db.query(`EXPLAIN (${options}, FORMAT JSON) ${sql}`);
  expect(result.columns).toEqual([{ name: 'QUERY PLAN', type: 'JSON' }]);
  return JSON.parse(result.textRows()[0][0])[0];
}

async function removals(where: string) {
  const { Plan } = await explain(`SELECT sum(n) FROM t WHERE ${where}`);
  const nodes = flatten(Plan).filter((node) => 'Rows Removed' in node);
  return Object.fromEntries(nodes.map((node) => [node['Node Type'], node['Rows Removed']]));
}

test('a live row counts for the first bitmap that rules it out', async () => {
  expect(await removals('a = 1 AND b = 2')).toEqual({
    BitmapAnd: count((n) => n % 7 !== 1 || n % 23 !== 2),
    'Bitmap Index Scan on ib': count((n) => n % 23 !== 2),
    'Bitmap Index Scan on ia': count((n) => n % 23 === 2 && n % 7 !== 1),
  });
  expect(await removals('a = 1 OR b = 2')).toEqual({ BitmapOr: count((n) => n % 7 !== 1 && n % 23 !== 2) });
  expect(await removals('a = 99')).toSatisfy((found) => Object.values(found).join() === String(live.length));
});

test.each(['count(*) FROM t WHERE a = 1', 'sum(n) FROM t WHERE n < 9000 AND a = 1'])(
  'removals add up to the counters: %s',
  async (sql) => {
    const { Plan, Counters } = await explain(`SELECT ${sql}`);
    const leaves = flatten(Plan).filter((node) => node.Plans.length === 0);
    const removed = leaves.reduce((sum, node) => sum + node['Rows Removed'], 0);
    expect(removed).toBe(Counters.RowsBitmapIndexFiltered + Counters.RowsStatsFiltered);
  },
);

test('both forms describe the same nodes', async () => {
  const sql = 'SELECT x.a, count(*) FROM t x JOIN t y USING (n) WHERE x.b = 2 GROUP BY 1 ORDER BY 1';
  const lines = (await db.query(`EXPLAIN (ANALYZE, COSTS off, TIMING off) ${sql}`)).textRows().flat();
  const nodes = flatten((await explain(sql)).Plan);
  expect(nodes.map((node) => `${node['Node Type']}  (actual rows=${node['Actual Rows']})`)).toEqual(
    lines.filter((line) => line.includes('(actual')).map((line) => line.replace(/^ *-> */, '')),
  );
  const { Plan } = await explain('DELETE FROM t', 'COSTS off');
  expect(Plan['Node Type']).toBe('Delete on t');
  expect(JSON.stringify(Plan)).not.toMatch(/Actual|Plan Rows/);
});
