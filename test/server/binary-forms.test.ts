import { expect, test } from 'vitest';
import { ResultColumn } from '../../src/api/results/result-column.js';
import { wireType } from '../../src/server/postgres/values/types.js';
import { asDeclared, decodeParameter, encoderFor } from '../../src/server/postgres/values/values.js';
import { MessageWriter } from '../../src/server/postgres/wire/message-writer.js';
import { lines, temporaryDatabase } from '../support/databases.js';

/** A type, a value's text, and the bytes that PostgreSQL's send function gives for it. */
const FORMS = [
  ['BIGINT', '-4294967297', 'fffffffeffffffff'],
  ['BIGINT', '9223372036854775807', '7fffffffffffffff'],
  ['DATE', '1999-12-31', 'ffffffff'],
  ['DECIMAL(9,5)', '-1234.50000', '0002 0000 4000 0005 04d2 1388'],
  ['DECIMAL(6,6)', '0.000012', '0001 fffe 0000 0006 04b0'],
  ['TIMESTAMP', '0001-01-01 00:00:00', 'ff1fe2ffc59c6000'],
  ['TIME', '01:02:03.5', '00000000ddf019e0'],
  ['TIMESTAMPTZ', '1999-12-31 23:59:59+00', 'fffffffffff0bdc0'],
  ['INTERVAL', '1 year 2 mons -3 days +00:00:04', '00000000003d0900 fffffffd 0000000e'],
  ['UUID', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'a0eebc999c0b4ef8bb6d6bb9bd380a11'],
  ['BYTEA', '\\x00ff', '00ff'],
  ['JSON', '[1]', '5b315d'],
  ['INT[]', '{}', '00000000 00000000 00000017'],
  ['INT[]', '[0:1]={7,NULL}', '00000001 00000001 00000017 00000002 00000000 00000004 00000007 ffffffff'],
  ['BOOLEAN[]', '{t,f}', '00000001 00000000 00000010 00000002 00000001 00000001 01 00000001 00'],
  ['BYTEA[]', '{"\\\\x5c"}', '00000001 00000000 00000011 00000001 00000001 00000001 5c'],
  ['TEXT[]', '{"","NULL"}', '00000001 00000000 00000019 00000002 00000001 00000000 00000004 4e554c4c'],
];

test('values have the binary forms of PostgreSQL, as results and as parameters', async () => {
  const db = await temporaryDatabase();
  for (const [type, text, spaced] of FORMS) {
    const [wire, hex] = [wireType(type), spaced.replaceAll(' ', '')];
    const writer = new MessageWriter().begin('D');
    encoderFor({ ...wire, name: 'v', format: 'binary' })(writer, ResultColumn.of(text, type, 'UTC'), 0);
    writer.end();
    const message = writer.take();
    expect([message.readInt32BE(5), message.toString('hex', 9)], type).toEqual([hex.length / 2, hex]);
    const parameter = asDeclared(decodeParameter(Buffer.from(hex, 'hex'), 'binary', wire.oid), wire.oid);
    expect(await lines(db, 'SELECT $1', [parameter]), type).toEqual([text]);
  }
});

test('a binary jsonb starts with its version', () => {
  expect(decodeParameter(Buffer.from('\x01[1]'), 'binary', 3802)).toBe('[1]');
  expect(() => decodeParameter(Buffer.from('[1]'), 'binary', 3802)).toThrow('version');
});
