// Arrays, JSON, the types of time, UUID and BYTEA in Parquet and Arrow.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as arrow from 'apache-arrow';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { failure, lines } from '../support/databases.js';
import { Oracle } from '../support/duckdb.js';
import { Loader } from './support.js';

const loader = new Loader();
const sample = (name: string) => join(import.meta.dirname, 'files', name);
let oracle: Oracle;

beforeAll(async () => {
  oracle = await Oracle.open();
  await oracle.run("SET TimeZone = 'UTC'");
});
afterAll(() => oracle.close());

async function fromDuckDb(sql: string, options = 'FORMAT parquet'): Promise<string> {
  const path = loader.path('duck.parquet');
  await oracle.run(`COPY (${sql}) TO '${path}' (${options})`);
  return path;
}

async function exported(sql: string, format: string): Promise<string> {
  const path = loader.path(`out.${format}`);
  await loader.db.export(sql, path);
  return path;
}

async function expectSameInDuckDb(written: string, original: string): Promise<void> {
  const types = (path) => oracle.rows(`SELECT column_type FROM (DESCRIBE FROM '${path}')`);
  expect(await types(written)).toEqual(await types(original));
  const missing = (a, b) => `(FROM '${a}' EXCEPT ALL FROM '${b}')`;
  expect(await oracle.rows(`${missing(written, original)} UNION ALL ${missing(original, written)} LIMIT 3`)).toEqual(
    [],
  );
}

/** Each as Bitloom spells it. Both engines read these. */
const VALUES: Record<string, string[]> = {
  BOOLEAN: ['true', 'false'],
  TINYINT: ['-128', '127', '0'],
  INT: ['-2147483648', '10', '-99', '0'],
  BIGINT: ['-9223372036854775808', '9007199254740991', '999999999999999', '-1000000000000000'],
  'DECIMAL(30,2)': ['-1234567890123456789012345678.90', '0.05'],
  REAL: ['0.1', 'NaN'],
  DOUBLE: ['-1.5e+300', 'Infinity'],
  TEXT: ['', 'NULL', 'é\x01\x02\x03\x04\x05', '"{,}'],
  DATE: ['0001-01-01', '2024-02-29'],
  TIMESTAMP: ['1969-12-31 23:59:59.999999', '9999-12-31 00:00:00'],
  TIMESTAMPTZ: ['1969-12-31 23:59:59.999999+00', '2024-03-31 01:30:00+00'],
  TIME: ['00:00:00', '23:59:59.999999'],
  INTERVAL: ['1 year 2 mons 3 days 04:05:06.789', '00:00:00', '400 days 23:59:59.999'],
  UUID: [
    '00000000-0000-0000-0000-000000000000',
    '00000000-0000-0000-0000-000000000100',
    'ff3e4567-e89b-12d3-a456-426614174000',
  ],
  JSON: ['{"b":[1.50,9007199254740993],"a":"é"}', 'null', '"x"'],
  BYTEA: ['\\xff', '\\x', '\\x00', '\\x80'],
};

/** Enough rows for a dictionary, with NULL and empty lists, and NULL elements. */
function rowsOf(type: string, spellList: (items: (string | null)[]) => string): string {
  const values = [...VALUES[type], null];
  const rows = Array.from({ length: 40 }, (_, i) => {
    const list = i % 7 === 0 ? 'NULL' : spellList([...values, ...values].slice(i % 3, (i % 3) + (i % 4)));
    return `(${i}, ${literal(values[i % values.length])}, ${list})`;
  });
  return `VALUES ${rows}`;
}

const literal = (text: string | null) => (text === null ? 'NULL' : `'${text}'`);
const arrayText = (items: (string | null)[]) =>
  literal(`{${items.map((text) => (text === null ? 'NULL' : `"${text.replace(/["\\]/g, '\\$&')}"`))}}`);

async function tableWith(definition: string, values: string): Promise<string> {
  const table = await loader.table(definition);
  await loader.db.query(`INSERT INTO ${table} ${values}`);
  return `SELECT * FROM ${table}`;
}

