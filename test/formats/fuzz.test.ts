import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BitloomError } from '../../src/core/errors.js';
import { createBudget, MemoryBudget } from '../../src/core/memory/memory.js';
import { nodeFiles } from '../../src/core/system/node-files.js';
import { ThreadContext } from '../../src/core/threads/tasks.js';
import { WorkerPool } from '../../src/core/threads/worker-pool.js';
import { formatValue } from '../../src/core/values/text-values.js';
import * as T from '../../src/core/values/types.js';
import { exact } from '../../src/core/values/values.js';
import { readWideIntoWords, writeWide, writeWideFromWords } from '../../src/core/values/wide-integers.js';
import { valuesOf } from '../../src/core/vectors/vector.js';
import { batchOf } from '../../src/core/vectors/vector-builder.js';
import { BlockPool } from '../../src/formats/blocks.js';
import { rowExporter } from '../../src/formats/export.js';
import { Input } from '../../src/formats/input/input.js';
import { readSpelled } from '../../src/formats/records/spellings.js';
import { Destination } from '../../src/table/load/destination.js';
import { TextSource } from '../../src/table/load/text-source.js';
import { rounds } from '../support/rounds.js';

const pool = new WorkerPool(new ThreadContext('', nodeFiles, new MemoryBudget(createBudget(2 ** 30, 1))), 1);
const blocks = new BlockPool();

/** Parses with no database, in chunks of the given size. */
async function read(content, format, types, options = {}, chunkBytes = undefined) {
  const columns = types?.map((type, i) => ({ name: `c${i}`, type, nullable: true, defaultValue: null }));
  const destination = new Destination(columns, options);
  const input = await Input.open(Buffer.from(content));
  const source = await TextSource.open(input, format, {
    pool,
    blocks,
    destination,
    options: { ...options, rejects: '' },
  });
  const rows = [];
  const badLines = [];
  for await (const piece of source.read(chunkBytes)) {
    for (const batch of types ? piece.batches : []) {
      const values = batch.columns.map((vector, i) => valuesOf(vector, types[piece.columns[i]]));
      for (let row = 0; row < batch.length; row++) rows.push(values.map((column) => column[row]));
    }
    badLines.push(...piece.badRows.map((row) => row.line));
    blocks.give(piece.block);
    if (piece.badRows.some((row) => row.fatal)) break;
  }
  return { rows, badLines };
}

const outcome = (reading) =>
  reading.catch((error) => {
    expect(error).toBeInstanceOf(BitloomError);
    return error.message;
  });

test.each([
  ['csv', 'c0,c1\r\n1,"a,""b""\r\n2,c"\r\n\r\n,\r\nx,é😀\r\n3,"""\n"\r4, "q" \n5,"open\n', 3, [6, 10]],
  ['text', '1\ta\\\nb\n2\t\\N\r\nx\ty\n3\t\\303\\251', 3, [4]],
  [
    'jsonl',
    '{"c0":1,"c1":"}\\"{"}\r\n{"c1":[{},{"c0":2}]}\n{"c0":tru}\n{"c0":\n{"c0":3,"c1":"\\ud83d\\ude00"}',
    3,
    [3, 4],
  ],
  ['json', '[{"c0":1,"c1":[{"c0":1},{"c0":2}]},\r\n {"c0":"x"} , {"c0":null,"c1":"},{"}\n]\n', 2, [2]],
])('%s reads the same in chunks of every size', async (format, content, count, badLines) => {
  const whole = await read(content, format, [T.INT, T.TEXT]);
  expect([whole.rows.length, whole.badLines]).toEqual([count, badLines]);
  for (let size = 1; size <= content.length; size++) {
    expect(await read(content, format, [T.INT, T.TEXT], {}, size), `chunks of ${size}`).toEqual(whole);
  }
});

test('arrays and JSON read the same wherever a chunk ends', async () => {
  const content = '[{"c0":[1.5,\n null],"c1":{"\\u00e9":[true,1.5e3]}},\n{"c0":["x"]},{"c1":-1.25,"c0":[]}]';
  const types = [T.arrayOf(T.DOUBLE), T.JSON_TYPE];
  const whole = await read(content, 'json', types);
  expect([whole.rows.map((row) => row[1]), whole.badLines]).toEqual([['{"\\u00e9":[true,1.5e3]}', '-1.25'], [3]]);
  for (let size = 1; size <= content.length; size++)
    expect(await read(content, 'json', types, {}, size)).toEqual(whole);
});

