import { expect, test } from 'vitest';
import { JsonNumber, typedValue } from '../../src/api/index.js';
import { temporaryDatabase } from '../support/databases.js';

const uuid = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11';
const long = '0.12345678901234567890123';
/** A type, a literal, its value in `rows`, and in `toJSON` if that differs. */
const CASES: [string, string, unknown, unknown?][] = [
  ['TEXT[]', '{a,"b c",NULL,"NULL",""}', ['a', 'b c', null, 'NULL', '']],
  ['INT[]', '{}', []],
  ['BIGINT[]', '{1,9007199254740993}', [1n, 9007199254740993n], ['1', '9007199254740993']],
  ['DOUBLE[]', '{1,1e20,NaN}', [1, 1e20, Number.NaN], [1, 1e20, 'NaN']],
  ['DECIMAL(5,2)[]', '{1.5}', ['1.50']],
  ['BOOLEAN[]', '{t,f}', [true, false]],
  ['JSON[]', '{"\\"a\\"","[1]",2,NULL}', ['a', [1], 2, null]],
  ['BYTEA[]', '{"\\\\x00ff"}', [Uint8Array.of(0, 255)], ['\\x00ff']],
  ['TIMESTAMPTZ[]', '{"2024-01-02 03:04:05+01"}', ['2024-01-02T02:04:05Z']],
  ['JSON', '{"a":[1,"x",null,{"b":true}]}', { a: [1, 'x', null, { b: true }] }],
  ['JSON', '["a","b"]', ['a', 'b']],
  ['JSON', '[1,[2]]', [1, [2]]],
  ['JSON', '[1,100000000000000000000]', [1, 10n ** 20n], [1, '100000000000000000000']],
  ['JSON', `{"n":${long}}`, { n: new JsonNumber(long) }, { n: long }],
  ['JSON', '7', 7],
  ['JSON', '1.5', 1.5],
  ['JSON', 'false', false],
  ['JSON', '"12"', '12'],
  ['TIMESTAMPTZ', '2024-01-02 03:04:05.000006-08', '2024-01-02T11:04:05.000006Z'],
  ['INTERVAL', 'P1M2DT3H', '1 mon 2 days 03:00:00'],
  ['TIME', '03:04:05.5', '03:04:05.5'],
  ['UUID', uuid.toUpperCase(), uuid],
  ['BYTEA', '\\x00c3ff', Uint8Array.of(0, 0xc3, 0xff), '\\x00c3ff'],
];

test.each(CASES)('%s %s is presented, and goes back in unchanged', async (type, literal, value, json = value) => {
  const db = await temporaryDatabase(`CREATE TABLE t (v ${type}); INSERT INTO t VALUES ('${literal}')`);
  const result = await db.query('SELECT v FROM t');
  expect(result.rows).toStrictEqual([{ v: value }]);
  expect(result.toJSON().rows).toStrictEqual([{ v: json }]);
  await db.insert('t', result.rows);
  // A string parameter is JSON's text.
  const parameter = type === 'JSON' && typeof value === 'string' ? JSON.stringify(value) : value;
  await db.query('INSERT INTO t VALUES ($1), ($2)', [parameter, typedValue(literal, type)]);
  expect((await db.query('SELECT v::TEXT FROM t')).textRows()).toEqual(Array(4).fill(result.textRows()[0]));
  expect((await db.prepare('INSERT INTO t VALUES ($1)').describe()).parameters).toEqual([type]);
});

test('rows share no object, and __proto__ is a key like any other', async () => {
  const db = await temporaryDatabase('CREATE TABLE shared (j JSON, a INT[], b BYTEA)');
  const row = { j: JSON.parse('{"__proto__":{"x":1}}'), a: [1], b: Uint8Array.of(1) };
  await db.insert('shared', Array(5000).fill(row));
  const [first, second] = (await db.query<typeof row>('SELECT * FROM shared')).rows;
  expect(Object.entries(first.j)).toEqual([['__proto__', { x: 1 }]]);
  for (const key of ['j', 'a', 'b'] as const) expect(first[key]).not.toBe(second[key]);
  expect(first.b.buffer.byteLength).toBe(1);
});

test("a Date is an instant, and a time with no zone is in the session's", async () => {
  const db = (await temporaryDatabase()).session();
  await db.set('timezone', 'Asia/Tokyo');
  const at = new Date('2024-06-01T12:00:00.250Z');
  await db.query('CREATE TABLE moments (at TIMESTAMPTZ, ats TIMESTAMPTZ[])');
  await db.insert('moments', { at, ats: [at] });
  await db.query('INSERT INTO moments VALUES ($1, $2)', [at, [at]]);
  const local = '2024-06-01 21:00:00.25';
  await db.insert('moments', { at: local, ats: [local] });
  await db.insert('moments', { at: '2024-06-01T12:00:00.25Z', ats: ['2024-06-01T12:00:00.25Z'] });
  const typed = [typedValue(local, 'TIMESTAMPTZ'), typedValue(`{${local}}`, 'TIMESTAMPTZ[]')];
  await db.query('INSERT INTO moments VALUES ($1, $2)', typed);
  const { rows } = await db.query(
    `SELECT * FROM moments WHERE at = $1 AND $1 = at AND at BETWEEN $1 AND $1 AND at - $1 = interval '0'
      AND $1 = ANY(ats) AND ats = $2 AND ats @> $2 AND at = ANY($2) AND at = ANY($3)`,
    [at, [at], typed[1]],
  );
  expect(rows).toEqual(Array(5).fill({ at: '2024-06-01T12:00:00.25Z', ats: ['2024-06-01T12:00:00.25Z'] }));
});

test('what a column would lose is refused', async () => {
  const db = await temporaryDatabase('CREATE TABLE strict (j JSON, a VARCHAR(2)[], n BIGINT[], s TEXT)');
  const cyclic: unknown[] = [];
  cyclic.push(cyclic);
  for (const [row, message] of [
    [{ j: { a: Number.NaN } }, 'NaN is no JSON value'],
    [{ j: [new Map()] }, 'Map is no JSON value'],
    [{ j: cyclic }, 'holds itself'],
    [{ a: ['abc'] }, 'too long'],
    [{ a: [['a']] }, 'an array is no VARCHAR(2)'],
    [{ n: [2 ** 60] }, 'not a safe integer'],
    [{ s: {} }, 'an object is no TEXT'],
  ] as const)
    await expect(db.insert('strict', row)).rejects.toThrow(message);
  await expect(db.query('INSERT INTO strict (a) VALUES ($1)', [['abc']])).rejects.toThrow('too long');
  await expect(db.query('INSERT INTO strict (n) VALUES ($1)', [[2 ** 60]])).rejects.toThrow('not a safe integer');
});
