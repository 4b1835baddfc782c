import { readdirSync } from 'node:fs';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import type { Session } from '../../src/api/index.js';
import { failure, lines, sandbox, temporaryDatabase } from '../support/databases.js';
import { SEED } from '../support/rounds.js';

/** Each table's rows of whole numbers, and its columns, of which the first is `k`. */
type Model = Record<string, { columns: string[]; rows: number[][] }>;

/** Changes `model` as the statement that it gives should change the database. */
function randomChange(random: RandomSequence, model: Model, step: number, create: string): string {
  const [name, other] = random.pick(['ab', 'ba', 'ac', 'ca']);
  const table = model[name];
  const source = model[other];
  if (!table) {
    model[name] = structuredClone(source ?? { columns: ['k'], rows: [] });
    return source ? `${create} ${name} AS SELECT * FROM ${other}` : `${create} ${name} (k INT)`;
  }
  const column = random.pick(table.columns);
  const place = table.columns.indexOf(column);
  switch (random.between(0, 11)) {
    case 0:
      delete model[name];
      if (source) return `DROP TABLE ${name}`;
      model[other] = table;
      return `ALTER TABLE ${name} RENAME TO ${other}`;
    case 1:
    case 2:
      table.columns.push(`c${step}`);
      for (const row of table.rows) row.push(step);
      return `ALTER TABLE ${name} ADD COLUMN c${step} INT DEFAULT ${step}`;
    case 3:
      if (place === 0) {
        table.rows = [];
        return `TRUNCATE ${name}`;
      }
      for (const list of [table.columns, ...table.rows]) list.splice(place, 1);
      return `ALTER TABLE ${name} DROP COLUMN ${column}`;
    case 4:
    case 5:
      return `DROP INDEX IF EXISTS i ON ${name}; CREATE INDEX i ON ${name} (${column})`;
    case 6:
      return `ALTER TABLE ${name} ALTER COLUMN ${column} TYPE DOUBLE`;
    case 7:
      table.rows = table.rows.filter((row) => row[place] % 3 !== 0);
      return `DELETE FROM ${name} WHERE ${column}::INT % 3 = 0`;
    default: {
      const rows = Array.from({ length: random.pick([2, 20]) }, () => table.columns.map(() => random.between(0, 9)));
      table.rows.push(...rows);
      return `INSERT INTO ${name} VALUES ${rows.map((row) => `(${row})`)}`;
    }
  }
}

async function expectHolds(session: Session, model: Model, when: string) {
  for (const name of 'abc') {
    if (!model[name]) continue;
    const { columns, rows } = model[name];
    const found = await lines(session, `TABLE ${name}`);
    expect(found.sort(), when).toEqual(rows.map((row) => row.join('|')).sort());
    // Counts go through whichever indexes there are.
    for (const [place, column] of columns.entries()) {
      const count = await session.count(name, { [column]: { lt: 5 } });
      expect(count, when).toBe(rows.filter((row) => row[place] < 5).length);
    }
  }
}

test.each(['CREATE TABLE', 'CREATE TEMPORARY TABLE'])('random DDL agrees with a model: %s', async (create) => {
  const box = sandbox();
  const db = await box.open({ threads: 1, segmentRows: 16 });
  const session = db.session();
  const random = new RandomSequence(SEED, create);
  const isStored = create === 'CREATE TABLE';
  let model: Model = {};
  for (let round = 0; round < 6; round++) {
    const committed = structuredClone(model);
    let saved = structuredClone(model);
    await session.query('BEGIN; SAVEPOINT s');
    for (let step = round * 15; step < (round + 1) * 15; step++) {
      const action = random.between(0, 9);
      if (action === 0) saved = structuredClone(model);
      if (action === 1) model = structuredClone(saved);
      const sql = ['SAVEPOINT s', 'ROLLBACK TO s'][action] ?? randomChange(random, model, step, create);
      await session.query(sql);
      await expectHolds(session, model, sql);
    }
    const visible = isStored ? committed : {};
    expect((await lines(db, 'SHOW TABLES')).map((line) => line[0]).sort()).toEqual(Object.keys(visible).sort());
    await expectHolds(db, visible, 'before the end');
    const end = random.pick(['COMMIT', 'COMMIT', 'ROLLBACK']);
    await session.query(end);
    if (end === 'ROLLBACK') model = committed;
    await expectHolds(session, model, end);
  }
  await db.waitForJobs();
  expect((await db.check()).problems).toEqual([]);
  await db.close();
  if (isStored) await expectHolds(await box.open({ readOnly: true }), model, 'after a reopen');
});

