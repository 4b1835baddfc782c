// Exports large enough to be lent to the workers, checked against DuckDB and the Arrow library.
import { readFileSync, statSync } from 'node:fs';
import * as arrow from 'apache-arrow';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { lines, Sandbox } from '../support/databases.js';
import { Oracle } from '../support/duckdb.js';
import { Loader } from './support.js';

const ROWS = 140_000;
const COLUMNS = {
  n: 'i::INT',
  id: '(CASE WHEN i % 9 > 0 THEN (hash(i) >> (1 + i % 14))::BIGINT >> (i % 2 * 32) << (i % 2 * 32) END) * (1 - i % 3)',
  spread: 'nullif(i % 10, 0) * 4294967296',
  small: '(i % 251 - 125)::TINYINT',
  price: '((i * 7919 % 100003 - 50000) / 100)::DECIMAL(9,2)',
  huge: '(hash(i)::HUGEINT * (1 - i % 3) * 1000)::DECIMAL(30,2)',
  x: "CASE WHEN i = 70000 THEN 'NaN'::DOUBLE ELSE hash(i) / 2 ** 56 - 128 END",
  flag: 'CASE WHEN i % 5 > 0 THEN i % 3 = 0 END',
  day: "DATE '1965-01-01' + (i % 3000)::INT",
  taken: "TIMESTAMP '1969-12-31' + to_microseconds(i * 1000003)",
  sensor: "CASE WHEN i % 7 > 0 THEN 'sensor-' || i % 5000 END",
  mode: "CASE WHEN i % 11 > 0 THEN repeat('x', i % 17) END",
  note: "repeat('é', i % 2 * 70) || md5(i::TEXT)[:i % 9 + 1] || '\",'",
};

const loader = new Loader({ segmentRows: 100_000, memoryLimit: 256 * 2 ** 20 });
let oracle: Oracle;

beforeAll(async () => {
  oracle = await Oracle.open();
  const values = Object.entries(COLUMNS).map(([name, expression]) => `${expression} AS ${name}`);
  const path = loader.path('source.parquet');
  await oracle.run(`CREATE TABLE t AS SELECT ${values} FROM range(${ROWS}) AS r (i); COPY t TO '${path}'`);
  await loader.db.load('t', path);
});
afterAll(() => oracle.close());

async function exported(sql: string, format: string): Promise<string> {
  const path = loader.path(`out.${format}`);
  await loader.db.export(sql, path);
  return path;
}

/** A digest of the rows and their order. */
function digest(source: string): Promise<unknown> {
  return oracle.rows(`SELECT count(*), bit_xor(hash(r))::TEXT FROM (SELECT row_number() OVER (), * FROM ${source}) r`);
}

test.each([
  'SELECT * FROM t',
  'SELECT * FROM t WHERE n % 4 = 1 LIMIT 30000 OFFSET 7',
  'SELECT * FROM t ORDER BY n DESC',
  'SELECT * FROM t WHERE n % 5 = 1',
  'SELECT * FROM t WHERE n IN (5, 70001, 99999, 100000, 139998)',
])('DuckDB reads the Parquet of %s', async (sql) => {
  expect(await digest(`'${await exported(sql, 'parquet')}'`)).toEqual(await digest(`(${sql})`));
});

test.each(['csv', 'jsonl'])('DuckDB reads a large %s file', async (format) => {
  // DuckDB reads a JSON number with a fraction as a double, which cannot hold `huge`.
  const columns = Object.keys(COLUMNS).filter((name) => format === 'csv' || name !== 'huge');
  await oracle.run(`CREATE TABLE ${format} AS SELECT ${columns} FROM t LIMIT 0`);
  const options = format === 'csv' ? '(ALLOW_QUOTED_NULLS false)' : '';
  await oracle.run(`COPY ${format} FROM '${await exported(`SELECT ${columns} FROM t`, format)}' ${options}`);
  expect(await digest(format)).toEqual(await digest(`(SELECT ${columns} FROM t)`));
});

