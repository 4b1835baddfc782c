import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import type { Session, VirtualSchema } from '../../src/api/index.js';
import { failure, lines, sandbox, temporaryDatabase } from '../support/databases.js';

const COUNTER = 'CREATE TABLE t (n INT); INSERT INTO t VALUES (0); CREATE TABLE other (n INT)';

describe('settings', () => {
  const shown = async (session: Session) => (await lines(session, 'SHOW enable_seqscan'))[0];

  test("lie in layers: the database's, a session's, a transaction's", async () => {
    const db = await temporaryDatabase();
    const [own, following] = [db.session(), db.session()];
    await own.query('SET enable_seqscan = on');
    await db.query('SET enable_seqscan TO false');
    expect([await shown(own), await shown(following)]).toEqual(['on', 'off']);
    await own.query('BEGIN; SET LOCAL enable_seqscan = off');
    expect(await shown(own)).toBe('off');
    await own.query('COMMIT');
    expect(await shown(own)).toBe('on');
    await own.query('RESET enable_seqscan');
    expect(await shown(own)).toBe('off');
    expect((await failure(db.query('SET enable_seqscn = on'))).message).toContain('did you mean "enable_seqscan"');
    expect((await failure(db.query('SET enable_seqscan = maybe'))).code).toBe('invalid');
  });

  test('a hint holds for one statement', async () => {
    const db = await temporaryDatabase(`CREATE TABLE t AS SELECT n % 9 AS k FROM generate_series(1, 900) AS s (n);
      CREATE INDEX ON t (k); SET enable_seqscan = off`);
    const count = 'SELECT count(*) FROM t WHERE k = 3';
    expect((await db.query(`/*+ Set(enable_bitmapscan off) */ ${count}`)).stats.RawRowsRead).toBe(900);
    expect((await db.query(count)).stats.RawRowsRead).toBe(0);
  });
});

describe('transactions', () => {
  test('take turns, so no update is lost', async () => {
    const db = await temporaryDatabase(COUNTER);
    const increment = async (tx: Session) => {
      const [{ n }] = (await tx.query('SELECT n FROM t')).rows;
      await Promise.all([tx.query('UPDATE t SET n = $1', [Number(n) + 1]), tx.insert('other', { n })]);
    };
    await Promise.all(Array.from({ length: 20 }, () => db.transaction(increment)));
    expect(await lines(db, 'SELECT n, (SELECT count(DISTINCT n) FROM other) FROM t')).toEqual(['20|20']);
  });

  test('roll back on a throw, and on a failure that was swallowed', async () => {
    const db = await temporaryDatabase(COUNTER);
    let escaped = db.session();
    const thrown = db.transaction(async (tx) => {
      escaped = tx;
      await tx.insert('t', { n: 1 });
      expect([await tx.count('t'), await db.count('t')]).toEqual([2, 1]);
      throw new RangeError('mine');
    });
    await expect(thrown).rejects.toThrow(RangeError);
    const swallowed = db.transaction(async (tx) => {
      await tx.insert('t', { n: 1 });
      await tx.query('COMMIT').catch(() => {});
    });
    expect((await failure(swallowed)).sqlState).toBe('25P02');
    expect((await failure(escaped.insert('t', { n: 2 }))).message).toContain('has ended');
    expect(await db.count('t')).toBe(1);
  });

  test('BEGIN keeps one snapshot, holds up no writer, and cannot write on stale reads', async () => {
    const db = await temporaryDatabase(COUNTER);
    expect((await failure(db.query('BEGIN'))).message).toContain('db.session()');
    const session = db.session();
    await session.query('BEGIN; SELECT * FROM t');
    await db.query('UPDATE t SET n = 5; VACUUM');
    expect(await lines(session, 'SELECT n FROM t')).toEqual(['0']);
    expect((await failure(session.query('UPDATE t SET n = 1'))).sqlState).toBe('40001');
    expect(session.transactionStatus).toBe('failed');
    expect((await session.query('COMMIT')).command).toBe('ROLLBACK');

    await session.query('BEGIN; SELECT * FROM t');
    await db.query('INSERT INTO other VALUES (1); VACUUM');
    await session.query('UPDATE t SET n = n + 1; COMMIT');
    expect(await lines(db, 'SELECT n FROM t')).toEqual(['6']);
  });

  test('a write that waits on its own transaction fails, and closing a session frees the turn', async () => {
    const db = await temporaryDatabase(`${COUNTER}; SET lock_timeout = 20`);
    expect((await failure(db.transaction(() => db.insert('t', { n: 1 })))).sqlState).toBe('55P03');
    const session = db.session();
    await session.query('BEGIN; DELETE FROM t');
    expect((await failure(db.query('VACUUM'))).sqlState).toBe('55P03');
    await session.close();
    await db.insert('t', { n: 1 });
    expect(await db.count('t')).toBe(2);
  });

  test('closing the database finishes calls under way and rolls back the rest', async () => {
    const box = sandbox();
    const db = await box.open();
    await db.query(COUNTER);
    await db.session().query('BEGIN; DELETE FROM t');
    const waiting = db.insert('t', { n: 1 });
    await db.close();
    expect(await waiting).toBe(1);
    expect((await failure(db.count('t'))).message).toBe('the database is closed');
    expect(await (await box.open()).count('t')).toBe(2);
  });
});

