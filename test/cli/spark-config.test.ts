import { expect, test } from 'vitest';
import { commandLine } from './run.js';

const { bitloom } = commandLine();

test('spark-config names the snapshot, and checks TLS beyond loopback', async () => {
  const url = async (...options) => /\.url (.*)/.exec((await bitloom(['spark-config', 'a.db', ...options])).stdout)[1];
  await bitloom(['sql', 'a.db', 'CREATE TABLE t (a INT)']);
  const local = await url('--servers', '127.0.0.1:1,[::1]');
  expect(local).toMatch(
    /^jdbc:postgresql:\/\/127.0.0.1:1,\[::1\]:5433\/a.db\?loadBalanceHosts=true&options=-c\+required_snapshot%3D[\w-]+$/,
  );
  await bitloom(['sql', 'a.db', 'INSERT INTO t VALUES (1)']);
  expect(await url('--servers', '127.0.0.1:1,[::1]')).not.toBe(local);
  expect(await url('--servers', 'one.example')).toContain('sslmode=verify-full');
  expect((await bitloom(['spark-config', 'a.db', '--servers', 'a/b?c'])).status).toBe(2);
});