test.each(Object.keys(VALUES))('%s and its arrays pass through every format', async (type) => {
  const definition = `id INT, v ${type}, list ${type}[]`;
  const all = await tableWith(definition, rowsOf(type, arrayText));
  const expected = { schema: definition, lines: await lines(loader.db, all), notes: [] };
  // DuckDB spells no bytes as no text.
  const rows = rowsOf(type, (items) => `[${items.map(literal)}]`).replaceAll("'\\x'", "''");
  const original = await fromDuckDb(
    `SELECT id, v::${type} AS v, list::${type}[] AS list FROM (${rows}) AS t (id, v, list)`,
  );
  expect(await loader.loadFrom(original)).toMatchObject(expected);
  await expectSameInDuckDb(await exported(all, 'parquet'), original);
  for (const format of ['parquet', 'arrow', 'arrows'])
    expect(await loader.loadFrom(await exported(all, format)), format).toMatchObject(expected);

  const keyed = await loader.table(definition.replace('id INT', 'id INT PRIMARY KEY'));
  await loader.db.insert(keyed, (await (await loader.db.query(all)).toArrow()).slice(5));
  for await (const batch of loader.db.stream(`${all} WHERE id < 5`)) await loader.db.insert(keyed, batch);
  expect(await lines(loader.db, `SELECT * FROM ${keyed} ORDER BY id`)).toEqual(expected.lines);
});

test.each(['v1', 'v2'])('lists span pages, slices and row groups, in %s', async (version) => {
  const list = (item) =>
    `CASE WHEN i % 11 > 0 THEN [CASE WHEN (i + n) % 7 > 0 THEN ${item} END FOR n IN range(i % 5)] END`;
  const original = await fromDuckDb(
    `SELECT i, ${list("'tag' || (i + n) % 50")} AS tags, ${list('(hash(i, n) >> 20)::BIGINT - 999999999999')} AS ids,
       CASE WHEN i % 9000 = 1 THEN [repeat(md5((i + n)::TEXT), 9) FOR n IN range(4500)] END AS long
     FROM range(140000) AS r (i)`,
    `PARQUET_VERSION ${version}`,
  );
  const table = await loader.table();
  await loader.db.load(table, original);
  const again = await loader.table();
  await loader.db.load(again, await exported(`SELECT * FROM ${table}`, version === 'v1' ? 'arrow' : 'parquet'));
  await expectSameInDuckDb(await exported(`SELECT * FROM ${again}`, 'parquet'), original);
});

test('types that neither format has come back as they were', async () => {
  const sql = `SELECT 'ok'::BYTEA AS a, ARRAY['ok'::BYTEA] AS b, ARRAY['x']::VARCHAR(3)[] AS c, ARRAY[-1]::LARGEINT[] AS d`;
  for (const format of ['parquet', 'arrow']) {
    expect(await loader.loadFrom(await exported(sql, format))).toMatchObject({
      schema: 'a BYTEA, b BYTEA[], c VARCHAR(3)[], d LARGEINT[]',
      lines: await lines(loader.db, sql),
    });
  }
});

test.each(['-1 days', '-1 mons', '-00:00:01', '00:00:00.000001', '1200:00:00'])(
  'the interval %s, which Parquet cannot hold, travels there as text',
  async (text) => {
    const schema = 'v INTERVAL, list INTERVAL[], fits INTERVAL';
    const sql = await tableWith(schema, `VALUES ('${text}', ${arrayText([text, null])}, '1 day')`);
    const expected = { schema, lines: await lines(loader.db, sql) };
    const parquet = await exported(sql, 'parquet');
    for (const path of [parquet, await exported(sql, 'arrow')])
      expect(await loader.loadFrom(path)).toMatchObject(expected);
    expect(await oracle.rows(`SELECT v, typeof(fits) FROM '${parquet}'`)).toEqual([[text, 'INTERVAL']]);
  },
);

