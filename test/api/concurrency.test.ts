import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import type { BitloomError, Session } from '../../src/api/index.js';
import { lines, sandbox, temporaryDatabase } from '../support/databases.js';
import { rounds } from '../support/rounds.js';

const ROUNDS = rounds(5);
const ACCOUNTS = 400;

test('readers see whole transactions while writers, index jobs and compaction run', async () => {
  const box = sandbox();
  const db = await box.open({ segmentRows: 150, threads: 2 });
  await db.query(`CREATE TABLE accounts (id INT, balance INT) UNIQUE KEY (id); CREATE TABLE moves (amount INT);
    INSERT INTO accounts SELECT n, 0 FROM generate_series(1, ${ACCOUNTS}) AS s (n)`);
  const follower = await box.open({ readOnly: true, threads: 1 });
  const random = new RandomSequence(1, 'moves');

  async function move(session: Session): Promise<void> {
    const [id, amount] = [random.between(1, ACCOUNTS), random.between(1, 9)];
    const [{ balance }] = (await session.select('accounts', { filter: { id } })).rows;
    await session.insert('accounts', { id, balance: Number(balance) + amount });
    await session.insert('moves', { amount });
  }

  async function moveOptimistically(): Promise<void> {
    const session = db.session();
    await session.query('BEGIN');
    try {
      await move(session);
      await session.query('COMMIT');
    } catch (error) {
      expect((error as BitloomError).sqlState).toBe('40001');
      await session.close();
      await moveOptimistically();
    }
  }

  async function audit(session: Session): Promise<void> {
    const difference = `SELECT (SELECT coalesce(sum(balance), 0) FROM accounts WHERE balance > 0)
      - (SELECT coalesce(sum(amount), 0) FROM moves)`;
    expect(await lines(session, difference)).toEqual(['0']);
    const { total, facets } = await session.facets('accounts', { columns: ['balance'] });
    expect([total, facets.balance.reduce((sum, { count }) => sum + count, 0)]).toEqual([ACCOUNTS, ACCOUNTS]);
  }

  const activities = [
    () => db.transaction(move),
    moveOptimistically,
    () => db.query('DROP INDEX IF EXISTS b ON accounts; CREATE INDEX b ON accounts (balance); VACUUM'),
  ];
  let writing = true;
  const audits = [db, follower].map(async (session) => {
    while (writing) await audit(session).then(() => new Promise(setImmediate));
  });
  const writes = activities.map(async (activity) => {
    for (let round = 0; round < ROUNDS; round++) await activity();
  });
  const stopAudits = () => {
    writing = false;
  };
  await Promise.all([Promise.all(writes).finally(stopAudits), ...audits]);
  expect(await follower.count('moves')).toBe(2 * ROUNDS);
  expect((await db.check()).problems).toEqual([]);
});

test('a transaction that is retried at once sees the commit that it lost to', async () => {
  const db = await temporaryDatabase('CREATE TABLE t (n INT)');
  const [loser, winner] = [db.session(), db.session()];
  await loser.query('BEGIN; SELECT count(*) FROM t');
  await winner.query('BEGIN; INSERT INTO t VALUES (1)');
  const committing = winner.query('COMMIT');
  await expect(loser.query('INSERT INTO t VALUES (2)')).rejects.toMatchObject({ sqlState: '40001' });
  expect(await lines(loser, 'ROLLBACK; BEGIN; SELECT count(*) FROM t')).toEqual(['1']);
  await loser.query('INSERT INTO t VALUES (2); COMMIT');
  await committing;
  expect(await db.count('t')).toBe(2);
});

test('queries that are cancelled, fail or are left unread give their memory back', async () => {
  const db = await temporaryDatabase('CREATE TABLE t AS SELECT n FROM generate_series(1, 150000) AS s (n)', {
    memoryLimit: 48 * 2 ** 20,
    threads: 2,
  });
  const grouped = 'SELECT n::BIGINT * 1000003 AS k, count(*) AS c FROM t GROUP BY 1';
  for (let round = 0; round < ROUNDS; round++) {
    const calls = [
      () => db.query(`${grouped} ORDER BY 1 DESC`, [], { signal: AbortSignal.timeout(round % 8) }),
      () => db.query(`SELECT k / (c - 1) FROM (${grouped}) AS g`),
      async () => {
        for await (const _ of await db.cursor(grouped)) break;
      },
    ];
    for (const call of calls) await call().catch(({ code }) => expect(['cancelled', 'data']).toContain(code));
  }
  expect((await db.query(grouped)).rowCount).toBe(150_000);
});
