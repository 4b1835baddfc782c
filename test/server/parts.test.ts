import { expect, test } from 'vitest';
import { serverSchemas } from '../../src/server/catalog/schemas.js';
import { failure, lines, sandbox, temporaryDatabase } from '../support/databases.js';

const schemas = serverSchemas({ user: 'ann', database: 'shop' });

/** Three segments of several pages, some deleted rows, and rows that have no file yet. */
async function largeTable() {
  const db = await temporaryDatabase(
    `CREATE TABLE t (id INT, a INT, m TEXT, INDEX a (a), INDEX m (m));
     INSERT INTO t SELECT n, n % 97, 'm' || n % 5 FROM generate_series(1, 500000) n;
     DELETE FROM t WHERE id % 1000 = 7; INSERT INTO t VALUES (500001, 1, 'm1')`,
    { segmentRows: 200_000, threads: 2 },
  );
  return db.session({ schemas });
}

test('ranges of _part divide the rows, prune the others, and leave counts to the indexes', async () => {
  const session = await largeTable();
  const ranges = [
    '_part < 100 OR _part IS NULL',
    '_part >= 100 AND _part < 500',
    '_part BETWEEN 500 AND 900',
    '_part > 900',
  ];
  for (const filter of ['true', 'a = 1', "a < 30 AND m LIKE 'm1%'", "a = 2 OR m = 'm3'", 'id % 3 = 0']) {
    const pieces = ranges.map(
      (range) => `SELECT m, count(*) n, sum(id) s FROM parts.t WHERE (${filter}) AND (${range}) GROUP BY m`,
    );
    expect(
      await lines(session, `SELECT m, sum(n), sum(s) FROM (${pieces.join(' UNION ALL ')}) p GROUP BY m ORDER BY m`),
    ).toEqual(await lines(session, `SELECT m, count(*), sum(id) FROM t WHERE ${filter} GROUP BY m ORDER BY m`));
    let total = 0;
    for (const range of ranges)
      total += Number(await lines(session, `SELECT count(*) FROM parts.t WHERE (${filter}) AND (${range})`));
    expect([String(total)]).toEqual(await lines(session, `SELECT count(*) FROM t WHERE ${filter}`));
  }

  const runs = (await session.query('SELECT _part, min(id) AS low, max(id) AS high FROM parts.t GROUP BY 1 ORDER BY 1'))
    .rows;
  expect(runs.length).toBeGreaterThan(7);
  expect(runs.every(({ _part, low }, at) => _part >= 0 && _part < 1024 && low > (runs[at - 1]?.high ?? 0))).toBe(true);

  const count = await session.query(`SELECT count(*) FROM parts.t WHERE a = 1 AND m = 'm1' AND (${ranges[1]})`);
  expect(count.stats).toMatchObject({ RawRowsRead: 0 });
  const scan = await session.query(`SELECT sum(id) FROM parts.t WHERE _part = ${runs[1]._part}`);
  expect(scan.stats.RawRowsRead).toBeLessThanOrEqual(runs[1].high - runs[1].low + 2);
});

test('parts can only be read', async () => {
  const db = await temporaryDatabase(
    'CREATE TABLE t (a INT); CREATE TABLE empty (a INT); CREATE TABLE own (_PART INT); INSERT INTO t VALUES (1)',
  );
  const session = db.session({ schemas });
  const writes = [
    'DELETE FROM parts.t',
    'UPDATE parts.t SET a = 2',
    'INSERT INTO parts.t (a) VALUES (3)',
    'TRUNCATE parts.t',
    'DROP TABLE parts.t',
    'ALTER TABLE parts.t RENAME TO u',
    'CREATE INDEX ON parts.t (a)',
  ];
  for (const sql of writes)
    expect((await failure(session.query(sql))).message).toMatch(/not a stored table|cannot be changed/);
  expect(await lines(session, 'SELECT * FROM parts.t UNION ALL SELECT * FROM parts.empty')).toEqual(['1|512']);
  expect((await failure(session.query('SELECT * FROM parts.own'))).message).toContain('of its own');
  expect((await failure(session.query('SELECT * FROM parts.none'))).code).toBe('not_found');
});

test('required_snapshot admits a copy of the same rows, and nothing later', async () => {
  const box = sandbox();
  const db = await box.open();
  await db.query('CREATE TABLE t (a INT); INSERT INTO t VALUES (1)');
  await db.snapshot(box.path('copy.db'));
  const copy = await box.open({ readOnly: true }, 'copy.db');
  const follower = await box.open({ readOnly: true });
  const [onCopy, onFollower] = [copy, follower].map((each) => each.session({ schemas }));
  for (const session of [onCopy, onFollower]) session.set('required_snapshot', await db.snapshotId());
  expect(await lines(onFollower, 'SELECT a FROM parts.t')).toEqual(['1']);
  await db.query('INSERT INTO t VALUES (2)');
  expect(await lines(onCopy, 'SELECT a FROM parts.t')).toEqual(['1']);
  for (const table of ['t', 'parts.t'])
    expect((await failure(onFollower.query(`SELECT count(*) FROM ${table}`))).sqlState).toBe('55000');
});
