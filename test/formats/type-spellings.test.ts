// Values at the edges of what files can say: arrays as PostgreSQL spells them, instants in a zone, and the null type.
import { text } from 'node:stream/consumers';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import { failure, lines, sandbox, temporaryDatabase } from '../support/databases.js';

test.each([
  [String.raw`{a\,b,\"c,\{d\}}`, ['a,b', '"c', '{d}']],
  [String.raw`{ a\  ,b\\ ,N\ULL, null ,\ }`, ['a ', 'b\\', 'NULL', null, ' ']],
  ['{\u3000a\u00a0,\u2003}', ['\u3000a\u00a0', '\u2003']],
  [' { } ', []],
])('the array %s', async (spelling, elements) => {
  const db = await temporaryDatabase();
  const { rows } = await db.query('SELECT $1::TEXT[] AS a, $1::TEXT[]::TEXT::TEXT[] AS again', [spelling]);
  expect(rows).toEqual([{ a: elements, again: elements }]);
});

test.each(['[1:3]={a}', '{a\\}', '{a, }'])('%s is no array', async (spelling) => {
  const db = await temporaryDatabase();
  expect((await failure(db.query('SELECT $1::TEXT[]', [spelling]))).sqlState).toBe('22P02');
});

test.each(['csv', 'text', 'jsonl'])("%s has instants in the session's zone, and reads them back", async (format) => {
  const db = await temporaryDatabase(`
    CREATE TABLE t (z TIMESTAMPTZ, a TIMESTAMPTZ[]);
    CREATE TABLE again (z TIMESTAMPTZ, a TIMESTAMPTZ[]);
    INSERT INTO t SELECT z, ARRAY[z] FROM unnest(
      '{0001-01-01,1850-01-01,2024-10-27 00:30,2024-10-27 01:30,9999-12-31 23:59:59}'::TIMESTAMPTZ[]) z;
    SET TIME ZONE 'Europe/Berlin'`);
  const written = await text((await db.cursor('SELECT * FROM t')).encode(format));
  const spellings = ['1850-01-01 00:53:28+00:53:28', '02:30:00+02', '02:30:00+01', '9999-12-31 23:59:59+00'];
  for (const spelling of spellings) expect(written.split(spelling)).toHaveLength(3);
  const path = sandbox().path('instants');
  await db.query(`COPY t TO '${path}' (FORMAT ${format}); COPY again FROM '${path}' (FORMAT ${format})`);
  expect(await lines(db, 'SELECT * FROM again ORDER BY z')).toEqual(await lines(db, 'SELECT * FROM t ORDER BY z'));
});

test("Parquet's null type is TEXT, as Arrow's is, and goes into a column of any type", async () => {
  const nothing = { type: 'INT32', logical_type: { type: 'NULL' }, repetition_type: 'OPTIONAL' } as const;
  const file = parquetWriteBuffer({
    columnData: [
      { name: 'n', data: [null, null, null] },
      { name: 'a', data: [[], [null], null] },
    ],
    schema: [
      { name: 'root', num_children: 2 },
      { name: 'n', ...nothing },
      { name: 'a', converted_type: 'LIST', repetition_type: 'OPTIONAL', num_children: 1 },
      { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
      { name: 'element', ...nothing },
    ],
  });
  const db = await temporaryDatabase('CREATE TABLE old (n UUID, a DATE[])');
  const { columns } = await db.load('fresh', new Uint8Array(file));
  expect(columns.map(({ type }) => type)).toEqual(['TEXT', 'TEXT[]']);
  await db.load('old', new Uint8Array(file));
  for (const table of ['fresh', 'old'])
    expect(await lines(db, `SELECT * FROM ${table}`)).toEqual(['NULL|{}', 'NULL|{NULL}', 'NULL|NULL']);
});
