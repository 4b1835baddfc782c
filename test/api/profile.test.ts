import { expect, test } from 'vitest';
import { temporaryDatabase } from '../support/databases.js';

test.each([
  ['TINYINT', [-128, 127], -120, 120],
  ['INT', [7, 7], 7, 7],
  ['BIGINT', ['9007199254740993', '9007199254740995'], '9007199254740994', '9007199254740995'],
  [
    'DECIMAL(30,20)',
    ['1.00000000000000000001', '1.00000000000000000003'],
    '1.00000000000000000002',
    '1.00000000000000000003',
  ],
  ['DOUBLE', ['NaN', '-Infinity', 0.05, 0.95], 0.06, 'Infinity'],
  ['DOUBLE', ['-Infinity', 0.05, 0.95], 0.06, 0.94],
  ['DOUBLE', ['-1.7e308', '1.7e308'], '-1.6e+308', '1.7e+308'],
  ['DATE', ['1968-11-15', '1971-02-01'], '1968-12-01', '1971-02-01'],
  ['DATE', ['0001-01-01', '9999-12-31'], '0200-01-01', '9800-01-01'],
  ['TIMESTAMPTZ', ['2024-01-01 00:10Z', '2024-01-02 12:30Z'], '2024-01-01T01:00:00Z', '2024-01-02T12:00:00Z'],
  ['TIME', ['09:00:30', '09:40'], '09:01:00', '09:40:00'],
])('%s of %j has round boundaries, which facets and filters read alike', async (type, values, first, last) => {
  const db = await temporaryDatabase(
    `CREATE TABLE t (c ${type}); INSERT INTO t VALUES (NULL), ${values.map((value) => `('${value}')`)}`,
  );
  const [{ range, hasNulls }] = (await db.profile('t')).columns;
  expect([hasNulls, range.buckets[0], range.buckets.at(-1)]).toEqual([true, first, last]);
  const { facets } = await db.facets('t', { columns: [{ column: 'c', buckets: range.buckets }] });
  for (const { value, count } of facets.c) {
    const bucket = value as { from: string; to: string };
    const c = bucket && {
      ...(bucket.from !== null && { gte: bucket.from }),
      ...(bucket.to !== null && { lt: bucket.to }),
    };
    expect(await db.count('t', { c })).toBe(count);
  }
});

test.each([
  ['(1000000000)', 3000, 98, false, true],
  ['(-1000000000), (1000000000)', 20, 19, true, true],
  ['(150)', 3000, 150, false, false],
])('the buckets beside %s cover the bulk of %d rows', async (far, rows, last, hasLowOutliers, hasHighOutliers) => {
  const db = await temporaryDatabase(
    `CREATE TABLE t AS SELECT (i % 100)::INT AS c FROM range(${rows}) r (i); INSERT INTO t VALUES ${far}`,
  );
  const [{ range }] = (await db.profile('t')).columns;
  expect(range).toMatchObject({ hasLowOutliers, hasHighOutliers });
  expect(range.buckets.at(-1)).toBe(last);
});

test('a profile finds the paths in JSON, and takes an empty table but no view', async () => {
  const db = await temporaryDatabase(`CREATE TABLE t (j JSON, n INT); CREATE VIEW v AS SELECT n FROM t LIMIT 1`);
  expect((await db.profile('t')).columns[1]).toEqual({
    name: 'n',
    type: 'INT',
    hasNulls: false,
    distinct: 0,
    distinctShare: 0,
  });
  await db.query(`INSERT INTO t (j) VALUES ('{"a": {"b": 1}, "c": [1], "d": 1, "e.f": 1}'), ('{"d": ["x"]}'), ('5')`);
  expect((await db.profile('t')).columns[0].paths).toEqual([
    { name: 'j.d', holds: 'both' },
    { name: 'j.a.b', holds: 'scalars' },
    { name: 'j.c', holds: 'arrays' },
  ]);
  await expect(db.profile('v')).rejects.toThrow('profile takes a stored table');
});

