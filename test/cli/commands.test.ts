import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { open } from '../../dist/index.js';
import { CLI, commandLine, runCommand } from './run.js';

const { path, start, bitloom, inNewProcess } = commandLine();
const values = async (db, sql) => (await bitloom(['sql', db, sql, '--format', 'csv', '--no-header'])).stdout.trim();
const TRIPS = 'city,zip,fare\nOslo,00501,17.50\nLima,15001,4.25\n';

beforeAll(async () => {
  expect(await bitloom(['tpch', 'generate', '--scale', '0.005', 'data'])).toMatchObject({ status: 0, stdout: '' });
  expect(await bitloom(['load', 'shop.db', 'lineitem', 'data/lineitem.tbl'])).toMatchObject({ status: 0, stdout: '' });
  const indexed = await inNewProcess(['sql', 'shop.db', 'CREATE INDEX supp ON lineitem (l_suppkey) USING BITMAP']);
  expect(indexed).toEqual({ status: 0, stdout: '', stderr: '' });
});

test('a failed load leaves no new database, and keeps one that was there', async () => {
  expect((await bitloom(['load', 'made/new.db', 't'], 'day\n03/04/2024\n')).status).toBe(1);
  expect(existsSync(path('made'))).toBe(false);
  await (await open(path('empty.db'))).close();
  expect((await bitloom(['load', 'empty.db', 't', 'missing.csv'])).status).toBe(1);
  expect(readdirSync(path('empty.db'))).not.toEqual([]);
});

