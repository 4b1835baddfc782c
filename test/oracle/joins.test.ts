import { afterAll, beforeAll, describe, it } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import type { Session } from '../../src/api/index.js';
import { Sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';
import { JOIN_INDEXES, joinTables, RandomJoins } from '../support/random-joins.js';
import { rounds, SEED } from '../support/rounds.js';

const QUERIES = rounds(20);
const SETTINGS = ['SET enable_bitmap_filter = on', 'SET enable_bitmap_filter = off', 'SET enable_seqscan = off'];

describe('random queries over several tables agree with DuckDB', () => {
  const box = new Sandbox();
  const sessions: Session[] = [];
  let oracle: Oracle;

  beforeAll(async () => {
    const tables = joinTables(new RandomSequence(SEED, 'tables'));
    oracle = await Oracle.open();
    await oracle.run(tables);
    const db = await box.open({ segmentRows: 50 });
    await db.query(`${tables}; VACUUM; ${JOIN_INDEXES}`);
    await db.waitForJobs();
    for (const setting of SETTINGS) {
      const session = db.session();
      await session.query(setting);
      sessions.push(session);
    }
  });

  afterAll(async () => {
    oracle.close();
    await box.remove();
  });

  it.each(['join', 'subquery', 'setOperation', 'commonTable'] as const)('%s', async (kind) => {
    const queries = new RandomJoins(new RandomSequence(SEED, kind));
    for (let i = 0; i < QUERIES; i++) {
      const sql = queries[kind]();
      const expected = await oracle.rows(sql);
      for (const [at, session] of sessions.entries()) {
        const context = `${SETTINGS[at]}; ${sql}`;
        const result = await session.query(sql).catch((cause) => Promise.reject(new Error(context, { cause })));
        expectSameRows(result, expected, context);
      }
    }
  });
});