describe('restricted sessions', () => {
  test('a read-only one refuses every write', async () => {
    const db = await temporaryDatabase(COUNTER);
    const session = db.session({ readOnly: true });
    const writes = ['DELETE FROM t', 'EXPLAIN ANALYZE DELETE FROM t', 'DROP TABLE t', 'VACUUM', 'COPY t FROM STDIN'];
    const calls = [
      ...writes.map((sql) => () => session.query(sql)),
      () => session.insert('t', { n: 1 }),
      () => session.load('t', Buffer.from('1\n')),
      () => session.transaction((tx) => tx.query('DELETE FROM t')),
      () => session.query('BEGIN; SET TRANSACTION READ WRITE; DELETE FROM t'),
      () => db.session().query('BEGIN READ ONLY; RESET ALL; DELETE FROM t'),
    ];
    for (const call of calls) expect((await failure(call())).sqlState).toBe('25006');
    expect(await db.count('t')).toBe(1);
  });

  test('one without file access can name no file', async () => {
    const db = await temporaryDatabase(COUNTER);
    const box = sandbox();
    writeFileSync(box.path('in.csv'), '1\n');
    const session = db.session({ fileAccess: false });
    for (const sql of [
      `COPY t FROM '${box.path('in.csv')}'`,
      `COPY t TO '${box.path('out.csv')}'`,
      `COPY t FROM STDIN (REJECTS '${box.path('out.csv')}')`,
    ]) {
      expect((await failure(session.query(sql))).sqlState).toBe('42501');
      expect((await failure(session.transaction((tx) => tx.query(sql)))).sqlState).toBe('42501');
    }
    expect(existsSync(box.path('out.csv'))).toBe(false);
  });

  test('virtual tables are queried like any other', async () => {
    const db = await temporaryDatabase(COUNTER);
    const meta: VirtualSchema = {
      implicit: true,
      table(name, catalog) {
        if (name === 'filled') return { sql: 'SELECT name FROM meta.sizes WHERE size > 0' };
        const columns = [
          { name: 'name', type: 'VARCHAR(64)' },
          { name: 'size', type: 'BIGINT' },
        ];
        return name === 'sizes'
          ? { columns, rows: catalog.contents().tables.map((table) => [table.name, table.rows]) }
          : undefined;
      },
    };
    const session = db.session({ schemas: { meta } });
    expect(await lines(session, 'SELECT name, n FROM Filled, public.t')).toEqual(['t|0']);
    expect((await failure(session.query('DELETE FROM meta.sizes'))).message).toContain('not a stored table');
    expect((await failure(db.query('SELECT * FROM meta.sizes'))).code).toBe('not_found');
  });
});

