import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { open } from '../../src/api/index.js';
import { applyLoads, diffLoads, LABELS_KEPT, withLoad } from '../../src/table/state/labelled-loads.js';
import { temporaryDatabase } from '../support/databases.js';
import { startServer } from './support.js';

const CSV = 'id,city\n1,Oslo\n2,Lima\n';
const BYTES = Buffer.from(CSV);

test.each([
  ['a new table', ''],
  ['a table with no key', 'CREATE TABLE t (id INT, city TEXT)'],
  ['a table with a key', 'CREATE TABLE t (id INT PRIMARY KEY, city TEXT)'],
])('retries of a load into %s, at once or later, all get the first answer', async (_, setup) => {
  const server = await startServer(setup);
  const answers = await Promise.all([1, 2, 3, 4].map(() => server.post('/load/t?label=a', CSV)));
  answers.push(await server.post('/load/t?label=a', CSV.repeat(200_000)));
  for (const answer of answers) expect(answer).toEqual({ status: 200, body: { rows: 2, created: !setup, notes: [] } });
  expect(await server.db.count('t')).toBe(2);
});

test('a label outlasts a crash and a restart', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'bitloom-labels-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [closed, crashed] = [join(folder, 'closed'), join(folder, 'crashed')];
  const db = await open(closed, { threads: 1 });
  const first = [await db.load('t', BYTES, { label: 'a' }), await db.load('t', BYTES, { label: 'b' })];
  cpSync(closed, crashed, { recursive: true });
  await db.close();
  for (const path of [closed, crashed]) {
    const again = await open(path, { threads: 1 });
    expect([await again.load('t', 'gone.csv', { label: 'a' }), await again.load('t', BYTES, { label: 'b' })]).toEqual(
      first,
    );
    expect(await again.count('t')).toBe(4);
    await again.close();
  }
});

test('a label is free after a failure or a rollback, and belongs to one table', async () => {
  const db = await temporaryDatabase('CREATE TABLE t (id INT, city TEXT)');
  const options = { label: 'a' };
  await expect(db.load('t', Buffer.from(`${CSV}x,y\n`), options)).rejects.toMatchObject({ code: 'data' });
  const undone = db.transaction(async (tx) => {
    await tx.load('t', BYTES, options);
    await tx.load('t', BYTES, options);
    throw new Error(`${await tx.count('t')} rows`);
  });
  await expect(undone).rejects.toThrow('2 rows');
  const some = { ...options, columns: ['id'], header: false };
  const partial = await db.load('t', Buffer.from('1\n'), some);
  expect(await db.load('t', BYTES, options)).toEqual(partial);
  await db.load('u', BYTES, options);
  expect([await db.count('t'), await db.count('u')]).toEqual([1, 2]);
  await db.query('DROP TABLE t');
  expect(await db.load('t', BYTES, options)).toMatchObject({ rows: 2, created: true });
  for (const label of ['', 'x'.repeat(129)]) await expect(db.load('t', BYTES, { label })).rejects.toThrow('label');
});

test('the oldest labels make way, and the log holds just the difference', () => {
  const before = Array.from({ length: LABELS_KEPT - 1 }, (_, n) => ({ label: String(n) }));
  const added = ['a', 'b', 'c'].map((label) => ({ label }));
  const after = added.reduce(withLoad, before);
  expect(diffLoads(before, after)).toEqual({ dropped: 2, added });
  const replayed = applyLoads(before, diffLoads(before, after));
  expect([replayed.length, replayed[0], replayed.at(-1)]).toEqual([LABELS_KEPT, { label: '2' }, { label: 'c' }]);
});
