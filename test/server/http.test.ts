import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { tableFromIPC } from 'apache-arrow';
import { expect, test } from 'vitest';
import { lines } from '../support/databases.js';
import { ENDLESS_QUERY, HOST, LARGE_QUERY, PASSWORD, startServer, type TestServer } from './support.js';

const TABLE = `CREATE TABLE t (n BIGINT, s TEXT); INSERT INTO t VALUES (9007199254740993, 'a'), (2, 'a'), (3, NULL)`;

/** A request whose body the test writes as it likes. */
function begin({ server }: TestServer, path: string) {
  const headers = { authorization: `Bearer ${PASSWORD}` };
  return request({ host: HOST, port: server.httpPort, path, method: 'POST', headers, agent: false }).on(
    'error',
    () => {},
  );
}

async function expectEnded(server: TestServer, requests: number) {
  await expect
    .poll(() => server.metric('bitloom_statement_seconds_count{protocol="http"}'), { timeout: 20_000 })
    .toBe(requests);
}

test('all but the health check need the token', async () => {
  const server = await startServer(TABLE);
  const nearMisses = [`Bearer ${PASSWORD}x`, `Bearer ${PASSWORD.slice(0, -1)}#`];
  for (const authorization of ['', 'Bearer', 'Bearer wrong', PASSWORD, ...nearMisses]) {
    const status = async (path: string, method = 'GET') =>
      (await server.fetch(path, { method, headers: { authorization } })).status;
    for (const path of ['/query', '/count', '/facets', '/load/t']) expect(await status(path, 'POST')).toBe(401);
    for (const path of ['/jobs', '/jobs/1', '/metrics', '/other']) expect(await status(path)).toBe(401);
    expect(await status('/health')).toBe(200);
  }
  expect(await server.metric('bitloom_refusals_total{protocol="http",reason="password"}')).toBe(48);
});

test('a query gives the JSON of the embedded result', async () => {
  const server = await startServer(TABLE);
  for (const [sql, params] of [
    ['SELECT * FROM t WHERE n > $1 ORDER BY n', [2]],
    ['SELECT * FROM t WHERE n = ANY($1)', [[]]],
    ['SELECT x FROM generate_series(1, 40000) a(x) ORDER BY x', []],
    ['DELETE FROM t WHERE n = 0', []],
  ] as const) {
    const { stats: _, ...embedded } = (await server.db.query(sql, params)).toJSON();
    const { stats, ...served } = (await server.post('/query', { sql, params })).body;
    expect(served).toEqual(embedded);
    expect(stats).toBeTypeOf('object');
  }
});

test('a query gives an Arrow stream on request', async () => {
  const server = await startServer(TABLE);
  const headers = { accept: 'application/vnd.apache.arrow.stream' };
  const response = await server.fetch('/query', {
    method: 'POST',
    headers,
    body: '{"sql": "SELECT n FROM t ORDER BY n"}',
  });
  expect(response.headers.get('content-type')).toBe(headers.accept);
  const table = tableFromIPC(new Uint8Array(await response.arrayBuffer()));
  expect([...(table.getChild('n') ?? [])]).toEqual([2n, 3n, 9007199254740993n]);
});

test('counts and facets take filter objects, and lose no digits', async () => {
  const server = await startServer(TABLE);
  expect((await server.post('/count', { table: 't', filter: { n: { gt: 2 } } })).body).toEqual({ count: 2 });
  expect(
    (await server.post('/facets', { table: 't', columns: ['n'], filter: { n: '9007199254740993' } })).body,
  ).toEqual({
    total: 1,
    facets: { n: [{ value: '9007199254740993', count: 1 }] },
  });
});

test('a search gives rows, their total and facets, spelled as a query spells them', async () => {
  const server = await startServer(`CREATE TABLE t (n BIGINT, tags BYTEA[], props JSON);
    INSERT INTO t VALUES (9007199254740993, ARRAY['a'::BYTEA], '{"k": 1}'), (2, NULL, '{"k": "1"}')`);
  const request = { table: 't', filter: { 'props.k': 1 }, facets: ['tags', 'props.k'], multiSelect: true, limit: 1 };
  expect((await server.post('/search', request)).body).toEqual({
    total: 1,
    rows: [{ n: '9007199254740993', tags: ['\\x61'], props: { k: 1 } }],
    facets: {
      tags: [{ value: '\\x61', count: 1 }],
      'props.k': [
        { value: '1', count: 1 },
        { value: 1, count: 1 },
      ],
    },
  });
});

