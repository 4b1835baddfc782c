import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Database } from '../../src/api/index.js';
import { failure, lines, Sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

const box = new Sandbox();
let db: Database;

beforeAll(async () => {
  db = await box.open();
});
afterAll(() => box.remove());

describe("functions and casts follow PostgreSQL's rules", () => {
  it.each([
    ["length('a😀é'), octet_length('a😀é'), reverse('a😀b'), strpos('😀ab', 'b')", '3|7|b😀a|3'],
    ["substring('hello', 0, 3), substr('hello', -5, 2), substring('a😀bc', 2, 2)", 'he||😀b'],
    ["left('hello', -2), right('hello', -2), right('hello', 2), right('hello', 0)", 'hel|llo|lo|'],
    ["lpad('hi', 5, 'xy'), rpad('hello', 2), lpad('hi', 5, '')", 'xyxhi|he|hi'],
    ["btrim('xyaxy', 'yx'), ltrim('  a '), rtrim('a😀😀', '😀')", 'a|a |a'],
    ["upper('éa'), lower('ÉA'), initcap('hi THERE-you2x')", 'ÉA|éa|Hi There-You2x'],
    ["replace('a.b', '.', '$&'), replace('ab', '', 'x'), translate('12345', '143', 'ax')", 'a$&b|ab|a2x5'],
    ["split_part('a,b,c', ',', -1), split_part('a,b', ',', 3), repeat('ab', -1), chr(233), ascii('é')", 'c|||é|233'],
    ["'a' || 1 || NULL, concat('a', NULL, 1.50), concat_ws('-', 'a', NULL, 'b')", 'NULL|a1.50|a-b'],
    ["md5('abc')", '900150983cd24fb0d6963f7d28e17f72'],
    ["'abc' ~ '^a.c$', 'ABC' ~* 'b', 'abc' !~ 'b'", 'true|true|false'],
    ["regexp_replace('a1b22', '(\\d+)', '<\\1>', 'g'), regexp_replace('aA', 'a', '$0', 'i')", 'a<1>b<22>|$0A'],
    ["repeat('a', 5000) || 'b' ~ '^(a+)+$'", 'false'],
    [
      'round(2.5), round(-2.5), round(2.5::float8), round(1.005, 2), round(1250, -2), round(9.99, 1)',
      '3|-3|3|1.01|1300|10.0',
    ],
    ['floor(-1.5), ceil(-1.5), trunc(-1.59, 1), round(1.5, 3), round(1.005::float8, 2)', '-2|-1|-1.5|1.500|1.01'],
    [
      'round(12345678901234567890.125, 2), abs(-1.50), sign(-0.01), mod(-7, 2), mod(7.5, 2)',
      '12345678901234567890.13|1.50|-1|-1|1.5',
    ],
    ['greatest(1, NULL, 2.5), least(NULL, NULL), power(2, 10), log(100), log(2, 8)', '2.5|NULL|1024|2|3'],
    [
      '2.5::int, 2.5::float8::int, 3.5::float8::int, 2.675::float8::decimal(5,2), 0.1::real::decimal(12,10)',
      '3|2|4|2.68|0.1000000000',
    ],
    ["'héllo'::varchar(2), true::int, 5::boolean, '1969-12-31 23:59:59'::timestamp::date", 'hé|1|true|1969-12-31'],
    ["DATE '2024-01-31' + INTERVAL '1 month' = DATE '2024-02-29', make_date(2024, 2, 29)", 'true|2024-02-29'],
    [
      "extract(second FROM TIMESTAMP '2001-02-16 20:38:40.5'), extract(epoch FROM DATE '1970-01-02')",
      '40.500000|86400',
    ],
    [
      "date_trunc('century', DATE '2000-06-01'), date_trunc('Decades', DATE '1999-06-01')",
      '1901-01-01 00:00:00|1990-01-01 00:00:00',
    ],
    [
      "to_timestamp(-0.5)::TIMESTAMP, date_part('second', TIMESTAMP '2001-02-16 20:38:40.5')",
      '1969-12-31 23:59:59.5|40.5',
    ],
    [
      `to_char(TIMESTAMP '2024-06-01 15:04:05', 'YYYY-MM-DD HH12:MI pm "Q"Q Dy FMMonth')`,
      '2024-06-01 03:04 pm Q2 Sat June',
    ],
  ])('%s', async (expressions, expected) => {
    expect(await lines(db, `SELECT ${expressions}`)).toEqual([expected]);
  });

  it.each([
    ['abs((-128)::tinyint)', 'data'],
    ['sqrt(-1)', 'data'],
    ['ln(0)', 'data'],
    ['exp(1000)', 'data'],
    ['mod(1, 0)', 'data'],
    ['99.995::decimal(4,2)', 'data'],
    ["'NaN'::float8::int", 'data'],
    ['1e300::float8::real', 'data'],
    ["substring('a', 1, -1)", 'data'],
    ['make_date(2023, 2, 29)', 'data'],
    ["date_trunc('fortnight', DATE '2024-01-01')", 'data'],
    ["'a' ~ '('", 'data'],
    ["repeat('ab', 2000000000)", 'limit'],
    ["to_char(DATE '2024-01-01', 'J')", 'unsupported'],
  ])('%s fails', async (expression, code) => {
    expect((await failure(db.query(`SELECT ${expression}`))).code).toBe(code);
  });
});

it('extracts and truncates dates as DuckDB does', async () => {
  const fields = ['year', 'quarter', 'month', 'week', 'day', 'hour', 'minute'];
  const extracts = [...fields, 'dow', 'isodow', 'doy', 'isoyear', 'decade', 'century'].map(
    (field) => `extract(${field} FROM t)`,
  );
  const truncations = fields.map((field) => `date_trunc('${field}', t)::timestamp`);
  const sql = `SELECT ${[...extracts, ...truncations]} FROM (
    SELECT (DATE '1590-12-20' + (n * 181)::int)::timestamp + INTERVAL '13 hours 7 minutes 9 seconds' AS t
    FROM generate_series(0, 1500) AS g(n)) AS moments`;
  const oracle = await Oracle.open();
  expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
  oracle.close();
});
