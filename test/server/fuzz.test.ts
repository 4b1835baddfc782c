import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BitloomError } from '../../src/api/index.js';
import { exact } from '../../src/core/values/values.js';
import { readNumeric, writeNumeric } from '../../src/server/postgres/values/numeric.js';
import { PG_TYPES } from '../../src/server/postgres/values/types.js';
import { decodeParameter } from '../../src/server/postgres/values/values.js';
import { Framer } from '../../src/server/postgres/wire/framer.js';
import { MessageWriter } from '../../src/server/postgres/wire/message-writer.js';
import { parseRequest } from '../../src/server/postgres/wire/requests.js';
import { rounds, SEED } from '../support/rounds.js';
import {
  bind,
  COPY_DONE,
  close,
  copyData,
  describe,
  execute,
  FLUSH,
  int32,
  message,
  parse,
  query,
  RawClient,
  SYNC,
  startUp,
  string,
} from './raw-client.js';
import { startServer } from './support.js';

const runs = (count: number) => ({ seed: SEED, numRuns: rounds(count) });

const bytes = fc.uint8Array({ maxLength: 24 }).map((array) => Buffer.from(array));
const oid = fc.constantFrom(0, 705, 114, ...PG_TYPES.flatMap((type) => [type.oid, type.arrayOid]));
const name = fc.constantFrom('', '', '', 'a', '__proto__');
const target = fc.constantFrom('S' as const, 'P' as const);
const sql = fc.constantFrom(
  '',
  'BEGIN',
  'COMMIT',
  'ROLLBACK',
  'SELECT * FROM t',
  'SELECT $1',
  'SELECT n FROM t WHERE n = ANY($1)',
  'SELECT n + $1 FROM t LIMIT $2',
  'SELECT 1 / (n - n) FROM t',
  'INSERT INTO t VALUES ($1)',
  'DELETE FROM t WHERE n > 3; SELECT 1',
  'COPY t FROM STDIN',
  'COPY t TO STDOUT',
  'SHOW ALL',
);
const values = fc.array(fc.oneof(fc.constantFrom('1', '{1}', '', null, int32(1)), bytes), { maxLength: 2 });
const request = fc.oneof(
  sql.map(query),
  fc.tuple(sql, name, fc.array(oid, { maxLength: 2 })).map((fields) => parse(...fields)),
  fc.record({ portal: name, statement: name, values, binaryResult: fc.boolean() }).map(bind),
  fc.tuple(target, name).map((fields) => describe(...fields)),
  fc.tuple(target, name).map((fields) => close(...fields)),
  fc.tuple(name, fc.integer({ min: -1, max: 2 })).map((fields) => execute(...fields)),
  fc
    .tuple(sql, fc.array(oid, { maxLength: 1 }), values, fc.boolean(), fc.nat(2))
    .map(([text, oids, values, binaryResult, rows]) =>
      Buffer.concat([parse(text, '', oids), bind({ values, binaryResult }), describe('P'), execute('', rows), SYNC]),
    ),
  fc.constantFrom(SYNC, SYNC, FLUSH, COPY_DONE, copyData('7\n'), message('f', string('no')), message('F')),
);

/** Sometimes whole, sometimes with a few bytes overwritten. */
function damaged(source: fc.Arbitrary<Buffer>): fc.Arbitrary<Buffer> {
  return fc.tuple(source, fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 2 })).map(([whole, changes]) => {
    const copy = Buffer.from(whole);
    for (const [at, byte] of changes) copy[at % copy.length] = byte;
    return copy;
  });
}

const stream = fc
  .array(request, { minLength: 1, maxLength: 30, size: 'max' })
  .map((messages) => Buffer.concat(messages));

function refusal(error: unknown): string {
  expect(error).toBeInstanceOf(BitloomError);
  return String(error);
}

test('the parser gives the same messages or refusal however the bytes are cut', () => {
  function read(chunks: Buffer[]): string {
    const framer = new Framer(1000);
    framer.typed = true;
    const seen: unknown[] = [];
    try {
      for (const chunk of chunks) {
        framer.push(chunk);
        for (let frame = framer.take(); frame; frame = framer.take()) seen.push(parseRequest(frame));
      }
    } catch (error) {
      seen.push(refusal(error));
    }
    return JSON.stringify(seen);
  }
  fc.assert(
    fc.property(damaged(stream), fc.integer({ min: 1, max: 40 }), (whole, step) => {
      const chunks = Array.from({ length: Math.ceil(whole.length / step) }, (_, at) =>
        whole.subarray(at * step, (at + 1) * step),
      );
      expect(read(chunks)).toBe(read([whole]));
    }),
    runs(1000),
  );
});

test('any bytes are a parameter or a refusal', () => {
  const array = Buffer.concat([1, 0, 23, 2, 1, 4, 7, -1].map(int32));
  const samples = fc.constantFrom(
    array,
    Buffer.from('0003000140000002000109291770', 'hex'),
    Buffer.from('2024-02-29 23:59:59+02'),
  );
  fc.assert(
    fc.property(fc.oneof(bytes, damaged(samples)), fc.constantFrom('text', 'binary'), oid, (value, format, type) => {
      try {
        expect(JSON.stringify(decodeParameter(value, format, type)).length).toBeLessThan(1000);
      } catch (error) {
        refusal(error);
      }
    }),
    runs(5000),
  );
});

test('a binary NUMERIC reads back as it was written', () => {
  fc.assert(
    fc.property(
      fc.stringMatching(/^(-?[1-9][0-9]{0,20}|0)0{0,9}$/),
      fc.stringMatching(/^0{0,9}[0-9]{0,12}$/),
      (whole, fraction) => {
        const text = `${BigInt(whole)}${fraction && '.'}${fraction}`;
        const writer = new MessageWriter();
        writeNumeric(writer.begin('D'), exact(BigInt(whole + fraction)), fraction.length);
        writer.end();
        expect(readNumeric(writer.take().subarray(9))).toBe(text);
      },
    ),
    runs(1000),
  );
});

test('a server outlives any conversation, with no fault and nothing left held', async () => {
  const server = await startServer('CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2), (3)', {
    limits: { clientTimeout: 200 },
  });
  const login = Buffer.concat([
    startUp(),
    message('p', string('SCRAM-SHA-256'), int32(11), Buffer.from('n,,n=,r=abc')),
    message('p', Buffer.from('c=biws,r=abc,p=AAAA')),
  ]);
  const goodbye = Buffer.concat([COPY_DONE, SYNC, message('X')]);
  await fc.assert(
    fc.asyncProperty(fc.oneof(stream, damaged(stream)), damaged(fc.constant(login)), async (requests, attempt) => {
      const [known, stranger] = [await RawClient.logIn(server), await RawClient.open(server)];
      known.send(requests, goodbye);
      stranger.socket.end(attempt);
      expect((await known.until('')).filter((reply) => reply.startsWith('E XX'))).toEqual([]);
      expect(await stranger.until('')).not.toContain('Z I');
    }),
    runs(80),
  );
  await server.expectConnections(0);
  expect((await (await server.connect()).query('INSERT INTO t VALUES (4)')).rowCount).toBe(1);
});
