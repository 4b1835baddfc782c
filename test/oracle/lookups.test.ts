import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Database } from '../../src/api/index.js';
import { lines, Sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

const box = new Sandbox();
let db: Database;
let oracle: Oracle;

const series = (from: number, to: number) => `FROM generate_series(${from}, ${to}) AS g(n)`;
const dimension = (name: string, key: string, rows: string) =>
  `CREATE TABLE ${name} AS SELECT (${key})::INT AS id, 'name ' || n AS name, (n % 5)::INT AS kind ${rows}`;

/** Only the first has one row for each of the keys 1 to 40. */
const DIMENSIONS = {
  whole: dimension('whole', 'n', series(1, 40)),
  gapped: dimension('gapped', 'n', `${series(1, 41)} WHERE n <> 40`),
  short: dimension('short', 'n', series(1, 39)),
  late: dimension('late', 'n', series(2, 41)),
  repeating: dimension('repeating', 'CASE WHEN n = 39 THEN 40 ELSE n END', series(1, 40)),
  nulled: dimension('nulled', 'nullif(n, 39)', series(1, 40)),
  thinned: `${dimension('thinned', 'n', series(1, 40))}; DELETE FROM thinned WHERE id = 39`,
};

beforeAll(async () => {
  [db, oracle] = await Promise.all([box.open({ segmentRows: 300 }), Oracle.open()]);
  for (const sql of [
    ...Object.values(DIMENSIONS),
    dimension('kinds', 'n', series(0, 4)),
    `CREATE TABLE facts AS SELECT n::INT AS n, (n % 40 + 1)::INT AS k, nullif(n % 40 + 1, 39)::INT AS maybe ${series(1, 1000)}`,
  ]) {
    await db.query(sql);
    await oracle.run(sql);
  }
});

afterAll(async () => {
  oracle.close();
  await box.remove();
});

const count = async (word: string, sql: string) =>
  (await lines(db, `EXPLAIN ${sql}`)).filter((line) => line.includes(word)).length;

describe.each(Object.keys(DIMENSIONS))('a join to the %s table', (table) => {
  const top = 'ORDER BY n DESC, 2 LIMIT 45 OFFSET 2';
  it.each([
    `SELECT count(*), sum(n) FROM facts JOIN ${table} d ON k = d.id`,
    `SELECT count(*), sum(n) FROM ${table} d JOIN facts ON maybe = d.id`,
    `SELECT count(*) FROM facts JOIN ${table} d ON k = d.id AND kind < n`,
    `SELECT count(*) FROM facts JOIN ${table} d ON k = d.id JOIN kinds ON d.kind = kinds.id`,
    `SELECT count(*) FROM facts LEFT JOIN short s ON k = s.id JOIN ${table} d ON s.id = d.id`,
    `SELECT n, name FROM facts JOIN ${table} d ON k = d.id ${top}`,
    `SELECT n, name FROM facts JOIN ${table} d ON maybe = d.id ${top}`,
    `SELECT n, name FROM facts JOIN ${table} d ON k = d.id WHERE kind > 0 ${top}`,
    `SELECT n, name FROM facts JOIN ${table} d ON k = d.id ORDER BY n DESC LIMIT 1`,
    `SELECT n, name FROM facts JOIN ${table} d ON k = d.id WHERE k < 40 AND n > 5 ORDER BY n DESC LIMIT 45`,
    `SELECT n, d.name FROM facts JOIN ${table} d ON k = d.id AND k = 39 JOIN kinds ON d.kind = kinds.id ORDER BY n LIMIT 3`,
    `SELECT n, length(name) FROM facts LEFT JOIN ${table} d ON maybe = d.id ORDER BY n DESC LIMIT 45`,
    `SELECT n, length(d.name), length(kinds.name) FROM facts JOIN ${table} d ON k = d.id JOIN kinds ON d.kind = kinds.id ORDER BY n DESC LIMIT 45`,
  ])('%s', async (sql) => {
    expectSameRows(await db.query(sql), await oracle.rows(sql), sql, true);
  });

  it('is dropped, or left until after a top N, only if every key has one match', async () => {
    const from = `FROM facts JOIN ${table} d ON k = d.id`;
    const isWhole = table === 'whole';
    expect(await count('Join', `SELECT sum(n) ${from}`)).toBe(isWhole ? 0 : 1);
    expect(await count('Top', `SELECT name ${from} ORDER BY n LIMIT 3`)).toBe(isWhole ? 2 : 1);
  });
});
