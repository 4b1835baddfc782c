import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import type { Database } from '../../src/api/index.js';
import { aggregateNames } from '../../src/query/bind/grouping/aggregates.js';
import { scalarFunctionNames } from '../../src/query/functions/catalogue.js';
import { Sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';
import { ExpressionWriter } from '../support/random-expressions.js';
import {
  AGGREGATE_FORMS,
  DUCKDB_MACROS,
  FORMS,
  KEY_KINDS,
  WINDOW_FORMS,
  WRAPPED_AGGREGATE_FORMS,
} from '../support/random-forms.js';
import { createStatement, insertStatement, randomTable } from '../support/random-tables.js';
import { SEED } from '../support/rounds.js';

const FORMS_PER_QUERY = 12;

const SCALARS = Object.values(FORMS).flat();
const AGGREGATES = [...AGGREGATE_FORMS, ...WRAPPED_AGGREGATE_FORMS];

/** DuckDB lacks these, or means something else. Their own tests hold them to PostgreSQL's answers or to a plain model. */
const UNLIKE_DUCKDB =
  /^(jsonb?_.*|match_.*|justify_.*|approx_count_distinct|age|format|encode|decode|gen_random_uuid)$/;

test('every function and aggregate has a form in test/support/random-forms.ts', () => {
  const called = new Set([...SCALARS, ...AGGREGATES].flatMap((form) => form.match(/\w+(?=\()/g) ?? []));
  expect(
    [...scalarFunctionNames(), ...aggregateNames()].filter((name) => !called.has(name) && !UNLIKE_DUCKDB.test(name)),
  ).toEqual([]);
});

describe('each form agrees with DuckDB', () => {
  const random = new RandomSequence(SEED, 'forms');
  const table = randomTable(random, 't', 60);
  const expressions = new ExpressionWriter(random, table);
  const box = new Sandbox();
  let oracle: Oracle;
  let db: Database;

  const padded = (rows: string) =>
    `(SELECT a.id, ${table.columns.slice(1).map(({ name }) => `b.${name}`)}
      FROM t a LEFT JOIN (SELECT * FROM t WHERE ${rows}) b ON a.id = b.id) t`;

  beforeAll(async () => {
    [oracle, db] = await Promise.all([Oracle.open(), box.open({ segmentRows: 40, threads: 1 })]);
    const setup = `${createStatement(table)}; ${insertStatement(table)}`;
    await Promise.all([oracle.run(`${DUCKDB_MACROS}; ${setup}`), db.query(`${setup}; VACUUM`)]);
  });

  afterAll(async () => {
    oracle.close();
    await box.remove();
  });

  async function agree(sql: string): Promise<void> {
    const result = await db.query(sql).catch((cause) => Promise.reject(new Error(sql, { cause })));
    expectSameRows(result, await oracle.rows(sql), sql);
  }

  async function compare(forms: readonly string[], query: (list: string) => string): Promise<void> {
    for (let at = 0; at < forms.length; at += FORMS_PER_QUERY) {
      const sql = query(
        forms
          .slice(at, at + FORMS_PER_QUERY)
          .map((form) => expressions.fill(form, 0))
          .join(', '),
      );
      await agree(sql);
    }
  }

  test.each([
    ['a table', 't'],
    ['the short side of an outer join', padded('id % 3 = 0')],
    ['the empty side of an outer join', padded('id % 3 = 3')],
  ])('over %s', async (_, source) => {
    await compare([...SCALARS, ...WINDOW_FORMS], (list) => `SELECT id, ${list} FROM ${source}`);
    await compare(AGGREGATES, (list) => `SELECT id % 4, ${list} FROM ${source} GROUP BY 1`);
  });

  test.each(KEY_KINDS)('as a key of kind %s', async (kind) => {
    for (const form of FORMS[kind])
      await agree(`SELECT ${expressions.fill(form, 0)}, count(*), sum(id) FROM t GROUP BY 1`);
  });

  test('a small difference of huge integers, as every sort of key', async () => {
    for (let round = 0; round < 4; round++) {
      const [key, other] = [expressions.fill('{offset}'), expressions.fill('{offset}')];
      await agree(`SELECT ${key}, count(*) FROM t GROUP BY 1`);
      await agree(`SELECT DISTINCT ${key}, ${other} FROM t`);
      await agree(`SELECT ${key} FROM t UNION SELECT ${other} FROM t`);
      await agree(`SELECT id, count(*) OVER (PARTITION BY ${key}), rank() OVER (ORDER BY ${other}) FROM t`);
      await agree(`SELECT id FROM t WHERE ${key} IN (SELECT ${other} FROM t)`);
      await agree(`SELECT id FROM t ORDER BY ${key}, id LIMIT 9`);
    }
  });
});
