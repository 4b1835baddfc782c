import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Database } from '../../src/api/index.js';
import { failure, lines, Sandbox } from '../support/databases.js';

const box = new Sandbox();
let db: Database;

beforeAll(async () => {
  db = await box.open({ segmentRows: 500 });
  await db.query(`
    CREATE TABLE d (id INT, name TEXT);
    INSERT INTO d VALUES (1, 'a'), (2, 'b'), (3, 'c');
    CREATE TABLE f (id INT, k INT);
    INSERT INTO f SELECT n, n % 4 FROM generate_series(0, 999) AS g(n)`);
});
afterAll(() => box.remove());

const list = (count: number, item: (i: number) => string, separator = ', ') =>
  Array.from({ length: count }, (_, i) => item(i)).join(separator);

describe('a rewrite raises no new error, and hides none', () => {
  it.each([
    [
      'a guard stays ahead of a division',
      'SELECT count(*) FROM f JOIN d ON f.id = d.id WHERE k <> 0 AND 3 / k = 1',
      ['2'],
    ],
    [
      'rows that a join drops are not summed',
      "SELECT name, sum(6 / k) FROM f JOIN d ON k = d.id WHERE name < 'c' GROUP BY 1 ORDER BY 1",
      ['a|1500', 'b|750'],
    ],
    [
      'a scalar subquery is not checked for dropped rows',
      'SELECT (SELECT id FROM f WHERE k = d.id) FROM d WHERE id > 3',
      [],
    ],
  ])('%s', async (_, sql, expected) => {
    expect(await lines(db, sql)).toEqual(expected);
  });

  it('a scalar subquery with two rows fails', async () => {
    expect((await failure(db.query('SELECT (SELECT id FROM f WHERE k = d.id) FROM d'))).message).toMatch(
      /more than one row/,
    );
  });
});

it.each([
  'SELECT * FROM (SELECT k, count(*) FROM f a FULL JOIN f b USING (k) GROUP BY 1) t WHERE 1 = 0',
  'SELECT * FROM (SELECT rank() OVER (ORDER BY id) FROM f ORDER BY 1 LIMIT 5) t WHERE NULL',
  'SELECT * FROM (SELECT count(*) FROM f) t WHERE false',
  'SELECT * FROM (SELECT k FROM f WHERE false) a LEFT JOIN (SELECT k, sum(id) FROM f GROUP BY 1) b USING (k)',
  "SELECT * FROM (SELECT 'x' AS kind, a.id FROM f a FULL JOIN f b USING (k)) t WHERE kind = 'y'",
  'WITH RECURSIVE r (n) AS (SELECT id FROM d UNION ALL SELECT n + 1 FROM r) SELECT * FROM r WHERE false',
])('what can give no row reads no table: %s', async (sql) => {
  expect(await lines(db, sql)).toEqual([]);
  expect((await lines(db, `EXPLAIN ${sql}`)).join()).not.toContain('Scan on');
});

it.each([
  ['SELECT count(*), max(id) FROM f WHERE false', ['0|NULL']],
  ['SELECT k, count(*) FROM f WHERE false GROUP BY ROLLUP (k)', ['NULL|0']],
  ['SELECT count(*) FROM d LEFT JOIN (SELECT * FROM f WHERE false) e USING (id)', ['3']],
  ['SELECT count(*) FROM (SELECT * FROM f WHERE false) e FULL JOIN d USING (id)', ['3']],
  ['SELECT count(*) FROM d WHERE id NOT IN (SELECT k FROM f GROUP BY k HAVING false)', ['3']],
  ['SELECT sum((SELECT count(*) + 1 FROM f WHERE k = d.id AND false)) FROM d', ['3']],
  ['WITH RECURSIVE r (n) AS (SELECT id FROM d UNION ALL SELECT n + 1 FROM r WHERE false) SELECT sum(n) FROM r', ['6']],
  [
    'WITH c AS (SELECT k FROM f GROUP BY k) SELECT count(*) FROM (SELECT * FROM c WHERE false UNION ALL SELECT * FROM c) u',
    ['4'],
  ],
])('an empty input leaves the rows that do not need it: %s', async (sql, expected) => {
  expect(await lines(db, sql)).toEqual(expected);
});

it.each(['false', 'a = b AND 1 = 0', 'a < b AND NULL'])(
  'a full join ON %s tests no pair of rows',
  async (condition) => {
    const sql = `SELECT count(*), count(a), sum(b)
    FROM generate_series(1, 400000) l (a) FULL JOIN generate_series(1, 300000) r (b) ON ${condition}`;
    expect(await lines(db, sql)).toEqual(['700000|400000|45000150000']);
  },
);

it('plans a function alike under each of its spellings', async () => {
  const planOf = (calls) => lines(db, `EXPLAIN SELECT max(${calls}) FROM d`);
  expect(await planOf('len(substr(name, id)) + pow(id, 2)')).toEqual(
    await planOf('length(substring(name, id)) + power(id, 2)'),
  );
});

describe('a volatile value is drawn once', () => {
  it.each([
    'SELECT count(*) FROM (SELECT random() AS r FROM f) t WHERE r <> r',
    'WITH w AS (SELECT id, random() AS r FROM f) SELECT count(*) FROM w a JOIN w b USING (id) WHERE a.r <> b.r',
    'SELECT sum(n) - 1000 FROM (SELECT count(*) AS n, count(DISTINCT id) FROM f GROUP BY floor(random() * 9) HAVING count(*) = count(DISTINCT id)) t',
    'SELECT count(*) FROM (SELECT random() AS r FROM f) t WHERE (SELECT count(*) FROM d WHERE id > r) IS DISTINCT FROM 3',
  ])('%s', async (sql) => {
    expect(await lines(db, sql)).toEqual(['0']);
  });
});

it('forgets that a column was unique and never NULL once it is not', async () => {
  const sql = 'SELECT count(*) FROM (SELECT DISTINCT id FROM u INTERSECT SELECT id FROM u) t';
  await db.query('CREATE TABLE u (id INT); INSERT INTO u VALUES (1), (2); VACUUM u');
  expect(await lines(db, sql)).toEqual(['2']);
  await db.query('INSERT INTO u VALUES (2)');
  expect(await lines(db, sql)).toEqual(['2']);
  await db.query('INSERT INTO u VALUES (NULL)');
  expect(await lines(db, sql)).toEqual(['3']);
});

describe('planning does not grow exponentially', () => {
  const doubled = `${'SELECT (x + x) % 3 AS x FROM ('.repeat(40)}SELECT id AS x FROM d${') t'.repeat(40)}`;
  const siblings = list(20, (i) => `(SELECT count(*) FROM d WHERE id < a.id + ${i})`, ' + ');
  it.each([
    [
      'projections that each use a column twice',
      `SELECT count(*) FROM (${doubled}) u JOIN d ON x = id WHERE x > 0`,
      '2',
    ],
    [
      'subqueries within a correlated one',
      `SELECT max((SELECT max(${siblings}) FROM d a WHERE a.id < b.id)) FROM d b`,
      '57',
    ],
  ])('%s', async (_, sql, expected) => {
    expect(await lines(db, sql)).toEqual([expected]);
  });
});
