import { readFileSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { failure, lines } from '../support/databases.js';
import { Loader, manyLines } from './support.js';

const loader = new Loader();
const name = 'data.jsonl';
const objects = (values: readonly string[]) => values.map((value) => `{"a":${value}}\n`).join('');

test.each([
  [['["x","a b",null,""]', '[]', 'null'], 'TEXT[]', ['{x,"a b",NULL,""}', '{}', 'NULL']],
  [['[]', '[null]'], 'TEXT[]', ['{}', '{NULL}']],
  [['[1, -20 ]', '[9007199254740993]'], 'BIGINT[]', ['{1,-20}', '{9007199254740993}']],
  [['[1]', '[-0.25]'], 'DECIMAL(18,2)[]', ['{1.00}', '{-0.25}']],
  [['[1e-7,"NaN"]', '[-Infinity]'], 'DOUBLE[]', ['{1e-07,NaN}', '{-Infinity}']],
  [['[true]', '[false,null]'], 'BOOLEAN[]', ['{t}', '{f,NULL}']],
  [['["2024-03-14"]'], 'DATE[]', ['{2024-03-14}']],
  [['["2024-03-14"]', '[""]'], 'TEXT[]', ['{2024-03-14}', '{""}']],
  [['["2024-03-14T10:00:00Z"]'], 'TIMESTAMPTZ[]', ['{"2024-03-14 10:00:00+00"}']],
  [['["1"]', '["a\\u0001\\u0004é"]'], 'TEXT[]', ['{1}', '{a\x01\x04é}']],
  [['[1]', '["1"]'], 'JSON', ['[1]', '["1"]']],
  [['[1]', '[true]'], 'JSON', ['[1]', '[true]']],
  [['[1]', '[[1], []]'], 'JSON', ['[1]', '[[1],[]]']],
  [['[1]', '"[1]"', '1.50', '""', 'null'], 'JSON', ['[1]', '"[1]"', '1.50', '""', 'NULL']],
  [['"x"', '["x"]'], 'JSON', ['"x"', '["x"]']],
  [['1', '{ "k" : [1.0, "a \\" b\\\\"] }'], 'JSON', ['1', '{"k":[1.0,"a \\" b\\\\"]}']],
  [['{"k":[NaN,-Infinity,-1]}', '{"k":"a\tb"}'], 'JSON', ['{"k":["NaN","-Infinity",-1]}', '{"k":"a\\tb"}']],
  [['["x"]', '["\\ud800"]'], 'JSON', ['["x"]', '["\\ud800"]']],
  [['"2024-03-14 10:00"', '"2024-03-14T10:00:00Z"'], 'TIMESTAMPTZ', Array(2).fill('2024-03-14 10:00:00+00')],
])('%j becomes %s, however far apart the values are', async (values, type, shown) => {
  expect(await loader.load(objects(values), { name })).toMatchObject({ schema: `a ${type}`, lines: shown });
  const copies = Math.ceil(70_000 / objects([values[0]]).length);
  const far = await loader.load(objects([...Array(copies).fill(values[0]), ...values, ...values]), { name });
  expect([far.schema, ...far.lines.slice(copies - 1)]).toEqual([`a ${type}`, shown[0], ...shown, ...shown]);
});

test.each(['Z', '+00', '-00:00'])('a late offset of %s makes a CSV column TIMESTAMPTZ', async (zone) => {
  const text = `at,n\n${manyLines(() => '2024-03-14 10:00:00,1', 5000)}2024-03-14 10:00:00${zone},1\n`;
  expect((await loader.load(text)).schema).toBe('at TIMESTAMPTZ, n BIGINT');
});

test('nested values stay as they were written in a TEXT column, and beside a CSV file', async () => {
  const nested = objects(['[1, 2]', '{"k": 1}']);
  expect((await loader.load(nested, { name, into: 'a TEXT' })).lines).toEqual(['[1, 2]', '{"k": 1}']);
  const both = await loader.loadFrom([loader.file(name, nested), loader.file('b.csv', 'a\nword\n')]);
  expect(both).toMatchObject({ schema: 'a TEXT', lines: ['[1, 2]', '{"k": 1}', 'word'] });
});

test('a CSV field for an array is spelled as in SQL or as in JSON', async () => {
  const text = 'n;s\n{1.500,NULL};{a,b}\n[1.500, null];"[""a"", 1]"\n[0:0]={2};[]\n;NULL\n';
  expect((await loader.load(text, { into: 'n DECIMAL(4,1)[], s TEXT[]' })).lines).toEqual([
    '{1.5,NULL}|{a,b}',
    '{1.5,NULL}|{a,1}',
    '[0:0]={2.0}|{}',
    'NULL|NULL',
  ]);
});

test('a first row of the new types is not taken for a header', async () => {
  const text = '{a},1 day,a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,true\n';
  const loaded = await loader.load(text, { into: 'a TEXT[], i INTERVAL, u UUID, j JSON' });
  expect(loaded.lines).toEqual([text.trim().replaceAll(',', '|')]);
});

test.each([
  ['INT[]', '[1]', '[1,"x"]', '"x" is not a valid INT'],
  ['INT[]', '[1]', '[1.5]', 'not a valid INT'],
  ['INT[]', '[1]', '[[1]]', 'not a valid INT'],
  ['INT[]', '[1]', '7', 'not an array'],
  ['INT[]', '[1]', '"[1,"', 'not a JSON list'],
  ['TINYINT[]', '[1]', '[300]', 'out of range'],
  ['VARCHAR(2)[]', '["éé"]', '["abc"]', 'too long'],
  ['TEXT[]', '["a"]', '["\\ud800"]', 'surrogate'],
  ['UUID', 'null', '"abc"', 'not a valid UUID'],
  ['TIME', '"10:00"', '"25:00"', 'not a valid TIME'],
  ['INTERVAL', '"1 day"', '"soon"', 'not a valid INTERVAL'],
  ['BYTEA', '""', '"\\\\xZ"', 'not a valid BYTEA'],
  ['JSON NOT NULL', '1', 'null', 'NOT NULL'],
])('in a column of %s, after %s, %s is a bad row', async (type, good, bad, reason) => {
  const [text, into] = [objects([good, bad, good]), `a ${type}`];
  const error = await failure(loader.load(text, { name, into }));
  expect(error).toMatchObject({ line: 2, column: 'a', message: expect.stringContaining(reason) });
  const kept = await loader.load(text, { name, into, rejects: loader.path('bad.csv') });
  expect([kept.rows, kept.rejected, kept.lines[0]]).toEqual([2, 1, kept.lines[1]]);
});

test.each(['[1,]', '[1 2]', '[1.]', '[1x]', '["a"', '{"k":1e}', '{"k":-}'])('%s is not JSON', async (bad) => {
  for (const into of ['a INT[]', 'a DOUBLE[]', 'a JSON', undefined]) {
    const error = await failure(loader.load(objects(['[1]', bad, '[1]']), { name, into }));
    expect(error).toMatchObject({ line: 2, message: expect.stringContaining('not valid JSON') });
  }
});

test('a JSON column takes just what JSON.parse takes, and keeps its value', async () => {
  const written = fc.sample(fc.json({ stringUnit: 'binary', maxDepth: 4 }), { seed: 1, numRuns: 600 });
  const deep = [28, 29, 30, 31, 200].map((depth) => `${'[{"k":'.repeat(depth / 2)}[1]${'}]'.repeat(depth / 2)}`);
  const values = [...written, ...deep].flatMap((text, i) => {
    const letters = [...text];
    const changed = letters.toSpliced((i * 7) % letters.length, i % 2, ' ,:"\\[]{}0-.eu'[i % 14]).join('');
    return [text, JSON.stringify(JSON.parse(text), null, 1).replace(/\n */g, ' '), changed].map((each) => `[${each}]`);
  });
  const valid = values.flatMap((text) => {
    try {
      return [JSON.parse(text)];
    } catch {
      return [];
    }
  });
  const loaded = await loader.load(objects(values), { name, into: 'a JSON', rejects: loader.path('bad.csv') });
  expect(loaded.lines.map((text) => JSON.parse(text))).toEqual(valid);
});

test("times with no offset are in the session's zone", async () => {
  const session = loader.db.session();
  await session.query("SET TimeZone = 'Europe/Paris'");
  const times = ['2024-01-14 10:00:00', '2024-07-14 10:00:00', '2024-07-14 10:00:00Z', '2024-07-14 10:00 Asia/Tokyo'];
  const table = await loader.table('a TIMESTAMPTZ');
  await session.query(`COPY ${table} FROM '${loader.file('a.csv', times.join('\n'))}'`);
  await session.load(table, loader.file(name, objects(times.map((time) => `"${time}"`))));
  await session.close();
  const utc = ['01-14 09', '07-14 08', '07-14 10', '07-14 01'].map((hour) => `2024-${hour}:00:00+00`);
  expect(await lines(loader.db, `SELECT * FROM ${table}`)).toEqual([...utc, ...utc]);
});

test('no spelling of the new types starts a formula', async () => {
  const path = loader.path('out.csv');
  await loader.db.export(`SELECT ARRAY['=1'] AS a, '"=1"'::JSON AS j, '=1'::BYTEA AS b, '=1' AS t`, path);
  expect(readFileSync(path, 'utf8')).toBe(`a,j,b,t\n{=1},"""=1""",\\x3d31,'=1\n`);
});

/** For each column: its type, and its value in row `i` in DuckDB's SQL. */
const COLUMNS = {
  tags: [
    'TEXT[]',
    `list_transform(range(i % 4), lambda n: ['a', 'b "c"', 'é,\\', '', 'null', NULL, chr(10)][1 + (i + n) % 7])`,
  ],
  counts: ['BIGINT[]', 'list_transform(range(i % 3), lambda n: (i - 3000) * (n * 4e14 + 1)::BIGINT)'],
  prices: ['DECIMAL(9,2)[]', '[((i - 500) / 4)::DECIMAL(9,2), NULL]'],
  ratios: ['DOUBLE[]', '[(i - 77) / 7, 0]'],
  flags: ['BOOLEAN[]', '[i % 2 = 0]'],
  days: ['DATE[]', "[DATE '1960-01-01' + i::INT]"],
  props: ['JSON', `to_json({n: i, s: 'x "' || i || chr(9), l: [[i], []]})`],
  seen: ['TIMESTAMPTZ', "TIMESTAMPTZ '1960-01-01 00:00:00+00' + to_microseconds(i * 100000000250)"],
  opens: ['TIME', "TIME '00:00' + to_microseconds(i * 1000250)"],
  took: ['INTERVAL', 'to_days((i % 40)::INT) + to_seconds(i)'],
  code: ['UUID', 'md5(i::TEXT)::UUID'],
};
/** As JSON, they fill more than a chunk. */
const ROWS = 7000;
const DEFINITION = `id INT PRIMARY KEY, ${Object.entries(COLUMNS).map(([column, [type]]) => `${column} ${type}`)}`;

describe.each([
  [1, ['csv', 'json']],
  [2, ['tsv', 'text', 'jsonl']],
] as const)('with %i threads', (threads, formats) => {
  const own = new Loader({ threads });

  test("DuckDB's JSON Lines load, and text exports hold the same values", async () => {
    const duckdb = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect();
    const values = Object.entries(COLUMNS).map(
      ([column, [type, sql]], k) => `CASE WHEN i % 13 <> ${k} THEN ${sql} END::${type} AS ${column}`,
    );
    const source = own.path(name);
    await duckdb.run(
      `SET TimeZone = 'Asia/Kolkata'; CREATE TABLE t AS SELECT i::INT AS id, ${values} FROM range(${ROWS}) r(i)`,
    );
    await duckdb.run(`COPY (FROM t UNION ALL FROM t WHERE id < 10) TO '${source}'`);
    const { db } = own;
    const table = await own.table(DEFINITION.replace(' PRIMARY KEY', ''));
    await db.load(table, source);
    const types = Object.entries(COLUMNS).map(([column, [type]]) => `${column}: '${type}'`);
    for (const format of formats) {
      const path = own.path(`out.${format}`);
      await db.export(`SELECT * FROM ${table} LIMIT ${ROWS}`, path, { format });
      const copy = await own.table(DEFINITION);
      await db.load(copy, path, { format });
      // Equal arrays have equal bytes, whichever way they were read.
      const same = Object.keys(COLUMNS).map((column) => `a.${column} IS NOT DISTINCT FROM b.${column}`);
      const joined = `SELECT count(*) FROM ${copy} a JOIN ${table} b USING (id) WHERE ${same.join(' AND ')}`;
      expect(await lines(db, joined)).toEqual([`${ROWS + 10}`]);
      if (!format.startsWith('json')) continue;
      const missing = await duckdb.runAndReadAll(
        `FROM t EXCEPT FROM read_json('${path}', columns = {id: 'INT', ${types}})`,
      );
      expect(missing.getRowsJson().slice(0, 2)).toEqual([]);
    }
    duckdb.closeSync();
  });
});

test.each(['csv', 'tsv', 'text', 'json', 'jsonl'])('awkward values come back from COPY in %s', async (format) => {
  const { db } = loader;
  const definition = 'b BYTEA, bs BYTEA[], j JSON, js JSON[], us UUID[], r REAL[], z TIMESTAMPTZ, i INTERVAL[]';
  const [table, copy] = [await loader.table(definition), await loader.table(definition)];
  await db.query(String.raw`INSERT INTO ${table} VALUES
    ('\x00ff5c', '{"\\x01",NULL,""}', '"NULL"', '{"{\"a\":[1]}","\"x\"",2}', '{ffffffff-ffff-ffff-ffff-ffffffffffff}',
      '{0.1,NaN,-1e30}', '9999-12-31 23:59:59.999999+00', '{"-1 mon 2 days -00:00:01.5"}'),
    ('', '{}', '123456789012345678901234567890.0', '{}', '{NULL}', '{0.3}', '0001-01-01 00:00+00', '{}'),
    (NULL, NULL, ${format.startsWith('json') ? 'NULL' : "'null'"}, NULL, NULL, NULL, NULL, NULL)`);
  const path = loader.path('out');
  await db.query(`COPY ${table} TO '${path}' (FORMAT ${format})`);
  await db.query(`COPY ${copy} FROM '${path}' (FORMAT ${format})`);
  expect(await lines(db, `SELECT * FROM ${copy}`)).toEqual(await lines(db, `SELECT * FROM ${table}`));
});
