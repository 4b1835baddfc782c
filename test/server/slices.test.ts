import { expect, test } from 'vitest';
import { HOST, PASSWORD, startServer } from './support.js';

const TABLE = `CREATE TABLE t (n BIGINT, s TEXT); INSERT INTO t VALUES (9007199254740993, '=1+1'), (2, 'a,b'), (3, NULL)`;
const SLICE = { table: 't', filter: { s: { isNull: false } }, orderBy: 'n' };
const CSV = `n,s\n2,"a,b"\n9007199254740993,'=1+1\n`;

test('a slice comes as SQL, as CSV with its formulas guarded, and as Parquet', async () => {
  const server = await startServer(TABLE);
  const { rows } = await server.db.select('t', { filter: SLICE.filter, orderBy: 'n' });
  expect((await server.db.query((await server.post('/sql', SLICE)).body.sql)).rows).toEqual(rows);
  const exported = (format: string) =>
    server.fetch('/export', { method: 'POST', body: JSON.stringify({ ...SLICE, format }) });
  expect(await (await exported('csv')).text()).toBe(CSV);
  await server.db.load('copy', (await exported('parquet')).body, { format: 'parquet' });
  expect((await server.db.select('copy')).rows).toEqual(rows);
  expect((await exported('constructor')).status).toBe(400);
  expect((await server.post('/export', { table: 'absent' })).status).toBe(404);
});

test("a table's name is made safe as a file's", async () => {
  const server = await startServer('CREATE TABLE `/é"\r\n;x` (n INT)');
  const { headers } = await server.fetch('/export', { method: 'POST', body: JSON.stringify({ table: '/é"\r\n;x' }) });
  expect(headers.get('content-disposition')).toBe(`attachment; filename="___x.csv"; filename*=UTF-8''_%C3%A9_x.csv`);
});

test('only an export takes the token in a form, and only the right one', async () => {
  const { server } = await startServer(TABLE);
  const submit = (path: string, access_token: string, request = JSON.stringify(SLICE)) =>
    fetch(`http://${HOST}:${server.httpPort}${path}`, {
      method: 'POST',
      body: new URLSearchParams({ access_token, request }),
    });
  expect(await (await submit('/export', PASSWORD)).text()).toBe(CSV);
  for (const token of ['', 'wrong']) expect((await submit('/export', token)).status).toBe(401);
  expect((await submit('/sql', PASSWORD)).status).toBe(401);
  expect((await submit('/export', PASSWORD, ' '.repeat(1 << 20))).status).toBe(413);
});

test("the advice is the API's", async () => {
  const server = await startServer('CREATE TABLE t AS SELECT i % 5 AS n FROM generate_series(1, 2000) AS s(i)');
  const { advice } = (await server.post('/advise', { table: 't' })).body;
  expect(advice).toEqual(await server.db.advise('t'));
  expect(advice[0].statement).toContain('CREATE INDEX');
});
