import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from './support.js';

const UUID = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11';
const SETUP = `CREATE TABLE t (tags VARCHAR(9)[], ns INT[], j JSON, at TIMESTAMPTZ, t TIME, u UUID, b BYTEA);
  INSERT INTO t VALUES ('{a,"b c",NULL}', '{1,2}', '{"a":[1]}', '2024-07-01 12:00+00', '01:02:03', '${UUID}', '\\x00ff')`;
const ROW = {
  tags: ['a', 'b c', null],
  ns: [1, 2],
  j: { a: [1] },
  at: new Date('2024-07-01T12:00Z'),
  t: '01:02:03',
  u: UUID,
  b: Buffer.of(0, 255),
};

test('pg reads each type as its own, and writes it back', async () => {
  const client = await (await startServer(SETUP)).connect();
  await client.query('INSERT INTO t VALUES ($1, $2, $3, $4, $5, $6, $7)', Object.values(ROW));
  expect((await client.query('SELECT * FROM t')).rows).toEqual([ROW, ROW]);
  const { rows } = await client.query("SELECT interval '1 year 2 days' AS i, ARRAY[true, false] AS flags");
  expect(rows).toEqual([{ i: { years: 1, days: 2 }, flags: [true, false] }]);
});

test('postgres.js does too', async () => {
  const { login } = await startServer(SETUP);
  const sql = postgres({ ...login, max: 1 });
  onTestFinished(() => sql.end());
  const row = { ...ROW, tags: ['a', 'b"c'] };
  await sql`DELETE FROM t`;
  await sql`INSERT INTO t ${sql(row)}`;
  expect([...(await sql`SELECT * FROM t WHERE tags @> ${['a']} AND at = ${row.at} AND u = ${UUID}`)]).toEqual([row]);
});

test("a TIMESTAMPTZ is spelled in the session's zone, which is reported", async () => {
  const client = await (await startServer(SETUP)).connect({ types: { getTypeParser: () => String } });
  const reported: string[] = [];
  client.connection.on('parameterStatus', (status) =>
    reported.push(`${status.parameterName}=${status.parameterValue}`),
  );
  await client.query("SET TIME ZONE 'Asia/Kolkata'");
  expect((await client.query('SELECT at, ARRAY[at] AS ats FROM t')).rows).toEqual([
    { at: '2024-07-01 17:30:00+05:30', ats: '{"2024-07-01 17:30:00+05:30"}' },
  ]);
  expect(reported).toEqual(['TimeZone=Asia/Kolkata']);
});

test('COPY reads back what it writes', async () => {
  const { login } = await startServer(SETUP);
  const sql = postgres({ ...login, max: 1, connection: { TimeZone: 'Asia/Kolkata' } });
  onTestFinished(() => sql.end());
  const line = await text(await sql`COPY t TO STDOUT`.readable());
  expect(line).toBe(`{a,"b c",NULL}\t{1,2}\t{"a":[1]}\t2024-07-01 17:30:00+05:30\t01:02:03\t${UUID}\t\\\\x00ff\n`);
  await pipeline(Readable.from([line]), await sql`COPY t FROM STDIN`.writable());
  expect(await text(await sql`COPY t TO STDOUT`.readable())).toBe(line + line);
});

test('the catalog names the types as PostgreSQL does', async () => {
  const client = await (await startServer(SETUP)).connect();
  const column = async (text: string) => (await client.query({ text, rowMode: 'array' })).rows.flat();
  expect(
    await column(
      "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass ORDER BY attnum",
    ),
  ).toEqual([
    'character varying(9)[]',
    'integer[]',
    'json',
    'timestamp with time zone',
    'time without time zone',
    'uuid',
    'bytea',
  ]);
  expect(
    await column(`SELECT data_type, udt_name FROM information_schema.columns
      WHERE table_schema = 'public' AND column_name IN ('ns', 'u') ORDER BY ordinal_position`),
  ).toEqual(['ARRAY', '_int4', 'uuid', 'uuid']);
});

test('HTTP keeps the digits of JSON, in both directions', async () => {
  const server = await startServer();
  const body =
    '{"sql": "SELECT $1::text AS t, $1 AS j, \'\\\\x01\'::bytea AS b", "params": [{"n": [12345678901234567891]}]}';
  expect((await server.post('/query', body)).body.rows).toEqual([
    { t: '{"n":[12345678901234567891]}', j: { n: ['12345678901234567891'] }, b: '\\x01' },
  ]);
});
