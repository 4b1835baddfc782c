import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { DuckDBInstance } from '@duckdb/node-api';
import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { sandbox } from '../support/databases.js';
import { startServer } from './support.js';

test('the notes of a COPY reach the client as notices, unless it asks for warnings alone', async () => {
  const path = sandbox().path('times.parquet');
  const duckdb = await (await DuckDBInstance.create()).connect();
  await duckdb.run(`COPY (SELECT '2024-03-14 08:30:00.123456789'::TIMESTAMP_NS AS seen) TO '${path}'`);
  const server = await startServer('CREATE TABLE t (seen TIMESTAMP)');
  const notices = [];
  const sql = postgres({ ...server.login, max: 1, onnotice: (notice) => notices.push(notice) });
  onTestFinished(() => sql.end({ timeout: 0 }));
  await pipeline(createReadStream(path), await sql`COPY t FROM STDIN (FORMAT parquet)`.writable());
  await sql`SET client_min_messages = WARNING`;
  await pipeline(createReadStream(path), await sql`COPY t FROM STDIN (FORMAT parquet)`.writable());
  await sql`SELECT 1`;
  expect(notices).toMatchObject([{ severity: 'NOTICE', message: expect.stringContaining('microsecond') }]);
});