test('one negative interval in a later row group makes the whole column text', async () => {
  const table = await loader.table('v INTERVAL');
  const text = "CASE WHEN i = 134999 THEN '-1 day' WHEN i % 1000 = 0 THEN '1 day' END";
  await loader.db.load(table, await fromDuckDb(`SELECT ${text} AS v FROM range(135000) AS r (i)`));
  const sql = `SELECT * FROM ${table}`;
  const counts = await oracle.rows(`SELECT v, count(v) FROM '${await exported(sql, 'parquet')}' GROUP BY v ORDER BY v`);
  expect(counts).toEqual([
    ['-1 days', '1'],
    ['1 day', '135'],
    [null, '0'],
  ]);
});

test('an interval past the nanoseconds that Arrow can count is refused', async () => {
  const result = await loader.db.query(await tableWith('v INTERVAL', "VALUES ('3000000 hours')"));
  expect((await failure(result.toArrow())).message).toContain('3000000:00:00');
});

test('bytes are text until a value is not UTF-8, in any row or file', async () => {
  const rows = (last) => `SELECT 'é'::TEXT AS t, encode('é') AS a, v AS b, [v] AS c
    FROM (SELECT CASE WHEN i = 4999 THEN '${last}'::BLOB ELSE encode('é') END AS v FROM range(5000) AS r (i))`;
  const [text, binary] = [await fromDuckDb(rows('z')), await fromDuckDb(rows('\\xFF'), 'ROW_GROUP_SIZE 2048')];
  expect((await loader.loadFrom(text)).schema).toBe('t TEXT, a TEXT, b TEXT, c TEXT[]');
  const loaded = await loader.loadFrom([text, binary], { rejects: loader.path('rejects.csv') });
  expect(loaded).toMatchObject({ schema: 't TEXT, a TEXT, b BYTEA, c BYTEA[]', rows: 10_000, rejected: 0 });
  expect(new Set(loaded.lines)).toEqual(new Set(['c3a9', '7a', 'ff'].map((hex) => `é|é|\\x${hex}|{"\\\\x${hex}"}`)));
  expect(await failure(loader.loadFrom(binary, { into: 't TEXT, a TEXT, b TEXT, c BYTEA[]' }))).toMatchObject({
    line: 5000,
    column: 'b',
    sqlState: '22021',
  });
});

test("a table's own types decide how lists, instants and JSON are read", async () => {
  const path = await fromDuckDb(`SELECT z AS a, z AS b, [z] AS c, [z] AS d, ['1', NULL] AS e, '{"a": 1}'::JSON AS f,
    {'j': '[1, 2]'::JSON} AS g, {'j': '[1, 2]'::JSON} AS h FROM (SELECT TIMESTAMPTZ '2024-01-01 01:00+01' AS z)`);
  const loaded = await loader.loadFrom(path, {
    into: 'a TEXT, b TIMESTAMP, c TEXT, d JSON, e INT[], f TEXT, g TEXT, h JSON',
  });
  const at = '2024-01-01 00:00:00';
  expect(loaded.lines).toEqual([`${at}|${at}|["${at}"]|["${at}+00"]|{1,NULL}|{"a": 1}|{"j":"[1, 2]"}|{"j":[1,2]}`]);
});

test("a time with no zone goes into TIMESTAMPTZ in the session's", async () => {
  const path = await fromDuckDb("SELECT TIMESTAMP '2024-07-01 12:00' AS v");
  const table = await loader.table('v TIMESTAMPTZ');
  await loader.db.query(`SET TimeZone = 'Europe/Berlin'`);
  await loader.db.load(table, path);
  await loader.db.insert(table, await (await loader.db.query("SELECT TIMESTAMP '2024-07-01 12:00' AS v")).toArrow());
  await loader.db.query(`SET TimeZone = 'UTC'`);
  expect(await lines(loader.db, `SELECT v FROM ${table}`)).toEqual(new Array(2).fill('2024-07-01 10:00:00+00'));
});

