import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { open } from '../../src/api/index.js';
import { sandbox } from '../support/databases.js';

test('a process that only reads does not load roaring, even for indexed rows that are still in the log', async () => {
  const path = sandbox().path('read.db');
  const db = await open(path);
  await db.query('CREATE TABLE t (a INT, b INT, INDEX i (a) USING BITMAP, INDEX j (b) USING BITMAP)');
  await db.query('INSERT INTO t SELECT n % 5, n % 3 FROM generate_series(1, 300000) AS g(n)');
  await db.insert(
    't',
    Array.from({ length: 3000 }, (_, n) => ({ a: n % 5, b: n % 3 })),
  );
  await db.close();
  const script = `
    const db = await (await import('bitloom')).open(process.argv[1], { readOnly: true });
    const count = await db.count('t', { a: { lt: 2 }, b: 1 });
    const addons = process.report.getReport().sharedObjects.filter((name) => name.includes('roaring'));
    await db.close();
    console.log(JSON.stringify({ count, addons }));`;
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script, path], { encoding: 'utf8' });
  expect(JSON.parse(output)).toEqual({ count: 40_400, addons: [] });
});
