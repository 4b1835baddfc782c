import { expect, test } from 'vitest';
import { failure } from '../support/databases.js';
import { Loader, manyLines } from './support.js';

const loader = new Loader();
const name = 'data.json';

const A =
  '{"id":9007199254740993,"zip":"501","price":1.50,"tags":["a",{"b":null}],"day":"2024-03-14","s":"\\u00e9\\ud83d\\ude00\\n"}';
const B = '{ "s" : null, "ID": 2, "ok": true }';

test.each([
  ['lines', `${A}\r\n\r\n${B}`],
  ['an array', `\ufeff [\n  ${A},\n  ${B}\n]\n`],
  ['objects side by side', A + B],
])('%s', async (_, content) => {
  expect(await loader.load(content, { name: 'unnamed' })).toMatchObject({
    schema: 'id BIGINT, zip TEXT, price DECIMAL(18,2), tags JSON, day DATE, s TEXT, ok BOOLEAN',
    lines: ['9007199254740993|501|1.50|["a",{"b":null}]|2024-03-14|é😀\n|NULL', '2|NULL|NULL|NULL|NULL|NULL|true'],
  });
});

test('a late key adds a column, and a late string widens one', async () => {
  const loaded = await loader.load(`${manyLines(() => '{"a":1.50}')}{"a":"2","b":3}`, { name });
  expect([loaded.schema, loaded.lines[0], loaded.lines.at(-1)]).toEqual(['a TEXT, b BIGINT', '1.50|NULL', '2|3']);
});

test('a first object may be longer than the sample', async () => {
  const loaded = await loader.load(JSON.stringify([{ a: 'x'.repeat(3e6), b: 1 }, { b: 2 }]), { name });
  expect([loaded.schema, loaded.rows]).toEqual(['a TEXT, b BIGINT', 2]);
});

test('a missing key takes the default, and null does not', async () => {
  const into = "a INT DEFAULT 7, b TEXT DEFAULT 'none'";
  expect((await loader.load('{"A":"1"}\n{"a":null,"b":5}\n{}', { name, into })).lines).toEqual([
    '1|none',
    'NULL|5',
    '7|none',
  ]);
});

test.each([
  ['{"a":1}\n{"a":1,}\n', 2, 'not valid JSON'],
  ['{"a":1}\n{"a":tru}\n', 2, 'expected a value'],
  ['{"a":1}\n{"a":1', 2, 'the end of the file'],
  ['[{"a":1},\n{"a":2},', 2, 'never closed'],
  ['[{"a":1}]\n[{"a":2}]', 2, 'after the end'],
  ['[1,2]', 1, 'an object'],
  ['{"a":1,"a":2}', 1, 'given twice'],
  ['{"b":1}', 1, 'no column "b"'],
  [`{"a":${'['.repeat(100_000)}`, 1, '256 levels'],
])('bad JSON %# is refused', async (content, line, reason) => {
  const error = await failure(loader.load(content, { name, into: 'a TEXT' }));
  expect(error).toMatchObject({ line, message: expect.stringContaining(reason) });
});

test('a broken line is set aside, and the next is read', async () => {
  const loaded = await loader.load('{"a":1}\n{"a":"x","b":\n{"a":3}\n', { name, rejects: loader.path('rejects.csv') });
  expect(loaded).toMatchObject({ schema: 'a BIGINT', lines: ['1', '3'], rejected: 1 });
});

test('a bad first object is named, though it leaves no columns', async () => {
  const deep = `{"a":${'['.repeat(999)}${']'.repeat(999)}}`;
  expect((await failure(loader.load(deep, { name: 'data.json' }))).message).toMatch(/line 1.*256/);
});
