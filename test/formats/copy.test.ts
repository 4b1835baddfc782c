import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { failure, lines } from '../support/databases.js';
import { rounds } from '../support/rounds.js';
import { Loader } from './support.js';

const loader = new Loader({ threads: 1 });

const AWKWARD = [
  ...[
    '',
    ' ',
    ' a',
    'a ',
    '\t',
    '\n',
    '\r',
    '\r\n',
    '"',
    "'",
    '\\',
    '\\"',
    ',',
    ';',
    '|',
    'a;b',
    'a|b',
    'a\tb',
    '\ufeffa',
  ],
  ...[
    'NULL',
    'null',
    'NA',
    '\\N',
    '\\.',
    'Total',
    'kg',
    '$',
    '-',
    '# title',
    'sep=;',
    'sep=',
    'c0',
    'c1',
    '=1+1',
    '{"a":1}',
  ],
  ...['0', '1', '3', '007', '1.500', '1,5', 'true', '2024-01-02', 'é😀'],
];

const VALUES = {
  TEXT: AWKWARD,
  BOOLEAN: ['true', 'false'],
  TINYINT: ['0', '1', '2', '3', '-128'],
  SMALLINT: ['2023', '2024'],
  INT: ['0', '-2147483648'],
  BIGINT: ['1', '9007199254740993', '-9223372036854775808'],
  LARGEINT: ['0', '170141183460469231731687303715884105727'],
  'DECIMAL(10,3)': ['1.500', '-0.001', '123.456'],
  'DECIMAL(38,10)': ['0', '-9999999999999999999999999999.9999999999'],
  REAL: ['1.125', '0.1', '3.4028235e38', '1e-45', 'NaN'],
  DOUBLE: ['1.234', '-0', '1e300', '5e-324', '0.30000000000000004', 'NaN', '-Infinity'],
  DATE: ['0001-01-01', '2024-03-04', '9999-12-31'],
  TIMESTAMP: ['0001-01-01 00:00:00', '2024-03-04 05:06:07.000008', '9999-12-31 23:59:59.999999'],
  'VARCHAR(2)': ['', 'é ', 'kg'],
};

const type = fc.oneof(fc.constant('TEXT'), fc.constantFrom(...Object.keys(VALUES)));
const tables = fc.array(type, { minLength: 1, maxLength: 3 }).chain((types) => {
  const row = fc.tuple(...types.map((each) => fc.option(fc.constantFrom(...VALUES[each]))));
  return fc.record({ types: fc.constant(types), rows: fc.array(row, { maxLength: 4 }) });
});

/** Copies the rows out and in again with the same options, and compares them. */
async function expectRoundTrip(types: string[], rows: unknown[][], ending: string, options: string): Promise<void> {
  const { db } = loader;
  const definition = types.map((each, i) => `c${i} ${each}`).join(', ');
  const [a, b] = [await loader.table(definition), await loader.table(definition)];
  const path = loader.path(`t.${ending}`);
  const tuples = rows.map((_, row) => types.map((each, i) => `CAST($${row * types.length + i + 1} AS ${each})`));
  if (rows.length > 0) await db.query(`INSERT INTO ${a} VALUES (${tuples.join('), (')})`, rows.flat());
  await db.query(`COPY ${a} TO '${path}' ${options}; COPY ${b} FROM '${path}' ${options}`);
  const all = async (table: string) => (await db.query(`SELECT * FROM ${table}`)).textRows();
  expect(await all(b)).toEqual(await all(a));
  await db.query(`DROP TABLE ${a}; DROP TABLE ${b}`);
}

const WAYS = [
  ['csv', ''],
  ['csv', '(FORMAT csv)'],
  ['csv', '(HEADER false)'],
  ['csv', "(DELIMITER ';')"],
  ['csv', "(FORMAT csv, HEADER, DELIMITER '|', QUOTE '''', NULL 'NA')"],
  ['csv', "(FORMAT csv, DELIMITER ' ', NULL '0')"],
  ['tsv', ''],
  ['tsv', '(HEADER false)'],
  ['text', ''],
  ['txt', "(FORMAT text, HEADER, DELIMITER ',', NULL 'NA')"],
  ['json', ''],
  ['jsonl.gz', ''],
];

test.each(WAYS)('COPY reads back what it writes to .%s %s', async (ending, options) => {
  const property = fc.asyncProperty(tables, ({ types, rows }) => expectRoundTrip(types, rows, ending, options));
  await fc.assert(property, { seed: 1, numRuns: rounds(8) });
});

test.each(WAYS)('rows that look like something else survive .%s %s', async (ending, options) => {
  const trip = (types: string[], rows: unknown[][]) => expectRoundTrip(types, rows, ending, options);
  await trip(['TEXT'], [['\ufeffa'], [null], ...AWKWARD.map((text) => [text]), [null]]);
  await trip(['TEXT'], [['sep=,'], ['a;b'], ['c;d']]);
  await trip(
    ['TEXT', 'TEXT'],
    [
      ['c0', 'c1'],
      ['Report', null],
      [null, null],
      ['c0', 'c1'],
    ],
  );
  await trip(
    ['TEXT', 'DECIMAL(10,3)'],
    [
      ['kg', null],
      ['1', '1.500'],
      ['2', '1.500'],
      ['Total', '3'],
    ],
  );
});

test('an empty string is not written where it would be NULL', async () => {
  const copy = loader.db.query(`COPY (SELECT '') TO '${loader.path('t.text')}' (NULL '')`);
  expect((await failure(copy)).message).toContain('would be read as NULL');
});

test('COPY gives the notes that load gives', async () => {
  const into = 'id INT, at TIMESTAMP';
  const file = loader.file('a.csv', 'Report\n\nid,at\n1,2024-03-14 10:30+02:00\n');
  const { notes } = await loader.loadFrom(file, { into });
  expect(notes).toHaveLength(2);
  expect((await loader.db.query(`COPY ${await loader.table(into)} FROM '${file}'`)).notes).toEqual(notes);
});

test('COPY keeps a last row labelled Total, and says so', async () => {
  const table = await loader.table('station TEXT, id INT, price DECIMAL(5,2)');
  const file = loader.file('a.csv', 'station,id,price\nShell,1,1.72\nBP,2,1.80\nTotal,3,1.69\n');
  const { rowCount, notes } = await loader.db.query(`COPY ${table} FROM '${file}'`);
  expect([rowCount, notes]).toEqual([3, [expect.stringContaining('"Total", as data')]]);
  expect((await loader.db.query(`COPY ${table} FROM '${file}' (TOTALS 'skip')`)).rowCount).toBe(2);
});

test('a time with an offset is that instant in COPY FROM STDIN and in a load', async () => {
  const table = await loader.table('at TIMESTAMP');
  const sent = Buffer.from('2024-03-14 10:30+02\n2024-03-14T03:00:00-05:30\n2024-03-14 09:23:28+00:53:28\n');
  await loader.db.query(`COPY ${table} FROM STDIN`, [], { copyIn: () => Readable.from([sent]) });
  await loader.db.load(table, sent);
  expect(await lines(loader.db, `SELECT DISTINCT at FROM ${table}`)).toEqual(['2024-03-14 08:30:00']);
});
