import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { failure, lines, sandbox, temporaryDatabase } from '../support/databases.js';

const TWINS = `CREATE SCHEMA a; CREATE SCHEMA "B c";
  CREATE TABLE t (n INT PRIMARY KEY); CREATE TABLE a.t (n INT PRIMARY KEY); CREATE TABLE "B c".t (n INT);
  INSERT INTO t VALUES (1); INSERT INTO a.t VALUES (2); INSERT INTO "B c".t VALUES (3)`;
const ALL = 'SELECT * FROM public.t UNION ALL SELECT * FROM a.t UNION ALL SELECT * FROM "B c".t ORDER BY 1';

test('each statement changes the table of the schema that it names, and no other', async () => {
  const db = await temporaryDatabase(TWINS);
  await db.query(`INSERT INTO a.t VALUES (2), (4), (5) ON CONFLICT DO NOTHING; UPDATE a.t SET n = a.t.n * 10;
    DELETE FROM a.t WHERE n = 50; TRUNCATE "b C".t; VACUUM a.t;
    CREATE INDEX i ON t (n); CREATE INDEX i ON a.t (n); DROP INDEX a.i`);
  expect(await lines(db, ALL)).toEqual(['1', '20', '40']);
  expect((await db.info()).map(({ name, schema, indexes }) => [name, schema, indexes.length])).toEqual([
    ['t', 'public', 1],
    ['a.t', 'a', 0],
    ['B c.t', 'B c', 0],
  ]);
  expect(await lines(db, 'SELECT public.t.n, a.t.* FROM t, a.t ORDER BY 2')).toEqual(['1|20', '1|40']);
  expect((await failure(db.query('SELECT t.n FROM t, a.t'))).sqlState).toBe('42P09');
  expect((await failure(db.query('SELECT a.t.n FROM t'))).sqlState).toBe('42P01');
  await db.query('ALTER TABLE a.t ADD m INT DEFAULT 7, RENAME TO u; CREATE OR REPLACE TABLE a.t AS FROM a.u');
  expect(await lines(db, 'SELECT sum(m), (FROM t) FROM a.t')).toEqual(['14|1']);
  expect((await failure(db.query('FROM u'))).message).toMatch('did you mean "a.u"');
  expect((await db.jobs()).at(-1)?.tableName).toBe('a.u');
});

test('search_path says where bare names are sought and created', async () => {
  const db = await temporaryDatabase(TWINS);
  const session = db.session();
  await session.query('SET search_path TO "$user", missing, "B c", public');
  expect(await lines(session, 'SHOW search_path')).toEqual(['"$user", missing, "B c", public']);
  expect([await lines(session, 'FROM t'), await lines(db, 'FROM t')]).toEqual([['3'], ['1']]);
  await session.query('DROP TABLE t; INSERT INTO t VALUES (4); CREATE TABLE IF NOT EXISTS t AS SELECT 5 AS n');
  expect(await lines(db, ALL)).toEqual(['1', '2', '4', '5']);
  await session.query(`SET search_path = ''`);
  expect((await failure(session.query('CREATE TABLE x (n INT)'))).sqlState).toBe('3F000');
  expect((await failure(session.query('FROM t'))).sqlState).toBe('42P01');
  expect((await failure(session.query(`SET search_path = '"a'`))).sqlState).toBe('22023');
});

test('a view reads what it was bound to, through other paths, moves and renames', async () => {
  const db = await temporaryDatabase(`${TWINS}; CREATE VIEW one AS FROM t`);
  const session = db.session();
  await session.query(`SET search_path = a, public; CREATE VIEW one AS SELECT a.t.n FROM t;
    CREATE VIEW public.pair AS WITH w AS (FROM public.one) SELECT (FROM w) AS x, * FROM one;
    CREATE TEMP VIEW mine AS FROM t; SET search_path = "B c"`);
  expect(await lines(session, 'FROM public.pair, mine')).toEqual(['1|2|2']);
  await db.query(`ALTER SCHEMA a RENAME TO z; DROP TABLE "B c".t; ALTER TABLE t SET SCHEMA "B c";
    ALTER TABLE z.t SET SCHEMA public; ALTER TABLE t RENAME n TO m; ALTER TABLE "B c".t RENAME TO u`);
  expect(await lines(session, 'FROM public.pair')).toEqual(['1|2']);
  expect((await failure(db.query('DROP TABLE t'))).sqlState).toBe('2BP01');
  await db.query('DROP SCHEMA z CASCADE');
  expect(await lines(db, 'SHOW TABLES')).toEqual(['B c.u|BASE TABLE', 'one|VIEW', 't|BASE TABLE']);
});