describe('sql', () => {
  test('counts as the file does, once the index it waited for is ready', async () => {
    const lines = readFileSync(path('data/lineitem.tbl'), 'utf8').split('\n');
    const expected = lines.filter((line) => line.split('|')[2] === '7').length;
    expect(await values('shop.db', 'SELECT count(*) FROM lineitem WHERE l_suppkey = 7')).toBe(String(expected));
    expect(await values('shop.db', 'SHOW ALTER TABLE COLUMN')).toContain('FINISHED');
  });

  test('takes statements from arguments, a file or standard input', async () => {
    const script = '\ufeffSELECT 1 AS a; -- one\nSELECT 2 AS b';
    writeFileSync(path('script.sql'), script);
    const run = (args) => bitloom(['sql', 'shop.db', '--format', 'csv', ...args]);
    const results = [
      await run(['SELECT 1 AS a -- one', 'SELECT 2 AS b;']),
      await run(['--file', 'script.sql']),
      await inNewProcess(['sql', 'shop.db', '--format', 'csv'], script),
    ];
    expect(results.map(({ stdout }) => stdout)).toEqual(Array(3).fill('a\n1\nb\n2\n'));
  });

  test('prints an aligned table by default, with control characters escaped', async () => {
    const { stdout } = await bitloom(['sql', 'shop.db', "SELECT 12.50 AS n, NULL AS missing, '\u001b[2J' AS text"]);
    expect(stdout).toBe('    n │ missing │ text\n──────┼─────────┼──────────\n12.50 │ NULL    │ \\u001b[2J\n');
  });

  test('streams every row of a table to a pipe, unless told a limit', async () => {
    const lineCount = async (...args) =>
      (await bitloom(['sql', 'shop.db', 'SELECT * FROM generate_series(1, 40000)', ...args])).stdout.split('\n')
        .length - 3;
    expect([await lineCount(), await lineCount('--max-rows', '20000')]).toEqual([40_000, 20_000]);
  });

  const someRows = (table) =>
    `SELECT l_orderkey, l_tax, l_shipdate, l_shipmode FROM ${table} ORDER BY 1, 2, 3, 4 LIMIT 50`;
  const expectCopied = async (table) =>
    expect(await values('copy.db', someRows(table))).toBe(await values('shop.db', someRows('lineitem')));

  test.each(['csv', 'tsv', 'json', 'jsonl', 'arrow', 'parquet'])('%s output can be loaded', async (format) => {
    const { bytes } = await runCommand(path('.'), ['sql', 'shop.db', someRows('lineitem'), '--format', format]);
    expect(await bitloom(['load', 'copy.db', `${format}_copy`], bytes)).toMatchObject({ status: 0 });
    await expectCopied(`${format}_copy`);
  });

  test('binary output can be piped into a load', async () => {
    const pipe = '"$0" "$1" sql shop.db "$2" --format parquet | "$0" "$1" load copy.db piped';
    const { ended } = start('bash', ['-o', 'pipefail', '-c', pipe, process.execPath, CLI, someRows('lineitem')]);
    expect(await ended).toMatchObject({ status: 0 });
    await expectCopied('piped');
  });

  test('a closed pipe ends the output quietly, and later writes still happen', async () => {
    const script = 'SELECT * FROM generate_series(1, 3000000); CREATE TABLE made (a INT)';
    const { child, ended } = start(process.execPath, [CLI, 'sql', 'piped.db', script, '--format', 'csv']);
    child.stdout.once('data', () => child.stdout.destroy());
    expect(await ended).toMatchObject({ status: 0, stderr: '' });
    expect(await values('piped.db', 'SELECT count(*) FROM made')).toBe('0');
  });

  test('help ends quietly at a closed pipe', async () => {
    const { child, ended } = start(process.execPath, [CLI, 'serve', '--help']);
    child.stdout.destroy();
    expect(await ended).toMatchObject({ status: 0, stderr: '' });
  });

  test('points at the fault in a later statement', async () => {
    const { status, stderr } = await inNewProcess([
      'sql',
      'shop.db',
      'SELECT 1;\nSELECT 2; SELECT l_supkey FROM lineitem',
    ]);
    const [message, line, pointer] = stderr.split('\n');
    expect(status).toBe(1);
    expect(message).toContain('l_suppkey');
    expect(line).toContain('line 2');
    expect(line.slice(pointer.indexOf('^'))).toMatch(/^l_supkey/);
  });

  test('neither a syntax error nor a read creates a database', async () => {
    expect((await bitloom(['sql', 'none.db', 'CREATE TABLE t (a INT); SELEC 1'])).status).toBe(1);
    expect((await bitloom(['sql', 'none.db', 'SHOW TABLES'])).status).toBe(1);
    expect(existsSync(path('none.db'))).toBe(false);
  });

  test('a transaction left open fails and is rolled back', async () => {
    const { status, stderr } = await bitloom([
      'sql',
      'open.db',
      'CREATE TABLE t (a INT); BEGIN; INSERT INTO t VALUES (1)',
    ]);
    expect([status, stderr]).toEqual([1, expect.stringContaining('rolled back')]);
    expect(await values('open.db', 'SELECT count(*) FROM t')).toBe('0');
  });

  test('reads and snapshots work beside a writer, and writes are refused', async () => {
    const db = await open(path('live.db'));
    await db.query('CREATE TABLE t (a INT); INSERT INTO t VALUES (1), (2)');
    expect(await values('live.db', 'SELECT sum(a) FROM t')).toBe('3');
    expect((await inNewProcess(['sql', 'live.db', 'DELETE FROM t'])).status).toBe(1);
    const temporary = 'CREATE TEMP TABLE mine AS SELECT a FROM t; INSERT INTO mine VALUES (4)';
    expect(await values('live.db', `${temporary}; SELECT sum(a) FROM mine`)).toMatch(/7$/);
    const { stderr } = await bitloom(['sql', 'live.db', 'DELETE FROM t']);
    expect((await bitloom(['sql', 'live.db', `${temporary}; DELETE FROM t`])).stderr).toContain(stderr);
    expect((await inNewProcess(['snapshot', 'live.db', 'backup.db'])).status).toBe(0);
    await db.query('DELETE FROM t');
    await db.close();
    expect(await values('backup.db', 'SELECT sum(a) FROM t')).toBe('3');
  });
});

