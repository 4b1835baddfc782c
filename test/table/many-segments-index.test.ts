import { expect, test } from 'vitest';
import { lines, sandbox } from '../support/databases.js';

test('an index job that commits several segments at a time leaves none out', async () => {
  const box = sandbox();
  const db = await box.open({ threads: 1, segmentRows: 2 });
  // An odd count of segments, so that the last is left for the commit that ends the job.
  const rows = Array.from({ length: 2 * 131 }, (_, row) => `${row},${row % 2}\n`);
  await db.load('t', Buffer.from(`id,odd\n${rows.join('')}`));
  await db.query('CREATE INDEX by_odd ON t (odd)');
  await db.waitForJobs();
  await db.close();
  const reopened = await box.open({ readOnly: true, threads: 1 });
  expect(await reopened.jobs()).toMatchObject([{ state: 'FINISHED', done: 131, total: 131 }]);
  expect(await reopened.check()).toMatchObject({ problems: [] });
  expect(await lines(reopened, 'SELECT count(*) FROM t WHERE odd = 1')).toEqual(['131']);
});
