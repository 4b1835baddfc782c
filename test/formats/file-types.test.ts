// The types of Parquet and Arrow that Bitloom has no exact match for.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tableFromIPC } from 'apache-arrow';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BitloomError } from '../../src/api/index.js';
import { failure, lines } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';
import { Loader } from './support.js';

const loader = new Loader();
const sample = (name: string) => join(import.meta.dirname, 'files', name);
let oracle: Oracle;

beforeAll(async () => {
  oracle = await Oracle.open();
});
afterAll(() => oracle.close());

/** A table for a sample, with every column TEXT. */
async function textColumns(name: string): Promise<string> {
  return (await loader.loadFrom(sample(name))).columns.map((column) => `"${column.name}" TEXT`).join();
}

const RECORD = {
  wide: '-1234567890123456789012345678.0123456789',
  price: '1.50',
  huge: `1.1${'0'.repeat(39)}`,
  signed: '-9223372036854775808',
  unsigned: '18446744073709551615',
  u32: '4294967295',
  real: '0.1',
  nan: '"NaN"',
  flag: 'true',
  bytes: '"é\\""',
  fixed: '"ab"',
  day: '"1969-12-31"',
  nanos: '"1969-12-31 23:59:59.123456"',
  zoned: '"1970-01-01 00:00:01.5"',
  time: '"23:59:59.123456"',
};

test.each(['twin.arrow', 'twin-v1.parquet', 'twin-v2.parquet'])(
  '%s has its nested values spelled exactly',
  async (name) => {
    const members = [...Object.entries(RECORD), ['2', 'null'], ['__proto__', '"\ufeffnull"']];
    const record = (filled: boolean) => `{${members.map(([key, value]) => `"${key}":${filled ? value : null}`)}}`;
    const loaded = await loader.loadFrom(sample(name), { into: await textColumns(name) });
    expect(loaded.lines).toEqual([
      `${record(true)}|{"10":"a","2":null,"10":"b"}|NULL|[[1],[],null,[null,2]]|[{"a":["x","y"],"b":1},null]|[1,2]`,
      'NULL|{}|{"1969-12-31":[1,null]}|[[]]|[{"a":[],"b":null},{"a":null,"b":2}]|[null,4]',
      `${record(false)}|NULL|{}|NULL|[]|[5,6]`,
    ]);
    expect(loaded.notes).toEqual([expect.stringContaining('column record count nanoseconds')]);
  },
);

test.each(['v1', 'v2'])("DuckDB's nested values load across the slices of a row group, in %s", async (version) => {
  const item = `CASE WHEN (i + n) % 7 > 0 THEN {'n': (hash(i, n) >> 1)::BIGINT, 'm': MAP {'k' || n: [i % 3]},
    's': CASE WHEN n <> 1 THEN repeat(md5((i + n)::TEXT), 8) END} END`;
  const rows = `SELECT i, CASE WHEN i % 11 > 0 THEN [${item} FOR n IN range(i % 5)] END AS v FROM range(16000) AS r (i)`;
  const path = loader.path('nested.parquet');
  await oracle.run(`COPY (${rows}) TO '${path}' (PARQUET_VERSION ${version})`);
  const { table } = await loader.loadFrom(path);
  const expected = await oracle.rows(`SELECT i, to_json(v) FROM '${path}'`);
  expectSameRows(await loader.db.query(`SELECT i, v::TEXT FROM ${table}`), expected, version, true);
});

test('a damaged nested column loads or is refused, but never crashes', async () => {
  const intact = readFileSync(sample('twin-v1.parquet'));
  for (let at = 8; at < intact.length; at += 97) {
    const damaged = Buffer.from(intact);
    damaged[at] ^= 0x55;
    await loader.load(damaged).catch((error) => expect(error, error.stack).toBeInstanceOf(BitloomError));
  }
});

