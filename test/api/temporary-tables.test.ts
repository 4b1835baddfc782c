import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { failure, lines, sandbox, temporaryDatabase } from '../support/databases.js';

const STORED = 'CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2)';

test("a temporary table hides a stored one from its own session, but not from others or from a view's text", async () => {
  const db = await temporaryDatabase(`${STORED}; CREATE VIEW v AS SELECT (SELECT sum(n) FROM t) AS total`);
  const [mine, other] = [db.session(), db.session()];
  await mine.query('CREATE TEMP TABLE t AS SELECT n * 10 AS n FROM t');
  await mine.insert('t', { n: 30 });
  await mine.query('INSERT INTO public.t SELECT max(n) FROM t');
  expect(await lines(mine, 'SELECT n FROM pg_temp.t ORDER BY n')).toEqual(['10', '20', '30']);
  expect(await lines(mine, 'SELECT n FROM t JOIN public.t s USING (n)')).toEqual(['30']);
  expect(await lines(mine, 'SELECT total FROM v')).toEqual(['33']);
  expect(await lines(mine, 'SHOW TABLES')).toEqual(['t|LOCAL TEMPORARY', 'v|VIEW']);
  expect(await lines(other, 'SELECT sum(n) FROM t')).toEqual(['33']);
  expect((await failure(other.query('TABLE pg_temp.t'))).code).toBe('not_found');
  expect((await failure(mine.query('CREATE VIEW w AS SELECT n FROM t'))).message).toMatch('a temporary table');
  expect((await failure(mine.query('TRUNCATE t, public.t'))).code).toBe('unsupported');
  await mine.query('CREATE VIEW w AS SELECT total FROM v; DROP TABLE t; DROP TABLE IF EXISTS pg_temp.t');
  expect(await lines(mine, 'SELECT sum(n) FROM t')).toEqual(['33']);
  await mine.query('CREATE TEMP TABLE t (n INT); DISCARD ALL');
  expect(await mine.count('t')).toBe(3);
});

test('random statements leave a temporary table as they leave a stored one', async () => {
  const db = await temporaryDatabase('', { threads: 2, segmentRows: 64 });
  const session = db.session();
  const both = async (sql: string) => {
    for (const name of ['kept', 'scratch']) await session.query(sql.replaceAll('@', name));
  };
  const shape = '(k INT, v INT, s TEXT) UNIQUE KEY (k)';
  await session.query(`CREATE TABLE kept ${shape}; CREATE TEMP TABLE scratch ${shape}`);
  const random = new RandomSequence(1, 'temporary');
  const fixed = [
    'CREATE INDEX @_v ON @ (v)',
    'ALTER TABLE @ ALTER v TYPE DECIMAL(20, 2)',
    'VACUUM @',
    'DROP INDEX @_v',
  ];
  for (const change of fixed) {
    const from = random.between(0, 500);
    await both(`INSERT INTO @ SELECT n, n % 7, md5(n::text) FROM generate_series(${from}, ${from + 300}) n`);
    await both(`UPDATE @ SET v = v + 1 WHERE k % 5 = ${random.between(0, 4)}`);
    await both(`DELETE FROM @ WHERE v = ${random.between(0, 6)}`);
    await both(change);
    const rows = (name: string) => lines(session, `SELECT * FROM ${name} WHERE v > 1 ORDER BY k`);
    expect(await rows('scratch')).toEqual(await rows('kept'));
  }
});

test('a transaction covers both kinds of table, and one that writes only temporary ones holds up nobody', async () => {
  const db = await temporaryDatabase(STORED);
  const session = db.session();
  const SUMS = 'SELECT (SELECT sum(n) FROM t), (SELECT sum(n) FROM s)';
  await session.query('CREATE TEMP TABLE s (n INT); BEGIN; INSERT INTO s VALUES (1)');
  await db.query('INSERT INTO t VALUES (4)');
  await session.query('SAVEPOINT a; INSERT INTO s VALUES (2); DELETE FROM t; ROLLBACK TO a; COMMIT');
  expect(await lines(session, SUMS)).toEqual(['7|1']);
  await session.query('BEGIN; SAVEPOINT a; DELETE FROM s; ROLLBACK TO a; COMMIT');
  await session.query('BEGIN; DELETE FROM s; DELETE FROM t; ROLLBACK');
  await session.transaction((inner) => inner.query('INSERT INTO s SELECT n FROM t; DELETE FROM t WHERE n = 4'));
  expect(await lines(session, SUMS)).toEqual(['3|8']);
});

