import { describe, expect, test } from 'vitest';
import { failure, lines } from '../support/databases.js';
import { Loader, manyLines } from './support.js';

const loader = new Loader();
const refusal = async (text: string, options = {}) => (await failure(loader.load(text, options))).message;

describe('rows', () => {
  test.each(['id,qty,side\n1,5,buy,0\n2,6,sell,0\n', 'id;qty\n1;5;buy;0\n2;6;sell;0\n', 'id,qty\n1\n2\n3\n'])(
    'that disagree with the header stop the load: %j',
    async (text) => {
      expect(await refusal(text)).toMatch(/line 2.*expected \d fields.*--delimiter/);
    },
  );

  test('are no title unless something shows it', async () => {
    const text = 'tag\nred\nblue;green\npink;grey\nteal;tan\n';
    const tags = ['red', 'blue;green', 'pink;grey', 'teal;tan'];
    expect(await refusal(text)).toMatch(/line 3: .*--skip 2.*--header/);
    expect(await loader.load(text, { header: true })).toMatchObject({ schema: 'tag TEXT', lines: tags });
    expect((await loader.load(text, { into: 'tag TEXT' })).lines).toEqual(tags);
    expect(await loader.load(text, { skip: 2 })).toMatchObject({ schema: 'blue TEXT, green TEXT', rows: 2 });
  });

  test.each(['Report\n\n', 'Report,\n,\n', '# made today\n'])(
    'of words may stand below the title %j',
    async (title) => {
      for (const into of [undefined, 'name TEXT, city TEXT']) {
        const loaded = await loader.load(`${title}name,city\nAl,Oslo\nBo,Lima\n`, { into });
        expect(loaded).toMatchObject({ schema: 'name TEXT, city TEXT', lines: ['Al|Oslo', 'Bo|Lima'] });
      }
    },
  );

  test('are never left unsplit in silence', async () => {
    expect(await refusal('Report\n\na,b\n1,2\n', { header: true })).toContain('expected 1 fields but found 2');
    expect((await loader.load('a\nx,5\ny,6\n')).notes).toEqual([expect.stringContaining('--delimiter')]);
  });

  test('above one that spells the names are kept', async () => {
    expect((await loader.load('x,y\na,b\nz,w\n', { into: 'a TEXT, b TEXT' })).rows).toBe(3);
  });

  test('do not become the header for one stray word', async () => {
    expect(await refusal('N/A,1\n2,3\n4,5\n')).toMatch(/line 1: .*--header or --no-header/);
  });

  test('are units only above columns that never hold text', async () => {
    expect((await loader.load('size,n\nm,\n1,2\n', { into: 'size TEXT, n INT' })).lines).toEqual(['m|NULL', '1|2']);
    expect(await refusal(`size,n\nm,\n${manyLines(() => '1,2')}xl,3\n`)).toMatch(/line 2: .*units.*--header/);
  });

  test.each([',,-', '-,-,-', '--,----,-----', ',--,kg'])(
    'are passed over if, like %s, they rule off the header',
    async (row) => {
      const { lines } = await loader.load(`id,name,price\n${row}\n1,a,2.5\n2,b,3.5\n`);
      expect(lines).toEqual(['1|a|2.5', '2|b|3.5']);
    },
  );

  test('are data if their dashes stand above text, or beside a value', async () => {
    expect((await loader.load('name,n\n-,\na,1\n')).lines).toEqual(['-|NULL', 'a|1']);
    expect((await loader.load('id,n\n1,-\n2,5\n')).lines).toEqual(['1|-', '2|5']);
  });

  test.each(['Total,3,1.69', 'Total,x,3.52'])('are totals only if every field is a sum, unlike %s', async (last) => {
    expect(await refusal(`station,id,price\nShell,1,1.72\nBP,2,1.80\n${last}\n`)).toContain('--totals');
  });
});

