import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { failure, lines, sandbox, temporaryDatabase } from '../support/databases.js';

const ENDLESS = 'SELECT count(*) FROM generate_series(1, 100000000000) AS s (n) WHERE n % 7 = 3';

function numbers(rows: number): string {
  return `CREATE TABLE t AS SELECT n, n % 10 AS k, 'row ' || n AS s FROM generate_series(1, ${rows}) AS s (n)`;
}

test('a query is cancelled by its signal or by statement_timeout, and the database goes on', async () => {
  const db = await temporaryDatabase('CREATE TABLE t (n BIGINT)');
  expect((await failure(db.query(ENDLESS, [], { signal: AbortSignal.timeout(20) }))).code).toBe('cancelled');
  expect((await failure(db.count('t', {}, { signal: AbortSignal.abort() }))).code).toBe('cancelled');
  const timed = await failure(db.query(`/*+ Set(statement_timeout 20) */ INSERT INTO t ${ENDLESS}`));
  expect(timed.message).toContain('statement_timeout');
  expect(await db.count('t')).toBe(0);
});

test('a long insert reports its progress, and leaves nothing if it is cancelled part way', async () => {
  const db = await temporaryDatabase('CREATE TABLE t (n INT)');
  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  expect((await failure(db.insert('t', new Array(100_000).fill({ n: 1 }), options))).code).toBe('cancelled');
  expect(await db.count('t')).toBe(0);
});

test('a stream produces no more than is read, and can be left early', async () => {
  const db = await temporaryDatabase('', { memoryLimit: 32 * 2 ** 20 });
  let rows = 0;
  for await (const batch of db.stream('SELECT * FROM generate_series(1, 100000000000)')) {
    await new Promise((resolve) => setTimeout(resolve, 5));
    rows += batch.numRows;
    if (rows > 500_000) break;
  }
  expect(await lines(db, 'SELECT 1')).toEqual(['1']);
});

test('a stream keeps its snapshot through a delete and a compaction, and then lets its files go', async () => {
  const box = sandbox();
  const db = await box.open({ segmentRows: 20_000 });
  await db.query(numbers(200_000));
  const files = () => readdirSync(box.path('test.db'), { recursive: true }).length;
  const before = files();
  let sum = 0;
  for await (const chunk of await db.cursor('SELECT n FROM t')) {
    if (sum === 0) await db.query('DELETE FROM t WHERE n > 5; VACUUM');
    for (const { n } of chunk.rows) sum += Number(n);
  }
  expect(sum).toBe((200_000 * 200_001) / 2);
  await db.query('VACUUM');
  expect(files()).toBeLessThan(before);
});

test('a stream that is closed beneath its reader fails, rather than seeming complete', async () => {
  const db = await temporaryDatabase();
  const stream = db.stream('SELECT * FROM generate_series(1, 100000000)');
  await stream.next();
  await db.close();
  expect((await failure(stream.next())).code).toBe('cancelled');
});

test('a table larger than the memory limit can be scanned, and what cannot fit fails cleanly', async () => {
  const db = await temporaryDatabase(numbers(1_500_000), { memoryLimit: 24 * 2 ** 20, threads: 2, spillLimit: 0 });
  for (const sql of [
    'SELECT s FROM t ORDER BY k, s',
    'SELECT s, count(*) FROM t GROUP BY s',
    'SELECT count(*) FROM t a JOIN t b ON a.s = b.s',
  ]) {
    expect((await failure(db.query(sql))).code, sql).toBe('limit');
    expect(await lines(db, "SELECT count(*), max(s) FROM t WHERE s LIKE '%99999%'")).toEqual(['24|row 999999']);
  }
});

test('a snapshot is independent of its source', async () => {
  const box = sandbox();
  const db = await box.open();
  await db.query(`${numbers(100)}; CREATE INDEX ON t (k)`);
  await db.snapshot(box.path('copy.db'));
  const copy = await box.open({}, 'copy.db');
  await Promise.all([db.query('DELETE FROM t WHERE k = 1; VACUUM'), copy.insert('t', { k: 1 })]);
  expect([await db.count('t', { k: 1 }), await copy.count('t', { k: 1 })]).toEqual([0, 11]);
  expect((await copy.check()).problems).toEqual([]);
});

/** Runs a script against the built package, with `db` open and never closed. */
async function inNewProcess(script: string, options = {}): Promise<string> {
  const entry = new URL('../../dist/index.js', import.meta.url);
  const start = `import { open } from '${entry}'; const db = await open(process.argv[1], ${JSON.stringify(options)});`;
  const args = ['--expose-gc', '--input-type=module', '-e', start + script, sandbox().path('test.db')];
  return (await promisify(execFile)(process.execPath, args, { timeout: 60_000 })).stdout.trim();
}

test('idle workers keep no process alive, and a count loads no heavy library', async () => {
  const output = await inNewProcess(`
    await db.query(${JSON.stringify(`${numbers(300_000)}; CREATE INDEX ON t (k)`)});
    await db.waitForJobs();
    await db.session().query('BEGIN; DELETE FROM t');
    const { cache } = (await import('node:module')).createRequire(process.cwd() + '/');
    console.log(await db.count('t', { k: 3 }), Object.keys(cache).filter((path) => /arrow|parquet/.test(path)));`);
  expect(output).toBe('30000 []');
});

test('long calls leave the event loop turning', async () => {
  // Turns are counted and not timed, so a busy machine cannot fail this.
  const output = await inNewProcess(`
    const rows = Array.from({ length: 300000 }, (_, n) => ({ n, k: n % 10, s: 'row ' + n }));
    let turns = 0;
    const spin = () => { turns++; setImmediate(spin).unref(); };
    spin();
    for (const call of [
      () => db.query(${JSON.stringify(numbers(500_000))}),
      () => db.insert('t', rows),
      () => db.query('SELECT s, count(*) FROM t GROUP BY s ORDER BY 2, 1'),
      () => db.query('UPDATE t SET k = k + 1 WHERE k < 5'),
      async () => { for await (const chunk of await db.cursor('SELECT * FROM t')) chunk.textRows(); },
    ]) {
      const before = turns;
      await call();
      console.log(turns - before);
    }`);
  expect(Math.min(...output.split('\n').map(Number))).toBeGreaterThan(5);
});

test('abandoned cursors give back their memory once collected', async () => {
  // A new process has a small heap, which is quick to collect.
  const script = `
    const sql = 'SELECT i * 3 FROM generate_series(1, 200000) g(i)';
    const starts = [
      async () => void (await db.stream(sql).next()),
      async () => void (await (await db.cursor(sql))[Symbol.asyncIterator]().next()),
      async () => {
        const chunks = (await db.cursor(sql)).encode('csv');
        await chunks.next();
        await chunks.next();
      },
    ];
    // Each holds at least 256 KiB, so those of any one kind would fill the limit.
    for (const start of starts) {
      for (let count = 1; count <= 27; count++) {
        await start();
        if (count % 3 !== 0) continue;
        gc();
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
    }
    console.log((await db.query(sql)).rowCount);`;
  expect(await inNewProcess(script, { threads: 1, memoryLimit: 6 << 20 })).toBe('200000');
});
