import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { OpenOptions } from '../../src/api/index.js';
import { failure, lines, sandbox } from '../support/databases.js';

/** Distinct texts of about 32 characters, in no order. */
const texts = (rows: number) =>
  `(SELECT n, n::BIGINT * 48271 % 1000003 || ' of more than fit in memory' AS s FROM generate_series(1, ${rows}) g(n))`;
const SORT = `SELECT n, s FROM ${texts(150_000)} t ORDER BY s`;
const GROUPING = `SELECT count(*) FROM (SELECT s FROM ${texts(150_000)} t GROUP BY s) q`;
const MEMORY_LIMIT = 6 << 20;

async function spilling(options: OpenOptions = {}) {
  const box = sandbox();
  const directory = box.path('spill');
  mkdirSync(directory);
  const db = await box.open({ threads: 2, memoryLimit: MEMORY_LIMIT, spillDirectory: directory, ...options });
  return { db, directory };
}

/** The descriptors that this process has for files that were made in the directory. */
function openIn(directory: string): string[] {
  const descriptors = readdirSync('/proc/self/fd').map((number) => `/proc/self/fd/${number}`);
  return descriptors.filter((path) => existsSync(path) && readlinkSync(path).startsWith(directory));
}

test.runIf(process.platform === 'linux')('temporary files are private, and end with their query', async () => {
  const { db, directory } = await spilling();
  const stream = db.stream(SORT);
  await stream.next();
  const modes = openIn(directory).map((path) => statSync(path).mode & 0o777);
  expect([modes, readdirSync(directory)]).toEqual([[0o600], []]);
  await stream.return(undefined);
  expect(openIn(directory)).toEqual([]);

  const controller = new AbortController();
  const endless = `SELECT count(DISTINCT n * 7919 % 1000000000039) FROM generate_series(1, 100000000000) g(n)`;
  const stopped = failure(db.query(endless, [], { signal: controller.signal }));
  await expect.poll(() => openIn(directory).length, { timeout: 30_000, interval: 5 }).toBeGreaterThan(0);
  controller.abort();
  expect([(await stopped).code, openIn(directory)]).toEqual(['cancelled', []]);
});

test('a killed process leaves no temporary file', async () => {
  const box = sandbox();
  mkdirSync(box.path('spill'));
  const options = { memoryLimit: MEMORY_LIMIT, spillDirectory: box.path('spill') };
  const script = `
    const db = await (await import('bitloom')).open(process.argv[1], ${JSON.stringify(options)});
    await db.stream(${JSON.stringify(SORT)}).next();
    process.kill(process.pid, 'SIGKILL');`;
  const [, signal] = await once(spawn(process.execPath, ['--input-type=module', '-e', script, box.path('db')]), 'exit');
  expect([signal, readdirSync(box.path('spill'))]).toEqual(['SIGKILL', []]);
});

test('spillLimit bounds the files, and a write that passes it changes nothing', async () => {
  const { db } = await spilling({ spillLimit: 16 << 20 });
  await db.query('CREATE TABLE copy (n BIGINT, s TEXT)');
  const error = await failure(db.query(`INSERT INTO copy SELECT min(n), s FROM ${texts(400_000)} t GROUP BY s`));
  expect([error.code, error.message]).toEqual(['limit', expect.stringContaining('over 16 MiB of temporary files')]);
  expect(await db.count('copy')).toBe(0);
  // Each needs over half of the limit, so the space must have been given back.
  for (let run = 0; run < 2; run++) expect(await lines(db, GROUPING)).toEqual(['150000']);
});

test('with no room to spill, the error names the setting to change', async () => {
  const off = await spilling({ spillLimit: 0 });
  expect((await failure(off.db.query(GROUPING))).message).toMatch(/a grouping does not fit .* raise memoryLimit/);
  const { db } = await spilling({ spillDirectory: `${off.directory}/missing` });
  const error = await failure(db.query(GROUPING));
  expect([error.code, error.message]).toEqual(['io', expect.stringMatching(/missing.*check spillDirectory/)]);
  expect(await lines(db, 'SELECT 1')).toEqual(['1']);
});

test('a WITH query gives all its readers the same rows, though one of them spills', async () => {
  const { db } = await spilling();
  const sql = `WITH drawn AS (SELECT n, md5(random()::TEXT) AS s FROM generate_series(1, 150000) g(n))
    SELECT count(*) FROM drawn a JOIN (SELECT s, min(n) AS n FROM drawn GROUP BY s) b ON a.s = b.s AND a.n = b.n`;
  expect(await lines(db, sql)).toEqual(['150000']);
});

test('rows that are read twice are stored without the columns that only made them', async () => {
  const { db } = await spilling({ spillLimit: 16 << 20 });
  // Each text, stored beside each of its words, would take over 1 GB.
  await db.query(`CREATE TABLE docs AS SELECT repeat(n || ' ', 2000) || 'end' AS s FROM generate_series(1, 200) g(n)`);
  const sql = `SELECT count(*) || ' ' || count(DISTINCT word) FROM docs, unnest(string_split(s, ' ')) u(word)`;
  expect(await lines(db, sql)).toEqual(['400200 201']);
});

test('a join finishes when both sides are too large and have one key', async () => {
  const { db } = await spilling({ memoryLimit: 4 << 20 });
  const side = (key: number) =>
    `(SELECT n, n / 1000000 + ${key} AS k, repeat('x', 4000) || n AS s FROM generate_series(1, 1500) g(n))`;
  const pairs = `${side(1)} a FULL JOIN ${side(1)} b ON a.k = b.k AND a.n + 500 - b.n BETWEEN 0 AND 1`;
  const sql = `SELECT count(*), count(a.n), count(b.n), max(length(a.s) + length(b.s)) FROM ${pairs}`;
  // Left rows 1 to 1,000 match one right row, and 1 to 1,001 another. That leaves 499 on each side.
  expect(await lines(db, sql)).toEqual(['2999|2500|2500|8008']);
  expect((await lines(db, `EXPLAIN ANALYZE ${sql}`)).join()).toContain('Spilled');
});

test('a sort finishes when its keys are too long for a whole sample', async () => {
  const box = sandbox();
  const writer = await box.open({ segmentRows: 100 });
  await writer.query(`CREATE TABLE t AS SELECT n * 7 % 1500 AS place, repeat(lpad((n * 7 % 1500)::TEXT, 4, '0'), 2000) AS s
    FROM generate_series(1, 1500) g(n)`);
  await writer.close();
  const db = await box.open({ threads: 2, readOnly: true, memoryLimit: MEMORY_LIMIT, spillDirectory: box.directory });
  const sorted = await lines(db, 'SELECT place FROM t ORDER BY s');
  expect(sorted).toEqual(Array.from({ length: 1500 }, (_, place) => `${place}`));
});