describe('load', () => {
  test('creates a table with its indexes, shows the schema, and adds gzipped standard input', async () => {
    writeFileSync(path('trips.csv'), TRIPS);
    const { stderr } = await bitloom(['load', 'my.db', 'trips', 'trips.csv', '--index', 'city,zip']);
    expect(stderr).toMatch(/zip +TEXT\n +fare +DECIMAL.*Loaded 2 rows/s);
    expect((await bitloom(['load', 'my.db', 'trips'], gzipSync(TRIPS))).stderr).toMatch(/^Loaded 2 rows/);
    const [table] = JSON.parse((await bitloom(['info', 'my.db', '--json'])).stdout);
    expect(table).toMatchObject({ rows: 4, indexes: [{ column: 'city' }, { column: 'zip' }] });
  });

  test('a bad row fails the load, or is set aside', async () => {
    writeFileSync(path('bad.csv'), 'a\n1\nseven\n3\n');
    await bitloom(['sql', 'bad.db', 'CREATE TABLE t (a INT)']);
    expect(await bitloom(['load', 'bad.db', 't', 'bad.csv'])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/bad\.csv.*3.*seven/),
    });
    expect((await bitloom(['load', 'bad.db', 't', 'bad.csv', '--rejects', 'rejects.csv'])).stderr).toContain(
      'Set 1 row aside',
    );
    expect(await values('bad.db', 'SELECT sum(a) FROM t')).toBe('4');
  });

  test('a column that the table lacks fails the load, or is dropped', async () => {
    await bitloom(['sql', 'narrow.db', 'CREATE TABLE t (fare DECIMAL(5,2), city TEXT)']);
    expect((await bitloom(['load', 'narrow.db', 't'], TRIPS)).stderr).toContain('--ignore-unknown');
    await bitloom(['load', 'narrow.db', 't', '--ignore-unknown'], TRIPS);
    expect(await values('narrow.db', 'SELECT sum(fare) FROM t')).toBe('21.75');
  });

  test('passes on the options that settle an ambiguous file', async () => {
    const options = [
      '--delimiter',
      'tab',
      '--no-header',
      '--date-order',
      'dmy',
      '--decimal',
      ',',
      '--null',
      'n/a',
      '--null',
      '?',
    ];
    await bitloom(['load', 'options.db', 't', ...options], '03/04/2024\t1,500\tn/a\t?\n');
    expect(await values('options.db', 'SELECT * FROM t')).toBe('2024-04-03,1.500,,');
  });
});

test('info shows each column and index', async () => {
  const { stdout } = await bitloom(['info', 'shop.db']);
  expect(stdout).toMatch(/^lineitem: [\d,]+ rows.*l_comment +│ VARCHAR\(44\).*supp +│ l_suppkey │ bitmap/s);
});

test('the statements that advise prints can be run', async () => {
  await bitloom(['load', 'advised.db', 'orders', 'data/orders.tbl']);
  const [, statements] = (await bitloom(['advise', 'advised.db', 'orders'])).stdout.split('bitloom sql:');
  expect(await bitloom(['sql', 'advised.db'], statements)).toMatchObject({ status: 0 });
  expect(await values('advised.db', 'SHOW INDEX FROM orders')).toContain('o_orderpriority');
});

test('check passes a sound database, and names a damaged file', async () => {
  expect(await bitloom(['check', 'shop.db'])).toMatchObject({ status: 0, stdout: 'ok\n' });
  cpSync(path('shop.db'), path('damaged.db'), { recursive: true });
  const files = readdirSync(path('damaged.db'), { recursive: true }).map((name) => join('damaged.db', name));
  const [largest] = files.sort((a, b) => statSync(path(b)).size - statSync(path(a)).size);
  const bytes = readFileSync(path(largest));
  bytes[bytes.length >> 1] ^= 1;
  writeFileSync(path(largest), bytes);
  expect(await bitloom(['check', 'damaged.db'])).toMatchObject({ status: 1, stdout: expect.stringContaining(largest) });
});

test.each([
  [2, []],
  [2, ['sequel']],
  [2, ['load', 'shop.db']],
  [2, ['sql', 'shop.db', 'SELECT 1', '--format', 'xml']],
  [2, ['sql', 'shop.db', 'SELECT 1', '--file', 'script.sql']],
  [2, ['sql', 'shop.db', 'SELECT 1', '--memory-limit', 'lots']],
  [2, ['tpch', 'generate', 'data', '--scale', '0']],
  [1, ['sql', 'shop.db', '--file', 'missing.sql']],
  [1, ['load', 'shop.db', 't', 'missing.csv']],
  [1, ['info', 'missing.db']],
])('exits with %i and a plain message for %j', async (status, args) => {
  const result = await bitloom(args);
  expect(result).toMatchObject({ status, stdout: '', stderr: expect.stringMatching(/error: |Usage/) });
  expect(result.stderr).not.toContain('    at ');
});

test('COPY reads standard input and writes standard output', async () => {
  const copy = 'CREATE TABLE c (a INT, b TEXT); COPY c FROM STDIN CSV HEADER; COPY c TO STDOUT';
  expect(await inNewProcess(['sql', 'copy.db', copy], 'a,b\n1,\n')).toMatchObject({ status: 0, stdout: '1\t\\N\n' });
  const fromScript = await bitloom(['sql', 'copy.db'], 'COPY c FROM STDIN');
  expect(fromScript).toMatchObject({ status: 1, stderr: expect.stringContaining('piped to standard input') });
});