test('a read-only database takes temporary tables, which name no file and give their space back', async () => {
  const box = sandbox();
  const writer = await box.open();
  await writer.query(STORED);
  await writer.close();
  const before = readdirSync(box.path('test.db'));
  mkdirSync(box.path('spill'));
  const db = await box.open({ readOnly: true, threads: 1, spillDirectory: box.path('spill'), spillLimit: 2 ** 21 });
  const fill = (rows: number) =>
    `CREATE OR REPLACE TEMP TABLE s AS SELECT n, md5(n::text) h FROM generate_series(1, ${rows}) n`;
  writeFileSync(box.path('rows.csv'), 'n,h\n1,x\n');
  // Each table takes over half of the limit.
  for (let round = 0; round < 2; round++) {
    const session = db.session();
    await session.query(`${fill(66_000)} WHERE n % 3 > 0; VACUUM s`);
    await session.load('s', box.path('rows.csv'));
    expect(await lines(session, 'SELECT count(*) FROM s JOIN t USING (n)')).toEqual(['3']);
    expect(readdirSync(box.path('spill'))).toEqual([]);
    if (round === 1) expect((await failure(session.query(fill(200_000)))).message).toMatch('spillLimit');
    await session.close();
  }
  expect(readdirSync(box.path('test.db'))).toEqual(before);
  expect((await failure(db.session({ readOnly: true }).query(fill(1)))).sqlState).toBe('25006');
});

test('a temporary view reads both kinds of table, and leaves stored views as they are', async () => {
  const db = await temporaryDatabase(`${STORED}; CREATE VIEW v AS SELECT n FROM t; CREATE VIEW w AS SELECT n FROM v`);
  const session = db.session();
  await session.query(`CREATE TEMP TABLE s AS SELECT 10 AS k;
    CREATE TEMP VIEW v AS SELECT n * k AS n FROM public.v, s; CREATE TEMP TABLE other (n INT); DROP TABLE other`);
  expect(await lines(session, 'SELECT (SELECT sum(n) FROM v), (SELECT sum(n) FROM w)')).toEqual(['30|3']);
  expect(await lines(db, 'SELECT sum(n) FROM v')).toEqual(['3']);
  expect((await failure(session.query('CREATE TEMP VIEW t AS TABLE t'))).sqlState).toBe('42P17');
  expect((await failure(session.query('CREATE VIEW x AS TABLE v'))).code).toBe('unsupported');
  await session.query('CREATE OR REPLACE TEMP VIEW v AS SELECT k FROM s; DROP TABLE s');
  expect((await failure(session.query('TABLE v'))).message).toMatch('in view "v"');
  await session.query('DROP VIEW v');
  expect(await lines(session, 'SELECT sum(n) FROM v')).toEqual(['3']);
});

test('a transaction callback keeps its temporary tables through DISCARD ALL and close, and commits whole', async () => {
  const db = await temporaryDatabase(STORED);
  const session = db.session();
  await session.query('CREATE TEMP TABLE t (n INT)');
  await session.transaction(async (transaction) => {
    await transaction.query('INSERT INTO t VALUES (10)');
    expect((await failure(session.query('DISCARD ALL'))).sqlState).toBe('55006');
    await session.close();
    await transaction.query('INSERT INTO t VALUES (20); INSERT INTO public.t SELECT sum(n) FROM t');
  });
  expect(await lines(db, 'SELECT n FROM t ORDER BY n')).toEqual(['1', '2', '30']);
});
