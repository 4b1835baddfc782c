import { expect, test } from 'vitest';
import { lines } from '../support/databases.js';
import {
  bind,
  COPY_DONE,
  describe,
  execute,
  int16,
  int32,
  message,
  parse,
  query,
  RawClient,
  SYNC,
} from './raw-client.js';
import { startServer } from './support.js';

async function start() {
  const server = await startServer("CREATE TABLE t AS SELECT n::INT AS n, 'x' AS s FROM generate_series(1, 9) a(n)");
  const client = await RawClient.logIn(server);
  const ask = async (sql: string) => (await client.ask(query(sql))).filter((reply) => reply !== 'T').join(', ');
  return { db: server.db, client, ask };
}

const NUMBERS = 'SELECT n FROM t ORDER BY n';

test('a cursor moves forward over the rows that it was declared on', async () => {
  const { client, ask } = await start();
  expect(await ask(`DECLARE c CURSOR FOR ${NUMBERS}`)).toBe('E 25P01, Z I');
  await ask(`BEGIN; DECLARE C NO SCROLL CURSOR WITHOUT HOLD FOR ${NUMBERS}; DELETE FROM t`);
  expect(await client.ask(describe('P', 'c'), execute('c', 1), SYNC)).toEqual(['T', 'D 1', 's', 'Z T']);
  expect(await ask('FETCH c; MOVE 2 IN c; FETCH RELATIVE 2 c')).toBe('D 2, C FETCH 1, C MOVE 2, D 6, C FETCH 1, Z T');
  const inSteps = await client.ask(parse('FETCH 2 FROM c'), bind(), execute('', 1), execute(), SYNC);
  expect(inSteps).toEqual(['1', '2', 'D 7', 's', 'D 8', 'C FETCH 1', 'Z T']);
  expect(await ask('FETCH ALL c; FETCH c; CLOSE c')).toBe('D 9, C FETCH 1, C FETCH 0, C CLOSE CURSOR, Z T');
  expect(await ask('FETCH c')).toBe('E 34000, Z E');
  await ask(`ROLLBACK; BEGIN; DECLARE c CURSOR FOR ${NUMBERS}`);
  expect(await ask('FETCH ABSOLUTE 3 c; FETCH FIRST c')).toBe('D 3, C FETCH 1, E 55000, Z E');
});

test('a cursor WITH HOLD outlives a commit and the errors of others, but not a rollback or its own error', async () => {
  const { ask } = await start();
  await ask(`BEGIN; INSERT INTO t VALUES (0, ''); DECLARE kept CURSOR WITH HOLD FOR ${NUMBERS}; COMMIT`);
  await ask(`BEGIN; DECLARE undone CURSOR WITH HOLD FOR ${NUMBERS}; ROLLBACK; DELETE FROM t`);
  await ask('DECLARE failing CURSOR WITH HOLD FOR SELECT 1 / (n - 200000) FROM generate_series(1, 200000) a(n)');
  expect(await ask('MOVE ALL failing')).toBe('E 22012, Z I');
  expect(await ask('SELECT name FROM pg_cursors; FETCH 2 kept')).toBe('D kept, C SELECT 1, D 0, D 1, C FETCH 2, Z I');
  await ask('BEGIN; SELECT missing');
  expect(await ask('FETCH kept')).toBe('E 25P02, Z E');
  expect(await ask('ROLLBACK; DISCARD ALL; FETCH kept')).toBe('C ROLLBACK, C DISCARD ALL, E 34000, Z I');
});