describe('values', () => {
  test.each([
    [',', '192.168.100.200 192.168.100.201'],
    [';', '192.168.100.200 192.168.100.201'],
    [',', '1.200.300 2.100.000'],
    [',', '123456 32E0134 7E2'],
    [',', '32E0134 1.5 7E2'],
    [',', '7E2 0.5'],
    [',', '32E0134 1.5e3 NaN 7E2 12E3'],
    [',', 'T N'],
  ])('that are codes stay text: %s %s', async (delimiter, values) => {
    const rows = values.split(' ').map((value) => `${value}${delimiter}1\n`);
    const loaded = await loader.load(`v${delimiter}n\n${rows.join('')}`);
    expect(loaded).toMatchObject({ schema: 'v TEXT, n BIGINT', lines: values.split(' ').map((value) => `${value}|1`) });
  });

  test('with an exponent are numbers in JSON, or among fractions', async () => {
    expect((await loader.load('{"v":7E2}', { name: 'a.json' })).schema).toBe('v DOUBLE');
    expect((await loader.load('v\n7E2\n0.5\n1.5\n')).lines).toEqual(['700', '0.5', '1.5']);
    expect((await loader.load(`v\n${manyLines((row) => `${row}.5`)}7E2\n`)).schema).toBe('v DOUBLE');
  });

  test.each(['1.5', '1.5e3'])('that are codes stay text far from a stray %s', async (stray) => {
    const early = await loader.load(`v\n${stray}\n${manyLines(String)}7E2\n`);
    expect([early.schema, early.lines[0], early.lines.at(-1)]).toEqual(['v TEXT', stray, '7E2']);
    const late = await loader.load(`v\n${manyLines((row) => `${row + 1}E2`)}${stray}\n`);
    expect([late.schema, late.lines[0]]).toEqual(['v TEXT', '1E2']);
  });

  test.each([2, 300_000])('are not read again for a stray one after %i', async (count) => {
    const table = await loader.table('id INT, p DECIMAL(10,3)');
    const file = loader.file('a.csv', `${manyLines(() => '1,1.500', count)}2,"1,5"\n`);
    expect(await failure(loader.db.load(table, file))).toMatchObject({ line: count + 1, column: 'p' });
    expect(await loader.db.load(table, file, { rejects: loader.path('bad.csv') })).toMatchObject({
      rows: count,
      rejected: 1,
    });
    expect(await lines(loader.db, `SELECT DISTINCT p FROM ${table}`)).toEqual(['1.500']);
  });

  test.each(['a,b\n"1,5",1\n1.500,1\n', 'a,b\n1.500,"1,5"\n', 'a;b\n1.5;1\n1,500;1\n'])(
    'become no thousands against the custom of their file: %j',
    async (text) => expect(await refusal(text)).toMatch(/"1.500" is ambiguous.*--decimal/),
  );

  test('keep their reading when a late one has another', async () => {
    const numbers = await loader.load(`a;b\n${manyLines(() => '1.500;1')}1,5;1\n`);
    const dates = await loader.load(`a,b\n${manyLines(() => '03/04/2024,25/12/2024')}12/25/2024,25/12/2024\n`);
    expect([numbers.lines[0], dates.lines[0]]).toEqual(['1.500|1', '03/04/2024|2024-12-25']);
  });

  test('in a file with semicolons may have thousands', async () => {
    expect((await loader.load('a;b\n1.500;1.234\n7,25;5\n0,5;6\n')).lines).toEqual([
      '1500.00|1234',
      '7.25|5',
      '0.50|6',
    ]);
  });

  test.each([
    ['early', `1,5;1\n${manyLines(() => '1.500;1')}`],
    ['late in another column', `${manyLines(() => '1.500;1')}1.500;1,5\n`],
    ['with a point', `1.5;1\n${manyLines(() => '1.500;1')}`],
    ['far above them', `1.5;1\n${manyLines(() => '1;1')}1.500;1\n`],
    ['among commas', `${manyLines(() => '"1,500",1')}"1,5",1\n`],
    ['among commas, far above them', `"1,5",1\n${manyLines(() => '1,1')}"1,500",1\n`],
  ])('with three digits after a mark are not settled by one stray value: %s', async (_, rows) => {
    const text = `a${rows.includes(';') ? ';' : ','}b\n${rows}`;
    for (const into of [undefined, 'a DECIMAL(10,3), b DOUBLE'])
      expect(await refusal(text, { into })).toMatch(/"1.500" is ambiguous.*--decimal/);
  });

  test('with a point in an integer column name the option that makes it a thousand', async () => {
    expect(await refusal('a,b\n1.200,1\n', { into: 'a INT, b INT' })).toContain("--decimal ','");
  });

  test('are not made thousands by another file', async () => {
    const files = [loader.file('a.csv', 'a;b\n1,5;1\n2,5;1\n'), loader.file('b.csv', 'a,b\n1.500,1\n')];
    expect((await failure(loader.loadFrom(files))).message).toMatch(/b.csv, line 2.*ambiguous/);
  });

  test.each([
    ['DOUBLE', '"1,5" 1.25 2.25', '1.25 2.25'],
    ['DATE', '25/12/2024 12/25/2024 03/04/2024 12/26/2024', '2024-12-25 2024-03-04 2024-12-26'],
  ])('of a %s column do not follow a stray first one', async (type, values, expected) => {
    const text = `a,b\n${values.replaceAll(' ', ',1\n')},1\n`;
    const loaded = await loader.load(text, { into: `a ${type}, b INT`, rejects: loader.path('bad.csv') });
    expect(loaded).toMatchObject({ rejected: 1, lines: expected.split(' ').map((value) => `${value}|1`) });
  });

  test('lose their spaces only if every row is padded', async () => {
    expect((await loader.load('a,b\n1, x\n2, "y"\n3, z\n')).lines).toEqual(['1|x', '2|y', '3|z']);
    const kept = await loader.load('a,b\n1, x\n 2,y\n3,z\n');
    expect(kept).toMatchObject({ lines: ['1| x', '2|y', '3|z'], notes: [expect.stringContaining('--trim')] });
  });

  test('do not keep their quotes for one stray quote', async () => {
    expect(await refusal('a\tb\n"x"\t1\n"5" disk\t2\n')).toMatch(/line 3.*--quote/);
  });
});

test('JSON keys that differ only in case are two columns if one object has both', async () => {
  const name = 'a.jsonl';
  expect(await loader.load('{"id":1,"Id":"x"}\n{"Id":"y"}', { name })).toMatchObject({
    schema: 'id BIGINT, Id_2 TEXT',
    lines: ['1|x', 'NULL|y'],
  });
  const late = await loader.load(`${manyLines(() => '{"id":1}')}{"Id":"x","id":2}`, { name });
  expect([late.schema, late.lines.at(-1)]).toEqual(['id BIGINT, Id_2 TEXT', '2|x']);
  expect(await refusal('{"id":1,"Id":2,"Id":3}', { name })).toContain('given twice');
});