test('one bad element makes its row bad', async () => {
  const path = await fromDuckDb(`FROM (VALUES ([1], [DATE '2024-01-01']), ([], NULL), ([2, 300, 400], []),
    (NULL, [DATE 'infinity']), ([3], [])) AS t (n, d)`);
  const into = 'n TINYINT[], d DATE[]';
  expect(await failure(loader.loadFrom(path, { into }))).toMatchObject({ line: 3, column: 'n' });
  expect((await loader.loadFrom(path, { into, rejects: loader.path('rejects.csv') })).lines).toEqual([
    '{1}|{2024-01-01}',
    '{}|NULL',
    '{3}|{}',
  ]);
});

test("Arrow's library reads the types that are written", async () => {
  const sql = await tableWith(
    'a TEXT[], b JSON, c UUID, d TIMESTAMPTZ, e TIME, f INTERVAL, g BYTEA',
    `VALUES ('{a,NULL}', '[1]', '00000000-0000-0000-0000-000000000102', '1970-01-01 01:00:01+01', '00:00:01', '-1 mon +2 days 0.000003 seconds', '\\xff')`,
  );
  const file = arrow.tableFromIPC(readFileSync(await exported(sql, 'arrow')));
  for (const table of [file, await (await loader.db.query(sql)).toArrow()]) {
    expect(
      table.schema.fields.map(({ type, metadata }) => metadata.get('ARROW:extension:name') ?? String(type)),
    ).toEqual([
      'List<Utf8>',
      'arrow.json',
      'arrow.uuid',
      'Timestamp<MICROSECOND, UTC>',
      'Time64<MICROSECOND>',
      'Interval<MONTH_DAY_NANO>',
      'Binary',
    ]);
    const { a, b, c, d, e, f, g } = table.get(0);
    expect([[...a], b, [...c].slice(13), d, e, [...f], [...g]]).toEqual([
      ['a', null],
      '[1]',
      [0, 1, 2],
      1000,
      1_000_000n,
      [-1, 2, 3000, 0],
      [255],
    ]);
  }
});

test("Arrow's other layouts load", async () => {
  const item = (type) => new arrow.Field('item', type, true);
  const raw = (type, data) => arrow.makeVector(arrow.makeData({ type, data, length: 1 }));
  const source = new arrow.Table({
    a: raw(new arrow.DurationNanosecond(), BigInt64Array.of(-1_500_000_999n)),
    b: raw(new arrow.IntervalYearMonth(), Int32Array.of(-14)),
    c: raw(new arrow.IntervalDayTime(), Int32Array.of(2, 500)),
    d: raw(new arrow.FixedSizeBinary(16), new Uint8Array(16).fill(0xab)),
    e: arrow.vectorFromArray([[1.5, null]], new arrow.FixedSizeList(2, item(new arrow.Float32()))),
    f: arrow.vectorFromArray(
      [['x', 'x']],
      new arrow.List(item(new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32()))),
    ),
  });
  const file = arrow.tableToIPC(source, 'file');
  expect(await loader.load(file)).toMatchObject({
    schema: 'a INTERVAL, b INTERVAL, c INTERVAL, d BYTEA, e REAL[], f TEXT[]',
    lines: [`-00:00:01.5|-1 years -2 mons|2 days 00:00:00.5|\\x${'ab'.repeat(16)}|{1.5,NULL}|{x,x}`],
    notes: [expect.stringContaining('column a count nanoseconds')],
  });
  for (const into of ['d TEXT', 'd UUID'])
    expect((await loader.load(file, { into, ignoreUnknown: true })).lines).toEqual([
      'abababab-abab-abab-abab-abababababab',
    ]);
});

test.each([
  ['timedelta.parquet', 'd INTERVAL', '00:01:30'],
  ['type-durations.parquet', 'c INTERVAL[]', '{00:01:30}'],
])("the durations in %s have the unit of Arrow's schema", async (name, schema, line) => {
  expect(await loader.loadFrom(sample(name))).toMatchObject({ schema, lines: [line] });
});