test('EXECUTE runs what PREPARE named, within the implicit transaction', async () => {
  const { db, ask } = await start();
  await ask('PREPARE put (int) AS INSERT INTO t VALUES ($1, $2); PREPARE get AS SELECT s FROM t WHERE n = $1');
  expect(await ask("EXECUTE put(5 * 4, 'it''s'); EXECUTE get('20')")).toBe("C INSERT 0 1, D it's, C SELECT 1, Z I");
  expect(await ask('EXECUTE put(30, NULL); EXECUTE get')).toBe('C INSERT 0 1, E 42601, Z I');
  expect(await lines(db, 'SELECT max(n) FROM t')).toEqual(['20']);
  expect(await ask('PREPARE get AS SELECT 1')).toBe('E 42P05, Z I');
  expect(await ask('DEALLOCATE get; EXECUTE get(1)')).toBe('C DEALLOCATE, E 26000, Z I');
  await expect(db.query('EXECUTE put')).rejects.toThrow('EXECUTE except over the PostgreSQL protocol');
});

test('set_config takes effect when it is run, from left to right', async () => {
  const { client, ask } = await start();
  const now = "current_setting('lock_timeout')";
  await client.ask(parse("SELECT set_config('lock_timeout', '1s', false)"), bind(), describe('P'), SYNC);
  expect(await ask(`SELECT ${now}, pg_catalog.set_config('lock_timeout', '2s', false), ${now}`)).toContain(
    'D 30000|2000|2000',
  );
  expect(await ask(`BEGIN; SELECT set_config('lock_timeout', '5', true); COMMIT; SELECT ${now}`)).toMatch(
    /D 5,.*D 2000/,
  );
  expect(await ask("SELECT set_config('lock_timeout', NULL, false)")).toContain('D 30000');
  expect(await ask("SELECT set_config('timezone', 'UTC', false) FROM t")).toBe('E 0A000, Z I');
  expect(await ask("SELECT set_config('nothing', '', false)")).toBe('E 42704, Z I');
});

const HEADER = Buffer.concat([Buffer.from('PGCOPY\n\xff\r\n\0', 'latin1'), int32(0), int32(0)]);
const END = int16(-1);
const row = (...values: Buffer[]) =>
  Buffer.concat([int16(values.length), ...values.flatMap((each) => [int32(each.length), each])]);
const GOOD = row(int32(10), Buffer.from('a'));

test.each(['\ufeffa', '\\.', 'PAR1', 'PK\x03\x04', 'ARROW1', '<html>', 'a\0b', '', ' '])(
  'binary COPY, cut at every byte, keeps %j',
  async (text) => {
    const { db, client } = await start();
    const bytes = Buffer.concat([HEADER, row(Buffer.from(text), int32(10)), END]);
    const pieces = Array.from(bytes, (byte) => message('d', Buffer.of(byte)));
    expect(await client.ask(query('COPY t (s, n) FROM STDIN BINARY'), ...pieces, COPY_DONE)).toEqual([
      'G',
      'C COPY 1',
      'Z I',
    ]);
    expect((await db.query('SELECT s FROM t WHERE n = 10')).rows).toEqual([{ s: text }]);
  },
);

test('binary COPY of bad data loads nothing', async () => {
  const { db, client } = await start();
  const cases: [string, ...Buffer[]][] = [
    ['22P04'],
    ['22P04', Buffer.from('10\tthis is the text format\n')],
    ['22P04', HEADER, GOOD, GOOD.subarray(0, -1)],
    ['22P04', HEADER, GOOD, row(int32(1))],
    ['22P04', HEADER, GOOD, END, GOOD],
    ['22P04', HEADER, GOOD, int16(2), int32(2 ** 30)],
    ['22P04', HEADER, GOOD, int16(2), int32(-2)],
    ['22P03', HEADER, GOOD, row(int16(1), Buffer.from('a'))],
    ['22P03', HEADER, GOOD, row(int32(1), Buffer.of(0xff))],
  ];
  for (const [state, ...parts] of cases) {
    const data = parts.map((part) => message('d', part));
    expect(await client.ask(query('COPY t FROM STDIN (FORMAT binary)'), ...data, COPY_DONE)).toEqual([
      'G',
      `E ${state}`,
      'Z I',
    ]);
  }
  expect(await lines(db, 'SELECT count(*) FROM t')).toEqual(['9']);
});
