import { expect, onTestFinished, test } from 'vitest';
import { temporaryDatabase } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

const SETUP = `
  CREATE TABLE n (id INT, t TINYINT, b BIGINT, l LARGEINT, p DECIMAL(5,2), w DECIMAL(30,6));
  INSERT INTO n VALUES
    (1, -128, -9007199254740993, -18446744073709551617, -999.99, -9007199254740993.000001),
    (2, 127, 9007199254740992, 9007199254740993, 2.35, 2.345),
    (3, 2, 2, 2, 2, 2),
    (4, NULL, NULL, NULL, NULL, NULL)`;

const COLUMNS = ['t', 'b', 'l', 'p', 'w'];
const LITERALS = '2 2.0 2.345 -128.5 127.001 300 -999.991 9007199254740993 -9007199254740993.0000005'.split(' ');

async function expectAgreement(expressions: string[]): Promise<void> {
  const db = await temporaryDatabase(SETUP);
  const oracle = await Oracle.open();
  onTestFinished(() => oracle.close());
  await oracle.run(SETUP);
  for (const expression of expressions) {
    const sql = `SELECT ${expression} FROM n ORDER BY id`;
    expectSameRows(await db.query(sql), await oracle.rows(sql), sql, true);
  }
}

test('comparisons among exact types agree with DuckDB', async () => {
  const pairs = COLUMNS.flatMap((left) => [...COLUMNS, ...LITERALS].map((right) => [left, right]));
  // DuckDB compares a 128-bit integer with a decimal as doubles.
  const exact = pairs.filter((pair) => !pair.includes('l') || !pair.some((side) => /[pw.]/.test(side)));
  await expectAgreement(
    exact.map(([a, b]) => `${a} = ${b}, ${a} <> ${b}, ${a} < ${b}, ${b} < ${a}, ${a} IN (${b}, 2)`),
  );
});

test('arithmetic among exact types agrees with DuckDB', async () => {
  await expectAgreement([
    'b + t, l - b, b * t, l / t, l % b',
    'p + b, p - w, p * t, p * p, w * p, w + 0.0000001, p / t',
  ]);
});

test('a comparison does not overflow where no DECIMAL holds both sides', async () => {
  const db = await temporaryDatabase(`CREATE TABLE w (l LARGEINT, p DECIMAL(38,38));
    INSERT INTO w VALUES (170141183460469231731687303715884105727, 0.5), (0, 0)`);
  const { rows } = await db.query(
    `SELECT l > p AS above, l > 0.5 AS large, l IN (SELECT p FROM w) AS found FROM w ORDER BY l`,
  );
  expect(rows).toEqual([
    { above: false, large: false, found: true },
    { above: true, large: true, found: false },
  ]);
});
