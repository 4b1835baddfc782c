import { once } from 'node:events';
import { Agent, get } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { FORGET_MILLISECONDS, FREE_FAILURES, LoginGate, MAX_ORIGINS } from '../../src/server/login-gate.js';
import { HOST, PASSWORD, startServer, type TestServer } from './support.js';

const PAUSE = 250;
const STAYING = new AbortController().signal;

describe('the login gate', () => {
  /** A gate on a false clock, at which `address` has just begun its first pause. */
  function pausedGate(address: string) {
    vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] });
    onTestFinished(() => void vi.useRealTimers());
    const gate = new LoginGate(PAUSE);
    for (let n = 0; n <= FREE_FAILURES; n++) expect(gate.checkNow(address, () => false)).toBe(false);
    return gate;
  }

  test('checks one wrong password in each pause, and charges nothing for right ones or those that left', async () => {
    const gate = pausedGate('a');
    const start = performance.now();
    const leaving = new AbortController();
    const attempt = async (isRight: boolean, gone = STAYING) => [
      await gate.check('a', () => isRight, gone),
      (performance.now() - start) / PAUSE,
    ];
    const left = attempt(true, leaving.signal);
    const attempts = [false, true, true, false, false, true].map((isRight) => attempt(isRight));
    leaving.abort();
    expect(await left).toEqual([false, 0]);
    await vi.runAllTimersAsync();
    expect((await Promise.all(attempts)).join(' ')).toBe('false,1 true,2 true,2 false,2 false,3 true,4');
  });

  test.each([
    ['192.0.2.1', '192.0.2.2', true],
    ['::ffff:192.0.2.1', '::ffff:192.0.2.2', true],
    ['2001:db8::1', '2001:db8:0:1::1', true],
    ['2001:db8::1', '2001:db8::a:b:c:d', undefined],
  ])('after failures from %s, a login from %s gives %s', (failing, other, verdict) => {
    expect(pausedGate(failing).checkNow(other, () => true)).toBe(verdict);
  });

  test('forgets an address that has stopped failing, and the oldest of too many', () => {
    const gate = pausedGate('a');
    vi.advanceTimersByTime(FORGET_MILLISECONDS);
    for (let n = 0; n <= FREE_FAILURES; n++) expect(gate.checkNow('a', () => false)).toBe(false);
    expect(gate.checkNow('a', () => true)).toBe(undefined);
    for (let n = 0; n < MAX_ORIGINS; n++) gate.checkNow(String(n), () => false);
    expect(gate.checkNow('a', () => true)).toBe(true);
  });
});

/** A client that keeps one HTTP connection, and gives each answer's status. */
function httpClient({ server }: TestServer) {
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  onTestFinished(() => agent.destroy());
  const read = async (path: string, token = PASSWORD) => {
    const headers = { authorization: `Bearer ${token}` };
    const [response] = await once(get({ host: HOST, port: server.httpPort, path, agent, headers }), 'response');
    return { status: response.statusCode, body: await text(response) };
  };
  return Object.assign(async (path: string, token?: string) => (await read(path, token)).status, { read });
}

test('failures on either protocol hold up new logins on both, but not the clients that are in', async () => {
  const server = await startServer('', { limits: { loginPause: PAUSE } });
  const [member, stranger, connected] = [httpClient(server), httpClient(server), await server.connect()];
  expect(await member('/jobs')).toBe(200);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  for (let n = 0; n < FREE_FAILURES; n++) expect(await stranger('/jobs', 'wrong')).toBe(401);
  await expect(server.connect({ password: 'wrong' })).rejects.toMatchObject({ code: '28P01' });

  const answered = vi.fn();
  const held = [httpClient(server)('/jobs'), server.connect()].map((login) => login.then(answered));
  // Not `expect.poll`, which would move the false clock.
  while (!(await member.read('/metrics')).body.includes('bitloom_logins_waiting 2\n'))
    expect(answered).not.toHaveBeenCalled();
  expect([await member('/jobs'), await stranger('/health')]).toEqual([200, 200]);
  expect((await connected.query('SELECT 1 AS n')).rows).toEqual([{ n: 1 }]);
  expect(answered).not.toHaveBeenCalled();

  vi.advanceTimersByTime(PAUSE);
  await Promise.all(held);
  expect(answered).toHaveBeenCalledWith(200);
});

test('silent sockets keep out neither the health check nor a client with the token', async () => {
  const server = await startServer('', { limits: { maxConnections: 2 } });
  const member = httpClient(server);
  expect(await member('/jobs')).toBe(200);
  const silent = Array.from({ length: 300 }, () => connect(server.server.httpPort, HOST).on('error', () => {}));
  onTestFinished(() => silent.forEach((socket) => void socket.destroy()));
  await once(silent[0], 'close');
  expect([await httpClient(server)('/jobs'), await member('/jobs')]).toEqual([200, 200]);
  expect([await httpClient(server)('/jobs'), await httpClient(server)('/health')]).toEqual([503, 200]);
});
