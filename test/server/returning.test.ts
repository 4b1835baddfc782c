import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from './support.js';

test('RETURNING is described and tagged', async () => {
  const client = await (await startServer()).connect();
  await client.query('CREATE TABLE t (k INT PRIMARY KEY, n INT)');
  const text = 'INSERT INTO t VALUES ($1, 1) ON CONFLICT (k) DO UPDATE SET n = t.n + $2 RETURNING *';
  const upsert = () => client.query({ name: 'upsert', text, values: [7, 10] });
  expect(await upsert()).toMatchObject({ command: 'INSERT', rowCount: 1, rows: [{ k: 7, n: 1 }] });
  expect((await upsert()).rows).toEqual([{ k: 7, n: 11 }]);
  const none = await client.query('UPDATE t SET n = 0 WHERE k = $1 RETURNING n', [8]);
  expect(none).toMatchObject({ command: 'UPDATE', rowCount: 0, fields: [{ name: 'n', dataTypeID: 23 }] });
  expect(await client.query('DELETE FROM t RETURNING n')).toMatchObject({ command: 'DELETE', rows: [{ n: 11 }] });
});

test('a write that the driver runs again, for its stale description, is made once', async () => {
  const server = await startServer('CREATE TABLE t (n INT); INSERT INTO t VALUES (0)');
  const sql = postgres({ ...server.login, max: 1 });
  onTestFinished(() => sql.end({ timeout: 0 }));
  const increment = async () => [...(await sql`UPDATE t SET n = n + ${1} RETURNING *`)];
  expect(await increment()).toEqual([{ n: 1 }]);
  await sql`ALTER TABLE t ADD COLUMN s TEXT`;
  expect(await increment()).toEqual([{ n: 2, s: null }]);
});

test('RETURNING gives rows over HTTP', async () => {
  const server = await startServer('CREATE TABLE t (n INT)');
  const { body } = await server.post('/query', {
    sql: 'INSERT INTO t VALUES ($1) RETURNING n + 1 AS next',
    params: [1],
  });
  expect(body).toMatchObject({ command: 'INSERT', rowCount: 1, rows: [{ next: 2 }] });
});
