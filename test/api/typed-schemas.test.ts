import { describe, expect, test } from 'vitest';
import { failure, lines, sandbox, temporaryDatabase } from '../support/databases.js';

const uuid = (digit: string) => `${digit.repeat(8)}-0000-0000-0000-00000000000${digit}`;

test.each([
  ['UUID', uuid('0'), uuid('7'), uuid('f')],
  ['TIME', '00:00:00', '12:00:00.5', '24:00:00'],
  ['TIMESTAMPTZ', '0001-01-01 00:00:00+00', '2024-01-01 00:00:00+00', '9999-01-01 00:00:00.000001+00'],
  ['BYTEA', '\\x', '\\x00', '\\xff00'],
])('%s is a key in every model, with a Bloom filter', async (type, low, middle, high) => {
  const db = await temporaryDatabase(`CREATE TABLE p (k ${type} PRIMARY KEY, v INT);
    CREATE TABLE u (k ${type}, v INT) UNIQUE KEY (k) PROPERTIES ("bloom_filter_columns" = "k");
    CREATE TABLE a (k ${type}, v INT SUM) AGGREGATE KEY (k); CREATE TABLE d (k ${type}, v INT) DUPLICATE KEY (k)`);
  for (const table of 'puad') await db.query(`INSERT INTO ${table} VALUES ('${high}', 1), ('${low}', 1)`);
  await db.query('VACUUM');
  for (const table of 'uad') await db.query(`INSERT INTO ${table} VALUES ('${middle}', 2), ('${high}', 2)`);
  expect((await failure(db.query(`INSERT INTO p VALUES ('${high}', 2)`))).code).toBe('constraint');
  await db.query('VACUUM');
  const rows = (table: string) => lines(db, `SELECT * FROM ${table} ORDER BY k, v`);
  expect(await rows('u')).toEqual([`${low}|1`, `${middle}|2`, `${high}|2`]);
  expect(await rows('a')).toEqual([`${low}|1`, `${middle}|2`, `${high}|3`]);
  expect(await rows('d')).toEqual([`${low}|1`, `${middle}|2`, `${high}|1`, `${high}|2`]);
  for (const key of [low, middle, high]) expect(await db.count('u', { k: key })).toBe(1);
  expect((await db.check()).problems).toEqual([]);
});

test('what a type cannot be is refused by name', async () => {
  const db = await temporaryDatabase();
  for (const [definition, message] of [
    ['(k JSON PRIMARY KEY)', 'part of a key: it is JSON'],
    ['(k INT[]) DUPLICATE KEY (k)', 'part of a key: it is INT[]'],
    ['(k INTERVAL) UNIQUE KEY (k)', 'part of a key: it is INTERVAL'],
    ['(k INT, v JSON MAX) AGGREGATE KEY (k)', 'cannot have MAX: it is JSON'],
    ['(k INT, v TIME SUM) AGGREGATE KEY (k)', 'cannot have SUM: it is TIME'],
    ['(j JSON, INDEX i (j) USING BLOOM)', 'Bloom filter: it is JSON'],
  ])
    expect((await failure(db.query(`CREATE TABLE t ${definition}`))).message).toContain(message);
});

test('defaults outlast a reopening, fill added columns, and are shown as they can be declared', async () => {
  const defaults = {
    'TEXT[]': '{a,"b c",NULL}',
    'BIGINT[]': '{-9007199254740993}',
    JSON: '{"a":[1.50]}',
    UUID: uuid('f'),
    BYTEA: '\\x00ff',
    TIME: '01:02:03',
    INTERVAL: '-1 mons +2 days',
    TIMESTAMPTZ: '2024-01-01 00:00:00+00',
  };
  const box = sandbox();
  const first = await box.open();
  await first.query('CREATE TABLE t (n INT); INSERT INTO t VALUES (1)');
  for (const [at, [type, text]] of Object.entries(defaults).entries())
    await first.query(`ALTER TABLE t ADD COLUMN c${at} ${type} NOT NULL DEFAULT '${text}'`);
  await first.insert('t', { n: 1 });
  const expected = Array(2).fill([1, ...Object.values(defaults)].join('|'));
  expect(await lines(await box.open({ readOnly: true }), 'SELECT * FROM t')).toEqual(expected);
  await first.close();
  const db = await box.open();
  expect(await lines(db, 'SELECT * FROM t')).toEqual(expected);
  const ddl = (await db.query('SHOW CREATE TABLE t')).textRows()[0].at(-1);
  await db.query(`DROP TABLE t; ${ddl}; INSERT INTO t (n) VALUES (1), (1)`);
  expect(await lines(db, 'SELECT * FROM t')).toEqual(expected);
});

