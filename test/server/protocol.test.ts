import { expect, describe as group, test } from 'vitest';
import { lines } from '../support/databases.js';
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
  run,
  SYNC,
  startUp,
  string,
} from './raw-client.js';
import { startServer } from './support.js';

async function start() {
  const server = await startServer('CREATE TABLE t (n INT NOT NULL); INSERT INTO t VALUES (1), (2), (3)');
  const stored = async () => (await lines(server.db, 'SELECT n FROM t ORDER BY n')).join();
  return { client: await RawClient.logIn(server), stored };
}

group('simple queries', () => {
  test('answer each statement, and stop at the first error', async () => {
    const { client } = await start();
    expect(await client.ask(query(' -- nothing'))).toEqual(['I', 'Z I']);
    expect(await client.ask(query('SELECT 1; SELECT nope; SELECT 3'))).toEqual([
      'T',
      'D 1',
      'C SELECT 1',
      'E 42703',
      'Z I',
    ]);
    expect(await client.ask(query("SET TIME ZONE 'Europe/Oslo'"))).toEqual(['C SET', 'S TimeZone Europe/Oslo', 'Z I']);
    expect(await client.ask(message('Q', Buffer.from([0xff, 0])))).toEqual(['E 22021', 'Z I']);
  });

  test('are all or nothing, up to VACUUM or a transaction of their own', async () => {
    const { client, stored } = await start();
    expect(await client.ask(query('DELETE FROM t; SELECT nope'))).toEqual(['C DELETE 3', 'E 42703', 'Z I']);
    expect((await client.ask(query('DELETE FROM t; BEGIN; INSERT INTO t VALUES (9)'))).at(-1)).toBe('Z T');
    await client.ask(query('ROLLBACK'));
    expect(await stored()).toBe('1,2,3');
    await client.ask(query('INSERT INTO t VALUES (4); COMMIT; INSERT INTO t VALUES (5); SELECT nope'));
    await client.ask(query('INSERT INTO t VALUES (6); VACUUM; INSERT INTO t VALUES (7); SELECT nope'));
    await client.ask(query('CREATE TABLE u (n INT); INSERT INTO t VALUES (8); DROP TABLE t; SELECT nope'));
    expect(await client.ask(query('TABLE u'))).toContain('E 42P01');
    expect(await stored()).toBe('1,2,3,4,6');
  });
});

group('extended queries', () => {
  test('describe statements and portals without running them', async () => {
    const { client, stored } = await start();
    const select = parse('SELECT n FROM t WHERE n = $1 AND n = ANY($2) AND $3 AND n < $4', '', [0, 0, 0, 20]);
    expect(await client.ask(select, describe('S'), SYNC)).toEqual(['1', 't 23,1007,16,20', 'T', 'Z I']);
    expect(await client.ask(parse('DELETE FROM t'), bind(), describe('P'), SYNC)).toEqual(['1', '2', 'n', 'Z I']);
    expect(await client.ask(parse('CREATE TABLE u AS SELECT 1 AS n'), bind(), describe('P'), SYNC)).toContain('n');
    expect(await client.ask(query('SELECT * FROM u'))).toContain('E 42P01');
    expect(await client.ask(parse(''), bind(), describe('P'), execute(), SYNC)).toEqual(['1', '2', 'n', 'I', 'Z I']);
    expect(await stored()).toBe('1,2,3');
  });

  test('suspend portals, which keep their snapshot and end with their transaction', async () => {
    const { client } = await start();
    await client.ask(query('BEGIN'));
    const open = [parse('SELECT n FROM t ORDER BY n'), bind({ portal: 'a' }), bind({ portal: 'b' })];
    expect(await client.ask(...open, execute('a', 2), execute('b', 1), SYNC)).toEqual([
      '1',
      '2',
      '2',
      'D 1',
      'D 2',
      's',
      'D 1',
      's',
      'Z T',
    ]);
    await client.ask(query('DELETE FROM t'));
    expect(await client.ask(execute('a', 2), execute('a'), SYNC)).toEqual(['D 3', 'C SELECT 1', 'C SELECT 0', 'Z T']);
    await client.ask(query('ROLLBACK'));
    expect(await client.ask(execute('b'), SYNC)).toEqual(['E 34000', 'Z I']);
  });

  test('pass over messages after an error, and undo the changes since the last Sync', async () => {
    const { client, stored } = await start();
    const replies = await client.ask(run('DELETE FROM t'), run('INSERT INTO t VALUES (NULL)'), run('SELECT 1'), SYNC);
    expect(replies).toEqual(['1', '2', 'C DELETE 3', '1', '2', 'E 23502', 'Z I']);
    client.send(run('INSERT INTO t VALUES (4)'), FLUSH);
    await client.until('C');
    expect(await stored()).toBe('1,2,3');
    await client.ask(SYNC);
    expect(await stored()).toBe('1,2,3,4');
  });

  test.each([
    ['an unknown statement', [bind({ statement: 'x' })], '26000'],
    ['a name in use', [parse('SELECT 1', 'x'), parse('SELECT 1', 'x')], '42P05'],
    ['a closed statement', [parse('SELECT 1', 'x'), close('S', 'x'), describe('S', 'x')], '26000'],
    ['two statements in one', [parse('SELECT 1; SELECT 2')], '42601'],
    ['too few parameters', [parse('SELECT $1'), bind()], '08P01'],
    ['a short binary value', [parse('SELECT $1', '', [20]), bind({ values: [int32(1)] })], '22P03'],
    ['a second run of a change', [run('INSERT INTO t VALUES (4)'), execute()], '55000'],
    ['a message cut short', [message('B', string(''))], '08P01'],
  ])('fail the transaction for %s', async (_, messages, sqlState) => {
    const { client, stored } = await start();
    await client.ask(query('BEGIN; DELETE FROM t'));
    expect((await client.ask(...messages, SYNC)).slice(-2)).toEqual([`E ${sqlState}`, 'Z E']);
    expect(await client.ask(query('COMMIT'))).toEqual(['C ROLLBACK', 'Z I']);
    expect(await stored()).toBe('1,2,3');
  });

  test('give a parameter the type that was declared for it', async () => {
    const { client } = await start();
    const answer = async (sql: string, oid: number, value: string) =>
      (await client.ask(parse(sql, '', [oid]), describe('S'), bind({ values: [value] }), execute(), SYNC))[4];
    expect(await answer('SELECT 3 / $1', 23, '2')).toBe('D 1');
    expect(await answer('SELECT 3 / $1', 701, '2')).toBe('D 1.5');
    expect(await answer('SELECT 3 / $1', 1700, '2')).toBe('D 1.5');
    expect(await answer('SELECT count(*) FROM t WHERE n < $1', 1700, '2.0000000000001')).toBe('D 2');
    expect(await answer('SELECT $1', 1184, '2024-01-01 00:30:00.5+05:30')).toBe('D 2023-12-31 19:00:00.5+00');
  });

  // The bytes are those of PostgreSQL 15's int2send, numeric_send and so on.
  test.each([
    ['BOOLEAN', 16, 'true', '01'],
    ['SMALLINT', 21, '-2', 'fffe'],
    ['INT', 23, '-2147483648', '80000000'],
    ['BIGINT', 20, '9007199254740993', '0020000000000001'],
    ['REAL', 700, '0.1', '3dcccccd'],
    ['DOUBLE', 701, '-Infinity', 'fff0000000000000'],
    ['DECIMAL(15,2)', 1700, '-12345.60', '0003000140000002000109291770'],
    ['DECIMAL(15,6)', 1700, '0.000012', '0001fffe0000000604b0'],
    ['DECIMAL(15,2)', 1700, '0.00', '0000000000000002'],
    ['LARGEINT', 1700, '100000000', '00010002000000000001'],
    ['DATE', 1082, '0001-01-01', 'fff4dbf9'],
    ['TIMESTAMP', 1114, '1999-12-31 23:59:59.999999', 'ffffffffffffffff'],
    ['TEXT', 25, 'é', 'c3a9'],
  ])('carry %s (%i) %s in binary, both ways', async (type, oid, text, hex) => {
    const { client } = await start();
    for (const oids of [[oid], []]) {
      const asText = parse(`SELECT $1::${type}::TEXT`, '', oids);
      expect(await client.ask(asText, bind({ values: [Buffer.from(hex, 'hex')] }), execute(), SYNC)).toContain(
        `D ${text}`,
      );
    }
    client.encoding = 'hex';
    const asBinary = bind({ values: [text], binaryResult: true });
    expect(await client.ask(parse(`SELECT $1::${type}`), asBinary, execute(), SYNC)).toContain(`D ${hex}`);
  });
});

