import { expect, test } from 'vitest';
import { failure, temporaryDatabase } from '../support/databases.js';

test('statement_timeout stops the parser before it reaches a late syntax error', async () => {
  const session = (await temporaryDatabase()).session();
  const sql = `SELECT CASE ${'WHEN a = 1 THEN 2 '.repeat(200_000)}`;
  await session.query('SET statement_timeout = 1');
  expect(await failure(session.query(sql))).toMatchObject({ code: 'cancelled' });
  expect(await failure(session.cursor(sql))).toMatchObject({ code: 'cancelled' });
  expect(() => session.prepare(sql)).toThrow('statement_timeout');
});
