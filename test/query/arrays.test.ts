import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { temporaryDatabase } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

/** For each type of element, values that lie on the edges of its encoding. */
const ELEMENTS = {
  INT: ['0', '1', '-1', '9', '10', '-10', '2147483647', '-2147483647'],
  BIGINT: ['0', '-5', '99', '100', '9007199254740993', '-9007199254740993'],
  'DECIMAL(9,2)': ['0', '0.01', '-0.01', '1.5', '-1.5', '1000'],
  DOUBLE: ['0', '0.5', '-0.5', '1e30', '-1e30', '1e-30', `'Infinity'`],
  TEXT: [`''`, `'a'`, `'a b'`, `'ab'`, `'NULL'`, `'{,}'`, `'"\\'`, `'é'`, `'😀'`, `'ｚ'`],
  DATE: [`'0001-01-01'`, `'1969-12-31'`, `'1970-01-01'`, `'2024-02-29'`],
  BOOLEAN: ['true', 'false'],
};

test.each(Object.entries(ELEMENTS))('random arrays of %s behave as DuckDB has them', async (type, values) => {
  const list = (items) => `ARRAY[${items.map((item) => `CAST(${item} AS ${type})`)}]::${type}[]`;
  const arrays = (items) => fc.array(fc.constantFrom(...items), { maxLength: 4 }).map(list);
  const rows = fc.sample(fc.option(arrays([...values, 'NULL']), { nil: 'NULL' }), { numRuns: 300, seed: 7 });
  const setup = `CREATE TABLE t (id INT, a ${type}[]); INSERT INTO t VALUES ${rows.map((a, id) => `(${id}, ${a})`)}`;
  const db = await temporaryDatabase(setup, { threads: 2 });
  const oracle = await Oracle.open();
  onTestFinished(() => oracle.close());
  await oracle.run(setup);
  const compare = async (sql, theirs = sql) => expectSameRows(await db.query(sql), await oracle.rows(theirs), sql);

  for (const other of fc.sample(arrays(values), { numRuns: 6, seed: 11 })) {
    await compare(`SELECT id, a @> ${other}, a && ${other}, a = ${other}, a < ${other} FROM t`);
    // DuckDB overlooks NULL elements here. In PostgreSQL, nothing contains one.
    await compare(`SELECT id, a <@ ${other} FROM t`, `SELECT id, a <@ ${other} AND list_count(a) = len(a) FROM t`);
  }
  const value = `CAST(${values[1]} AS ${type})`;
  await compare(`SELECT id FROM t WHERE ${value} = ANY(a)`);
  await compare(`SELECT id FROM t WHERE a IS NOT NULL AND ${value} < ALL(a)`);
  await compare(`SELECT id, a[2], a[2:3][1], array_length(a || a[:1], 1) FROM t WHERE array_length(a, 1) > 0`);
  await compare('SELECT id, row_number() OVER (ORDER BY a NULLS LAST, id) FROM t');
  await compare('SELECT min(id), count(*) FROM t GROUP BY a');
  await compare('SELECT count(*), count(DISTINCT x.a) FROM t x JOIN t y ON x.a = y.a');
  await compare('SELECT e, count(*), count(DISTINCT id) FROM t, unnest(a) u(e) GROUP BY e');
  await compare('SELECT id, e FROM t LEFT JOIN LATERAL unnest(a) u(e) ON true');
});

test('rows are repeated across pages, from arrays with and without a dictionary', async () => {
  const setup = `CREATE TABLE t AS SELECT i::INT AS id, (i % 4 - 1)::INT AS copies,
    string_split(nullif(repeat('k' || i % 3 || ' ', (i % 5)::INT), ''), ' ') AS few,
    string_split('a word that is longer than a vector ' || chr(1 + (i % 4)::INT) || i, ' ')[1:(i % 10)::INT] AS many
    FROM generate_series(1, 30000) g (i)`;
  const db = await temporaryDatabase(setup, { threads: 2 });
  const oracle = await Oracle.open();
  onTestFinished(() => oracle.close());
  await oracle.run(setup);
  for (const sql of [
    'SELECT e, count(*), sum(id) FROM t, unnest(few) u (e) GROUP BY e',
    'SELECT count(*), count(DISTINCT e), min(e), sum(id * length(e)) FROM t LEFT JOIN unnest(many) u (e) ON true',
    'SELECT count(*), count(e), sum(id) FROM t LEFT JOIN unnest(few) u (e) ON true WHERE id % 7 > 0',
    'SELECT id, count(*), sum(n) FROM t, generate_series(1, copies * 70000) g (n) WHERE id < 5 GROUP BY id',
  ])
    expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
});

test('bytes are counted, cut, joined and spelled as bytes', async () => {
  const db = await temporaryDatabase(`CREATE TABLE t (b BYTEA); INSERT INTO t VALUES ('\\x00ff80c3a9')`);
  const { rows } = await db.query(`SELECT length(b) AS n, octet_length(b) AS octets, md5(b) AS digest,
    encode(substring(b, 2, 2) || b, 'hex') AS joined, encode(b, 'base64') AS base64,
    convert_from(substring(b, 4), 'UTF8') AS text, b = decode('AP+Aw6k=', 'base64') AS same,
    encode(convert_to('é', 'utf8'), 'hex') AS utf8 FROM t`);
  expect(rows).toEqual([
    {
      n: 5,
      octets: 5,
      digest: createHash('md5').update(Buffer.from('00ff80c3a9', 'hex')).digest('hex'),
      joined: 'ff8000ff80c3a9',
      base64: 'AP+Aw6k=',
      text: 'é',
      same: true,
      utf8: 'c3a9',
    },
  ]);
  await expect(db.query(`SELECT convert_from(b, 'UTF8') FROM t`)).rejects.toThrow('not UTF-8');
  await expect(db.query(`SELECT decode('abc', 'hex')`)).rejects.toThrow('not valid hex');
});

test('stored arrays keep their first subscripts, and stored UUIDs their zeros', async () => {
  const ids = ['00000000-0000-0000-0000-000000000001', 'f1234567-89ab-cdef-0123-456789abcdef'];
  const db = await temporaryDatabase(`CREATE TABLE t (a INT[], s TEXT[], i INT, u UUID); INSERT INTO t VALUES
    ('[-12:-11]={5,-70}', '{x,NULL,"",y}', -11, '${ids[0]}'), ('[10:11]={8,9}', '{NULL}', 10, '${ids[1]}')`);
  const { rows } =
    await db.query(`SELECT a[i] AS held, a[1] AS lacking, array_to_string(s, '+') AS joined, u::TEXT AS id
    FROM t ORDER BY i`);
  expect(rows).toEqual([
    { held: -70, lacking: null, joined: 'x++y', id: ids[0] },
    { held: 8, lacking: null, joined: '', id: ids[1] },
  ]);
});

test('each row gets a random UUID of its own', async () => {
  const db = await temporaryDatabase('CREATE TABLE t AS SELECT gen_random_uuid() AS u FROM generate_series(1, 50)');
  const { rows } = await db.query('SELECT DISTINCT u FROM t');
  expect(rows).toHaveLength(50);
  for (const { u } of rows) expect(u).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
});