test.each([
  ['csv', ['"', '"', ',', ',', '\n', '\r', ' ', '1', '-', '.', 'a', 'é', '\\', '\0', '2024-01-31', 'true']],
  ['text', ['\t', '\n', '\r', '\\', 'N', '.', '1', 'x', '3']],
  ['jsonl', ['{', '}', '{"c0":', ',"c1":', '"', '[', ']', ',', '\n', ' ', '1', '\\', 'u', 'null', '{"c0":1}\n']],
])('random %s never crashes, and does not depend on where it is cut', async (format, tokens) => {
  const text = fc.array(fc.constantFrom(...tokens), { maxLength: 30, size: 'max' }).map((parts) => parts.join(''));
  const property = fc.asyncProperty(text, fc.integer({ min: 1, max: 12 }), async (content, size) => {
    const types = [T.INT, T.TEXT];
    await outcome(read(content, format));
    expect(await outcome(read(content, format, types, {}, size))).toEqual(await outcome(read(content, format, types)));
  });
  await fc.assert(property, { seed: 1, numRuns: rounds(30) });
});

const digits = (max) =>
  fc.string({ unit: fc.constantFrom(...'01234567899'), minLength: 1, maxLength: max, size: 'max' });
const joined = (...parts) => fc.tuple(...parts).map((each) => each.join(''));
const maybe = (part) => fc.oneof(fc.constant(''), part);
const number = joined(
  fc.constantFrom('', '-'),
  fc.oneof(digits(20), digits(4)),
  maybe(joined(fc.constant('.'), fc.oneof(digits(18), digits(3), fc.constantFrom('', '.', '1.2')))),
  fc.constantFrom('', '', '', 'e5', 'E-12', 'e', 'e+20', 'e-46', 'e269', 'e-255', 'e-320'),
);
const two = (max) => fc.nat(max).map((value) => String(value).padStart(2, '0'));
const dash = fc.constant('-');
const colon = fc.constant(':');
const date = fc.oneof(
  joined(
    fc.constantFrom('0000', '1500', '1800', '1900', '1969', '2024', '2199', '2200', '9999'),
    dash,
    two(13),
    dash,
    two(32),
  ),
  joined(fc.nat(32), dash, two(13), fc.constant('-2024')),
);
const time = joined(
  fc.constantFrom(' ', 'T'),
  two(25),
  colon,
  two(60),
  maybe(joined(colon, two(61), maybe(joined(fc.constant('.'), digits(8))))),
  fc.constantFrom('', '', 'Z', '+02', '-03:30', ' PM', ' am'),
);

test.each([
  [T.TINYINT, number],
  [T.BIGINT, number],
  [T.decimal(18, 2), number],
  [T.decimal(38, 25), number],
  [T.REAL, number],
  [
    T.DOUBLE,
    fc.oneof(
      number,
      fc.double().map(String),
      fc.nat().map((n) => String(n / 7e5)),
    ),
  ],
  [T.BOOLEAN, fc.constantFrom('true', 'FALSE', 't', 'tru', 'trues', 'fals', 'falsy')],
  [T.DATE, date],
  [T.TIMESTAMP, joined(date, maybe(time))],
])('the scanners agree with the general rules on %j', async (type, arbitrary) => {
  const texts = fc.sample(arbitrary, { seed: 1, numRuns: rounds(600) });
  const expected = texts.flatMap((text) => {
    try {
      return [[readSpelled(text, type, { order: 'dmy', mark: '.' })]];
    } catch {
      return [];
    }
  });
  const options = { header: false, dateOrder: 'dmy', decimal: '.', delimiter: ',' };
  // Kernels read only runs of many records, which a blank line ends.
  for (const filler of ['\n', `${',0\n'.repeat(15)}\n`]) {
    const { rows } = await read(texts.map((text) => `${text},1\n${filler}`).join(''), 'csv', [type, T.INT], options);
    expect(rows.filter((row) => row[1] === 1).map((row) => [row[0]])).toEqual(expected);
  }
});

const ORDINARY_FIELDS = ['', '7', '-12', '"34"', '9007199254740993', 'é'.repeat(31), '"a,""b""\r\nc\r"', '""', ' 5 '];
const ODD_FIELDS = [
  '5" disk',
  '5"" x"',
  '5 " x',
  '"a"b',
  '"a"",b"',
  ' "a,b"',
  '"a" ',
  'a,b',
  'a\\',
  '\\N',
  '\\.',
  '"a\\"b"',
  '\n',
  '\r',
  '"',
  '\t',
];

