import { readFileSync } from 'node:fs';
import { Writable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import * as arrow from 'apache-arrow';
import { uncompressSync } from 'snappy';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { BitloomError } from '../../src/api/index.js';
import { varint } from '../../src/formats/parquet/hybrid.js';
import { snappyPieces } from '../../src/formats/parquet/snappy-pieces.js';
import { failure, lines } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';
import { createStatement, insertStatement, randomTable } from '../support/random-tables.js';
import { rounds } from '../support/rounds.js';
import { inChunks, Loader } from './support.js';

const loader = new Loader({ segmentRows: 100_000 });
const table = randomTable(new RandomSequence(7, 'table'), 'source', 2500);
const definition = table.columns.map(({ name, type }) => `${name} ${type}`).join(', ');
/** DuckDB takes a decimal of more than 38 digits for a double. */
const portable = table.columns.filter(({ type }) => type !== 'LARGEINT').map(({ name }) => name);
let oracle: Oracle;

beforeAll(async () => {
  const setup = `${createStatement(table)}; ${insertStatement(table)}`;
  oracle = await Oracle.open();
  await Promise.all([oracle.run(setup), loader.db.query(setup)]);
  await loader.db.query('VACUUM');
});
afterAll(() => oracle.close());

async function exported(sql: string, format: string, options = {}): Promise<string> {
  const path = loader.path(`out.${format}`);
  await loader.db.export(sql, path, { format, ...options });
  return path;
}

async function fromDuckDb(sql: string, options = ''): Promise<string> {
  const path = loader.path('duck.parquet');
  await oracle.run(`COPY (${sql}) TO '${path}' (FORMAT parquet ${options})`);
  return path;
}

test.each(['parquet', 'arrow', 'arrows'])('%s keeps every type through a round trip', async (format) => {
  const expected = await lines(loader.db, 'SELECT * FROM source');
  const path = await exported('SELECT * FROM source', format);
  expect(await loader.loadFrom(path)).toMatchObject({ schema: definition, lines: expected });
  expect((await loader.loadFrom(inChunks(gzipSync(readFileSync(path)), 999))).lines).toEqual(expected);
  const empty = await exported('SELECT * FROM source WHERE id < 0', format);
  expect(await loader.loadFrom(empty)).toMatchObject({ schema: definition, rows: 0 });
});

test.each(['csv', 'tsv', 'text', 'json', 'jsonl'])('%s keeps every value through a round trip', async (format) => {
  const path = await exported('SELECT * FROM source', format);
  expect((await loader.loadFrom(path, { into: definition, format })).lines).toEqual(
    await lines(loader.db, 'SELECT * FROM source'),
  );
});

test.each([
  ['csv', 'a,b\n"",NaN\n,-0\n" x",1e+20\n"q"",\n\\",0.1\n'],
  ['text', '\tNaN\n\\N\t-0\n x\t1e+20\nq",\\n\\\\\t0.1\n'],
  ['json', '[\n{"a":"","b":"NaN"},\n{"a":null,"b":-0},\n{"a":" x","b":1e+20},\n{"a":"q\\",\\n\\\\","b":0.1}\n]\n'],
])('%s keeps awkward values apart', async (format, expected) => {
  const into = 'a TEXT, b DOUBLE';
  const { table: name } = await loader.load(expected, { into, format });
  expect(readFileSync(await exported(`SELECT * FROM ${name}`, format), 'utf8')).toBe(expected);
});

test.each(['csv', 'json', 'parquet', 'arrows'])(
  "a long %s export is in order, and its chunks are the reader's to keep",
  async (format) => {
    const chunks = [];
    const sink = new Writable({
      write: (chunk, _, done) => {
        chunks.push(chunk);
        done();
      },
    });
    await loader.db.export('SELECT n, n % 7 AS m FROM generate_series(0, 699999) AS s (n)', sink, { format });
    const name = await loader.table();
    await loader.db.load(name, Buffer.concat(chunks));
    const numbers = (await (await loader.db.query(`SELECT n FROM ${name}`)).toArrow()).getChild('n').toArray();
    expect([numbers.length, numbers.findIndex((n, row) => Number(n) !== row)]).toEqual([700_000, -1]);
  },
);

test('DuckDB reads what is written as Parquet', async () => {
  const sql = `SELECT ${portable} FROM source`;
  const path = await exported(sql, 'parquet');
  expect(await oracle.rows(`SELECT * FROM '${path}'`)).toEqual(await oracle.rows(sql));
});

test.each([
  ', COMPRESSION snappy',
  ', COMPRESSION zstd, ROW_GROUP_SIZE 2048',
  ', COMPRESSION gzip, PARQUET_VERSION v2',
  ', COMPRESSION brotli, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0',
  ', COMPRESSION lz4, DICTIONARY_SIZE_LIMIT 0',
  ', COMPRESSION uncompressed',
])("DuckDB's Parquet loads exactly%s", async (options) => {
  const sql = `SELECT ${portable} FROM source`;
  const { table: name } = await loader.loadFrom(await fromDuckDb(sql, options));
  expectSameRows(await loader.db.query(`SELECT * FROM ${name}`), await oracle.rows(sql), options, true);
});

test('a long row group is read in slices', async () => {
  const sql = "SELECT i, CASE WHEN i % 3 > 0 THEN 'v' || i % 7 END AS v FROM range(300000) AS r (i)";
  const name = await loader.table();
  await loader.db.load(name, await fromDuckDb(sql, ', ROW_GROUP_SIZE 1000000'));
  const sums = 'SELECT v, sum(i), count(*) FROM';
  expectSameRows(
    await loader.db.query(`${sums} ${name} GROUP BY v`),
    await oracle.rows(`${sums} (${sql}) GROUP BY v`),
    sql,
  );
});

test.each(['', ', PARQUET_VERSION v2'])('pages that span slices are decoded in parts%s', async (version) => {
  const sometimes = (value: string, n: number) => `CASE WHEN hash(i + ${n}) % ${n} > 0 THEN ${value} END AS c${n}`;
  const values = [
    'repeat(md5(i::TEXT), 1 + i % 70)',
    'i / 7::DOUBLE',
    'i % 11',
    "'v' || i % 300",
    'i % 5 = 0',
    '(hash(i) >> 1)::BIGINT',
  ];
  const sql = `SELECT ${values.map((value, n) => sometimes(value, n + 2))} FROM range(30000) AS r (i)`;
  const name = await loader.table();
  await loader.db.load(name, await fromDuckDb(sql, version));
  expectSameRows(await loader.db.query(`SELECT * FROM ${name}`), await oracle.rows(sql), version, true);
});

test("a table is sorted by its key's text, whatever the order of the file's dictionary", async () => {
  const path = await fromDuckDb("SELECT 'k' || (9 - i % 10) AS k, i FROM range(1000) AS r (i)");
  const name = await loader.table();
  await loader.db.query(`CREATE TABLE ${name} (k TEXT, i INT) UNIQUE KEY (k)`);
  await loader.db.load(name, path);
  const expected = Array.from({ length: 10 }, (_, k) => `k${k}|${999 - k}`);
  expect(await lines(loader.db, `SELECT * FROM ${name}`)).toEqual(expected);
});

test('a Snappy stream that refers back across its blocks is decompressed whole', () => {
  const block = Buffer.alloc(2 ** 16, 'some text ');
  const literal = [61 << 2, 0xff, 0xff, ...block];
  const farCopy = [(9 << 2) | 3, 0, 0, 8, 0];
  const stream = Uint8Array.from([...varint(8 * block.length + 10), ...Array(8).fill(literal).flat(), ...farCopy]);
  const whole = uncompressSync(stream) as Buffer;
  const pieces = [
    ...snappyPieces(
      (from, to) => stream.subarray(from, to),
      () => whole,
    ),
  ];
  expect([pieces.length, Buffer.concat(pieces).equals(whole)]).toEqual([2, true]);
});

test("Parquet's other types become the nearest that loses nothing", async () => {
  const loaded = await loader.loadFrom(
    await fromDuckDb(`SELECT 255::UTINYINT a, 4294967295::UINTEGER b, 18446744073709551615::UBIGINT c, TIME '08:30:00.5' d,
      '1969-12-31 23:59:59.123456'::TIMESTAMP_NS e, '2024-01-01 00:00:00.5'::TIMESTAMP_MS f,
      '123e4567-e89b-12d3-a456-426614174000'::UUID g, [{'n': 9007199254740993, 'd': DATE '2024-01-01', 'p': 1.5}, NULL] h`),
  );
  expect(loaded.schema).toBe('a SMALLINT, b BIGINT, c LARGEINT, d TIME, e TIMESTAMP, f TIMESTAMP, g UUID, h JSON');
  expect(loaded.lines[0].split('|')).toEqual([
    ...[
      '255',
      '4294967295',
      '18446744073709551615',
      '08:30:00.5',
      '1969-12-31 23:59:59.123456',
      '2024-01-01 00:00:00.5',
    ],
    ...['123e4567-e89b-12d3-a456-426614174000', '[{"n":9007199254740993,"d":"2024-01-01","p":1.5},null]'],
  ]);
});

test("values are held to the table's types", async () => {
  const path = await fromDuckDb(`FROM (VALUES (1, 'ok', DATE '2024-01-01'), (300, 'ok', NULL), (2, 'long', NULL),
    (NULL, 'ok', NULL), (3, 'ok', DATE 'infinity')) AS t (N, s, d)`);
  const into = 's VARCHAR(2), n TINYINT NOT NULL, d DATE';
  expect(await failure(loader.loadFrom(path, { into }))).toMatchObject({
    line: 2,
    column: 'n',
    message: expect.stringContaining('300'),
  });
  expect(await loader.loadFrom(path, { into, rejects: loader.path('rejects.csv') })).toMatchObject({
    lines: ['ok|1|2024-01-01'],
    rejected: 4,
  });
});

test("Arrow's other types load, from a file or a table", async () => {
  const item = (type) => new arrow.Field('item', type, true);
  const source = new arrow.Table({
    a: arrow.vectorFromArray(['skip', 'b', null, 'a']),
    b: arrow.vectorFromArray([0n, 2n ** 64n - 1n, null, 1n], new arrow.Uint64()),
    c: arrow.vectorFromArray([0, 1500, null, -1], new arrow.TimestampMillisecond()),
    d: arrow.vectorFromArray([[0], [1, null], null, []], new arrow.List(item(new arrow.Int8()))),
    e: arrow.vectorFromArray(['', 'more than twelve bytes', null, 'é'], new arrow.Utf8View()),
    f: arrow.vectorFromArray([false, true, null, false]),
  });
  const expected = [
    'b|18446744073709551615|1970-01-01 00:00:01.5|{1,NULL}|more than twelve bytes|true',
    'NULL|NULL|NULL|NULL|NULL|NULL',
    'a|1|1969-12-31 23:59:59.999|{}|é|false',
  ];
  const loaded = await loader.load(arrow.tableToIPC(source, 'file'));
  await loader.db.insert(loaded.table, source.slice(1));
  expect((await lines(loader.db, `SELECT * FROM ${loaded.table}`)).slice(1)).toEqual([...expected, ...expected]);
});

test("a result's Arrow table holds its values", async () => {
  const result = await loader.db.query(
    "SELECT -5000000000 AS a, 'é' AS b, DATE '1970-01-02' AS c, -1.50 AS d, true AS e",
  );
  const row = (await result.toArrow()).get(0);
  expect([row.a, row.b, row.c, String(row.d), row.e]).toEqual([-5_000_000_000n, 'é', 86_400_000, '-150', true]);
});

test.each(['parquet', 'arrow', 'arrows'])(
  'a damaged %s file loads or is refused, but never crashes',
  async (format) => {
    const intact = readFileSync(await exported('SELECT * FROM source WHERE id < 20', format));
    const random = new RandomSequence(1, 'damage');
    expect((await failure(loader.load(intact.subarray(0, -20)))).code).toBe('data');
    for (let run = 0; run < rounds(20); run++) {
      const damaged = Buffer.from(intact);
      for (let i = 0; i < 2; i++) damaged[random.between(8, damaged.length - 1)] = random.between(0, 255);
      await loader.load(damaged).catch((error) => expect(error, error.stack).toBeInstanceOf(BitloomError));
    }
  },
);
