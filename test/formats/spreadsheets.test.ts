import { expect, test } from 'vitest';
import { failure } from '../support/databases.js';
import { inChunks, Loader, manyLines } from './support.js';

const loader = new Loader();
const refusal = async (text: string, options = {}) => (await failure(loader.load(text, options))).message;

test.each([undefined, 'id INT, n DECIMAL(9,2)'])('a row of sums or of units is passed over, into %s', async (into) => {
  const clean = await loader.load('id,n\n1,1.25\n2,2.50\n', { into });
  for (const text of ['id,n\n1,1.25\n2,2.50\n"Total",3.75\n,\n', 'id;n\n-;kg\n1;1,25\n2;2,50\nSumme;3,8']) {
    expect(await loader.load(text, { into })).toMatchObject({ schema: clean.schema, lines: clean.lines });
  }
});

test('totals are found after many chunks, and in a stream', async () => {
  const text = `id,n\n${manyLines((row) => `${row},2`, 300_000)}Total,600000\n${',\n'.repeat(800_000)}`;
  const { rows, columns } = await loader.db.load(await loader.table(), inChunks(Buffer.from(text), 1 << 16));
  expect([rows, columns[0].type]).toEqual([300_000, 'BIGINT']);
});

test('a labelled row that holds no sum needs the option', async () => {
  const text = 'firm,n\nShell,1\nBP,2\nTotal,7\n';
  expect(await refusal(text)).toMatch(/line 4: .*--totals skip or --totals keep/);
  expect((await loader.load(text, { totals: 'keep' })).rows).toBe(3);
  expect((await loader.load(text, { totals: 'skip' })).rows).toBe(2);
});

test.each(['a,n\nTotal,1\nTotal Recall,1\n', 'n,a\n1,x\n2,"y\nTotal,3,z"\n', 'size,n\nm,\nxl,2\n'])(
  'rows that only resemble totals or units are data: %j',
  async (text) => expect((await loader.load(text)).rows).toBe(2),
);

test('amounts in one currency are numbers', async () => {
  const text = 'a,b\n"$1,250.50","1,5 €"\n-$7.25,2 €\n($3.00),-3€\n$-1,4\n';
  const lines = ['1250.50|1.5', '-7.25|2.0', '-3.00|-3.0', '-1.00|4.0'];
  expect((await loader.load(text)).lines).toEqual(lines);
  expect((await loader.load(text, { into: 'a DECIMAL(9,2), b DECIMAL(9,1)' })).lines).toEqual(lines);
  expect((await loader.load('{"a":"$5"}', { name: 'a.json', into: 'a INT' })).lines).toEqual(['5']);
});

test.each([1, 30_000])('a second currency after %i rows is never dropped', async (count) => {
  const text = `a\n${manyLines(() => '5', count)}$5\n€5\n`;
  expect((await loader.load(text)).lines.slice(-2)).toEqual(['$5', '€5']);
  expect(await refusal(text, { into: 'a INT' })).toContain('other values are in $');
});

test('percentages need the option', async () => {
  const text = 'name,50%\nx,12.5%\ny,7 %\n';
  expect(await refusal(text)).toMatch(/line 2, .*--percent fraction/);
  expect((await loader.load(text, { percent: 'fraction' })).lines).toEqual(['x|0.125', 'y|0.070']);
  expect((await loader.load(text, { percent: 'number' })).lines).toEqual(['x|12.5', 'y|7.0']);
  expect((await loader.load(text, { percent: 'text' })).lines).toEqual(['x|12.5%', 'y|7 %']);
  expect(await refusal('a\n7%\n', { into: 'a DOUBLE' })).toContain('--percent');
  expect((await loader.load('a\n7%\n', { into: 'a DOUBLE', percent: 'fraction' })).lines).toEqual(['0.07']);
  expect((await loader.load('a\n7%\nsome\n')).schema).toBe('a TEXT');
});

test('serial dates need the option', async () => {
  const [text, into] = ['d,t\n45365,45293.7500578704\n', 'd DATE, t TIMESTAMP'];
  expect(await refusal(text, { into })).toContain('--serial-dates 1900');
  expect((await loader.load(text, { into, serialDates: '1900' })).lines).toEqual(['2024-03-14|2024-01-02 18:00:05']);
  expect((await loader.load('d\n0\n', { into: 'd DATE', serialDates: '1904' })).lines).toEqual(['1904-01-01']);
});

test("spaces after a .tbl row's last delimiter are no field", async () => {
  expect((await loader.load('1|a| \n2|b| \n', { name: 'data.tbl' })).lines).toEqual(['1|a', '2|b']);
});