test.each([
  ['csv', {}],
  ['csv', { strict: true }],
  ['csv', { trim: true, null: '\\N' }],
  ['csv', { escape: '\\' }],
  ['text', {}],
])('runs of records read as each does alone: %s %j', async (format, stated) => {
  const ordinary = ORDINARY_FIELDS.filter((text) => !text.includes('\r') || (format === 'csv' && !stated.escape));
  const field = fc.oneof(
    { weight: 100, arbitrary: fc.constantFrom(...ordinary) },
    { weight: 1, arbitrary: fc.constantFrom(...ODD_FIELDS) },
  );
  const whole = fc.constantFrom(...ORDINARY_FIELDS.slice(0, format === 'text' ? 3 : 5));
  const end = fc.constantFrom(...Array(30).fill('\n'), '\r\n', '\r', ',\n');
  const record = joined(field, fc.constant(','), whole, fc.constant(','), field, end);
  const types = [T.TEXT, T.BIGINT, { ...T.TEXT, maxLength: 40 }];
  const options = { header: false, delimiter: ',', quote: format === 'csv' ? '"' : undefined, ...stated };
  const content = `a,1,b\n${fc.sample(record, { seed: 1, numRuns: rounds(300) }).join('')}`;
  const inRuns = await read(content, format, types, options);
  expect(inRuns.rows.length).toBeGreaterThan(100);
  expect(inRuns).toEqual(await read(content, format, types, options, 150));
});

test.each([
  [T.decimal(30, 12), fc.oneof(fc.maxSafeInteger(), fc.integer(), fc.bigInt(-(10n ** 29n), 10n ** 29n).map(exact))],
  [
    T.DOUBLE,
    fc.oneof(
      fc.double(),
      fc.integer().map((n) => n / 1e4),
    ),
  ],
  [T.DOUBLE, fc.tuple(fc.maxSafeInteger(), fc.integer({ min: 0, max: 20 })).map(([n, power]) => n / 3 / 10 ** power)],
  [T.DOUBLE, fc.integer({ min: -14, max: 50 }).map((power) => 2 ** power)],
  [T.DOUBLE, fc.tuple(fc.nat(20), fc.nat(6)).map(([power, n]) => Number(`1e${power - 5}`) * (1 + (n - 3) * 2 ** -53))],
  [T.BIGINT, fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(exact)],
  [T.decimal(18, 12), fc.oneof(fc.integer(), fc.bigInt(1n - 10n ** 18n, 10n ** 18n - 1n).map(exact))],
  [T.DATE, fc.integer({ min: -719_162, max: 2_932_896 })],
  [
    T.TIMESTAMP,
    fc.oneof(
      fc.maxSafeInteger(),
      fc.integer().map((n) => n * 1e5),
      fc.integer({ min: -104_000, max: 104_000 }).map((days) => days * 864e8 - 1),
    ),
  ],
])('the fast writers agree with formatValue on %j', async (type, arbitrary) => {
  const values = fc.sample(arbitrary, { seed: 1, numRuns: rounds(1000) });
  for (const part of [values, values.filter((value) => typeof value === 'number')]) {
    let text = '';
    const batch = batchOf(
      part.map((value) => [value]),
      [type],
    );
    for await (const bytes of rowExporter([{ name: 'v', type }], { format: 'text' })({ batches: [batch] }))
      text += Buffer.from(bytes);
    expect(text.trimEnd().split('\n')).toEqual(part.map((value) => formatValue(value, type)));
  }
});

test("wide integers and two's complement convert both ways", () => {
  const edges = fc
    .tuple(fc.nat(126), fc.bigInt(-2n, 2n), fc.constantFrom(1n, -1n))
    .map(([bit, near, sign]) => sign * 2n ** BigInt(bit) + near);
  const property = fc.property(fc.oneof(edges, fc.bigInt(-(2n ** 127n), 2n ** 127n - 1n)), (value) => {
    const words = Int32Array.from([0n, 32n, 64n, 96n], (shift) => Number(BigInt.asIntN(32, value >> shift)));
    const [expected, actual, back] = [new Uint8Array(20), new Uint8Array(20), new Int32Array(4)];
    const end = writeWide(exact(value), expected, 0);
    expect([writeWideFromWords(words, 0, 4, actual, 0), actual]).toEqual([end, expected]);
    readWideIntoWords(expected, 0, end, back, 0, 4);
    expect(back).toEqual(words);
  });
  fc.assert(property, { seed: 1, numRuns: rounds(1000) });
});

test('doubles with all their digits are read exactly', async () => {
  const doubles = fc
    .tuple(fc.maxSafeInteger(), fc.integer({ min: 3, max: 20 }))
    .map(([n, power]) => n / 3 / 10 ** power);
  const values = fc.sample(doubles, { seed: 2, numRuns: 5000 });
  const { rows } = await read(values.join('\n'), 'csv', [T.DOUBLE], { header: false, decimal: '.', delimiter: ',' });
  expect(rows.flat()).toEqual(values.map((value) => value + 0));
});
