import { expect, onTestFinished, test } from 'vitest';
import { Database } from '../../src/api/database.js';
import { MemoryFiles } from '../table/memory-files.js';
import { gate, openStore } from '../table/support.js';

const SEGMENTS = 6;
const SEGMENT_ROWS = 100;

/** Has the disk take the index files of half the segments, and hold up the others until it is resumed. */
function pauseNextBuildHalfway(files: MemoryFiles) {
  const [paused, resumed] = [gate(), gate()];
  let seen = 0;
  files.syncDelay = async (path) => {
    if (!path.endsWith('.index')) return;
    if (++seen === SEGMENTS) paused.open();
    if (seen > SEGMENTS / 2 && seen <= SEGMENTS) await resumed.passed;
  };
  onTestFinished(resumed.open);
  return { paused: paused.passed, resume: resumed.open };
}

/** Each kind of index: how its column holds some terms, and the filter for one of them. */
const KINDS = [
  { kind: 'elements', type: 'TEXT[]', using: '', hold: (terms) => terms, having: (has) => ({ c: { has } }) },
  { kind: 'paths', type: 'JSON', using: '', hold: (a) => ({ a }), having: (has) => ({ 'c.a': { has } }) },
  {
    kind: 'words',
    type: 'TEXT',
    using: 'USING INVERTED PROPERTIES ("parser" = "unicode")',
    hold: (terms) => terms.join(' '),
    having: (match) => ({ c: { match } }),
  },
];

test.each(KINDS)('an index of $kind that half the segments have gives every row', async (index) => {
  const { type, using, hold, having } = index;
  const files = new MemoryFiles();
  const db = new Database(await openStore(files, { segmentRows: SEGMENT_ROWS }));
  onTestFinished(() => db.close());
  await db.query(`CREATE TABLE t (id INT NOT NULL, c ${type}) UNIQUE KEY (id)`);
  const model = new Map<number, string[] | null>();
  const write = (count: number, step: number) => {
    const rows = Array.from({ length: count }, (_, n) => {
      const terms = n % 11 === 0 ? null : [`t${n % 3}`, `t${n % 5}`, 'мир'].slice(0, n % 4);
      model.set(n * step, terms);
      return { id: n * step, c: terms && hold(terms) };
    });
    return db.insert('t', rows);
  };
  const cases = [
    [having('t1'), (terms) => terms.includes('t1')],
    [{ $not: having('t0') }, (terms) => !terms.includes('t0')],
    [{ $or: [having('мир'), { $not: having('t2') }] }, (terms) => terms.includes('мир') || !terms.includes('t2')],
  ] as const;
  const expectRight = async () => {
    for (const [filter, holds] of cases) {
      const ids = [...model].flatMap(([id, terms]) => (terms && holds(terms) ? [id] : [])).sort((a, b) => a - b);
      const { total, rows } = await db.search('t', { filter, columns: ['id'], orderBy: 'id' });
      expect(rows.map(({ id }) => id)).toEqual(ids);
      expect([total, await db.count('t', filter)]).toEqual([ids.length, ids.length]);
    }
  };

  await write(SEGMENTS * SEGMENT_ROWS, 1);
  await db.query('VACUUM t; SET enable_seqscan = off');
  const { paused, resume } = pauseNextBuildHalfway(files);
  await db.query(`CREATE INDEX ON t (c) ${using}`);
  await paused;
  await expect.poll(() => db.jobs(), { interval: 1 }).toMatchObject([{ done: SEGMENTS / 2, total: SEGMENTS }]);
  await expectRight();

  await write(50, 13);
  await db.query('DELETE FROM t WHERE id % 7 = 0');
  for (const id of model.keys()) if (id % 7 === 0) model.delete(id);
  await expectRight();
  expect((await db.info())[0].indexes).toMatchObject([{ state: 'BUILDING' }]);

  resume();
  await db.waitForJobs();
  await expectRight();
  expect((await db.check()).problems).toEqual([]);
});
