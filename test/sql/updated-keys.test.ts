import { describe, expect, test } from 'vitest';
import { failure, lines, temporaryDatabase } from '../support/databases.js';

const MODELS = ['(k INT, v INT) UNIQUE KEY (k)', '(k INT, v INT SUM) AGGREGATE KEY (k)', '(k INT PRIMARY KEY, v INT)'];

// The larger tables are updated through segments of their own, and the smaller through the tail.
describe.each(MODELS.flatMap((model) => [6, 20_000].map((rows) => [model, rows])))('%s of %i rows', (model, rows) => {
  const open = () =>
    temporaryDatabase(`CREATE TABLE t ${model}; INSERT INTO t SELECT n, n FROM generate_series(1, ${rows}) n`, {
      segmentRows: 4096,
      threads: 1,
    });

  test('refuses an UPDATE that gives two rows one key, and changes nothing', async () => {
    const db = await open();
    for (const change of [
      'k = 1',
      'k = k % 4096 % 5',
      'k = k + 1 WHERE k < (SELECT max(k) FROM t)',
      'k = 2 WHERE k = 1',
    ]) {
      const error = await failure(db.query(`UPDATE t SET ${change}`));
      expect(error).toMatchObject({ code: 'constraint', sqlState: '23505' });
      expect(await lines(db, 'SELECT count(*) FROM t WHERE k = v')).toEqual([`${rows}`]);
    }
  });

  test('shifts and swaps keys', async () => {
    const db = await open();
    const [definition] = await lines(db, 'SHOW CREATE TABLE t');
    await db.query(`UPDATE t SET k = k + 1; UPDATE t SET k = ${rows} + 2 - k`);
    expect(await lines(db, `SELECT count(*) FROM t WHERE k + v = ${rows} + 1`)).toEqual([`${rows}`]);
    expect(await lines(db, 'SHOW CREATE TABLE t')).toEqual([definition]);
    expect((await db.check()).problems).toEqual([]);
  });
});

test('NULL is one key', async () => {
  const db = await temporaryDatabase(`CREATE TABLE t ${MODELS[0]}; INSERT INTO t VALUES (1, 1), (2, 2)`);
  await db.query('UPDATE t SET k = NULL WHERE k = 1');
  expect((await failure(db.query('UPDATE t SET k = NULL WHERE k = 2'))).message).toContain('k = NULL');
});
