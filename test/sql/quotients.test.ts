import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { lines, temporaryDatabase } from '../support/databases.js';

const abs = (n: bigint) => (n < 0n ? -n : n);

/** n / d to that many places, with ties away from zero, as a decimal's text. */
function rounded(n: bigint, d: bigint, places: number): string {
  const size = (2n * abs(n) * 10n ** BigInt(places) + abs(d)) / (2n * abs(d));
  const digits = String(size).padStart(places + 1, '0');
  const sign = size !== 0n && n < 0n !== d < 0n ? '-' : '';
  return `${sign}${digits.slice(0, -places)}.${digits.slice(-places)}`;
}

/** What `forms` gives. `Number` rounds a long enough decimal as it would the quotient. */
function expected(n: bigint, d: bigint) {
  return {
    q: Number(rounded(n, d, 300)),
    r: Number(rounded(n, d, 2)),
    c: rounded(n, d, 3),
    rc: `${rounded(n, d, 2)}0`,
  };
}

const forms = (quotient: string) =>
  `${quotient} AS q, round(${quotient}, 2) AS r, (${quotient})::DECIMAL(38,3) AS c, round(${quotient}, 2)::DECIMAL(38,3) AS rc`;

test.each([2, 9, 15, 18, 30])('quotients and averages of %i digits equal those of bigints', async (digits) => {
  const random = new RandomSequence(digits, 'quotients');
  const draw = (length: number) =>
    BigInt(Array.from({ length }, () => random.between(0, 9)).join('')) * (random.between(0, 1) ? 1n : -1n);
  // Short divisors make many ties.
  const rows = Array.from({ length: 400 }, (_, id) => ({ a: draw(digits), b: draw(id % 2 ? 1 : digits) || 8n }));
  const texts = rows.map(({ a, b }) => [rounded(a, 100n, 2), rounded(b, 10n, 1)]);
  const db = await temporaryDatabase(`CREATE TABLE t (id INT, a DECIMAL(30,2), b DECIMAL(30,1));
    INSERT INTO t VALUES ${texts.map((pair, id) => `(${id}, ${pair})`)}`);
  const answer = async (sql: string) => (await db.query(sql)).rows;
  const average = (from: number, to: number) => {
    const part = rows.slice(Math.max(from, 0), to);
    return expected(
      part.reduce((sum, { a }) => sum + a, 0n),
      100n * BigInt(part.length),
    );
  };

  const quotients = rows.map(({ a, b }) => expected(a, 10n * b));
  expect(await answer(`SELECT ${forms('a / b')} FROM t ORDER BY id`)).toEqual(quotients);
  for (const [id, [a, b]] of texts.slice(0, 20).entries()) {
    expect(await answer(`SELECT ${forms(`${a} / ${b}`)}`)).toEqual([quotients[id]]);
  }
  expect(await answer(`SELECT ${forms('avg(a)')} FROM t`)).toEqual([average(0, rows.length)]);
  expect(await answer(`SELECT ${forms('avg(a)')} FROM t GROUP BY id / 4 ORDER BY id / 4`)).toEqual(
    Array.from({ length: rows.length / 4 }, (_, group) => average(4 * group, 4 * group + 4)),
  );
  expect(await answer(`SELECT ${forms('avg(a) OVER (ORDER BY id ROWS 5 PRECEDING)')} FROM t ORDER BY id`)).toEqual(
    rows.map((_, id) => average(id - 5, id + 1)),
  );
  expect(await answer(`SELECT ${forms('avg(a) OVER (PARTITION BY id / 5)')} FROM t ORDER BY id`)).toEqual(
    rows.map((_, id) => average(id - (id % 5), id - (id % 5) + 5)),
  );
});

test('an average that is only rounded is not also computed as a DOUBLE', async () => {
  const db = await temporaryDatabase('CREATE TABLE t (n INT)');
  for (const average of ['avg(n)', 'avg(n) OVER (ORDER BY n)']) {
    expect((await lines(db, `EXPLAIN SELECT round(${average}) AS r FROM t`)).join()).not.toContain('avg');
  }
});

test('a cast around a rounding is exact, and works on the keys of groups', async () => {
  const db = await temporaryDatabase(
    'CREATE TABLE t (a DECIMAL(22,2), b INT); INSERT INTO t VALUES (24691357802469135.78, 2), (2, 3)',
  );
  const casts = `floor(a / b)::BIGINT, round(a / b, -1)::BIGINT, try_cast(round(a / b, b) AS DECIMAL(4,3)),
    try_cast(trunc(a / b, NULL) AS INT)`;
  expect(await lines(db, `SELECT ${casts} FROM t ORDER BY b`)).toEqual([
    '12345678901234567|12345678901234570|NULL|NULL',
    '0|0|0.667|NULL',
  ]);
  for (const key of ['a / b', 'round(a / b, 2)', '1, 2']) {
    const outputs = 'round(a / b, 2)::DECIMAL(4,3), try_cast(round(a / b, 2) AS INT)';
    expect(await lines(db, `SELECT ${outputs} FROM t WHERE b = 3 GROUP BY ${key}`)).toEqual(['0.670|1']);
  }
});

test('a float becomes the decimal that it is printed as', async () => {
  const db = await temporaryDatabase('CREATE TABLE t (d DOUBLE, r REAL)');
  await db.query('INSERT INTO t VALUES (9007199254740991, 1234567), (-123456789012345.67, 12345.67)');
  expect(await lines(db, 'SELECT d::DECIMAL(20,2), r::DECIMAL(10,3) FROM t ORDER BY d')).toEqual([
    '-123456789012345.67|12345.670',
    '9007199254740991.00|1234567.000',
  ]);
});
