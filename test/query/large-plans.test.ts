import { expect, test } from 'vitest';
import { lines, temporaryDatabase } from '../support/databases.js';

const TEN_ROWS = 'CREATE TABLE t (a INT, b INT); INSERT INTO t SELECT i, (i + 1) % 10 FROM generate_series(0, 9) g(i)';

const range = (length: number) => Array.from({ length }, (_, i) => i);
/** 37 shares no factor with the sizes used, so each table is listed once, far from its neighbours. */
const scattered = (size: number) => range(size).map((i) => `t t${(i * 37 + 5) % size}`);

const SHAPES = {
  chain: (size: number) => range(size - 1).map((i) => `t${i}.b = t${i + 1}.a`),
  cycle: (size: number) => range(size).map((i) => `t${i}.b = t${(i + 1) % size}.a`),
  star: (size: number) => range(size - 1).map((i) => `(t0.a + ${i}) % 10 = t${i + 1}.a`),
};

test.each(Object.entries(SHAPES))('a %s of many tables is joined along its conditions', async (_, conditions) => {
  const db = await temporaryDatabase(TEN_ROWS, { threads: 1 });
  for (const size of [40, 70]) {
    const sql = `SELECT count(*), sum(t0.a) FROM ${scattered(size)} WHERE ${conditions(size).join(' AND ')}`;
    expect(await lines(db, sql)).toEqual(['10|45']);
  }
});

test('outer and semi joins keep their meaning among many tables', async () => {
  const db = await temporaryDatabase(TEN_ROWS, { threads: 1 });
  const joins = range(44).map((i) => `LEFT JOIN t t${i + 1} ON t${i}.b = t${i + 1}.a AND t${i + 1}.a + ${i} <> 45`);
  // Row r reaches (r + i + 1) % 10 at step i, and is padded from the first step at which that makes 45 with i.
  const survives = (row: number) => range(44).every((i) => ((row + i + 1) % 10) + i !== 45);
  const sql = `SELECT count(*), count(t44.a) FROM t t0 ${joins.join(' ')} WHERE t0.a IN (SELECT b FROM t WHERE b < 8)`;
  expect(await lines(db, sql)).toEqual([`8|${range(8).filter(survives).length}`]);
});

test('a long chain of UNIONs is answered', async () => {
  const db = await temporaryDatabase('', { threads: 1 });
  const chain = range(3000).map((i) => `SELECT ${i % 1000} AS a`);
  expect(await lines(db, `SELECT count(*) FROM (${chain.join(' UNION ')}) u`)).toEqual(['1000']);
});
