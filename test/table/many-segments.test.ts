import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { INT } from '../../src/core/values/types.js';
import { sandbox } from '../support/databases.js';
import { inPublic } from '../support/names.js';
import { column, contents, count, latest, load, printRows, remove, storeWith, tableSpec } from './support.js';

const PACKAGE = new URL('../../dist/index.js', import.meta.url).href;

// Each commit takes time for every segment of the table, so their number must not grow with the table too.
describe.each(['VACUUM', 'background compaction'])('%s', (work) => {
  async function commitsFor(segments: number): Promise<number> {
    const { store } = await storeWith(tableSpec('t', [column('n', INT)]), { segmentRows: 5 });
    const rows = count(5 * segments, (n) => [n]);
    const isDoomed = ([n]) => n % 5 < (work === 'VACUUM' ? 1 : 2);
    await load(store, 't', rows);
    const before = latest(store).version;
    await remove(store, 't', isDoomed);
    if (work === 'VACUUM') await store.vacuum();
    const hasDeletes = () =>
      latest(store)
        .table(inPublic('t'))
        .segments.some(({ deleted }) => deleted);
    await expect.poll(hasDeletes, { timeout: 30_000 }).toBe(false);
    expect(contents(store).t).toEqual(printRows(rows.filter((row) => !isDoomed(row as [number]))));
    return latest(store).version - before;
  }

  test('of five times the segments takes no more commits', async () => {
    expect(await commitsFor(100)).toBeLessThanOrEqual(await commitsFor(20));
  });
});

test.runIf(process.platform === 'linux')('descriptors are shared with the host program, and given back', async () => {
  const box = sandbox();
  const db = await box.open({ segmentRows: 10 });
  await db.query('CREATE TABLE t AS SELECT n, -n AS m FROM generate_series(1, 3000) AS numbers (n)');
  await db.close();
  const script = `
    import { closeSync, openSync, readdirSync, readlinkSync } from 'node:fs';
    import { open } from '${PACKAGE}';
    const path = ${JSON.stringify(box.path('test.db'))};
    const target = (name) => { try { return readlinkSync('/proc/self/fd/' + name); } catch { return ''; } };
    const kept = () => readdirSync('/proc/self/fd').filter((name) => target(name).endsWith('.segment')).length;
    const total = async (db, column) => Number((await db.query('SELECT sum(' + column + ') AS s FROM t')).rows[0].s);
    const readers = await Promise.all([1, 2].map(() => open(path, { readOnly: true, threads: 2 })));
    const writer = await open(path, { threads: 1, segmentRows: 10 });
    await writer.query('CREATE TABLE u (n INT)');
    // A check runs on the workers, and so starts them.
    for (const db of readers) await db.check();
    const sums = await Promise.all(readers.map((db) => total(db, 'n')));
    const keptByScans = kept();
    const hoard = [];
    try { for (;;) hoard.push(openSync('/dev/null')); } catch {}
    const late = await open(path, { readOnly: true });
    sums.push(await total(readers[0], 'm'));
    await writer.query('INSERT INTO u VALUES (1)');
    closeSync(openSync('/dev/null'));
    await Promise.all([...readers, writer, late].map((db) => db.close()));
    console.log(JSON.stringify({ sums, keptByScans, keptAtEnd: kept() }));`;
  const limited = ['-c', 'ulimit -n 256 && exec "$@"', 'sh', process.execPath, '--input-type=module', '-e', script];
  const { sums, keptByScans, keptAtEnd } = JSON.parse(execFileSync('sh', limited, { encoding: 'utf8' }));
  expect([sums, keptAtEnd]).toEqual([[4_501_500, 4_501_500, -4_501_500], 0]);
  // A quarter of the limit, and one more for each thread of each database.
  expect(keptByScans).toBeGreaterThan(16);
  expect(keptByScans).toBeLessThanOrEqual(64 + 6);
});
