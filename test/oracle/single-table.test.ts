import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import type { Database, Session } from '../../src/api/index.js';
import { Sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';
import { DUCKDB_MACROS } from '../support/random-forms.js';
import { QueryWriter } from '../support/random-queries.js';
import { createStatement, indexStatements, insertStatement, randomTable } from '../support/random-tables.js';
import { rounds, SEED } from '../support/rounds.js';

const QUERIES = rounds(12);

const PLANS = ['RESET ALL', 'SET enable_seqscan = off', 'SET enable_bitmapscan = off'];

const SHAPES = [
  { name: 'tiny segments', rows: 240, copies: 1, options: { segmentRows: 50, threads: 1 } },
  { name: 'one segment', rows: 1000, copies: 10, options: {} },
  { name: 'several pages and threads', rows: 500, copies: 140, options: { segmentRows: 66_000, threads: 3 } },
];

describe.each(SHAPES)('random queries agree with DuckDB: $name', ({ name, rows, copies, options }) => {
  const random = new RandomSequence(SEED, name);
  const table = randomTable(random, 't', rows);
  const writer = new QueryWriter(random, table);
  const box = new Sandbox();
  let oracle: Oracle;
  let db: Database;

  async function change(sql: string): Promise<void> {
    await Promise.all([oracle.run(sql), db.query(sql)]);
  }

  async function compare(queries: number): Promise<void> {
    const sessions: Session[] = PLANS.map(() => db.session());
    await Promise.all(sessions.map((session, at) => session.query(PLANS[at])));
    for (let at = 0; at < queries; at++) {
      const { sql, ordered } = writer[random.pick(['count', 'query', 'query', 'matching'] as const)]();
      const expected = await oracle.rows(sql);
      if (expected.length > 20_000) continue;
      for (const [plan, session] of sessions.entries()) {
        const context = `${PLANS[plan]}; ${sql}`;
        const result = await session.query(sql).catch((cause) => Promise.reject(new Error(context, { cause })));
        expectSameRows(result, expected, context, ordered);
      }
    }
  }

  beforeAll(async () => {
    [oracle, db] = await Promise.all([Oracle.open(), box.open(options)]);
    await oracle.run(DUCKDB_MACROS);
    await change(createStatement(table));
    await change(insertStatement(table));
    const values = table.columns.slice(1).map((column) => column.name);
    await change(
      `INSERT INTO t SELECT id + ${rows} * n, ${values} FROM t, generate_series(1, ${copies - 1}) AS copies (n)`,
    );
  });

  afterAll(async () => {
    oracle.close();
    await box.remove();
  });

  test('with no index', () => compare(QUERIES / 2));

  test('with indexes half built', async () => {
    await db.query(indexStatements(table));
    while (!db.jobs().some(({ done, state }) => done > 0 || state === 'FINISHED')) await new Promise(setImmediate);
    await db.close();
    // A read-only open does not resume the jobs.
    db = await box.open({ ...options, readOnly: true });
    expect((await db.info())[0].indexes.map(({ state }) => state)).toContain('BUILDING');
    await compare(QUERIES / 2);
  });

  test('with every column indexed, after reopening', async () => {
    await db.close();
    db = await box.open(options);
    await db.waitForJobs();
    await compare(QUERIES);
  });

  test('after deletes, updates and inserts', async () => {
    for (let round = 0; round < 3; round++) {
      const { name: column, draw, type } = random.pick(table.columns.slice(1));
      const value = `CAST('${draw(random).replaceAll("'", "''")}' AS ${type})`;
      await change(`DELETE FROM t WHERE id % 4 = ${round} AND ${writer.predicate(1)}`);
      await change(`UPDATE t SET ${column} = ${value} WHERE id % 9 = ${round} AND ${writer.predicate(1)}`);
      await change(`INSERT INTO t (id, ${column}) VALUES (${-1 - round}, ${value})`);
      await compare(QUERIES / 3);
    }
    expect((await db.check()).problems).toEqual([]);
  });

  test('with Bloom filters alone, after VACUUM', async () => {
    const [{ indexes, columns }] = await db.info();
    await db.query(indexes.map((index) => `DROP INDEX ${index.name} ON t`).join(';'));
    await db.query(`ALTER TABLE t SET ("bloom_filter_columns" = "${columns.map((column) => column.name)}"); VACUUM t`);
    await db.waitForJobs();
    await compare(QUERIES / 2);
  });
});
