import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { requireSafeAddress } from '../../src/server/options.js';
import { passwordFromFile } from '../../src/server/password.js';
import { lines, sandbox } from '../support/databases.js';
import {
  bind,
  copyData,
  execute,
  FLUSH,
  int32,
  message,
  parse,
  query,
  RawClient,
  SYNC,
  startUp,
} from './raw-client.js';
import { ENDLESS_QUERY, HOST, LARGE_QUERY, startServer } from './support.js';

const TABLE = 'CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2)';

describe('access', () => {
  test('needs the password, which is never empty', async () => {
    const server = await startServer(TABLE, { password: 'påßﬁ word' });
    await expect(server.connect({ password: 'wrong' })).rejects.toMatchObject({ code: '28P01' });
    await server.connect({ password: 'påßfi word' });
    const stranger = await RawClient.open(server);
    expect(await stranger.ask(startUp(), query('DELETE FROM t'))).toEqual(['R', 'E 08P01', 'closed']);
    expect(await lines(server.db, 'SELECT count(*) FROM t')).toEqual(['2']);
    await expect(startServer(server.db, { password: '' })).rejects.toThrow('the password is empty');
  });

  test('a generated password is for its owner only, and the same for servers that start together', async () => {
    const box = sandbox();
    const path = box.path('password');
    const passwords = await Promise.all([1, 2, 3].map(() => passwordFromFile(path)));
    expect(new Set(passwords)).toEqual(new Set([readFileSync(path, 'utf8').trim()]));
    expect(passwords[0]).toMatch(/^[0-9a-f]{48}$/);
    expect(statSync(path).mode & 0o777).toBe(0o600);
    expect(readdirSync(box.directory)).toEqual(['password']);
    chmodSync(path, 0o640);
    await expect(passwordFromFile(path)).rejects.toThrow('chmod 600');
    await expect(passwordFromFile(box.path('missing/password'))).rejects.toThrow('BITLOOM_PASSWORD');
  });

  test('is on loopback, unless there is TLS or an opt-out', async () => {
    expect((await startServer()).server.address).toBe(HOST);
    for (const address of ['127.0.0.1', '127.8.8.8', '::1']) requireSafeAddress(address, {});
    for (const address of ['0.0.0.0', '::', '192.0.2.1', '::ffff:192.0.2.1']) {
      expect(() => requireSafeAddress(address, {})).toThrow('other machines can reach');
      requireSafeAddress(address, { insecure: true });
    }
  });

  test('is by TLS only, once there is a certificate', async () => {
    const box = sandbox();
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext subjectAltName=IP:${HOST}`;
    execFileSync('openssl', [...request.split(' '), '-keyout', 'key', '-out', 'cert'], {
      cwd: box.directory,
      stdio: 'ignore',
    });
    const tls = { cert: readFileSync(box.path('cert')), key: readFileSync(box.path('key')) };
    const server = await startServer('', { tls });
    const client = await server.connect({ ssl: { ca: tls.cert, host: HOST } });
    expect((await client.query(`${LARGE_QUERY} LIMIT 5000`)).rowCount).toBe(5000);
    await expect(server.connect()).rejects.toMatchObject({ code: '28000' });
    const hasty = await RawClient.open(server);
    expect(await hasty.ask(message('', int32(80_877_103)), startUp())).toEqual(['E 08P01', 'closed']);
    const health = { host: HOST, port: server.server.httpPort, path: '/health', ca: tls.cert };
    expect(await new Promise((resolve) => get(health, (response) => resolve(response.resume().statusCode)))).toBe(200);
    await expect(server.fetch('/health')).rejects.toThrow();
  });

  test("does not reach the server's files", async () => {
    const box = sandbox();
    const [existing, fresh] = [box.path('in.csv'), box.path('out.csv')];
    writeFileSync(existing, '3\n');
    const server = await startServer(TABLE);
    const client = await server.connect();
    for (const sql of [`COPY t FROM '${existing}'`, `COPY t TO '${fresh}'`, `COPY t FROM STDIN (REJECTS '${fresh}')`]) {
      await expect(client.query(sql)).rejects.toMatchObject({ code: '42501' });
      expect((await server.post('/query', { sql })).status).toBe(403);
    }
    expect((await server.post(`/load/t?rejects=${fresh}`, 'x\n')).status).toBe(400);
    expect(existsSync(fresh)).toBe(false);
  });

  test('to a read-only database cannot be made to write', async () => {
    const box = sandbox();
    await (await box.open()).query(TABLE);
    const server = await startServer(await box.open({ readOnly: true }));
    const client = await server.connect();
    for (const sql of ['DROP TABLE t', 'VACUUM', 'COPY t FROM STDIN', 'BEGIN READ WRITE; DELETE FROM t']) {
      await expect(client.query(sql)).rejects.toMatchObject({ code: '25006' });
    }
    expect((await server.post('/load/t', '3\n')).status).toBe(403);
  });

  test("to cancel needs the connection's secret", async () => {
    const server = await startServer();
    const client = await server.connect();
    const { processID, secretKey } = client as unknown as { processID: number; secretKey: number };
    const running = client.query(ENDLESS_QUERY).catch((error) => error.code);
    const cancel = async (secret: number) =>
      (await RawClient.open(server)).ask(message('', int32(80_877_102), int32(processID), int32(secret)));
    expect(await cancel(secretKey ^ 1)).toEqual(['closed']);
    expect(await Promise.race([running, sleep(100, 'running')])).toBe('running');
    await cancel(secretKey);
    expect(await running).toBe('57014');
    await cancel(secretKey);
    expect((await client.query('SELECT 1')).rowCount).toBe(1);
  });
});

describe('limits', () => {
  test('on connections', async () => {
    const server = await startServer('', { limits: { maxConnections: 2 } });
    const [first] = [await server.connect(), await server.connect()];
    await expect(server.connect()).rejects.toMatchObject({ code: '53300' });
    await first.end();
    await server.expectConnections(1);
    await server.connect();
  });

  test('on the size of a message, before its body comes', async () => {
    const server = await startServer('', { limits: { maxMessageSize: 1000 } });
    expect(await (await RawClient.logIn(server)).ask(Buffer.from('Q'), int32(1001))).toEqual(['E 54000', 'closed']);
    expect(await (await RawClient.open(server)).ask(int32(10_001))).toEqual(['E 54000', 'closed']);
    expect((await server.post('/query', { sql: ' '.repeat(1000) })).status).toBe(413);
  });

  test('on the length of SQL', async () => {
    const server = await startServer('', { limits: { maxSqlSize: 1000 } });
    const client = await RawClient.logIn(server);
    const sql = 'SELECT 1'.padEnd(1001);
    expect(await client.ask(query(sql))).toEqual(['E 54000', 'Z I']);
    expect(await client.ask(parse(sql), SYNC)).toEqual(['E 54000', 'Z I']);
    expect((await server.post('/query', { sql })).status).toBe(413);
  });

  test('on what a connection keeps', async () => {
    const client = await RawClient.logIn(await startServer('', { limits: { maxSqlSize: 1000 } }));
    const portals = Array.from({ length: 257 }, (_, at) => bind({ portal: `p${at}` }));
    expect((await client.ask(parse('SELECT 1'), ...portals, SYNC)).slice(256)).toEqual(['2', 'E 54000', 'Z I']);
    const long = 'SELECT 1'.padEnd(900);
    expect(await client.ask(parse(long, 'a'), parse(long, 'b'), parse(long, 'c'), SYNC)).toEqual([
      '1',
      '1',
      'E 54000',
      'Z I',
    ]);
  });

  test("on a statement's time, which the client cannot lift", async () => {
    const server = await startServer(TABLE, { limits: { statementTimeout: 200 } });
    const client = await RawClient.logIn(server);
    expect(await client.ask(query(`SET statement_timeout = 0; ${ENDLESS_QUERY}`))).toContain('E 57014');
    expect(await client.ask(query('COPY t FROM STDIN'))).toEqual(['G', 'E 57014', 'Z I']);
    expect(await client.ask(query('SET statement_timeout = 0'))).toEqual(['C SET', 'Z I']);
    expect(await server.post('/query', { sql: ENDLESS_QUERY })).toMatchObject({ status: 504 });
  });
});

describe('a client is dropped', () => {
  test.each([
    ['in an idle transaction', [query('BEGIN; DELETE FROM t')]],
    ['with a suspended portal', [parse('SELECT * FROM t'), bind(), execute('', 1), FLUSH]],
    ['halfway through a message', [query('SELECT 1').subarray(0, 7)]],
    ['halfway through COPY', [query('COPY t FROM STDIN'), copyData('3\n')]],
  ])('if it stalls %s', async (_, messages) => {
    const server = await startServer(TABLE, { limits: { clientTimeout: 300 } });
    const idle = await server.connect();
    const client = await RawClient.logIn(server);
    client.send(...messages);
    expect((await client.until('')).slice(-2)).toEqual(['E 57P05', 'closed']);
    expect((await idle.query('UPDATE t SET n = 0')).rowCount).toBe(2);
  });

  test('if it stops reading', async () => {
    const server = await startServer('', { limits: { clientTimeout: 300 } });
    const client = await RawClient.logIn(server);
    client.socket.pause();
    client.send(query(LARGE_QUERY));
    await server.expectConnections(0);
    client.socket.destroy();
  });

  test('with its statement, if it vanishes', async () => {
    const server = await startServer();
    const client = await RawClient.logIn(server);
    client.send(query(ENDLESS_QUERY));
    await sleep(50);
    client.socket.destroy();
    await server.expectConnections(0);
  });
});

describe('closing', () => {
  test('ends idle connections, and lets a transaction finish', async () => {
    const server = await startServer(TABLE, { limits: { drainTimeout: 60_000 } });
    const [idle, busy] = [await RawClient.logIn(server), await RawClient.logIn(server)];
    await server.fetch('/health');
    await busy.ask(query('BEGIN; DELETE FROM t'));
    const closed = server.server.close();
    expect(await idle.until('')).toEqual(['E 57P01', 'closed']);
    await expect(server.connect()).rejects.toMatchObject({ code: 'ECONNREFUSED' });
    busy.send(query('COMMIT'));
    expect(await busy.until('')).toEqual(['C COMMIT', 'Z I', 'E 57P01', 'closed']);
    await closed;
    expect(await lines(server.db, 'SELECT count(*) FROM t')).toEqual(['0']);
  });

  test('cancels what outlasts the drain', async () => {
    const server = await startServer(TABLE, { limits: { drainTimeout: 100 } });
    const client = await RawClient.logIn(server);
    await client.ask(query('BEGIN; DELETE FROM t'));
    const overHttp = server.post('/query', { sql: ENDLESS_QUERY }).catch(() => 'dropped');
    const running = client.ask(query(ENDLESS_QUERY));
    await sleep(50);
    await server.server.close();
    expect((await running).slice(-2)).toEqual(['E 57P01', 'closed']);
    expect(await overHttp).toBe('dropped');
    expect(await lines(server.db, 'SELECT count(*) FROM t')).toEqual(['2']);
  });
});