test('a view of two tables of one name follows the renaming of a schema', async () => {
  const db = await temporaryDatabase(`${TWINS}; CREATE VIEW v (x, y) AS FROM t, a.t; ALTER SCHEMA a RENAME TO z`);
  await db.query('UPDATE t SET n = public.t.n + z.t.n FROM z.t');
  expect(await lines(db, 'FROM v')).toEqual(['3|2']);
});

test('a table with a counter takes its own rows', async () => {
  const db = await temporaryDatabase('CREATE SCHEMA a; CREATE TABLE t (id SERIAL); CREATE TABLE a.t (id SERIAL)');
  await db.query('INSERT INTO a.t DEFAULT VALUES; INSERT INTO a.t VALUES (DEFAULT) RETURNING id');
  await db.insert('a.t', {});
  expect([await lines(db, 'FROM a.t ORDER BY 1'), await lines(db, 'FROM t')]).toEqual([['1', '2', '3'], []]);
});

test.each([
  ['CREATE SCHEMA A', '42P06'],
  ['CREATE SCHEMA pg_mine', '42939'],
  ['ALTER SCHEMA a RENAME TO information_schema', '42939'],
  ['ALTER SCHEMA a RENAME TO public', '42P06'],
  ['DROP SCHEMA a', '2BP01'],
  ['DROP SCHEMA missing', '3F000'],
  ['CREATE TABLE missing.t (n INT)', '3F000'],
  ['ALTER TABLE t SET SCHEMA missing', '3F000'],
  ['ALTER TABLE t SET SCHEMA a', '42P07'],
])('%s is refused', async (sql, sqlState) => {
  const db = await temporaryDatabase(TWINS);
  expect((await failure(db.session().query(sql))).sqlState).toBe(sqlState);
});

test('a temporary table cannot be moved to a schema', async () => {
  const session = (await temporaryDatabase('')).session();
  await session.query('CREATE TEMP TABLE x (n INT)');
  expect((await failure(session.query('ALTER TABLE x SET SCHEMA public'))).code).toBe('unsupported');
});

test('a rollback undoes changes to schemas, and public can be made anew', async () => {
  const session = (await temporaryDatabase(TWINS)).session();
  await session.query('BEGIN; DROP SCHEMA a, public CASCADE; CREATE SCHEMA x; CREATE TABLE x.t (n INT); ROLLBACK');
  expect(await lines(session, ALL)).toEqual(['1', '2', '3']);
  await session.query('DROP SCHEMA IF EXISTS x, public CASCADE; CREATE SCHEMA PUBLIC; CREATE TABLE t (n INT)');
  expect(await lines(session, ALL)).toEqual(['2', '3']);
});

test("the API takes 'schema.table', unless public has a table of that very name", async () => {
  const db = await temporaryDatabase(TWINS);
  const file = sandbox().path('rows.csv');
  writeFileSync(file, 'n\n8\n9\n');
  await db.insert('a.t', { n: 4 });
  for (const table of ['a.t', 'a.loaded', 'no.schema']) await db.load(table, file);
  expect(await db.count('a.t', { n: { gt: 2 } })).toBe(3);
  expect(await lines(db, 'SELECT count(*) FROM a.loaded, public."no.schema"')).toEqual(['4']);
  expect((await db.advise('a.t')).map(({ distinct }) => distinct)).toEqual([4]);
  await db.query('CREATE TABLE "a.t" (n INT)');
  await db.insert('a.t', { n: 0 });
  expect([await db.count('a.t'), await db.count('public.t')]).toEqual([1, 1]);
  expect(await lines(db, 'SELECT count(*) FROM a.t')).toEqual(['4']);
});

test('schemas outlast the process, and go with a snapshot', async () => {
  const box = sandbox();
  const db = await box.open({}, 'first');
  await db.query(`${TWINS}; CREATE SCHEMA empty; CREATE VIEW a.v AS FROM a.t`);
  await db.snapshot(box.path('copy'));
  await db.close();
  for (const name of ['first', 'copy']) {
    const reopened = await box.open({}, name);
    await reopened.query('CREATE TABLE empty.t AS FROM a.v');
    expect(await lines(reopened, `FROM empty.t UNION ALL (${ALL}) ORDER BY 1`)).toEqual(['1', '2', '2', '3']);
    expect((await reopened.check()).problems).toEqual([]);
  }
});
