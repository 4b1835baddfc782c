// One-column counts that are repeated until table-wide totals answer them, while the table changes.
import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { seemingSlow } from '../support/clock.js';
import { lines, sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

const rows = (from, to) => `
  SELECT n AS id, CASE WHEN n % 7 > 0 THEN (n * 7919) % 2501 - 900 END AS small,
    CASE WHEN n % 3 = 0 THEN 5 ELSE n % 1300 END + 9007199254739000 AS large,
    CAST(n % 700 - 300 AS DECIMAL(9,0)) * 0.25 AS price
  FROM generate_series(${from}, ${to}::BIGINT) AS g (n)`;

const LITERALS = {
  small: (random) => random.between(-1000, 1700) + random.pick([0, 0, 0.5]),
  large: (random) => 9007199254738900n + BigInt(random.between(0, 2500)),
  price: (random) => random.between(-800, 1100) / 8,
};

function randomCount(random, column) {
  const value = () => LITERALS[column](random);
  const condition = random.pick([
    `${column} ${random.pick(['=', '<>', '<', '<=', '>', '>='])} ${value()}`,
    `${column} ${random.pick(['', 'NOT'])} BETWEEN ${value()} AND ${value()}`,
    `${column} ${random.pick(['', 'NOT'])} IN (${value()}, ${value()}, ${value()})`,
    `${column} IS NULL OR ${column} > ${value()}`,
    `${column} IS ${random.pick(['', 'NOT'])} NULL`,
  ]);
  return `SELECT count(*), count(${column}) FROM t WHERE ${condition}`;
}

test('counts from totals agree with DuckDB after each kind of change', async () => {
  const [db, oracle] = [await sandbox().open({ segmentRows: 2000, threads: 1 }), await Oracle.open()];
  const random = new RandomSequence(1, 'totals');
  const compare = async (column) => {
    for (let i = 0; i < 15; i++) {
      const sql = randomCount(random, column);
      expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
    }
  };
  const countUntilTotalled = (column) => {
    const explain = () => lines(db, `EXPLAIN ANALYZE SELECT count(*) FROM t WHERE ${column} > 3`);
    return expect.poll(async () => (await seemingSlow(explain)).join(), { interval: 1 }).toContain('totalled=');
  };

  const changes = [
    `CREATE TABLE t AS ${rows(0, 19_999)}`,
    `INSERT INTO t ${rows(20_000, 20_010)}`,
    'DELETE FROM t WHERE id % 11 = 0 AND id > 5000',
    'UPDATE t SET small = 1650 WHERE id < 40',
  ];
  for (const [step, change] of changes.entries()) {
    await Promise.all([db.query(change), oracle.run(change)]);
    for (const column of Object.keys(LITERALS)) {
      if (step === 0) await db.query(`CREATE INDEX ON t (${column})`);
      await db.waitForJobs();
      await compare(column);
      await countUntilTotalled(column);
      await compare(column);
    }
  }
  oracle.close();
});
