import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import postgres from 'postgres';
import { describe, expect, onTestFinished, test } from 'vitest';
import { lines } from '../support/databases.js';
import { ENDLESS_QUERY, startServer, type TestServer } from './support.js';

const NUMBERS = "CREATE TABLE t (n INT NOT NULL, s TEXT); INSERT INTO t VALUES (1, 'a'), (2, 'é'), (3, NULL)";

describe('pg', () => {
  test('gives every type its OID, modifier and spelling', async () => {
    const client = await (await startServer()).connect({ types: { getTypeParser: () => String } });
    const cases: [type: string, text: string, oid: number, modifier?: number][] = [
      ['BOOLEAN', 't', 16],
      ['TINYINT', '-128', 21],
      ['SMALLINT', '32767', 21],
      ['INT', '-2147483648', 23],
      ['BIGINT', '9223372036854775807', 20],
      ['LARGEINT', '170141183460469231731687303715884105727', 1700, 2555908],
      ['REAL', '0.1', 700],
      ['DOUBLE', '-Infinity', 701],
      ['DECIMAL(15,2)', '17.00', 1700, 983046],
      ['CHAR(5)', 'ab', 1043, 9],
      ['VARCHAR(9)', '日本語', 1043, 13],
      ['TEXT', '😀'.repeat(50_000), 25],
      ['DATE', '0001-01-01', 1082],
      ['TIMESTAMP', '1996-02-12 08:30:00.25', 1114],
    ];
    for (const [type, spelling, dataTypeID, dataTypeModifier = -1] of cases) {
      const { rows, fields } = await client.query(`SELECT $1::${type} AS v, NULL::${type} AS nothing`, [spelling]);
      expect(rows).toEqual([{ v: spelling, nothing: null }]);
      expect(fields[0]).toMatchObject({ dataTypeID, dataTypeModifier });
    }
  });

  test('forgets statements and settings when a pool asks', async () => {
    const client = await (await startServer()).connect({ application_name: 'pool' });
    const named = (name: string) => client.query({ name, text: 'SELECT 1' });
    for (const name of ['a', 'B', 'c']) await named(name);
    await client.query('DEALLOCATE A; DEALLOCATE PREPARE "B"');
    await expect(named('a')).rejects.toMatchObject({ code: '26000' });
    await expect(client.query('DEALLOCATE "B"')).rejects.toMatchObject({ code: '26000' });
    await named('c');
    await client.query("SET application_name = 'borrower'");
    await expect(client.query('BEGIN; DISCARD ALL')).rejects.toMatchObject({ code: '25001' });
    await client.query('ROLLBACK');
    await client.query('DISCARD ALL');
    await expect(named('c')).rejects.toMatchObject({ code: '26000' });
    expect((await client.query('SHOW application_name')).rows).toEqual([{ application_name: 'pool' }]);
    await client.query('SELECT pg_advisory_unlock_all(); CLOSE ALL; UNLISTEN *; RESET ALL');
    await named('d');
    await client.query('DEALLOCATE ALL');
    await expect(named('d')).rejects.toMatchObject({ code: '26000' });
  });

  test('can ask which release of PostgreSQL to expect', async () => {
    const client = await (await startServer()).connect();
    expect((await client.query('SHOW server_version')).rows).toEqual([{ server_version: '15.0' }]);
    expect((await client.query('SELECT version()')).rows[0].version).toMatch(/^PostgreSQL 15\.0 \(Bitloom /);
  });

  test('takes parameters, arrays and named statements, and counts rows', async () => {
    const client = await (await startServer(NUMBERS)).connect();
    const named = { name: 'some', text: 'SELECT s FROM t WHERE n = ANY($1) ORDER BY n' };
    expect((await client.query(named, [[2, 3]])).rows).toEqual([{ s: 'é' }, { s: null }]);
    expect((await client.query(named, [[]])).rows).toEqual([]);
    expect(await client.query('INSERT INTO t VALUES ($1, $2)', [4, "'); --"])).toMatchObject({ rowCount: 1 });
    expect(await client.query('UPDATE t SET s = $1 WHERE n > $2', ['x', 2])).toMatchObject({
      command: 'UPDATE',
      rowCount: 2,
    });
    expect((await client.query('SELECT n, n FROM t')).fields.map(({ name }) => name)).toEqual(['n', 'n']);
    expect((await client.query('EXPLAIN SELECT * FROM t WHERE n = $1', [1])).rows.length).toBeGreaterThan(0);
  });

  test('reports SQLSTATEs, and positions in characters', async () => {
    const client = await (await startServer(NUMBERS)).connect();
    const states = {
      'SELEC 1': '42601',
      'SELECT * FROM missing': '42P01',
      'SELECT missing FROM t': '42703',
      'SELECT n / 0 FROM t': '22012',
      "SELECT 'x'::INT": '22P02',
      'INSERT INTO t VALUES (NULL, NULL)': '23502',
      'CREATE TABLE t (n INT)': '42P07',
      'LISTEN x': '0A000',
    };
    for (const [sql, code] of Object.entries(states))
      await expect(client.query(sql), sql).rejects.toMatchObject({ code });
    await expect(client.query("SELECT '😀'; SELECT nope")).rejects.toMatchObject({ position: '20', severity: 'ERROR' });
  });

  test('keeps settings to their connection', async () => {
    const server = await startServer();
    const first = await server.connect({
      application_name: "it's",
      options: '-c enable_seqscan=off --lock-timeout=2s',
    });
    const second = await server.connect({ statement_timeout: 50 });
    expect((await first.query('SHOW application_name')).rows).toEqual([{ application_name: "it's" }]);
    expect((await first.query('SHOW enable_seqscan')).rows).toEqual([{ enable_seqscan: 'off' }]);
    expect((await second.query('SHOW enable_seqscan')).rows).toEqual([{ enable_seqscan: 'on' }]);
    await expect(second.query(ENDLESS_QUERY)).rejects.toMatchObject({ code: '57014' });
    await expect(server.connect({ options: '-c nonsense=1' })).rejects.toMatchObject({
      code: '42704',
      severity: 'FATAL',
    });
  });

  test('hides a transaction until it commits, and rolls back one that is dropped', async () => {
    const server = await startServer(NUMBERS);
    const [writer, other] = [await server.connect(), await server.connect()];
    await writer.query('BEGIN; DELETE FROM t');
    expect((await other.query('SELECT count(*) FROM t')).rows).toEqual([{ count: '3' }]);
    writer.connection.stream.destroy();
    await other.query('INSERT INTO t VALUES (4, NULL)');
    expect(await lines(server.db, 'SELECT count(*) FROM t')).toEqual(['4']);
  });

  test('serves many clients at once', async () => {
    const server = await startServer(NUMBERS);
    const clients = await Promise.all(Array.from({ length: 16 }, () => server.connect()));
    await Promise.all(
      clients.map(async (client, id) => {
        for (let round = 1; round <= 5; round++) {
          await client.query('INSERT INTO t VALUES ($1, $2)', [round, `client ${id}`]);
          const { rows } = await client.query('SELECT count(*)::INT AS n FROM t WHERE s = $1', [`client ${id}`]);
          expect(rows).toEqual([{ n: round }]);
        }
      }),
    );
  });
});

describe('postgres.js', () => {
  function connect(server: TestServer) {
    const sql = postgres({ ...server.login, max: 1 });
    onTestFinished(() => sql.end({ timeout: 0 }));
    return sql;
  }

  test('pipelines prepared statements with typed parameters', async () => {
    const sql = connect(await startServer(NUMBERS));
    const results = await Promise.all([1, 2, 3].map((n) => sql`SELECT s FROM t WHERE n = ${n}`));
    expect(results.map(([{ s }]) => s)).toEqual(['a', 'é', null]);
    const [row] =
      await sql`SELECT NOT ${false} AS yes, ${new Date('2024-05-17T08:30:00.5Z')}::TIMESTAMP::TEXT AS moment`;
    expect(row).toEqual({ yes: true, moment: '2024-05-17 08:30:00.5' });
  });

  test('nests transactions', async () => {
    const sql = connect(await startServer(NUMBERS));
    await sql.begin(async (outer) => {
      await outer`DELETE FROM t WHERE n = 1`;
      const failing = outer.savepoint(async (inner) => {
        await inner`DELETE FROM t`;
        await inner`INSERT INTO t VALUES (${null}, 'x')`;
      });
      await expect(failing).rejects.toMatchObject({ code: '23502' });
      await outer.savepoint((inner) => inner`INSERT INTO t VALUES (${4}, 'd')`);
    });
    expect((await sql`SELECT n FROM t ORDER BY n`).map(({ n }) => n)).toEqual([2, 3, 4]);
  });

  test('reads through a cursor', async () => {
    const sql = connect(await startServer());
    const sizes: number[] = [];
    for await (const rows of sql`SELECT * FROM generate_series(1, 50000)`.cursor(20_000)) sizes.push(rows.length);
    expect(sizes).toEqual([20_000, 20_000, 10_000]);
    for await (const _ of sql`SELECT * FROM generate_series(1, 50000)`.cursor(10)) break;
    expect(await sql`SELECT 1 AS one`).toEqual([{ one: 1 }]);
  });

  test('commits and rolls back', async () => {
    const server = await startServer(NUMBERS);
    const sql = connect(server);
    await sql.begin((tx) => tx`INSERT INTO t ${tx([{ n: 4, s: 'd' }])}`);
    await expect(sql.begin((tx) => [tx`DELETE FROM t`, tx`SELECT 1 / 0`])).rejects.toMatchObject({ code: '22012' });
    expect(await lines(server.db, 'SELECT count(*) FROM t')).toEqual(['4']);
  });

  test('prepares again when a table has changed under a statement', async () => {
    const sql = connect(await startServer(NUMBERS));
    const first = () => sql`SELECT * FROM t WHERE n = ${1}`;
    expect(await first()).toEqual([{ n: 1, s: 'a' }]);
    await sql`ALTER TABLE t DROP COLUMN s`;
    expect(await first()).toEqual([{ n: 1 }]);
  });

  test('copies in and out', async () => {
    const sql = connect(await startServer('CREATE TABLE t (n INT, s TEXT)'));
    const rows = Array.from({ length: 30_000 }, (_, n) => `${n}\t${n % 2 ? '\\N' : 'a\\tb'}\n`).join('');
    await pipeline(Readable.from(rows.match(/.{1,7001}/gs) ?? []), await sql`COPY t FROM STDIN`.writable());
    expect(await text(await sql`COPY (SELECT * FROM t ORDER BY n) TO STDOUT`.readable())).toBe(rows);
  });

  test('cancels a statement and goes on', async () => {
    const sql = connect(await startServer());
    await sql`SELECT 1`;
    const running = sql.unsafe(ENDLESS_QUERY).execute();
    setTimeout(() => running.cancel(), 100);
    await expect(running).rejects.toMatchObject({ code: '57014' });
    expect(await sql`SELECT 2 AS two`).toEqual([{ two: 2 }]);
  });
});