describe('COPY and export', () => {
  const NOTES = `CREATE TABLE t (id INT, note TEXT); CREATE TABLE copy (id INT, note TEXT);
    INSERT INTO t VALUES (1, 'a\tb\n"c", d'), (2, ''), (3, ' e '), (NULL, NULL)`;
  const all = (session: Session, table: string) => lines(session, `SELECT * FROM ${table} ORDER BY id`);

  test.each(['csv', 'csv.gz', 'tsv', 'jsonl', 'json', 'parquet', 'arrow'])('round trip through .%s', async (ending) => {
    const db = await temporaryDatabase(NOTES, { threads: 1 });
    const path = sandbox().path(`t.${ending}`);
    expect((await db.query(`COPY t TO '${path}'`)).rowCount).toBe(4);
    expect((await db.query(`COPY copy FROM '${path}'`)).rowCount).toBe(4);
    expect(await all(db, 'copy')).toEqual(await all(db, 't'));
  });

  test.each(['', '(FORMAT csv)', "WITH CSV HEADER DELIMITER ';'"])('round trip through STDOUT %s', async (options) => {
    const db = await temporaryDatabase(NOTES, { threads: 1 });
    let sent = '';
    const copyOut = async (bytes: AsyncIterable<Uint8Array>) => {
      sent = await text(Readable.from(bytes));
    };
    await db.query(`COPY t TO STDOUT ${options}`, [], { copyOut });
    await db.query(`COPY copy FROM STDIN ${options}`, [], { copyIn: () => Readable.from([Buffer.from(sent)]) });
    expect(await all(db, 'copy')).toEqual(await all(db, 't'));
  });

  test('a failed export leaves the old file, and a stream is left open', async () => {
    const db = await temporaryDatabase(NOTES);
    const box = sandbox();
    writeFileSync(box.path('out.csv'), 'old');
    expect((await failure(db.export('SELECT 1 / (id - 2) FROM t', box.path('out.csv')))).code).toBe('data');
    expect([readdirSync(box.directory), readFileSync(box.path('out.csv'), 'utf8')]).toEqual([['out.csv'], 'old']);
    expect((await failure(db.export('SELECT 1', box.path('missing/out.csv')))).code).toBe('not_found');
    const inside = await box.open();
    expect((await failure(inside.export('SELECT 1', box.path('test.db/manifest'), { format: 'csv' }))).code).toBe(
      'invalid',
    );
    const stream = new PassThrough();
    expect(await db.export('SELECT id FROM t WHERE id = $1', stream, { format: 'csv', params: [2] })).toBe(1);
    expect(await text(stream.end('more'))).toBe('id\n2\nmore');
  });
});

test('SET lasts only if its transaction commits', async () => {
  const session = (await temporaryDatabase()).session({ settings: { application_name: 'first' } });
  const after = async (sql: string) => (await lines(session, `${sql}; SHOW application_name`))[0];
  expect(await after("BEGIN; SET application_name = 'a'; ROLLBACK")).toBe('first');
  expect(await after("BEGIN; SET application_name = 'b'; COMMIT")).toBe('b');
  expect(await after('BEGIN; RESET ALL; ROLLBACK')).toBe('b');
  await failure(session.query("BEGIN; SET application_name = 'c'; SELECT 1 / 0"));
  expect(await after('COMMIT')).toBe('b');
  expect(await after('RESET ALL')).toBe('first');
});

test('what a view needs is dropped only with the view', async () => {
  const db = await temporaryDatabase(`CREATE TABLE t (a INT, b INT); CREATE TABLE u (a INT);
    CREATE VIEW v AS SELECT a FROM t; CREATE VIEW w AS SELECT * FROM v; CREATE VIEW x AS SELECT * FROM u`);
  for (const sql of ['DROP TABLE t', 'DROP VIEW v', 'ALTER TABLE t DROP COLUMN a']) {
    expect((await failure(db.query(sql))).sqlState).toBe('2BP01');
  }
  expect(await lines(db, 'ALTER TABLE t DROP COLUMN b; SELECT count(*) FROM w')).toEqual(['0']);
  await db.query('DROP TABLE t CASCADE; CREATE TABLE v (a INT); CREATE TABLE w (a INT)');
  expect(await lines(db, 'SELECT count(*) FROM x')).toEqual(['0']);
});

test('SQL past the limits on size is refused, and writes nothing', async () => {
  const columns = Array.from({ length: 500 }, (_, i) => `c${i} INT`);
  const db = await temporaryDatabase(`CREATE TABLE t (${columns})`);
  expect((await failure(db.query(`INSERT INTO t VALUES (1)${';'.repeat(4_000_000)}`))).message).toContain('tokens');
  expect((await failure(db.query(`INSERT INTO t VALUES (1)${',(1)'.repeat(40_000)}`))).message).toContain('cells');
  expect(await db.count('t')).toBe(0);
});

test('closing ends the wait of an ALTER that changes a type, and its job resumes at the next open', async () => {
  const box = sandbox();
  const db = await box.open({ segmentRows: 100, threads: 1 });
  await db.query('CREATE TABLE t AS SELECT n FROM generate_series(1, 9000) n');
  const altering = failure(db.query('ALTER TABLE t ALTER COLUMN n TYPE DECIMAL(12,1)'));
  await db.close();
  expect((await altering).message).toContain('but not the job');
  const reopened = await box.open();
  await reopened.waitForJobs();
  expect(await lines(reopened, 'SELECT max(n) FROM t')).toEqual(['9000.0']);
});
