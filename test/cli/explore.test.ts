import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { open } from '../../src/api/index.js';
import { CLI, commandLine } from './run.js';

const { path, start, bitloom } = commandLine();
const temporary = path('tmp');
mkdirSync(temporary);

function run(...args) {
  const command = start('env', [`TMPDIR=${temporary}`, `BROWSER=${path('browser')}`, process.execPath, CLI, ...args]);
  onTestFinished(() => command.child.kill() && command.ended);
  return command;
}

async function explore(...args) {
  const command = run('explore', ...args, '--threads', '1');
  await Promise.race([once(command.child.stdout, 'data'), command.ended]);
  expect(command.output.stdout, command.output.stderr).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=[0-9a-f]{48}\n$/);
  const [origin, token] = command.output.stdout.trim().split('/#token=');
  async function ask(endpoint, body = undefined, headers = {}) {
    const options = { method: body ? 'POST' : 'GET', headers: { authorization: `Bearer ${token}`, ...headers } };
    const [response] = await once(request(origin + endpoint, options).end(JSON.stringify(body)), 'response');
    const isJson = response.headers['content-type'] === 'application/json';
    const answer = isJson ? await json(response) : void response.resume();
    return { status: response.statusCode, headers: response.headers, answer };
  }
  return { ...command, origin, token, ask };
}

async function expectReadOnly(ask, table) {
  for (const sql of [
    `DELETE FROM ${table}`,
    `EXPLAIN ANALYZE DELETE FROM ${table}`,
    `DROP TABLE ${table}`,
    'CREATE TABLE made (x INT)',
    'VACUUM',
    `COPY ${table} TO 'copy.csv'`,
    "SELECT * FROM read_csv('private.csv')",
  ])
    expect((await ask('/query', { sql })).status, sql).toBe(403);
  expect((await ask('/load/made?format=jsonl', { x: 1 })).status).toBe(403);
}

writeFileSync(path('private.csv'), 'a,b\n1,2\n');

test('a database is served to its own page alone, unchanged, beside a writer', async () => {
  const db = await open(path('my.db'));
  onTestFinished(() => db.close());
  await db.query('CREATE TABLE t (x INT); INSERT INTO t VALUES (1)');
  const files = () => readdirSync(path('my.db')).map((name) => [name, statSync(join(path('my.db'), name)).mtimeMs]);
  const before = files();
  const { ask, origin } = await explore('my.db', '--no-open');
  await expectReadOnly(ask, 't');
  expect(files()).toEqual(before);

  await db.query('INSERT INTO t VALUES (2)');
  expect((await ask('/tables')).answer.tables).toMatchObject([{ name: 't', rows: 2 }]);

  const status = async (headers, endpoint = '/tables') => (await ask(endpoint, undefined, headers)).status;
  expect(await status({ authorization: '' })).toBe(401);
  expect(await status({ authorization: 'Bearer wrong' })).toBe(401);
  expect(await status({ authorization: '' }, '/')).toBe(200);
  expect(await status({ origin })).toBe(200);
  expect(await status({ host: 'localhost:9000', origin: 'http://localhost:9000' })).toBe(200);
  for (const other of ['null', 'http://127.0.0.1:1', 'https://other.test'])
    expect(await status({ origin: other }), other).toBe(403);
  for (const host of ['other.test', 'localhost.other.test']) expect(await status({ host }, '/'), host).toBe(403);

  for (const { headers } of [await ask('/'), await ask('/query', { sql: 'SELECT 1' }), await ask('/none')]) {
    expect(headers).toMatchObject({
      'content-security-policy': expect.stringMatching(
        /default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
      ),
      'x-content-type-options': 'nosniff',
      'referrer-policy': 'same-origin',
      'cache-control': 'no-store',
    });
  }
});

test('a file is loaded and indexed, the secret is on no command line, and nothing is left', async () => {
  const rows = Array.from({ length: 2000 }, (_, i) => `03/04/2024;city ${i % 7};a note about thing ${i}\n`);
  writeFileSync(path('2024 Trips.csv'), `day;city;note\n${rows.join('')}`);
  writeFileSync(path('browser'), '#!/bin/sh\necho "$@" > opening && mv opening opened\n', { mode: 0o755 });
  const { ask, token, child, ended } = await explore('2024 Trips.csv', '--date-order', 'dmy');

  const [table] = (await ask('/tables')).answer.tables;
  expect(table.name).toBe('data_2024_trips');
  expect(table.indexes.map(({ column, kind }) => `${column} ${kind}`)).toEqual(['city bitmap', 'note words']);
  await expectReadOnly(ask, table.name);
  expect((await ask('/count', { table: table.name, filter: { day: '2024-04-03' } })).answer).toEqual({ count: 2000 });

  const opened = await vi.waitFor(() => readFileSync(path('opened'), 'utf8').trim(), 20_000);
  expect(opened).not.toContain(token);
  expect(readFileSync(opened, 'utf8')).toContain(token);
  expect(statSync(dirname(opened)).mode & 0o077).toBe(0);

  child.kill('SIGHUP');
  expect((await ended).status).toBe(0);
  expect(readdirSync(temporary)).toEqual([]);
});

test('a load that fails leaves nothing', async () => {
  writeFileSync(path('bad.parquet'), 'PAR1 and no more');
  expect(await run('explore', 'bad.parquet').ended).toMatchObject({ status: 1, stdout: '' });
  expect(readdirSync(temporary)).toEqual([]);
});

test('a missing source is named, and not created', async () => {
  expect((await bitloom(['explore', 'none.db'])).stderr).toBe('error: there is no database or file at none.db\n');
});
