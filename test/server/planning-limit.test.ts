import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from './support.js';

// Binding it takes far longer than the limit, with no turn for a timer, and would end at the unknown column.
const SQL = `SELECT 1 WHERE 0 IN (${Array.from({ length: 50_000 }, (_, n) => `${n} + 1`)}, missing)`;

test("the server's time limit stops a statement that is being bound", async () => {
  const server = await startServer('SELECT 1', { limits: { statementTimeout: 20 } });
  const sql = postgres({ ...server.login, max: 1, fetch_types: false });
  onTestFinished(() => sql.end({ timeout: 0 }));
  await expect(sql.unsafe(SQL)).rejects.toMatchObject({ code: '57014' });
  await expect(sql.unsafe(`${SQL} AND $1`, [true])).rejects.toMatchObject({ code: '57014' });
  expect((await server.post('/query', { sql: SQL })).body.error.code).toBe('cancelled');
});
