// Nested Parquet as older writers lay it out, and as newer ones mark it.
import { parquetMetadata } from 'hyparquet';
import { ByteWriter, parquetWriteBuffer } from 'hyparquet-writer';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { expect, test } from 'vitest';
import { failure } from '../support/databases.js';
import { Oracle } from '../support/duckdb.js';
import { Loader } from './support.js';

const loader = new Loader();
const name = 'a.parquet';

const int = (name, repetition_type) => [{ name, repetition_type, type: 'INT32' }];
const group = (name, repetition_type, children, converted_type?) => [
  { name, repetition_type, converted_type, num_children: children.length },
  ...children.flat(),
];
const list = (name, repetition, entry) => group(name, repetition, [entry], 'LIST');
const modernList = (name, repetition, item) => list(name, repetition, group('list', 'REPEATED', [item]));
const root = (column) => group('schema', undefined, [column]);

function leafPaths(elements, above = []) {
  const { name, num_children = 0 } = elements.shift();
  const path = [...above, name];
  return num_children === 0 ? [path] : Array.from({ length: num_children }, () => leafPaths(elements, path)).flat();
}

/** No library here writes the older layouts. A modern one with the same levels has the same pages, so only the footer changes. */
function relabelled(data, modern, older) {
  const file = parquetWriteBuffer({ columnData: [{ name: 'c', data }], schema: root(modern), statistics: false });
  const metadata = parquetMetadata(file);
  const paths = leafPaths([...older]);
  for (const { columns } of metadata.row_groups)
    for (const [i, { meta_data }] of columns.entries()) meta_data.path_in_schema = paths[i];
  const writer = new ByteWriter();
  writer.appendBytes(new Uint8Array(file, 0, file.byteLength - metadata.metadata_length - 8));
  writeMetadata(writer, { ...metadata, schema: root(older) });
  writer.appendBytes(Buffer.from('PAR1'));
  return new Uint8Array(writer.getBuffer());
}

const NUMBERS = [[1, 2], [], null, [3]];
const RECORDS = [[{ x: 1 }, { x: 2 }], [], null, [{ x: 3 }]];
const item = int('element', 'REQUIRED');
const x = int('x', 'REQUIRED');
const y = int('y', 'OPTIONAL');
const ofRecords = (...fields) => modernList('c', 'OPTIONAL', group('element', 'REQUIRED', fields));

test.each([
  ['a repeated number', NUMBERS, modernList('c', 'OPTIONAL', item), list('c', 'OPTIONAL', int('item', 'REPEATED'))],
  ['a repeated field with no list', [[1, 2], [], [3]], modernList('c', 'REQUIRED', item), int('c', 'REPEATED')],
  ['a group named array', RECORDS, ofRecords(x), list('c', 'OPTIONAL', group('array', 'REPEATED', [x]))],
  ['a group named as a tuple', RECORDS, ofRecords(x), list('c', 'OPTIONAL', group('c_tuple', 'REPEATED', [x]))],
  [
    'a wrapper of any other name',
    NUMBERS,
    modernList('c', 'OPTIONAL', item),
    list('c', 'OPTIONAL', group('bag', 'REPEATED', [x])),
  ],
  [
    'a group of two fields',
    [
      [
        { x: 1, y: null },
        { x: 2, y: 3 },
      ],
      null,
      [],
    ],
    ofRecords(x, y),
    list('c', 'OPTIONAL', group('item', 'REPEATED', [x, y])),
  ],
  [
    'a list of lists',
    [[[1, 2], [], [3]], null, [], [[4]]],
    modernList('c', 'OPTIONAL', modernList('element', 'REQUIRED', item)),
    list('c', 'OPTIONAL', list('array', 'REPEATED', int('array', 'REPEATED'))),
  ],
])('an older list layout is read: %s', async (_, data, modern, older) => {
  const file = relabelled(data, modern, older);
  const { table } = await loader.load(file, { name });
  expect((await loader.db.query(`SELECT c FROM ${table}`)).rows).toEqual(data.map((c) => ({ c })));
  const asText = await loader.load(file, { name, into: 'c TEXT' });
  expect(asText.lines).toEqual(data.map((value) => (value ? JSON.stringify(value) : 'NULL')));
});

test('a VARIANT column is refused by name, and can be left out', async () => {
  const path = loader.path(name);
  const oracle = await Oracle.open();
  try {
    await oracle.run(`COPY (SELECT 1 AS id, {'a': 1}::VARIANT AS v) TO '${path}'`);
  } finally {
    oracle.close();
  }
  const message = expect.stringMatching(/column "v" has the type VARIANT/);
  expect(await failure(loader.loadFrom(path))).toMatchObject({ code: 'unsupported', message });
  expect((await loader.loadFrom(path, { into: 'id INT', ignoreUnknown: true })).lines).toEqual(['1']);
});