test('the Arrow library reads a large file', async () => {
  const path = await exported('SELECT * FROM t', 'arrow');
  const table = arrow.tableFromIPC(readFileSync(path));
  const [[ids, sensors]] = await oracle.rows('SELECT count(*) - count(id), count(*) - count(sensor) FROM t');
  expect(['id', 'sensor'].map((name) => table.getChild(name).nullCount)).toEqual([Number(ids), Number(sensors)]);
  await loader.db.load('again', path);
  expect(await digest(`'${await exported('SELECT * FROM again', 'parquet')}'`)).toEqual(await digest('t'));
});

test("Parquet's statistics bound each row group, and are exact but for long text and NaN", async () => {
  const path = await exported('SELECT * FROM t', 'parquet');
  for (const name of Object.keys(COLUMNS)) {
    const [low, high] = ['min', 'max'].map((end) => `cast_to_type(stats_${end}_value, ${end})`);
    const right =
      name === 'note' ? `${low} <= min AND ${high} > max AND NOT max_is_exact` : `${low} = min AND ${high} = max`;
    const wrong = await oracle.rows(`
      WITH groups AS (
        SELECT *, sum(num_values) OVER (ORDER BY row_group_id) AS stop
        FROM parquet_metadata('${path}') WHERE path_in_schema = '${name}')
      SELECT row_group_id FROM groups, LATERAL (
        SELECT min(${name}) AS min, max(${name}) AS max, count(*) - count(${name}) AS nulls
        FROM t WHERE n >= stop - num_values AND n < stop)
      WHERE (nulls = stats_null_count AND if(max::TEXT = 'nan', stats_max_value IS NULL, ${right})) IS NOT TRUE`);
    expect(wrong, name).toEqual([]);
  }
  for (const filter of ['x > 1000', "note >= repeat('é', 70) || 'f'", 'n = 139999']) {
    const count = (source: string) => oracle.rows(`SELECT count(*) FROM ${source} WHERE ${filter}`);
    expect(await count(`'${path}'`)).toEqual(await count('t'));
  }
});

test('only the Parquet columns that shrink are compressed', async () => {
  const path = await exported('SELECT x, note FROM t', 'parquet');
  const codecs = `SELECT DISTINCT path_in_schema, compression FROM parquet_metadata('${path}') ORDER BY 1`;
  expect(await oracle.rows(codecs)).toEqual([
    ['note', 'SNAPPY'],
    ['x', 'UNCOMPRESSED'],
  ]);
});

test('COPY TO reports its bytes, and ends at the total that it expects', async () => {
  const reports = [];
  const path = loader.path('watched.csv');
  await loader.db.query(`COPY t TO '${path}'`, [], { onProgress: (progress) => reports.push(progress) });
  const { size } = statSync(path);
  expect(reports[0].totalBytes).toBeGreaterThan(size / 2);
  expect(reports.at(-1)).toEqual({ bytes: size, totalBytes: size, rows: ROWS });
});

test('an export that fails or is left half read gives its memory back', async () => {
  for (let i = 0; i < 12; i++) {
    const cursor = await loader.db.cursor('SELECT * FROM t');
    for await (const _ of cursor.encode('arrows')) break;
  }
  await expect(exported('SELECT *, 1 / (n - 139000) FROM t', 'arrow')).rejects.toThrow('division by zero');
  expect(await lines(loader.db, 'SELECT count(DISTINCT note) > 0 FROM t')).toEqual(['true']);
});

test("a segment's short last page does not make the next wave outgrow the memory limit", async () => {
  const box = new Sandbox();
  const db = await box.open({ threads: 2, segmentRows: 2 * 65_536 + 1, memoryLimit: 48 * 2 ** 20 });
  try {
    await db.query(`CREATE TABLE t AS SELECT repeat('x', 150) || n AS x FROM generate_series(1, 400000) AS s (n)`);
    expect(await db.export('SELECT * FROM t', box.path('out.parquet'))).toBe(400_000);
  } finally {
    await box.remove();
  }
});
