import { expect, test } from 'vitest';
import { startServer } from './support.js';

async function twoClients() {
  const server = await startServer('CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0)');
  return { server, a: await server.connect(), b: await server.connect({ options: '-c lock_timeout=20' }) };
}

const value = async (client, text, values?) => (await client.query({ text, values, rowMode: 'array' })).rows[0][0];

test('FOR UPDATE keeps other writers and lockers out until the transaction ends', async () => {
  const { a, b } = await twoClients();
  for (const lock of ['FOR UPDATE', 'FOR NO KEY UPDATE', 'FOR SHARE', 'FOR KEY SHARE']) {
    await a.query('BEGIN');
    expect(await value(a, `SELECT n FROM (SELECT * FROM t WHERE id = $1 LIMIT 1 ${lock}) s`, [1])).toBe(0);
    await expect(b.query('UPDATE t SET n = 1')).rejects.toMatchObject({ code: '55P03' });
    await expect(b.query('SELECT * FROM t FOR UPDATE')).rejects.toMatchObject({ code: '55P03' });
    expect(await value(b, 'SELECT n FROM t')).toBe(0);
    await a.query('COMMIT');
  }
  // It reads the latest commit, not the one at BEGIN.
  await a.query('BEGIN');
  await b.query('UPDATE t SET n = 7');
  expect(await value(a, 'SELECT n FROM t FOR UPDATE')).toBe(7);
  await a.query('COMMIT');
  await expect(a.query('CREATE VIEW v AS SELECT * FROM t FOR UPDATE')).rejects.toMatchObject({ code: '0A000' });
});
