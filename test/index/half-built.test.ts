import { expect, onTestFinished, test, vi } from 'vitest';
import { JobRun } from '../../src/table/background/job-run.js';
import { temporaryDatabase } from '../support/databases.js';

const SEGMENTS = 6;
const SEGMENT_ROWS = 100;

/** Has the next job work on every other segment, and then wait to be resumed. */
function pauseNextJobHalfway() {
  let [pause, resume] = [() => {}, () => {}];
  const paused = new Promise<void>((resolve) => (pause = resolve));
  const resumed = new Promise<void>((resolve) => (resume = resolve));
  const { forEachSegment } = JobRun.prototype;
  const spy = vi.spyOn(JobRun.prototype, 'forEachSegment').mockImplementation(async function (choose, work) {
    spy.mockRestore();
    await forEachSegment.call(this, (scene) => choose(scene).filter((_, at) => at % 2 === 0), work);
    pause();
    await resumed;
  });
  onTestFinished(resume);
  return { paused, resume };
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
  const db = await temporaryDatabase(`CREATE TABLE t (id INT NOT NULL, c ${type}) UNIQUE KEY (id)`, {
    segmentRows: SEGMENT_ROWS,
  });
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
  const { paused, resume } = pauseNextJobHalfway();
  await db.query(`CREATE INDEX ON t (c) ${using}`);
  await paused;
  expect(db.jobs()).toMatchObject([{ done: SEGMENTS / 2, total: SEGMENTS }]);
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
