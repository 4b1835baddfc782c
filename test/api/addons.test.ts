import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CompressionType, compressionRegistry, tableFromArrays, tableToIPC } from 'apache-arrow';
import { compressFrameSync } from 'lz4-napi';
import { expect, test } from 'vitest';
import { open } from '../../src/api/index.js';
import { lines, sandbox } from '../support/databases.js';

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

/** Installs the built package in `folder`, with a copy of `addon` whose binary is missing, or else is `binary`. */
function installBroken(folder: string, addon: string, binary?: string): void {
  const modules = join(folder, 'node_modules');
  for (const name of ['package.json', 'dist']) cpSync(name, join(modules, 'bitloom', name), { recursive: true });
  const [broken, copy] = [resolve('node_modules', addon), join(modules, addon)];
  cpSync(broken, copy, { recursive: true, filter: (path) => !path.includes(join(broken, 'build')) });
  for (const name of readdirSync(copy, { recursive: true, encoding: 'utf8' })) {
    if (!name.endsWith('.node')) continue;
    rmSync(join(copy, name));
    if (binary) writeFileSync(join(copy, name), binary);
  }
  const others = ['roaring', 'fs-native-extensions', 'lz4-napi', 'snappy', '@node-rs/crc32', '@mapbox', 'apache-arrow'];
  for (const name of [...others, 'zstddec', 'hyparquet-compressors'].filter((other) => other !== addon)) {
    mkdirSync(dirname(join(modules, name)), { recursive: true });
    symlinkSync(resolve('node_modules', name), join(modules, name));
  }
}

/** Opens test.db in `folder` and runs each statement. Gives 'ok' or the error for each, or only the error of `open`. */
function outcomes(folder: string, ...statements: string[]): string[] {
  const script = `
    import { BitloomError, open } from 'bitloom';
    const report = (error) => console.log(error instanceof BitloomError ? error.code + ': ' + error.message : error);
    const db = await open('test.db', { threads: 1 }).catch(report);
    if (db) for (const sql of process.argv.slice(1)) await db.query(sql).then(() => console.log('ok'), report);
    await db?.close();`;
  // The test runner's NODE_PATH could lead to the binaries that were left out.
  const options = { cwd: folder, env: { ...process.env, NODE_PATH: '' }, encoding: 'utf8' } as const;
  return execFileSync(process.execPath, ['--input-type=module', '-e', script, ...statements], options)
    .trim()
    .split('\n');
}

const refusal = (addon: string, remedy: string) =>
  expect.stringMatching(`^io: cannot load the addon "${addon}".*${remedy}`);

test.each([
  ['was never built', undefined],
  ['cannot be linked', 'not a library'],
])('when roaring %s, writes that need it are refused and change nothing', async (_, binary) => {
  const box = sandbox();
  const before = await box.open();
  await before.query('CREATE TABLE plain (a INT); CREATE TABLE indexed (a INT, INDEX i (a) USING BITMAP)');
  await before.query('INSERT INTO plain VALUES (1); INSERT INTO indexed VALUES (1)');
  await before.close();
  installBroken(box.directory, 'roaring', binary);
  writeFileSync(box.path('rows.csv'), 'a\n7\n');
  const refused = [
    'CREATE INDEX j ON plain (a) USING BITMAP',
    'CREATE TABLE other (a INT, INDEX i (a) USING BITMAP)',
    'INSERT INTO indexed VALUES (2)',
    'UPDATE indexed SET a = 3',
    'ALTER TABLE indexed ALTER COLUMN a TYPE DECIMAL(20, 2)',
    "COPY indexed FROM 'rows.csv' (FORMAT csv, HEADER)",
  ];
  const allowed = ['INSERT INTO plain VALUES (2)', 'SELECT * FROM indexed WHERE a = 1'];
  expect(outcomes(box.directory, ...refused, ...allowed)).toEqual([
    ...refused.map(() => refusal('roaring', 'allowScripts.*npm rebuild roaring')),
    ...allowed.map(() => 'ok'),
  ]);
  const after = await box.open();
  expect(after.jobs()).toEqual([]);
  expect(await lines(after, 'SELECT a FROM indexed')).toEqual(['1']);
  expect(await lines(after, 'SHOW TABLES')).toHaveLength(2);
});

test('an unfinished job waits for an install that can run it', async () => {
  const box = sandbox();
  const before = await box.open({ segmentRows: 100, threads: 1 });
  await before.query('CREATE TABLE t (a INT); INSERT INTO t SELECT n % 5 FROM generate_series(1, 5000) AS g(n)');
  await before.query('CREATE INDEX i ON t (a) USING BITMAP');
  await before.close();
  installBroken(box.directory, 'roaring');
  expect(outcomes(box.directory)).toEqual([refusal('roaring', 'npm rebuild')]);
  const after = await box.open();
  await after.waitForJobs();
  expect(after.jobs().map(({ state }) => state)).toEqual(['FINISHED']);
});

test.each([
  ['fs-native-extensions', 'glibc'],
  ['@node-rs/crc32', '--omit=optional'],
])('without %s, open says what to do and creates nothing', (addon, remedy) => {
  const box = sandbox();
  installBroken(box.directory, addon);
  expect(outcomes(box.directory)).toEqual([refusal(addon, remedy)]);
  expect(existsSync(box.path('test.db'))).toBe(false);
});

test('without lz4, no table is made, and a file that needs it is not called damaged', () => {
  const box = sandbox();
  installBroken(box.directory, 'lz4-napi');
  compressionRegistry.set(CompressionType.LZ4_FRAME, { encode: (bytes) => compressFrameSync(Buffer.from(bytes)) });
  const table = tableFromArrays({ a: new Int32Array(1000) });
  writeFileSync(box.path('t.arrow'), tableToIPC(table, 'file', CompressionType.LZ4_FRAME));
  const error = refusal('lz4-napi', '--omit=optional');
  expect(outcomes(box.directory, 'CREATE TABLE t (a TEXT)', "SELECT sum(a) FROM 't.arrow'")).toEqual([error, error]);
});

test('without snappy, a Parquet export leaves no file', () => {
  const box = sandbox();
  installBroken(box.directory, 'snappy');
  const copy = "COPY (SELECT repeat('a', 50) || n AS s FROM generate_series(1, 1000) AS g(n)) TO 't.parquet'";
  expect(outcomes(box.directory, copy)).toEqual([refusal('snappy', '--omit=optional')]);
  expect(readdirSync(box.directory).sort()).toEqual(['node_modules', 'test.db']);
});