group('COPY', () => {
  test('passes over the Sync that a driver sends too early', async () => {
    const { client, stored } = await start();
    client.send(run('COPY t FROM STDIN'), SYNC);
    expect(await client.until('G')).toEqual(['1', '2', 'G']);
    expect(await client.ask(copyData('4\n5'), copyData('0\n\\.\n'), COPY_DONE, SYNC)).toEqual(['C COPY 2', 'Z I']);
    expect(await stored()).toBe('1,2,3,4,50');
  });

  test('loads nothing if a row is bad or the client gives up or goes', async () => {
    const { client, stored } = await start();
    const begin = [query('COPY t FROM STDIN'), copyData('4\n')];
    const more = copyData('5\n'.repeat(3_000_000));
    expect(await client.ask(...begin, copyData('x\n'), more, more, more, COPY_DONE)).toEqual(['G', 'E 22P02', 'Z I']);
    expect(await client.ask(...begin, message('f', string('sorry')))).toEqual(['G', 'E 57014', 'Z I']);
    expect(await client.ask(...begin, query('SELECT 1'))).toEqual(['G', 'E 08P01', 'closed']);
    expect(await stored()).toBe('1,2,3');
  });

  test('sends a row to a message', async () => {
    const { client } = await start();
    const replies = await client.ask(
      query('COPY (SELECT n FROM t WHERE n < 3 ORDER BY n) TO STDOUT (FORMAT csv, HEADER)'),
    );
    expect(replies).toEqual(['H', 'd n', 'd 1', 'd 2', 'c', 'C COPY 2', 'Z I']);
  });
});

test('what PostgreSQL has and Bitloom lacks is refused as unsupported', async () => {
  const { client } = await start();
  for (const sql of [
    'COPY BINARY t FROM STDIN',
    'COPY BINARY "t" TO STDOUT',
    'DECLARE c SCROLL CURSOR FOR SELECT 1',
    'DECLARE c BINARY CURSOR FOR SELECT 1',
    'FETCH BACKWARD 1 FROM c',
    'MOVE -1 IN c',
    "PREPARE TRANSACTION 'a'",
    'LISTEN news',
    'DISCARD TEMP',
  ]) {
    expect(await client.ask(query(sql)), sql).toEqual(['E 0A000', 'Z I']);
  }
});

test('start-up offers 3.0 to a later client, and refuses an earlier one', async () => {
  const server = await startServer();
  const [later, earlier] = [await RawClient.open(server), await RawClient.open(server)];
  later.send(startUp((3 << 16) + 2, '_pq_.extra', '1'));
  expect(await later.until('R')).toEqual(['v', 'R']);
  expect(await earlier.ask(startUp(2 << 16))).toEqual(['E 0A000', 'closed']);
});
