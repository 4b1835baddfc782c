import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Database } from '../../src/api/index.js';
import { failure, lines, Sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

const box = new Sandbox();
let db: Database;

beforeAll(async () => {
  db = await box.open({ threads: 1 });
});
afterAll(() => box.remove());

describe("the answers in PostgreSQL's and Doris's manuals", () => {
  it.each([
    [
      "to_char(-0.1, '99.99'), to_char(-0.1, 'FM9.99'), to_char(0.1, '0.9'), to_char(12, '9990999.9')",
      '  -.10|-.1| 0.1|    0012.0',
    ],
    [
      "to_char(1485, '9G999'), to_char(-485, '999S'), to_char(485, '999MI'), to_char(-485, '999PR')",
      ' 1,485|485-|485 |<485>',
    ],
    [
      "to_char(1234.5, 'FM$9,999,990.00'), to_char(1000, '999'), to_char(9.999::float8, '90.99')",
      '$1,234.50| ###| 10.00',
    ],
    ["to_date('05 Dec 2000', 'DD Mon YYYY'), to_date('2024 / 3/5 x', 'YYYY-MM-DD')", '2000-12-05|2024-03-05'],
    ["to_date('2006-42-4', 'IYYY-IW-ID'), to_date('3/5/69', 'MM/DD/YY')", '2006-10-19|2069-03-05'],
    ["to_timestamp('20240305 1:04:05.3 pm -03:30', 'YYYYMMDD HH:MI:SS.MS AM TZH:TZM')", '2024-03-05 16:34:05.3+00'],
    [
      "format('%2$s %1$-3s|%3s %%', 'a', 1), format('%I %I %L %L', 'a', 'select', 'it''s', NULL)",
      `1 a  |  1 %|a "select" 'it''s' NULL`,
    ],
    ["unaccent('Hôtel Straße Łódź й 한')", 'Hotel Strasse Lodz й 한'],
    [
      "regexp_match('abc', '(x)?(b)'), regexp_match('a', 'x'), regexp_split_to_array('ab c', '\\s*')",
      '{NULL,b}|NULL|{a,b,c}',
    ],
    ['width_bucket(5.35, 0.024, 10.06, 5), width_bucket(0.3, 0, 1, 10), width_bucket(3, 10, 0, 5)', '3|4|4'],
    ['gcd(-4, 6), lcm(-4, 6), 1 << 4 + 1, -8 >> 1', '2|12|32|-4'],
    [
      "date_format('2009-10-04 22:23:00', '%W %M %Y %r'), date_format('2009-10-04', 'yyyyMMdd')",
      'Sunday October 2009 10:23:00 PM|20091004',
    ],
    ["datediff('2007-12-31 23:59:59', '2007-12-30'), str_to_date('x', '%Y')", '1|NULL'],
    ["date_add(DATE '2024-01-31', INTERVAL 1 MONTH), date_sub(DATE '2024-01-01', 2)", '2024-02-29|2023-12-30'],
    ["date_add(DATE '2024-01-31', INTERVAL 2 HOUR)", '2024-01-31 02:00:00'],
  ])('%s', async (list, expected) => {
    expect(await lines(db, `SELECT ${list}`)).toEqual([expected]);
  });
});

it.each([
  ["to_date('2024-02-30', 'YYYY-MM-DD')", 'data', 'there is no such date'],
  ["strptime('2024-03-05x', '%Y-%m-%d')", 'data', '"x" does not fit'],
  ["try_strptime('1', '%Q')", 'unsupported', '%Q'],
  ["to_char(1, 'RN')", 'unsupported', 'RN'],
  ["format('%s')", 'data', 'no argument 1'],
  ["format('%999999999999s', 1)", 'limit', 'text'],
  ["regexp_extract('a', 'a', 1)", 'data', 'no group 1'],
  ["time_bucket('0 days', now())", 'data', 'more than zero'],
  ["time_bucket('1 month 1 day', now())", 'data', 'cannot mix'],
  ["time_bucket('1000 days', DATE '0001-01-01')", 'data', 'out of range'],
  ["date_bin('1 month', now(), now())", 'unsupported', 'months'],
  ["date_diff('fortnight', now(), now())", 'invalid', 'not a unit'],
  ["date_diff('day', 1, 2)", 'invalid', 'cannot be counted'],
  ['1 << 31', 'data', 'out of range'],
])('refuses %s', async (call, code, words) => {
  expect(await failure(db.query(`SELECT ${call}`))).toMatchObject({ code, message: expect.stringContaining(words) });
});

it("agrees with DuckDB on instants around a change of the session's clocks", async () => {
  const zone = "'America/New_York'";
  const setup = `SET TimeZone = ${zone}; CREATE TABLE moments AS
    SELECT n, to_timestamp(1709900000 + n * 1777) AS a, to_timestamp(1730500000 + n * 2999) AS b FROM generate_series(1, 200) s (n)`;
  const oracle = await Oracle.open();
  await Promise.all([oracle.run(setup), db.query(setup)]);
  const agree = async (sql: string, theirs = sql) =>
    expectSameRows(await db.query(sql), await oracle.rows(theirs), sql);
  const counts = ['month', 'day', 'second'].map((unit) => `date_diff('${unit}', a, b), date_diff('${unit}', b, a)`);
  await agree(`SELECT n, ${counts}, strftime(b, '%c %z'), dayname(a), epoch_ms(a), epoch_us(b), epoch(a),
    epoch_ms(n::BIGINT * 1234567)::TEXT, strptime(strftime(b, '%c %z'), '%Y-%m-%d %H:%M:%S %z')::TEXT FROM moments`);
  // DuckDB counts an hour that is repeated as the later of the two.
  await agree(
    "SELECT date_diff('hour', a, b) FROM moments",
    'SELECT epoch(b)::BIGINT // 3600 - epoch(a)::BIGINT // 3600 FROM moments',
  );
  for (const width of ['50 minutes', '1 day', '2 months']) {
    const grouped = (last: string) => `SELECT bucket::TEXT, count(*) FROM
      (SELECT time_bucket(INTERVAL '${width}', b${last}) AS bucket FROM moments) m GROUP BY bucket`;
    await agree(grouped(''), grouped(`, ${zone}`));
  }
  oracle.close();
});
