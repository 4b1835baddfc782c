import { expect, test } from 'vitest';
import { typedValue } from '../../src/api/index.js';
import { temporaryDatabase } from '../support/databases.js';

test.each([
  ['asc', [6, 5, 1, 2, 3, 4]],
  ['asc nulls first', [2, 3, 4, 6, 5, 1]],
  ['desc', [2, 3, 4, 1, 5, 6]],
  ['desc nulls last', [1, 5, 6, 2, 3, 4]],
] as const)("a path sorted %s has JSON's null with the missing values", async (direction, ids) => {
  const db = await temporaryDatabase(`CREATE TABLE t (id INT, j JSON); INSERT INTO t VALUES
    (1, '{"n": 10}'), (2, '{}'), (3, '{"n": null}'), (4, NULL), (5, '{"n": 9.5}'), (6, '{"n": "null"}')`);
  const { rows } = await db.search('t', { orderBy: [{ 'j.n': direction }, 'id'], limit: 10 });
  expect(rows.map(({ id }) => id)).toEqual(ids);
});

test.each([
  ['n', 9007199254740993n, '9007199254740993'],
  ['n', typedValue('2.50', 'DECIMAL'), '2.50'],
  ['x', Number.POSITIVE_INFINITY, 'Infinity'],
  ['x', 1.5, 1.5],
  ['b', Uint8Array.of(0, 255), '\\x00ff'],
])('a boundary on %s comes back as given, and has a JSON form', async (column, boundary, spelled) => {
  const db = await temporaryDatabase(`CREATE TABLE t (n BIGINT, x DOUBLE, b BYTEA); INSERT INTO t VALUES (1, 1, '')`);
  const result = await db.facets('t', { columns: [{ column, buckets: [boundary] }] });
  expect(result.facets[column]).toEqual([{ value: { from: null, to: boundary }, count: 1 }]);
  expect(JSON.parse(JSON.stringify(result)).facets[column][0].value).toEqual({ from: null, to: spelled });
});

test("an array's operator on another type is refused as SQL spells it", async () => {
  const db = await temporaryDatabase('CREATE TABLE t (title TEXT)');
  await expect(db.count('t', { title: { hasAny: [1] } })).rejects.toThrow('there is no operator TEXT && INT[]');
});

test('more tests of JSON than one loop takes give the right rows', async () => {
  const db = await temporaryDatabase(`CREATE TABLE t (j JSON); INSERT INTO t VALUES (NULL), ('{}'), ('{"a": 0}');
    INSERT INTO t SELECT ('{"a": [-1, ' || n || ']}')::JSON FROM generate_series(0, 999) AS s (n)`);
  const filter = { 'j.a': { hasAny: Array.from({ length: 300 }, (_, n) => 2 * n) } };
  expect([await db.count('t', filter), await db.count('t', { $not: filter })]).toEqual([300, 700]);
});