describe('ALTER COLUMN ... TYPE', () => {
  test.each([
    ['TEXT', 'TEXT[]', ['{a,"b c"}', '["a", "b\\"c", null, 1.50]', '[]'], ['{a,"b c"}', '{a,"b\\"c",NULL,1.50}', '{}']],
    ['TEXT', 'BIGINT[]', ['[9007199254740993]', '[0:0]={1}'], ['{9007199254740993}', '[0:0]={1}']],
    ['TEXT', 'JSON', ['{"a": 1.50}'], ['{"a":1.50}']],
    ['TEXT', 'UUID', [uuid('F')], [uuid('f')]],
    ['TEXT', 'INTERVAL', ['P1D'], ['1 day']],
    ['JSON', 'INT[]', ['[1,2]'], ['{1,2}']],
    ['INT[]', 'BIGINT[]', ['{-1,2}'], ['{-1,2}']],
    ['INT[]', 'DOUBLE[]', ['{-1,2}'], ['{-1,2}']],
    ['TIMESTAMP', 'TIMESTAMPTZ', ['2024-07-01 12:00'], ['2024-07-01 12:00:00+02']],
  ])('converts %s to %s, with its default and index', async (from, to, values, expected) => {
    const db = await temporaryDatabase(`CREATE TABLE t (n INT, v ${from} DEFAULT '${values[0]}');
      INSERT INTO t VALUES ${values.map((value, n) => `(${n}, '${value}')`)}, (8, NULL); CREATE INDEX ON t (v)`);
    await db.query(`SET TIME ZONE 'Europe/Paris'; ALTER TABLE t ALTER v TYPE ${to} USING v::${to}`);
    await db.query('INSERT INTO t (n) VALUES (9)');
    const result = await db.query('SELECT v FROM t ORDER BY n');
    expect([result.columns[0].type, ...result.textRows().flat()]).toEqual([to, ...expected, null, expected[0]]);
    expect(await lines(db, `SELECT n FROM t WHERE v = '${expected[0]}' ORDER BY n`)).toEqual(['0', '9']);
    await db.waitForJobs();
    expect((await db.check()).problems).toEqual([]);
  });

  test('names a bad value, changes nothing, and succeeds once that is mended', async () => {
    const db =
      await temporaryDatabase(`CREATE TABLE t AS SELECT n, '[' || n || ']' AS v FROM generate_series(1, 99) s (n);
      INSERT INTO t VALUES (0, '[1, "x"]'); VACUUM`);
    const change = 'ALTER TABLE t ALTER v TYPE INT[]';
    expect((await failure(db.query(change))).message).toMatch(/column "v": "x" is not a valid INT/);
    expect(await lines(db, 'SELECT v FROM t WHERE n = 0')).toEqual(['[1, "x"]']);
    await db.query(`UPDATE t SET v = '[1]' WHERE n = 0; ${change}`);
    expect(await lines(db, 'SELECT n FROM t WHERE 1 = ANY(v) ORDER BY n')).toEqual(['0', '1']);
  });

  test('converts a key only if that keeps its order', async () => {
    const db = await temporaryDatabase(`CREATE TABLE t (k TEXT PRIMARY KEY);
      INSERT INTO t VALUES ('${uuid('a')}'), ('${uuid('B')}'); CREATE TABLE m (at TIMESTAMP PRIMARY KEY)`);
    expect((await failure(db.query('ALTER TABLE t ALTER k TYPE JSON'))).message).toContain('part of a key');
    expect((await failure(db.query('ALTER TABLE t ALTER k TYPE UUID'))).message).toContain('could change its place');
    await db.query('UPDATE t SET k = lower(k); VACUUM; ALTER TABLE t ALTER k TYPE UUID');
    expect((await failure(db.insert('t', { k: uuid('B') }))).code).toBe('constraint');
    await db.query("SET TIME ZONE 'Europe/Paris'");
    expect((await failure(db.query('ALTER TABLE m ALTER at TYPE TIMESTAMPTZ'))).message).toContain('could reorder');
    await db.query('RESET timezone; ALTER TABLE m ALTER at TYPE TIMESTAMPTZ');
  });
});
