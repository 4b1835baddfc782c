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