const MIXED = `CREATE TABLE t (id INT, s TEXT, tags TEXT[], j JSON); INSERT INTO t VALUES
  (1, 'a', '{a}', '{"k": "a"}'), (2, 'b', '{a,b}', '{"k": 5}'), (3, NULL, NULL, NULL), (4, 'c', '{}', '{"k": ["a"]}'),
  (5, 'a', '{c}', '{}')`;

test.each([
  [{ s: { noneOf: ['a'] } }, [2, 3, 4]],
  [{ s: { noneOf: ['a', null] } }, [2, 4]],
  [{ s: { anyOf: ['b', null] } }, [2, 3]],
  [{ s: { anyOf: [] } }, []],
  [{ $not: { s: { noneOf: ['a'] } } }, [1, 5]],
  [{ id: { anyOf: [{ lt: 2 }, { gte: 4 }], noneOf: [5] } }, [1, 4]],
  [{ tags: { noneOf: [{ has: 'a' }] } }, [3, 4, 5]],
  [{ 'j.k': { noneOf: ['a'] } }, [2, 3, 4, 5]],
  [{ 'j.k': { noneOf: [5, { has: 'a' }, null] } }, [1]],
  [{ 'j.k': { anyOf: ['a', { has: 'a' }] } }, [1, 4]],
])('%j keeps rows %j', async (filter, ids) => {
  const db = await temporaryDatabase(MIXED);
  expect((await db.select('t', { filter, orderBy: 'id' })).rows.map(({ id }) => id)).toEqual(ids);
});

test.each([40, 40_000])('a facet of %i values is searched past its limit, and keeps NULL', async (values) => {
  const db = await temporaryDatabase(`CREATE TABLE t AS SELECT 'v' || n % ${values} AS s, ARRAY['v' || n % 9] AS tags
    FROM generate_series(1, 80000) g (n); INSERT INTO t VALUES ('Rare 5%', '{Rare}'), ('rare 50', '{}'), (NULL, NULL)`);
  const listed = async (facet) =>
    (await db.facets('t', { columns: [facet], limit: 1 })).facets[facet.column].map(({ value }) => value);
  expect(await listed({ column: 's', withNull: true })).toEqual(['v0', null]);
  expect(await listed({ column: 's', contains: 'rARE 5%' })).toEqual(['Rare 5%']);
  expect(await listed({ column: 's', contains: 'rare_' })).toEqual([]);
  expect(await listed({ column: 'tags', contains: 'AR' })).toEqual(['Rare']);
});

test('buckets of many rows, few or most of them chosen, are as a grouping counts them', async () => {
  const db =
    await temporaryDatabase(`CREATE TABLE t AS SELECT n AS id, n % 100 AS part, nullif(n % 300 - 20, 3) AS narrow,
    nullif(n * 7919 % 1000003, 7919) * 100000 AS wide, n % 9 + 9000000000 AS far, sin(n) AS float
    FROM generate_series(1::BIGINT, 140000) g (n); DELETE FROM t WHERE narrow = 50`);
  const cuts = {
    id: [70000],
    narrow: [-5, 0.5, 100],
    wide: [1e5, 2e5, 5e10],
    far: [9000000004],
    float: [-0.5, 0, 1e-5, 0.999],
  };
  const columns = Object.entries(cuts).map(([column, buckets]) => ({ column, buckets }));
  for (const below of [2, 60, 100]) {
    const { facets } = await db.facets('t', { columns, filter: { part: { lt: below } } });
    for (const { column, buckets } of columns) {
      const place = buckets.map((cut) => `("${column}" >= ${cut})::INT`).join(' + ');
      const { rows } = await db.query(
        `SELECT count(*)::INT AS n FROM t WHERE part < ${below} GROUP BY ${place} ORDER BY 1 DESC`,
      );
      expect(facets[column].map(({ count }) => count)).toEqual(rows.map(({ n }) => n));
    }
  }
});
