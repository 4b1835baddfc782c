import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { open } from '../../src/api/index.js';
import { failure, lines, sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

/** A database, and a way to write files beside it that gives each one's path as a literal. */
async function withFiles(options = {}) {
  const box = sandbox();
  const db = await box.open({ threads: 2, ...options });
  const at = (name: string) => `'${box.path(name)}'`;
  const file = (name: string, content: string | Uint8Array) => {
    writeFileSync(box.path(name), content);
    return at(name);
  };
  return { box, db, at, file };
}

const numbered = (count: number, row: (i: number) => string) =>
  Array.from({ length: count }, (_, i) => row(i)).join('');

async function streamed(db, sql: string) {
  const cursor = await db.cursor(sql);
  let rows = 0;
  for await (const part of cursor) rows += part.rowCount;
  return { rows, types: cursor.columns.map(({ type }) => type) };
}

test("a reader's advice names options as SQL takes them", async () => {
  const { db, file } = await withFiles();
  const advice = async (content: string) =>
    (await failure(db.query(`SELECT * FROM ${file('a.csv', content)}`))).message;
  expect(await advice('day,n\n01/02/2024,1\n')).toContain("pass date_order = 'mdy' or date_order = 'dmy'");
  expect(await advice('a,b\n1,2\n"x"y,3\n')).toContain("pass quote = '' if");
});

describe('Parquet in place', () => {
  test('takes columns from directories named key=value, and skips files by them', async () => {
    const { box, db, at } = await withFiles();
    const oracle = await Oracle.open();
    onTestFinished(() => oracle.close());
    await oracle.run(`COPY (SELECT i, 2023 + i % 2 AS year, ['a/b é', NULL, '07'][1 + i % 3] AS tag, DATE '2024-02-28' + (i % 2)::INT AS day
      FROM range(12) AS t (i)) TO ${at('parts')} (FORMAT parquet, PARTITION_BY (year, tag, day))`);
    const glob = `'${box.path('parts')}/**/*.parquet'`;
    for (const sql of [
      `SELECT * FROM ${glob}`,
      `SELECT i, day + 1 FROM ${glob} WHERE year > 2023 AND (tag IS NULL OR tag = '07')`,
      `SELECT * FROM read_parquet(${glob}, hive_partitioning = false)`,
      `SELECT * FROM read_parquet(${glob}, hive_partitioning = true, filename = true)`,
    ])
      expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
    expect(JSON.stringify((await db.query(`EXPLAIN SELECT i FROM ${glob} WHERE year = 2024`)).rows)).toContain(
      '3 of 6',
    );
  });

  test("gives DuckDB's rows, and passes over the row groups that statistics rule out", async () => {
    const { db, at } = await withFiles();
    const oracle = await Oracle.open();
    onTestFinished(() => oracle.close());
    const path = at('t.parquet');
    await oracle.run(`COPY (SELECT i AS id, (i * 0.01 - 30)::DECIMAL(12,2) AS price, DATE '1969-01-01' + (i // 9)::INT AS day,
      TIMESTAMP '2024-01-01' + to_microseconds(i) AS seen, 'é' || lpad(i::TEXT, 5, '0') AS name, (i + 4294950000)::UINTEGER AS big,
      CASE WHEN i = 5 THEN 'nan'::DOUBLE ELSE i::DOUBLE END AS x, CASE WHEN i <> 3000 THEN i % 7 END AS k
      FROM range(8192) AS t (i)) TO ${path} (ROW_GROUP_SIZE 2048)`);
    await oracle.run(`CREATE TABLE t AS SELECT * FROM ${path}`);
    const groupsRead = {
      'id < 2048': 1,
      'id <= 2048': 2,
      'id = -1': 0,
      'id IN (1, 8000) AND k > 0': 2,
      'id < 5 OR day > DATE $$1971-01-01$$': 2,
      'price = -9.53': 2,
      'price < -29': 1,
      'seen >= TIMESTAMP $$2024-01-01 00:00:00.006143$$': 2,
      'name = $$é04096$$': 1,
      'big > 4294958000': 1,
      'x > 9000': 4,
      'x < 3': 1,
      'k IS NULL': 1,
      'id + 1 < 5': 4,
    };
    for (const [filter, groups] of Object.entries(groupsRead)) {
      const query = (from: string) => `SELECT id, price, day, name, big, k FROM ${from} WHERE ${filter}`;
      expectSameRows(await db.query(query(path)), await oracle.rows(query('t')), filter);
      expect((await lines(db, `EXPLAIN ${query(path)}`)).join(), filter).toContain(`Parts Read: ${groups} of 4`);
    }
    const join = (from: string) =>
      `SELECT a.k, count(*), sum(b.price), max(b.name) FROM ${from} a JOIN ${from} b ON a.id = b.id + 1 GROUP BY 1`;
    expectSameRows(await db.query(join(path)), await oracle.rows(join('t')), 'a join');
  });

  test('reads no page that it does not need', async () => {
    const { db, at, box, file } = await withFiles();
    await db.query(`COPY (SELECT n FROM generate_series(1, 5000) AS s (n)) TO ${at('t.parquet')}`);
    const path = file('damaged.parquet', readFileSync(box.path('t.parquet')).fill(0xff, 5, 200));
    expect(await lines(db, `SELECT count(*) FROM ${path}`)).toEqual(['5000']);
    expect((await failure(db.query(`SELECT sum(n) FROM ${path}`))).message).toContain('damaged.parquet is damaged');
  });
});

describe('text in place', () => {
  test('a late row widens its column, in a result, a stream and a new table', async () => {
    const { db, file } = await withFiles();
    const path = file('t.csv', `n,code,late\n${numbered(20_000, (i) => `${i},1.50,\n`)}0.25,x,7\n`);
    expect(await lines(db, `SELECT sum(n), min(code) FROM ${path}`)).toEqual(['199990000.25|1.50']);
    expect(await lines(db, `SELECT code FROM ${path} WHERE n = 0.25`)).toEqual(['x']);
    expect(await lines(db, `SELECT count(*) FROM ${path} WHERE n = 0.25`)).toEqual(['1']);
    expect(await lines(db, `SELECT count(*) FILTER (WHERE n IN (0.25, 0.5)) FROM ${path}`)).toEqual(['1']);
    expect(await lines(db, `SELECT sum(late) FROM ${path}`)).toEqual(['7']);
    expect(await streamed(db, `SELECT * FROM ${path}`)).toEqual({
      rows: 20_001,
      types: ['DECIMAL(18,2)', 'TEXT', 'BIGINT'],
    });
    expect(await streamed(db, `SELECT max(n) FROM ${path}`)).toEqual({ rows: 1, types: ['DECIMAL(18,2)'] });
    await db.query(`CREATE TABLE t AS SELECT * FROM ${path}; INSERT INTO t SELECT * FROM ${path}`);
    expect(await lines(db, 'SELECT sum(n) FROM t')).toEqual(['399980000.50']);
  });

  test('a late key of JSON is a column', async () => {
    const { db, file } = await withFiles();
    const path = file('t.json', `[${numbered(9000, (i) => `{"n":${i}},\n`)}{"n":1,"late":true}]`);
    expect(await lines(db, `SELECT n FROM ${path} WHERE late`)).toEqual(['1']);
    expect(await lines(db, `SELECT * FROM read_json_auto(${path}) WHERE n = 8999`)).toEqual(['8999|NULL']);
    expect(await lines(db, `SELECT sum(n) FROM read_json(${path}, columns = {n: 'INT'})`)).toEqual(['40495501']);
  });

  test('line ends inside quotes are not taken for the ends of rows', async () => {
    const { db, file } = await withFiles();
    const note = '5,looks like a row\n'.repeat(3000);
    const path = file('t.csv', `n,note\n1,a\n2,b\n${numbered(80, (i) => `${i},"${note}"\n`)}`);
    expect(await lines(db, `SELECT count(*), sum(n) FROM ${path}`)).toEqual(['82|3163']);
  });

  test('columns that are not read are still passed over by the rules of quoting', async () => {
    const { db, file } = await withFiles();
    const path = file('t.csv', 'a,n,b\r\n"x,""1"",y",1,"é\r\n"\r\n,2,\r\n,,\r\n "p,q",4,z\r\n5" nail,8,\t\r\n');
    expect(await lines(db, `SELECT sum(n), count(*) FROM ${path}`)).toEqual(['15|4']);
  });

  test('a bad row is reported by its line, and totals are passed over with a note', async () => {
    const { db, file } = await withFiles();
    const bad = file('bad.csv', `a,b\n${numbered(20_000, (i) => `${i},x\n`)}1,2,3\n`);
    expect((await failure(db.query(`SELECT count(*) FROM ${bad}`))).message).toContain('bad.csv, line 20002');
    const result = await db.query(`SELECT sum(n) FROM ${file('totals.csv', 'k,n\na,1\nb,2\nTotal,3\n')}`);
    expect([result.textRows(), result.notes.join()]).toEqual([[['3']], expect.stringContaining('totals in line 4')]);
    const dates = file('dates.csv', 'day\n01/02/2024\n');
    expect((await failure(db.query(`SELECT * FROM ${dates}`))).message).toContain('ambiguous');
    expect(await lines(db, `SELECT * FROM read_csv(${dates}, date_order = 'dmy')`)).toEqual(['2024-02-01']);
  });

  test('takes options, and refuses others by name', async () => {
    const { db, file } = await withFiles();
    const path = file('t.txt', gzipSync(Buffer.from('007;caf\xe9\n2;NA\n', 'latin1')));
    const read = (more: string) =>
      `SELECT * FROM read_csv(${path}, delim = ';', header := false, encoding => 'latin1', nullstr = ['NA', '-'], ${more})`;
    expect(await lines(db, read("columns = {'n': 'INT', 'w': 'VARCHAR'}"))).toEqual(['7|café', '2|NULL']);
    expect(await lines(db, `${read("names = ['n', 'w'], all_varchar = true")} WHERE n = '2'`)).toEqual(['2|NULL']);
    expect((await failure(db.query(read('ignore_errors = true')))).message).toContain(
      '"ignore_errors" is not supported',
    );
    expect((await failure(db.query(read("types = {'zip': 'INT'}")))).message).toContain('has no column "zip"');
  });
});

test('globs and lists give the union of their columns, in order', async () => {
  const { db, at, file, box } = await withFiles();
  await db.query(`COPY (SELECT 1 AS n, 'p' AS a) TO ${at('part (1).parquet')};
    COPY (SELECT 2.5 AS n, true AS b) TO ${at('part (2).arrow')}`);
  const csv = file('part (3).csv', 'A,n\nc,3\n');
  expect(await lines(db, `SELECT * FROM ${at('part (?).*')}`)).toEqual(['1.0|p|NULL', '2.5|NULL|true', '3.0|c|NULL']);
  expect(await lines(db, `SELECT filename FROM read_csv([${csv}, $1], filename = true)`, [box.path('*.csv')])).toEqual(
    new Array(2).fill(box.path('part (3).csv')),
  );
  expect((await lines(db, `DESCRIBE ${csv}`)).map((row) => row.split('|', 2).join(' '))).toEqual([
    'A TEXT',
    'n BIGINT',
  ]);
  expect((await failure(db.query(`SELECT * FROM ${at('*.json')}`))).message).toContain('no file matches');
});

test('a session without file access cannot read one, by any route', async () => {
  const { db, file, at } = await withFiles();
  const path = file('t.csv', 'n\n1\n');
  await db.query(`CREATE VIEW v AS SELECT * FROM ${path}; CREATE VIEW w AS SELECT * FROM v; CREATE TABLE t (n INT)`);
  expect(await lines(db, 'SELECT * FROM w')).toEqual(['1']);
  const session = db.session({ fileAccess: false });
  for (const sql of [
    `SELECT * FROM ${path}`,
    `SELECT * FROM read_parquet(${at('missing')})`,
    `DESCRIBE ${path}`,
    'DESCRIBE w',
    'EXPLAIN SELECT * FROM w',
    'INSERT INTO t SELECT * FROM w',
    'DELETE FROM t WHERE n IN (SELECT n FROM v)',
    `CREATE VIEW x AS SELECT * FROM ${path}`,
  ])
    expect((await failure(session.query(sql))).sqlState, sql).toBe('42501');
  expect((await failure(session.cursor('SELECT * FROM w'))).sqlState).toBe('42501');
  expect((await failure(session.count('w'))).sqlState).toMatch(/^42(501|809)$/);
});

test(':memory: databases are apart, leave nothing, and clear away what a killed process left', async () => {
  const box = sandbox();
  mkdirSync(box.path('bitloom-memory-killed'));
  utimesSync(box.path('bitloom-memory-killed'), 0, 0);
  const options = { spillDirectory: box.directory };
  const first = await open(':memory:', options);
  await first.query('CREATE TABLE t AS SELECT 1 AS n');
  const [own] = readdirSync(box.directory);
  utimesSync(box.path(own), 0, 0);
  const second = await open(':memory:', options);
  expect([await lines(first, 'SELECT n FROM t'), await lines(second, 'SHOW TABLES')]).toEqual([['1'], []]);
  expect(readdirSync(box.directory)).toContain(own);
  await Promise.all([first.close(), second.close()]);
  expect(readdirSync(box.directory)).toEqual([]);
});
