import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { lines, temporaryDatabase } from '../support/databases.js';
import { count } from './support.js';

test('concurrent writers, jobs and vacuums on real workers lose no update, and readers see whole commits', async () => {
  const db = await temporaryDatabase('CREATE TABLE t (id INT, n INT SUM) AGGREGATE KEY (id)', {
    segmentRows: 32,
    threads: 2,
  });
  const balances = new Map<number, number>();
  let writing = true;
  // Each write moves amounts between accounts, so every commit adds up to zero.
  const write = async (seed: number) => {
    const random = new RandomSequence(seed, 'transfers');
    for (let i = 0; i < 12; i++) {
      const amounts = count(random.pick([1, 1, 3, 40]), () => random.between(1, 9));
      const rows = amounts.flatMap((n) => [n, -n]).map((n) => ({ id: random.between(0, 150), n }));
      await db.insert('t', rows);
      for (const { id, n } of rows) balances.set(id, (balances.get(id) ?? 0) + n);
    }
  };
  const read = async () => {
    const sql =
      'SELECT (SELECT coalesce(sum(n), 0) FROM t WHERE n > 0) + (SELECT coalesce(sum(n), 0) FROM t WHERE n < 0)';
    for (; writing; await new Promise(setImmediate)) expect(await lines(db, sql)).toEqual(['0']);
  };
  const maintain = async () => {
    while (writing) {
      await db.query('DROP INDEX IF EXISTS by_n ON t; CREATE INDEX by_n ON t (n); VACUUM t');
      await db.waitForJobs();
    }
  };
  const writers = Promise.all(count(4, write)).finally(() => {
    writing = false;
  });
  await Promise.all([writers, read(), maintain()]);
  const expected = [...balances].sort(([a], [b]) => a - b).map((row) => row.join('|'));
  expect(await lines(db, 'SELECT id, n FROM t ORDER BY id')).toEqual(expected);
  expect((await db.check()).problems).toEqual([]);
});

test('statements of many batches and segments keep the last row of each key, and can move every key', async () => {
  const db = await temporaryDatabase('CREATE TABLE t (id INT, v INT) UNIQUE KEY (id)', {
    segmentRows: 70_000,
    threads: 2,
  });
  await db.query('INSERT INTO t SELECT n % 100000, n FROM generate_series(0, 249999) AS numbers (n) ORDER BY n');
  const summary = 'SELECT count(*), min(id), min(v), max(v) FROM t';
  expect(await lines(db, summary)).toEqual(['100000|0|150000|249999']);
  await db.query('UPDATE t SET id = id + 1');
  expect(await lines(db, summary)).toEqual(['100000|1|150000|249999']);
  await db.query('DELETE FROM t WHERE v >= 160000');
  expect(await lines(db, summary)).toEqual(['10000|50001|150000|159999']);
});
