import { readFileSync, statSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { open } from '../../dist/index.js';
import { CLI, commandLine } from './run.js';

const { path, start, bitloom } = commandLine();
const [CTRL_C, CTRL_D, UP] = ['\u0003', '\u0004', '\u001b[A'];

/** Starts the shell on a pseudo-terminal. Node cannot make one, but Python, which the install needs anyway, can. */
async function startShell(db) {
  const onTerminal = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';
  const { child, output, ended } = start('python3', [
    '-c',
    onTerminal,
    'env',
    'TERM=xterm',
    process.execPath,
    CLI,
    'sql',
    db,
  ]);
  async function type(keys, expected) {
    const seen = output.stdout.length;
    child.stdin.write(keys);
    await vi.waitFor(() => expect(output.stdout.slice(seen)).toMatch(expected), { timeout: 30_000, interval: 10 });
  }
  await type('', 'bitloom> ');
  return { type, ended, leave: () => type(CTRL_D, '').then(() => ended) };
}

test('statements span lines, are completed, survive errors and are remembered', async () => {
  const { type, leave } = await startShell('new.db');
  await type('CREATE TABLE visits (city TEXT);\r', /\(CREATE TABLE, [\d.]+ m?s\)/);
  await type("INSERT INTO visits VALUES ('Oslo');\r", 'INSERT: 1 row');
  await type('SELECT town FROM visits;\r', /error: .*town/);
  await type('SELECT upper(city)\r', '...> ');
  await type('FROM vi', 'vi');
  await type('\t', 'sits');
  await type(';\r', /OSLO.*bitloom> /s);
  await type('SELECT oops', 'oops');
  await type(CTRL_C, /\^C.*bitloom> /s);
  await type(`${UP}\r`, 'OSLO');
  expect((await leave()).status).toBe(0);
  expect(readFileSync(path('history'), 'utf8')).toContain('SELECT upper(city) FROM visits;\n');
  expect(statSync(path('history')).mode & 0o077).toBe(0);
});

test('\\q leaves in the middle of a statement, but not of a string', async () => {
  const { type, ended } = await startShell('quit.db');
  await type("SELECT 'a\r", '...> ');
  await type('\\q\r', '...> ');
  await type("' AS x;\r", /a\\n\\q.*bitloom> /s);
  await type('SELECT 1\r', '...> ');
  await type('\\q\r', '');
  expect((await ended).status).toBe(0);
});

test('Ctrl-C cancels the query, not the shell', async () => {
  const { type, leave } = await startShell('slow.db');
  await type('SELECT 1; SELECT max(md5(n::TEXT)) FROM generate_series(1, 2000000000) AS numbers (n);\r', '1 row');
  await type(CTRL_C, /cancelled.*bitloom> /s);
  await type('SELECT 6 * 7;\r', '42');
  expect((await leave()).status).toBe(0);
});

test('the writer lock is taken only when needed, and settings and transactions outlast that', async () => {
  await bitloom(['sql', 'shared.db', 'CREATE TABLE t (a INT)']);
  const { type, leave } = await startShell('shared.db');
  await type('SET enable_seqscan = off;\r', '(SET');

  const writer = await open(path('shared.db'));
  await type('BEGIN;\r', 'bitloom*> ');
  await writer.close();
  await type('INSERT INTO t VALUES (1);\r', /error: .*read-only/);
  await type('ROLLBACK;\r', '(ROLLBACK');

  await type('BEGIN;\r', 'bitloom*> ');
  await type('INSERT INTO t VALUES (2);\r', 'INSERT: 1 row');
  await type('SHOW enable_seqscan;\r', /\noff/);
  await leave();
  expect((await bitloom(['sql', 'shared.db', 'SELECT a FROM t', '--format', 'csv'])).stdout).toBe('a\n');
});