test('a rollback undoes loads, views and conversions, and leaves no file', async () => {
  const box = sandbox();
  const db = await box.open({ threads: 1, segmentRows: 4 });
  await db.query('CREATE TABLE t AS SELECT n::INT AS n FROM generate_series(1, 12) s (n); VACUUM');
  const dataFiles = () => readdirSync(box.path('test.db')).filter((name) => !name.startsWith('manifest'));
  const before = dataFiles();
  const undone = db.transaction(async (tx) => {
    await tx.load('loaded', Readable.from([Buffer.from('n\n1\n2\n')]), { format: 'csv' });
    await tx.query('ALTER TABLE t ALTER n TYPE DECIMAL(20, 1); CREATE INDEX ON t (n)');
    await tx.query('COPY t FROM STDIN', [], { copyIn: () => Readable.from([Buffer.from('0.5\n')]) });
    await tx.query('CREATE VIEW v AS SELECT n FROM t UNION ALL SELECT n FROM loaded; ALTER TABLE t RENAME TO u');
    expect(await lines(tx, 'SELECT sum(n) FROM v')).toEqual(['81.5']);
    const jobs = await tx.query('SHOW ALTER TABLE COLUMN');
    expect(jobs.rows.map((job) => job.State)).toEqual(['FINISHED', 'PENDING', 'FINISHED']);
    throw new Error('undo');
  });
  await expect(undone).rejects.toThrow('undo');
  expect(await lines(db, 'SHOW TABLES')).toHaveLength(1);
  expect(await lines(db, 'SHOW ALTER TABLE COLUMN')).toEqual([]);
  await db.query('VACUUM');
  expect(dataFiles()).toEqual(before);
});

test('an index made after a rollback is not taken for the one undone', async () => {
  const db = await temporaryDatabase('CREATE TABLE t (a INT, b INT); INSERT INTO t VALUES (1, 2), (1, 3), (2, 4)');
  const session = db.session();
  const counts = (column: string) => lines(session, `SELECT ${column}, count(*) FROM t GROUP BY 1 ORDER BY 1`);
  await session.query('BEGIN; CREATE INDEX ON t (a)');
  expect(await counts('a')).toEqual(['1|2', '2|1']);
  await session.query('ROLLBACK; CREATE INDEX ON t (b)');
  expect(await counts('b')).toEqual(['2|1', '3|1', '4|1']);
});

test('a conversion that fails names the value, and a savepoint recovers from it', async () => {
  const db = await temporaryDatabase("CREATE TABLE t (doc TEXT); INSERT INTO t VALUES ('[1]'), ('oops')");
  const session = db.session();
  const convert = 'ALTER TABLE t ALTER doc TYPE INT[]';
  expect((await failure(session.query(`BEGIN; SAVEPOINT s; ${convert}`))).message).toContain('oops');
  expect(session.transactionStatus).toBe('failed');
  await session.query(`ROLLBACK TO s; DELETE FROM t WHERE doc = 'oops'; ${convert}; COMMIT`);
  expect((await db.query('TABLE t')).rows).toEqual([{ doc: [1] }]);
});

test.each([
  'DROP TABLE t CASCADE',
  'ALTER TABLE t RENAME TO old; CREATE TABLE t (n INT)',
  'CREATE OR REPLACE VIEW v AS SELECT n + 1 AS n FROM t',
  'DROP VIEW v',
])('a transaction cannot write once what it read has met %s', async (change) => {
  const db = await temporaryDatabase('CREATE TABLE t (n INT); CREATE VIEW v AS SELECT n FROM t', { threads: 1 });
  const session = db.session();
  await session.query('BEGIN; TABLE v');
  await db.query(change);
  expect(await lines(session, 'TABLE v')).toEqual([]);
  expect((await failure(session.query('CREATE TABLE u (n INT)'))).sqlState).toBe('40001');
});

test('a cursor reads on after its table is rolled back', async () => {
  const db = await temporaryDatabase('', { threads: 1, segmentRows: 16 });
  const session = db.session();
  await session.query('BEGIN; CREATE TABLE t AS SELECT * FROM generate_series(1, 100) s (n)');
  const cursor = await session.cursor('TABLE t');
  await session.query('ROLLBACK; VACUUM');
  let rows = 0;
  for await (const batch of cursor.recordBatches()) rows += batch.numRows;
  expect(rows).toBe(100);
});

test('a temporary table made by a transaction() stays with its session', async () => {
  const db = await temporaryDatabase('', { threads: 1, segmentRows: 4 });
  const session = db.session();
  await session.transaction((tx) => tx.query('CREATE TEMP TABLE t AS SELECT * FROM generate_series(1, 20) s (n)'));
  expect(await session.count('t')).toBe(20);
  expect((await failure(db.count('t'))).code).toBe('not_found');
});
