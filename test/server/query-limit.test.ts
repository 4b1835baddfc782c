import { expect, test } from 'vitest';
import { startServer } from './support.js';

test('a limit cuts a result, and says so only if there was more', async () => {
  const server = await startServer('CREATE TABLE t (n INT)');
  const ask = async (sql: string, limit: unknown) => (await server.post('/query', { sql, limit })).body;
  for (const [rows, limit] of [
    [0, 0],
    [1, 0],
    [3, 3],
    [3, 4],
    [8193, 8192],
    [20_000, 9000],
    [1e12, 5],
  ]) {
    const answer = await ask(`SELECT x FROM generate_series(1, ${rows}) a(x)`, limit);
    const sent = Math.min(rows, limit);
    expect([answer.rows.length, answer.rowCount, answer.truncated]).toEqual([sent, sent, rows > limit]);
  }
  const inserted = await ask('INSERT INTO t VALUES (1), (2), (3) RETURNING n', 1);
  expect(inserted).toMatchObject({ rows: [{ n: 1 }], rowCount: 3, truncated: true });
  expect(await server.db.count('t')).toBe(3);
  for (const limit of [-1, 1.5, '3', null]) expect((await ask('SELECT 1', limit)).error.message).toMatch(/^limit must/);
  const headers = { accept: 'application/vnd.apache.arrow.stream' };
  const arrow = await server.fetch('/query', { method: 'POST', headers, body: '{"sql": "SELECT 1", "limit": 1}' });
  expect((await arrow.json()).error.code).toBe('unsupported');
});