test.each([
  ['nested-binary.parquet', []],
  ['type-nested-binary.arrow', ['{"hash":"ok"}']],
])('nested bytes that are not text are hexadecimal in JSON, and a bad row in TEXT, in %s', async (name, good) => {
  const into = await textColumns(name);
  expect((await loader.loadFrom(sample(name))).lines[0]).toMatch(/"\\\\x[\da-f]+"/);
  expect(await failure(loader.loadFrom(sample(name), { into }))).toMatchObject({
    line: 1,
    column: 's',
    sqlState: '22021',
  });
  expect((await loader.loadFrom(sample(name), { into, rejects: loader.path('rejects.csv') })).lines).toEqual(good);
});

test("a Parquet page's checksum is verified", async () => {
  expect((await loader.loadFrom(sample('crc-good.parquet'))).lines).toEqual(['1000', '2000', '3000']);
  expect((await failure(loader.loadFrom(sample('crc-flipped.parquet')))).message).toMatch(/amount.*checksum/);
});

test('an Arrow file with a list and no batches has no rows', async () => {
  expect(await loader.loadFrom(sample('empty-list.feather'))).toMatchObject({
    schema: 'a BIGINT, tags TEXT[]',
    rows: 0,
  });
});

test('a decimal of over 38 digits keeps its value, unless the table asks for rounding', async () => {
  expect(await loader.loadFrom(sample('decimal76.parquet'))).toMatchObject({
    schema: 'c DECIMAL(38,18)',
    lines: ['1.100000000000000000'],
  });
  const third = sample('type-third.arrow');
  expect((await failure(loader.loadFrom(third))).message).toContain('more decimals than DECIMAL(38,18)');
  expect((await loader.loadFrom(third, { into: 'c DECIMAL(5,2)' })).lines).toEqual(['0.33']);
  expect((await loader.loadFrom(third, { into: 'c TEXT' })).lines).toEqual([`0.${'3'.repeat(38)}`]);
});

test.each([
  ['type-list-view.arrow', 'type ListView'],
  ['type-runs.arrows', 'type RunEndEncoded'],
  ['type-version-1.feather', 'Feather version 1'],
])('%s is refused by name', async (name, what) => {
  expect(await failure(loader.loadFrom(sample(name)))).toMatchObject({
    code: 'unsupported',
    message: expect.stringContaining(what),
  });
});

test.each([
  ['SELECT sum(n) AS s FROM @', 128],
  ['SELECT sum(n) * 2 AS s FROM @ GROUP BY n ORDER BY 1', 128],
  ['SELECT sum(n) AS s FROM @ WHERE n = 0 GROUP BY n', 128],
  ['SELECT sum(n) AS s FROM @ UNION ALL SELECT sum(-n) FROM @', 128],
  ['SELECT huge AS s FROM @', 256],
  ['SELECT sum(n) AS s FROM @ UNION ALL SELECT huge FROM @', 256],
])('%s is exported as a decimal of %i bits, and comes back a LARGEINT', async (query, bits) => {
  const table = await loader.table('n BIGINT, huge LARGEINT');
  await loader.db.query(`INSERT INTO ${table} VALUES (9223372036854775807, 1), (9223372036854775806, -${10n ** 38n})`);
  const sql = query.replaceAll('@', table);
  const expected = await lines(loader.db, sql);
  const [arrow, parquet] = [loader.path('sums.arrow'), loader.path('sums.parquet')];
  for (const path of [arrow, parquet]) {
    await loader.db.export(sql, path);
    expect(await loader.loadFrom(path)).toMatchObject({ schema: 's LARGEINT', lines: expected });
  }
  expect(tableFromIPC(readFileSync(arrow)).schema.fields[0].type.bitWidth).toBe(bits);
  const stored = await oracle.rows(`SELECT type_length FROM parquet_schema('${parquet}') WHERE name = 's'`);
  expect(stored).toEqual([[String(bits / 8)]]);
});
