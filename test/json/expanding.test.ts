import { expect, it } from 'vitest';
import { failure, lines, temporaryDatabase } from '../support/databases.js';

it('copies no document for each of its elements', async () => {
  // 30,000 copies of it would take 20 GB.
  const items = Array.from({ length: 30_000 }, (_, n) => ({ n, pad: 'abcd' }));
  const db = await temporaryDatabase('CREATE TABLE t (j JSON); CREATE TABLE u (n INT); INSERT INTO u VALUES (7)');
  await db.query('INSERT INTO t VALUES (?)', [JSON.stringify({ name: 'x', items })]);
  const from = `FROM t CROSS JOIN json_array_elements(j->'items') e`;
  expect(await lines(db, `SELECT j->>'name', sum((e->>'n')::INT) ${from} GROUP BY 1`)).toEqual(['x|449985000']);
  expect(await lines(db, `SELECT j->>'name', e ${from} JOIN u ON n = (e->>'n')::INT`)).toEqual([
    'x|{"n":7,"pad":"abcd"}',
  ]);
});

it('filters rows before it expands them', async () => {
  const db = await temporaryDatabase(`CREATE TABLE t (j JSON); INSERT INTO t VALUES ('[1]'), ('2')`);
  expect(await lines(db, `SELECT e FROM t, json_array_elements(j) e WHERE json_typeof(j) = 'array'`)).toEqual(['1']);
});

it('stores text that is JSON, and refuses other text', async () => {
  const db = await temporaryDatabase(`CREATE TABLE t (j JSON); INSERT INTO t VALUES ('{ "a": 1 }'::VARCHAR)`);
  await failure(db.query(`UPDATE t SET j = j->>'a' || 'x'`));
  await db.query(`UPDATE t SET j = jsonb_set(j, '{b}', '12345678901234567890.10')`);
  expect(await lines(db, 'SELECT j FROM t')).toEqual(['{"a":1,"b":12345678901234567890.10}']);
});
