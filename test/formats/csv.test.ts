import { createReadStream, readFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { failure, lines, sandbox } from '../support/databases.js';
import { inChunks, Loader, manyLines } from './support.js';

const loader = new Loader({ segmentRows: 7000 });

const DEFINITION = 'id BIGINT, name TEXT, price DECIMAL(18,2), day DATE, ok BOOLEAN';
const PLAIN = 'id,name,price,day,ok\n1,"Zoë, A",1234.50,2024-03-14,true\n2,Bob,-7.25,2024-04-03,false\n';
const ROWS = ['1|Zoë, A|1234.50|2024-03-14|true', '2|Bob|-7.25|2024-04-03|false'];

describe.each([undefined, DEFINITION])('the same data gives the same table (%s)', (into) => {
  test.each([
    ['plain', PLAIN],
    ['a byte order mark', `\ufeff${PLAIN}`],
    ['CRLF', PLAIN.replaceAll('\n', '\r\n')],
    ['CR', PLAIN.replaceAll('\n', '\r')],
    ['no last line end', PLAIN.trim()],
    ['blank rows', `\n${PLAIN.replace('\n2', '\n\n  \n,,,,\n2')}\n\n`],
    ['a title', `Sales, by day\n\n${PLAIN}`],
    ['a padded title', `Sales,,,,\nExported:,today,,,\n,,,,\n${PLAIN}`],
    ['trailing delimiters', PLAIN.replaceAll('\n', ',\n')],
    [
      'spaces',
      'id , name, price, day, ok\n 1 , "Zoë, A" , 1234.50, 2024-03-14, true\n2,  Bob , -7.25, 2024-04-03, false\n',
    ],
    ['tabs', 'id\tname\tprice\tday\tok\n1\tZoë, A\t1234.50\t2024-03-14\tTRUE\n2\tBob\t-7.25\t2024-04-03\tFALSE\n'],
    ['German', 'id;name;price;day;ok\n1;Zoë, A;1.234,50;14.03.2024;Y\n2;Bob;-7,25;03.04.2024;N\n'],
    ['American', 'sep=|\nid|name|price|day|ok\n1|Zoë, A|1,234.50|3/14/24|yes\n2|Bob|\u22127.25|April 3, 2024|no\n'],
    [
      'all quoted',
      '"id","name","price","day","ok"\n"1","Zoë, A","1234.50","2024-03-14","t"\n"2","Bob","-7.25","2024-04-03","f"\n',
    ],
    ['accountants', PLAIN.replace('-7.25', '(7.25)').replace('1234', '１２３４')],
    ['gzip', gzipSync(PLAIN)],
  ])('%s', async (_, content) => {
    expect(await loader.load(content, { into })).toMatchObject({ schema: DEFINITION, lines: ROWS });
  });
});

test.each([
  ['00501 10001', 'TEXT'],
  ['+4915112345678 12', 'TEXT'],
  ['9007199254740993 -9223372036854775808', 'BIGINT'],
  ['9223372036854775808 1', 'LARGEINT'],
  [`${'9'.repeat(40)} 1`, 'TEXT'],
  ['12345678901234567.89 1.50', 'DECIMAL(38,2)'],
  ['0.12345678901234567 0.00000000000000001', 'DECIMAL(38,17)'],
  ['0.30000000000000004 1e-05 NaN', 'DOUBLE'],
  ['(212) (415)', 'TEXT'],
  ['F F', 'TEXT'],
  ['1.2.10 2.3.11', 'TEXT'],
  ['2024-01-01T00:00:00.123456789 2024-01-01T00:00:00', 'TEXT'],
  ['12 N/A', 'TEXT'],
])('inference keeps %s, as %s', async (values, type) => {
  const loaded = await loader.load(`v\n${values.replaceAll(' ', '\n')}\n`);
  expect(loaded).toMatchObject({ schema: `v ${type}`, lines: values.split(' ') });
});

test.each([
  ['1.50', 'oops', 'TEXT', '1.50', 'oops'],
  ['7', '007', 'TEXT', '7', '007'],
  ['7', '0.125', 'DECIMAL(18,3)', '7.000', '0.125'],
  ['1.5', '1.25', 'DECIMAL(18,2)', '1.50', '1.25'],
  ['7', '1e+300', 'DOUBLE', '7', '1e+300'],
  ['1e+300', '9007199254740993', 'TEXT', '1e+300', '9007199254740993'],
  ['', '5', 'BIGINT', 'NULL', '5'],
  ['2024-01-02', '2024-01-02 03:04', 'TIMESTAMP', '2024-01-02 00:00:00', '2024-01-02 03:04:00'],
  ['03/04/2024', '13/04/2024', 'DATE', '2024-04-03', '2024-04-13'],
])('after many rows of %j, a late %s widens the column', async (early, late, type, first, last) => {
  const content = Buffer.from(`id,v\n${manyLines((row) => `${row},${early}`)}-1,${late}\n`);
  const loaded = await loader.loadFrom(inChunks(content, 50_000));
  expect([loaded.schema, loaded.rows]).toEqual([`id BIGINT, v ${type}`, 30_001]);
  expect([loaded.lines[0], loaded.lines.at(-1)]).toEqual([`0|${first}`, `-1|${last}`]);
});

test('a long stream is spooled, read again, and kept in order in full segments', async () => {
  const body = manyLines((row) => `${row},1.50,"line\n${'x'.repeat(row % 200)}"`, 60_000);
  const table = await loader.table();
  const progress = [];
  const source = inChunks(Buffer.from(`id,v,note\n${body}60000,late,\n`), 65_536);
  const { notes } = await loader.db.load(table, source, { onProgress: ({ rows }) => progress.push(rows) });
  const { rows } = await loader.db.query(`SELECT id, v FROM ${table}`);
  expect(rows.findIndex((row, i) => row.id !== BigInt(i) || row.v !== '1.50')).toBe(60_000);
  expect(notes).toEqual(['column v is TEXT because of "late" in the input, line 120002']);
  expect(progress.at(-1)).toBe(60_001);
});

describe.each([undefined, 'a DATE, b DECIMAL(18,3)'])('what is ambiguous (%s)', (into) => {
  test('names its option', async () => {
    const dates = await failure(loader.load('a,b\n03/04/2024,1\n', { into }));
    expect(dates).toMatchObject({
      code: 'data',
      line: 2,
      column: 'a',
      message: expect.stringContaining('--date-order'),
    });
    const numbers = await failure(loader.load('a;b\n2024-01-01;1.234\n', { into }));
    expect(numbers.message).toMatch(/"1.234" is ambiguous.*--decimal/);
    const late = `a,b\n${manyLines(() => '2024-01-01,1')}03/04/2024,1\n`;
    expect(await failure(loader.load(late, { into }))).toMatchObject({ line: 30_002, column: 'a' });
  });

  test('is settled by its option', async () => {
    const loaded = await loader.load('a;b\n03/04/2024;1,234\n', { into, dateOrder: 'dmy', decimal: ',' });
    expect(loaded.lines).toEqual(['2024-04-03|1.234']);
  });
});

test("another column's dates settle the order", async () => {
  expect((await loader.load('a,b\n03/04/2024,25/12/2024\n')).lines).toEqual(['2024-04-03|2024-12-25']);
});

test('a word above numbers is pointed out', async () => {
  expect((await loader.load('weight\nkg\n12\n')).notes).toEqual([
    expect.stringMatching(/TEXT because of "kg".*line 2/),
  ]);
});

test('times with a zone are moved to UTC in a TIMESTAMP column', async () => {
  const { lines: rows, notes } = await loader.load('at\n2024-01-01T00:30:00+02:00\n2024-01-01T00:30:00Z\n', {
    into: 'at TIMESTAMP',
  });
  expect([rows, notes.length]).toEqual([['2023-12-31 22:30:00', '2024-01-01 00:30:00'], 1]);
});

test('a header matches in any order and case, and missing columns take their defaults', async () => {
  const into = "order_id INT, note VARCHAR(3) DEFAULT 'n/a', total INT";
  expect((await loader.load('TOTAL,Order ID\n5,1\n', { into })).lines).toEqual(['1|n/a|5']);
  expect((await loader.load('1,äöü,5\n', { into })).lines).toEqual(['1|äöü|5']);
  expect((await loader.load('5,1\n', { into, columns: ['total', 'order_id'] })).lines).toEqual(['1|n/a|5']);
  expect((await failure(loader.load('totl,order_id\n5,1\n', { into }))).message).toContain('did you mean "total"');
  expect((await loader.load('x,order_id\n5,1\n', { into, ignoreUnknown: true })).lines).toEqual(['1|n/a|NULL']);
});

test.each([
  ['1,2\n3,4\n', 'column1 BIGINT, column2 BIGINT', 2],
  ['country,2023,2024\nPeru,1,2\n', 'country TEXT, 2023 BIGINT, 2024 BIGINT', 1],
  [',a,A\n0,1,2\n', 'column1 BIGINT, a BIGINT, A_2 BIGINT', 1],
  ['a,b\n', 'a TEXT, b TEXT', 0],
  ['name\nSmith; John\nDoe\n', 'name TEXT', 2],
  ['a,b\n"say \\"hi\\"",2\n', 'a TEXT, b BIGINT', 1],
])('the columns of %j', async (content, schema, rows) => {
  expect(await loader.load(content)).toMatchObject({ schema, rows });
});

test('the content decides the delimiter, whatever the name', async () => {
  expect((await loader.load(PLAIN, { name: 'data.tsv' })).lines).toEqual(ROWS);
});

test('several files make one table', async () => {
  const files = [
    loader.file('a.csv', 'id,x\n1,2\n'),
    loader.file('b.tsv', 'Y\tX\nb\t2.5\n'),
    loader.file('c.jsonl', '{"id":3}'),
  ];
  expect(await loader.loadFrom(files)).toMatchObject({
    schema: 'id BIGINT, x DECIMAL(18,1), Y TEXT',
    lines: ['1|2.0|NULL', 'NULL|2.5|b', '3|NULL|NULL'],
  });
});

test('only a .tbl file with the name and field count of a TPC-H table gets its schema', async () => {
  const stream = (content: string, path: string) => Object.assign(new PassThrough().end(content), { path });
  const standard = await loader.loadFrom(stream('0|AFRICA| lar deposits |\n', 'data/region.tbl'));
  expect(standard.schema).toMatch(/^r_regionkey INT, r_name VARCHAR\(25\)/);
  expect(standard.lines).toEqual(['0|AFRICA| lar deposits ']);
  expect((await loader.loadFrom(stream('0|AFRICA|\n', 'region.tbl'))).schema).toBe('column1 BIGINT, column2 TEXT');
});

test.each([
  ['x,1,a', 'id', '"x" is not a valid INT'],
  ['3000000000,1,a', 'id', '"3000000000" is out of range for INT'],
  ['1.5,1,a', 'id', '"1.5" is not a valid INT'],
  [',1,a', 'id', 'NOT NULL'],
  ['1,N/A,a', 'n', "--null 'N/A'"],
  ['1,1,abcd', 's', '"abcd" is too long for VARCHAR(3)'],
  ['1,1', 's', 'expected 3 fields but found 2'],
  ['1,1,a,b', undefined, 'expected 3 fields but found 4'],
  ['1,1,"a"b', 's', 'text follows a closing quote'],
  ['1,1,"a', 's', 'never closed'],
  ['1,1,\xe9', undefined, '--encoding'],
])('the bad row %s fails the load, with its place', async (row, column, reason) => {
  const table = await loader.table('id INT NOT NULL, n INT, s VARCHAR(3)');
  const file = loader.file('bad.csv', Buffer.from(`id,n,s\n${manyLines(() => '1,2,"\n"', 9000)}${row}\n`, 'latin1'));
  const error = await failure(loader.db.load(table, file));
  expect([error.file, error.line, error.column]).toEqual([file, 18_002, column]);
  expect(error.message).toContain(reason);
  expect(await lines(loader.db, `SELECT count(*) FROM ${table}`)).toEqual(['0']);
});

test('rejects keep bad rows with their reasons, and are no evidence of a type', async () => {
  const rejects = loader.path('rejects.csv');
  const loaded = await loader.load('a,b\n1,2\n"x ""y""",3,4\n5,6\n', { rejects });
  expect(loaded).toMatchObject({ schema: 'a BIGINT, b BIGINT', lines: ['1|2', '5|6'], rejected: 1 });
  expect((await loader.loadFrom(rejects)).lines[0]).toMatch(/\|3\|NULL\|expected 2 fields.*\|"x ""y""",3,4$/);
  const before = readFileSync(rejects);
  expect((await failure(loader.loadFrom(rejects, { rejects }))).code).toBe('invalid');
  expect(readFileSync(rejects)).toEqual(before);
});

test('text in another encoding needs its name', async () => {
  const windows = Buffer.from('name\n\x80 caf\xe9\n', 'latin1');
  expect((await loader.load(windows, { encoding: 'windows-1252' })).lines).toEqual(['€ café']);
  for (const content of [Buffer.from('\ufeffa,b\n1,é\n', 'utf16le'), Buffer.from('a,b\n1,é\n', 'utf16le')]) {
    expect((await failure(loader.load(content))).message).toContain('--encoding');
    expect((await loader.load(content, { encoding: 'utf-16le' })).lines).toEqual(['1|é']);
  }
});

test("PostgreSQL's text format", async () => {
  const content = '1\ta\\tb\\\\\\101\\x42\n2\t\\N\n3\t\n4\t\\\\N\n\\.\n';
  const loaded = await loader.load(content, { into: 'a INT, b TEXT', format: 'text', strict: true });
  expect(loaded.lines).toEqual(['1|a\tb\\AB', '2|NULL', '3|', '4|\\N']);
});

test.each([
  ['a missing file', () => loader.loadFrom(loader.path('none.csv')), 'not_found', 'does not exist'],
  [
    'a stream that fails at once',
    () => loader.db.load('none', [loader.file('a.csv', PLAIN), createReadStream(loader.path('none.csv'))]),
    'not_found',
    'does not exist',
  ],
  ['an empty file', () => loader.load(''), 'data', 'is empty'],
  ['a cut gzip file', () => loader.load(gzipSync(PLAIN).subarray(0, 40)), 'data', 'gzip'],
  ['a workbook', () => loader.load('PK\x03\x04'), 'unsupported', 'Excel'],
  ['too many columns', () => loader.load(`${'a,'.repeat(5000)}\n`), 'limit', '4096'],
  ['a misspelt option', () => loader.load(PLAIN, { delimeter: ';' }), 'invalid', 'delimiter'],
])('%s is refused', async (_, load, code, reason) => {
  expect(await failure(load())).toMatchObject({ code, message: expect.stringContaining(reason) });
});

test('an open quote in an endless stream is refused at the limit', async () => {
  async function* endless() {
    yield 'a,b\n1,2\n3,"';
    for (const more = Buffer.alloc(1 << 20, 'x'); ; ) yield more;
  }
  expect(await failure(loader.loadFrom(endless(), { into: 'a INT, b TEXT' }))).toMatchObject({
    code: 'limit',
    line: 3,
  });
});

test('a load can be cancelled, even while its stream is silent', async () => {
  const table = await loader.table();
  const stream = new PassThrough();
  stream.write(`a,b\n${manyLines((row) => `${row},1`)}`);
  expect((await failure(loader.db.load(table, stream, { signal: AbortSignal.timeout(100) }))).code).toBe('cancelled');
  expect((await failure(loader.db.query(`SELECT * FROM ${table}`))).code).toBe('not_found');
});

test('the last row of a key wins, across segments', async () => {
  const table = await loader.table();
  await loader.db.query(`CREATE TABLE ${table} (k INT, v INT) UNIQUE KEY (k)`);
  await loader.db.load(
    table,
    loader.file(
      'keys.csv',
      manyLines((row) => `${row % 2},${row}`),
    ),
  );
  expect(await lines(loader.db, `SELECT * FROM ${table} ORDER BY k`)).toEqual(['0|29998', '1|29999']);
});

test.each(['1;a;\n2;b;\n', '1\ta\t\n2\tb\t\n', '"1"|"a"|""\n"2"|"b"|""\n'])('a .tbl file saved as %j', async (text) => {
  expect(await loader.load(text, { name: 'data.tbl' })).toMatchObject({
    schema: 'column1 BIGINT, column2 TEXT',
    lines: ['1|a', '2|b'],
  });
});

test("rejects cannot go into the database's directory", async () => {
  const box = sandbox();
  const db = await box.open();
  const load = db.load('t', loader.file('data.csv', 'a\n1\n'), { rejects: box.path('test.db/bad.csv') });
  expect((await failure(load)).message).toContain('own directory');
});

test.each([
  ['a title', 'Regions\nExported today\n\n0|AFRICA| lar |\n1|ASIA|ges|\n'],
  ['a padded title', 'Regions|||\n0|AFRICA| lar |\n1|ASIA|ges|\n'],
  ['a space after each delimiter', '0| AFRICA|  lar | \n1| ASIA| ges|\n'],
  ['semicolons', '0;AFRICA; lar ;\n1;ASIA;ges;\n'],
  ['an extra delimiter', '0|AFRICA| lar ||\n1|ASIA|ges||\n'],
])('a .tbl file with %s gives the clean table', async (_, text) => {
  const loaded = await loader.loadFrom(Object.assign(new PassThrough().end(text), { path: 'region.tbl' }));
  expect(loaded.schema).toMatch(/^r_regionkey INT/);
  expect(loaded.lines).toEqual(['0|AFRICA| lar ', '1|ASIA|ges']);
  expect(loaded.notes.join().includes('above the rows')).toBe(text.startsWith('Regions'));
});

test('sparse first rows and leading spaces of a .tbl file are data', async () => {
  expect((await loader.load('a||\nb|2|\n', { name: 'data.tbl' })).rows).toBe(2);
  expect((await loader.load('1; a\n2;b\n', { name: 'data.tbl' })).lines).toEqual(['1| a', '2|b']);
  expect((await loader.load('1| a|\n2| b|\n', { name: 'data.tbl' })).lines).toEqual(['1| a', '2| b']);
});