test('bad requests get a status, a code and a reason', async () => {
  const server = await startServer(TABLE);
  const cases: [path: string, body: unknown, status: number, code: string][] = [
    ['/query', '{', 400, 'invalid'],
    ['/query', 'null', 400, 'invalid'],
    ['/query', {}, 400, 'invalid'],
    ['/query', { sql: 'SELEC' }, 400, 'syntax'],
    ['/query', { sql: 'SELECT 1', params: 'x' }, 400, 'invalid'],
    ['/query', { sql: 'SELECT n / 0 FROM t' }, 400, 'data'],
    ['/query', { sql: 'BEGIN' }, 400, 'unsupported'],
    ['/count', { table: 't', filters: { n: 2 } }, 400, 'invalid'],
    ['/count', '{"table": "t", "filter": {"n": 9007199254740993}}', 400, 'invalid'],
    ['/count', { table: 'missing' }, 404, 'not_found'],
    ['/facets', { table: 't', columns: [null] }, 400, 'invalid'],
    ['/search', { table: 't', facet: ['n'] }, 400, 'invalid'],
    ['/load/t?header=maybe', '1,a', 400, 'invalid'],
    ['/other', {}, 404, 'not_found'],
  ];
  for (const [path, body, status, code] of cases) {
    expect(await server.post(path, body), JSON.stringify(body)).toMatchObject({ status, body: { error: { code } } });
  }
});

test('an error late in a result breaks the response', async () => {
  const server = await startServer('CREATE TABLE t AS SELECT x FROM generate_series(1, 3000000) a(x)');
  await expect(server.post('/query', { sql: 'SELECT 1 / (3000000 - x) FROM t WHERE x % 20 = 0' })).rejects.toThrow();
});

test('a load streams in, all or nothing', async () => {
  const server = await startServer();
  const body = gzipSync('n;s\n1;a\n2;b\n');
  const created = await server.fetch('/load/new%20table?index=s', { method: 'POST', body });
  expect(await created.json()).toMatchObject({ rows: 2, created: true });
  const bad = await server.post('/load/new%20table?format=csv&header=false', '3,c\nx,d\n');
  expect(bad).toMatchObject({ status: 400, body: { error: { code: 'data', line: 2, column: 'n' } } });
  const cut = begin(server, '/load/new%20table?format=csv&header=false');
  cut.write('4,e\n', () => setTimeout(() => cut.destroy(), 100));
  await expectEnded(server, 3);
  expect(await lines(server.db, 'SELECT * FROM "new table" ORDER BY n')).toEqual(['1|a', '2|b']);
});

test('jobs show their state', async () => {
  const server = await startServer(`${TABLE}; CREATE INDEX i ON t (s) USING BITMAP`);
  const [job] = server.db.jobs();
  expect(Object.keys(job).sort().join()).toBe(
    'createTime,description,done,finishTime,id,message,state,tableName,total',
  );
  expect(await (await server.fetch('/jobs')).json()).toEqual({ jobs: [job] });
  expect(await (await server.fetch(`/jobs/${job.id}`)).json()).toEqual(job);
  expect((await server.fetch('/jobs/999')).status).toBe(404);
  expect(await server.metric(`bitloom_jobs{state="${job.state}"}`)).toBe(1);
});

test('a client that stalls or vanishes has its work ended', async () => {
  const server = await startServer(TABLE, { limits: { clientTimeout: 300 } });
  begin(server, '/query').write('{');
  begin(server, '/load/t?format=csv').write('1,a\n');
  const [unread] = (await once(begin(server, '/query').end(JSON.stringify({ sql: LARGE_QUERY })), 'response')) as [
    IncomingMessage,
  ];
  unread.on('error', () => {});
  await expectEnded(server, 3);
  const waiting = begin(server, '/query').end(JSON.stringify({ sql: ENDLESS_QUERY }));
  // Waiting for the server is no fault of the client's.
  await new Promise((resolve) => setTimeout(resolve, 400));
  expect(waiting.socket?.destroyed).toBe(false);
  waiting.destroy();
  await expectEnded(server, 4);
});

test('closing lets a request finish', async () => {
  const server = await startServer(TABLE, { limits: { drainTimeout: 60_000 } });
  const load = begin(server, '/load/t?format=csv&header=false');
  load.setHeader('expect', '100-continue').flushHeaders();
  await once(load, 'continue');
  const closed = server.server.close();
  const [response] = await once(load.end('4,d\n'), 'response');
  expect(response.resume().statusCode).toBe(200);
  await closed;
  expect(await lines(server.db, 'SELECT count(*) FROM t')).toEqual(['4']);
});
