import { expect, test } from 'vitest';
import { startServer } from './support.js';

test('JSON numbers keep the digits that a double would lose', async () => {
  const server = await startServer('CREATE TABLE t (n BIGINT, p DECIMAL(30,20), f DOUBLE, s TEXT)');
  const post = async (path, body) => (await server.fetch(path, { method: 'POST', body })).json();
  const [n, p, f] = ['9007199254740993', '1.00000000000000000001', '0.10000000000000001'];
  const s = `\\" ${p} \\\\`;

  await post('/query', `{"sql": "INSERT INTO t VALUES ($1, $2, $3, $4)", "params": ["${n}", ${p}, ${f}, "${s}"]}`);
  await post('/load/t?format=json', `[{"n": ${n}, "p": ${p}, "f": ${f}, "s": "${s}"}]`);
  const stored = { n: BigInt(n), p, f: 0.1, s: `" ${p} \\` };
  expect((await server.db.query('SELECT * FROM t')).rows).toEqual([stored, stored]);

  await server.db.query('INSERT INTO t VALUES (9007199254740992, 1, 1e300)');
  for (const [filter, count] of [
    [`{"n": ${n}.0}`, 2],
    [`{"p": [${p}, 7]}`, 2],
    [`{"$not": {"p": {"gte": ${p}}}}`, 1],
    [`{"f": ${f}}`, 2],
    ['{"f": 1.0E300}', 1],
    ['{"p": 1.000000000000000000000}', 1],
  ]) {
    expect(await post('/count', `{"table": "t", "filter": ${filter}}`), filter).toEqual({ count });
  }
  const tooLarge = await post('/query', '{"sql": "SELECT $1", "params": [1e400]}');
  expect(tooLarge.error.code).toBe('data');
});
