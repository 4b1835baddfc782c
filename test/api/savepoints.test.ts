import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { failure, lines, sandbox, temporaryDatabase } from '../support/databases.js';

const TABLE = 'CREATE TABLE t (n INT NOT NULL); INSERT INTO t VALUES (0)';

test('random writes and savepoints agree with a stack of maps, before and after a reopen', async () => {
  const box = sandbox();
  const db = await box.open({ threads: 1, segmentRows: 16 });
  await db.query('CREATE TABLE t (k INT, v INT, INDEX by_v (v)) UNIQUE KEY (k)');
  const session = db.session();
  const random = new RandomSequence(1, 'savepoints');
  const ALL = 'SELECT k, v FROM t WHERE v >= 0 ORDER BY k';
  let model = new Map<number, number>();
  const expected = () => [...model].sort(([a], [b]) => a - b).map((row) => row.join('|'));
  for (let round = 0; round < 4; round++) {
    const saved: { name: string; rows: typeof model }[] = [];
    await session.query('BEGIN');
    for (let step = 0; step < 30; step++) {
      const [action, key, name] = [random.between(0, 6), random.between(0, 99), `s${random.between(0, 1)}`];
      const place = saved.findLastIndex((savepoint) => savepoint.name === name);
      if (action <= 1) {
        const last = key + random.between(0, 60);
        await session.query(`INSERT INTO t SELECT k, ${step} FROM generate_series(${key}, ${last}) s (k)`);
        for (let k = key; k <= last; k++) model.set(k, step);
      } else if (action === 2) {
        await session.query(`DELETE FROM t WHERE k BETWEEN ${key} AND ${key + 20}`);
        for (let k = key; k <= key + 20; k++) model.delete(k);
      } else if (action === 3 || place < 0) {
        await session.query(`SAVEPOINT ${name}`);
        saved.push({ name, rows: new Map(model) });
      } else if (action === 4) {
        await session.query(`RELEASE ${name}`);
        saved.length = place;
      } else {
        if (action === 5) await failure(session.query('SELECT missing FROM t'));
        await session.query(`ROLLBACK TO ${name}`);
        saved.length = place + 1;
        model = new Map(saved[place].rows);
      }
      expect(await lines(session, ALL)).toEqual(expected());
    }
    await session.query('COMMIT');
  }
  await db.close();
  expect(await lines(await box.open({ readOnly: true }), ALL)).toEqual(expected());
});

test('a savepoint takes back settings, as often as it is returned to', async () => {
  const session = (await temporaryDatabase()).session();
  await session.query("BEGIN; SET application_name = 'kept'; SAVEPOINT s");
  for (const scope of ['', 'LOCAL', '']) {
    await session.query(`SET ${scope} application_name = 'undone'; ROLLBACK TO SAVEPOINT S`);
    expect(session.setting('application_name')).toBe('kept');
  }
  await session.query('COMMIT');
  expect(session.setting('application_name')).toBe('kept');
});

test('savepoints need a transaction and a known name, and a failed one can only be returned to', async () => {
  const db = await temporaryDatabase(TABLE);
  const session = db.session();
  const stateOf = async (sql: string) => (await failure(session.query(sql))).sqlState;
  for (const sql of ['SAVEPOINT s', 'RELEASE s', 'ROLLBACK TO s']) expect(await stateOf(sql)).toBe('25P01');
  expect(await stateOf('BEGIN; DELETE FROM t; SAVEPOINT "S"; ROLLBACK TO s')).toBe('3B001');
  for (const sql of ['SAVEPOINT s', 'RELEASE "S"']) expect(await stateOf(sql)).toBe('25P02');
  expect((await session.query('COMMIT')).command).toBe('ROLLBACK');
  await db.query('INSERT INTO t VALUES (1)');
  expect(await db.count('t')).toBe(2);
  expect((await failure(session.query(`BEGIN; ${'SAVEPOINT s;'.repeat(10_001)}`))).code).toBe('limit');
  expect(session.transactionStatus).toBe('failed');
});

test('returning to a savepoint does not get round a conflict', async () => {
  const db = await temporaryDatabase(TABLE);
  const session = db.session();
  await session.query('BEGIN; SAVEPOINT s; SELECT * FROM t');
  for (const n of [1, 2]) {
    await db.query(`UPDATE t SET n = ${n}`);
    expect((await failure(session.query('UPDATE t SET n = n + 10'))).sqlState).toBe('40001');
    await session.query('ROLLBACK TO s');
    expect(await lines(session, 'SELECT n FROM t')).toEqual(['0']);
  }
  await session.query('COMMIT');
  expect(await lines(db, 'SELECT n FROM t')).toEqual(['2']);
});

test('transaction() can recover from a failure', async () => {
  const db = await temporaryDatabase(TABLE);
  await db.transaction(async (tx) => {
    await tx.query('INSERT INTO t VALUES (1); SAVEPOINT s; DELETE FROM t');
    await failure(tx.insert('t', { n: null }));
    await tx.query('ROLLBACK TO s');
  });
  expect(await db.count('t')).toBe(2);
});
