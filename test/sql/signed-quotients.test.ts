import { expect, test } from 'vitest';
import { lines, temporaryDatabase } from '../support/databases.js';

const THIRD = `0.${'3'.repeat(30)}`;

async function withThird() {
  const db = await temporaryDatabase();
  await db.query('CREATE TABLE t (a DECIMAL(9,1), b INT); INSERT INTO t VALUES (1, -3)');
  return db;
}

test('a quotient stays exact through a minus and abs', async () => {
  const db = await withThird();
  for (const q of ['a / b', '1.0 / -3']) {
    const forms = [`-(${q})`, `abs(${q})`, `-abs(${q})`, `abs(-(${q}))`].map((form) => `(${form})::DECIMAL(38,30)`);
    expect(await lines(db, `SELECT ${forms}, floor(-(${q})) FROM t`)).toEqual([
      `${THIRD}|${THIRD}|-${THIRD}|${THIRD}|0`,
    ]);
  }
  const least = "SELECT (-(b / 1.0::DECIMAL(5,0)))::BIGINT FROM (VALUES ('-2147483648'::INT), (0)) v(b)";
  expect(await lines(db, least)).toEqual(['2147483648', '0']);
  expect(await lines(db, 'SELECT (-avg(n))::DECIMAL(38,30) FROM (VALUES (1), (0), (0)) v(n)')).toEqual([`-${THIRD}`]);
});

test.each(['a / b', 'abs(a / b)', '-abs(a / b)'])('a signed quotient can be grouped by %s', async (key) => {
  const db = await withThird();
  const sql = `SELECT round(-abs(a / b), 2), round(-abs(a / b), 1)::DECIMAL(5,2) FROM t GROUP BY ${key}`;
  expect(await lines(db, sql)).toEqual(['-0.33|-0.30']);
});

test('INSERT ... SELECT stores a quotient exactly', async () => {
  const db = await withThird();
  await db.query('CREATE TABLE u (f DOUBLE, q DECIMAL(38,30))');
  await db.query('INSERT INTO u (q, f) SELECT -(a / b), a / 4 FROM t ORDER BY 1');
  await db.query('INSERT INTO u SELECT 1, avg(n) FROM (VALUES (1), (0), (0)) v(n)');
  expect(await lines(db, 'SELECT * FROM u ORDER BY f')).toEqual([`0.25|${THIRD}`, `1|${THIRD}`]);
});
