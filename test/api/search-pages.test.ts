import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Database, Ordering } from '../../src/api/index.js';
import { Sandbox } from '../support/databases.js';

const box = new Sandbox();
let db: Database;

beforeAll(async () => {
  db = await box.open();
  await db.query('CREATE TABLE t (id INT, few INT, word TEXT, x DOUBLE, doc JSON, tags INT[])');
  for (const first of [0, 40_000]) {
    await db.query(`INSERT INTO t SELECT i, nullif(i % 3, 0), 'w' || nullif(i * 7 % 11, 0),
      CASE i % 4 WHEN 0 THEN 'NaN'::DOUBLE WHEN 1 THEN NULL ELSE i % 50 END,
      ('{"k": ' || (ARRAY['1', '1.0', '"a"', 'null', '[2]'])[i % 5 + 1] || '}')::JSON, ARRAY[i % 2, i % 7]
      FROM generate_series(${first}, ${first + 39_999}) AS s(i)`);
  }
  await db.query('DELETE FROM t WHERE id % 13 = 0');
});
afterAll(() => box.remove());

test.each<[Ordering[]]>([
  [[]],
  [['few']],
  [[{ word: 'desc' }, { few: 'asc nulls first' }]],
  [[{ x: 'desc nulls last' }]],
  [['doc.k']],
  [['doc']],
  [['tags']],
])('pages by %j are those of a whole sort with ties in stored order', async (orderBy) => {
  const query = { columns: ['id'], filter: { id: { gte: 100 } } };
  const { rows } = await db.select('t', { ...query, orderBy: [...orderBy, 'id'] });
  for (const offset of [0, 50, 20_000, 36_800, 61_234, rows.length - 20, rows.length]) {
    const page = await db.search('t', { ...query, orderBy, offset, limit: 50 });
    expect(page.rows, `at ${offset}`).toEqual(rows.slice(offset, offset + 50));
  }
  expect((await db.search('t', { ...query, orderBy, offset: 73_000 })).rows).toEqual(rows.slice(73_000));
});

test("a sorted page has just the table's columns", async () => {
  const { rows } = await db.search('t', { orderBy: 'few', limit: 1 });
  expect(rows).toEqual((await db.query('SELECT * FROM t WHERE id = 1')).rows);
});
