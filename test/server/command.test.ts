import { readdirSync, readFileSync } from 'node:fs';
import { getPriority } from 'node:os';
import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CLI, commandLine } from '../cli/run.js';
import { HOST } from './support.js';

const { path, start, bitloom } = commandLine();

async function serve(password: string | undefined, ...options: string[]) {
  vi.stubEnv('BITLOOM_PASSWORD', password);
  const server = start(process.execPath, [CLI, 'serve', 'shop.db', '--pg-port', '0', ...options]);
  onTestFinished(() => void server.child.kill('SIGKILL'));
  await expect.poll(() => server.output.stderr, { timeout: 60_000 }).toContain(`postgresql://${HOST}:`);
  const port = Number(/:(\d+)$/m.exec(server.output.stderr)?.[1]);
  const known = password ?? readFileSync(path('shop.db/server-password'), 'utf8').trim();
  const client = new pg.Client({ host: HOST, port, user: 'ann', password: known }).on('error', () => {});
  await client.connect();
  expect(server.output.stderr).not.toContain(known);
  return { ...server, client };
}

test('serves with a generated password, drains at SIGTERM, and serves again read-only', async () => {
  const first = await serve(undefined);
  await first.client.query('CREATE TABLE t (n INT); BEGIN; INSERT INTO t VALUES (1)');
  first.child.kill('SIGTERM');
  await expect.poll(() => first.output.stderr, { timeout: 60_000 }).toContain('Draining');
  await first.client.query('COMMIT');
  expect(await first.ended).toMatchObject({ status: 0, stdout: '' });

  const { client } = await serve('from the environment', '--read-only');
  expect((await client.query('SELECT * FROM t')).rows).toEqual([{ n: 1 }]);
  await expect(client.query('DELETE FROM t')).rejects.toMatchObject({ code: '25006' });
});

test.runIf(process.platform === 'linux')('lowers the priority of its workers, and not its own', async () => {
  const { child, client } = await serve('secret', '--threads', '1');
  await client.query('SELECT sum(x % 7) FROM generate_series(1, 5000000) s (x)');
  const threads = readdirSync(`/proc/${child.pid}/task`).map(Number);
  expect(getPriority(child.pid)).toBe(getPriority());
  expect(threads.map((thread) => getPriority(thread))).toContain(Math.min(getPriority() + 10, 19));
});

test.each([
  ['--pg-port', '70000'],
  ['--tls-cert', 'cert.pem'],
  ['--statement-timeout', '1h'],
])('refuses %s %s', async (...option) => {
  expect(await bitloom(['serve', 'shop.db', ...option])).toMatchObject({ status: 2 });
});
