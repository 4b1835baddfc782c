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
  expect(await value(a, 'SELECT n FROM t WHERE id = $1 FOR UPDATE', [1])).toBe(7);
  await a.query('COMMIT');
  await expect(a.query('CREATE VIEW v AS SELECT * FROM t FOR UPDATE')).rejects.toMatchObject({ code: '0A000' });
});

test('an advisory lock excludes others until it is given up as often as it was taken', async () => {
  const { a, b } = await twoClients();
  await a.query('SELECT pg_advisory_lock($1), pg_advisory_lock($1)', [5]);
  await expect(b.query('SELECT pg_advisory_lock(5)')).rejects.toMatchObject({ code: '55P03' });
  expect(await value(b, 'SELECT pg_advisory_unlock(5)')).toBe(false);
  expect(await value(b, 'SELECT pg_try_advisory_lock(0, 5)')).toBe(true);
  expect(await value(b, 'SELECT pg_try_advisory_lock(NULL)')).toBe(null);
  for (const isFree of [false, true]) {
    expect(await value(a, 'SELECT pg_advisory_unlock(5)')).toBe(true);
    expect(await value(b, 'SELECT pg_try_advisory_xact_lock(5)')).toBe(isFree);
  }
  for (const release of ['SELECT pg_advisory_unlock_all()', 'DISCARD ALL']) {
    expect(await value(b, 'SELECT pg_try_advisory_lock(5)')).toBe(true);
    expect(await value(a, 'SELECT pg_try_advisory_xact_lock(5)')).toBe(false);
    await b.query(release);
    expect(await value(a, 'SELECT pg_try_advisory_xact_lock(5)')).toBe(true);
  }
  await b.query('SELECT pg_advisory_lock(5)');
  await Promise.all([a.query('SELECT pg_advisory_lock(5)'), b.end()]);
  await expect(a.query('SELECT pg_advisory_lock(id) FROM t')).rejects.toMatchObject({ code: '0A000' });
  await expect(a.query('SELECT pg_advisory_lock_shared(1)')).rejects.toMatchObject({ code: '0A000' });
});

test("a transaction's advisory lock shows it what the last holder committed", async () => {
  const { server, a, b } = await twoClients();
  const clients = [a, await server.connect(), await server.connect()];
  await Promise.all(clients.map((client) => client.query('BEGIN')));
  await Promise.all(
    clients.map(async (client) => {
      await client.query('SELECT pg_advisory_xact_lock(1)');
      await client.query('UPDATE t SET n = $1', [(await value(client, 'SELECT n FROM t')) + 1]);
      await client.query('COMMIT');
    }),
  );
  expect(await value(a, 'SELECT n FROM t')).toBe(3);
  await expect(a.query('BEGIN; SELECT pg_advisory_xact_lock(1); SELECT 1 / 0')).rejects.toThrow('zero');
  expect(await value(b, 'SELECT pg_try_advisory_lock(1)')).toBe(true);
});

test('a local setting in a WITH query holds for that one call', async () => {
  const { a, b } = await twoClients();
  await b.query('SELECT pg_advisory_lock(1)');
  const sql = "WITH s AS (SELECT set_config('lock_timeout', '7', true) AS v) SELECT pg_advisory_lock(1) FROM s";
  await expect(a.query(sql)).rejects.toThrow('over 7 ms');
  await b.query('SELECT pg_advisory_unlock(1)');
  expect((await a.query(sql)).rows).toEqual([{ pg_advisory_lock: '' }]);
  expect(await value(a, 'SHOW lock_timeout')).toBe('30000');
});
