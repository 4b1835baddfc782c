import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { lines } from '../support/databases.js';
import { bind, execute, int32, parse, RawClient, SYNC } from './raw-client.js';
import { startServer } from './support.js';

const SETUP = "CREATE TABLE t (ts TIMESTAMP); INSERT INTO t VALUES ('2024-03-14 08:30')";
const ZONED = '2024-03-14 10:30:00+02:00';
const OIDS = { none: 0, text: 25, timestamp: 1114, timestamptz: 1184 };
const ARRAY_OIDS = { none: 0, int2: 1005, text: 1009, timestamp: 1115, timestamptz: 1185, numeric: 1231 };

async function asker() {
  const client = await RawClient.logIn(await startServer(SETUP));
  return async (sql: string, oid: number, value: Buffer | string | null) => {
    const replies = await client.ask(parse(sql, '', [oid]), bind({ values: [value] }), execute(), SYNC);
    return replies.filter((reply) => /^[DE]/.test(reply)).map((reply) => reply.slice(2));
  };
}

function binaryArray(oid: number, elements: Buffer[]): Buffer {
  const header = [1, 0, oid, elements.length, 1].map(int32);
  return Buffer.concat([...header, ...elements.flatMap((element) => [int32(element.length), element])]);
}

test('only a timestamptz parameter has its offset applied', async () => {
  const ask = await asker();
  for (const type of ['none', 'text', 'timestamp', 'timestamptz'] as const) {
    const [time, found] = type === 'timestamptz' ? ['08:30', '1'] : ['10:30', '0'];
    const stamp = [`2024-03-14 ${time}:00`];
    expect(await ask('SELECT $1::timestamp', OIDS[type], ZONED)).toEqual(stamp);
    expect(await ask('SELECT count(*) FROM t WHERE ts = $1', OIDS[type], ZONED)).toEqual([found]);
    expect(await ask('SELECT unnest($1::timestamp[])', ARRAY_OIDS[type], `{"${ZONED}"}`)).toEqual(stamp);
    expect(await ask('SELECT count(*) FROM t WHERE ts = ANY($1)', ARRAY_OIDS[type], `{"${ZONED}"}`)).toEqual([found]);
  }
  expect(await ask('SELECT $1', OIDS.timestamptz, '1890-01-01 12:00:00+00:53:28')).toEqual(['1890-01-01 11:06:32+00']);
});

test('an array has its declared element type', async () => {
  const ask = await asker();
  const sorted = 'SELECT x FROM unnest($1) x ORDER BY 1';
  const smallInts = binaryArray(21, [Buffer.from([0, 10]), Buffer.from([0, 9])]);
  const texts = binaryArray(25, [Buffer.from('null'), Buffer.from('a"\\,')]);
  expect(await ask(sorted, ARRAY_OIDS.int2, '{10,9}')).toEqual(['9', '10']);
  expect(await ask(sorted, ARRAY_OIDS.int2, smallInts)).toEqual(['9', '10']);
  expect(await ask(sorted, ARRAY_OIDS.text, texts)).toEqual(['a"\\,', 'null']);
  expect(await ask(sorted, ARRAY_OIDS.numeric, '{10,9.25}')).toEqual(['9.25', '10.00']);
  expect(await ask(sorted, ARRAY_OIDS.int2, null)).toEqual([]);
  expect(await ask('SELECT 0.001 = ANY($1)', ARRAY_OIDS.numeric, '{1e37,0.001}')).toEqual(['t']);
  expect(await ask('SELECT count(*) FROM t WHERE ts <> ALL($1)', ARRAY_OIDS.timestamptz, null)).toEqual(['0']);
});

test('every other route applies an offset', async () => {
  const server = await startServer(SETUP);
  const { db } = server;
  await db.insert('t', { ts: ZONED });
  await db.query('INSERT INTO t VALUES ($1)', [ZONED]);
  await db.query('COPY t FROM STDIN', [], { copyIn: () => Readable.from([Buffer.from(`${ZONED}\n`)]) });
  await (await server.connect()).query(`INSERT INTO t VALUES ('${ZONED}')`);
  await server.post('/query', { sql: 'INSERT INTO t VALUES ($1)', params: [ZONED] });
  await server.fetch('/load/t?header=true', { method: 'POST', body: `ts\n${ZONED}\n` });
  expect(await lines(db, 'SELECT ts, count(*) FROM t GROUP BY ts')).toEqual(['2024-03-14 08:30:00|7']);
  expect(await db.count('t', { ts: [ZONED] })).toBe(7);
  expect((await server.post('/count', { table: 't', filter: { ts: ZONED } })).body).toEqual({ count: 7 });
});
