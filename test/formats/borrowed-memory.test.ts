// The suite overwrites reused memory as each loan ends, so a batch that is read too late gives wrong values here.
import { writeFileSync } from 'node:fs';
import * as arrow from 'apache-arrow';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { borrowedBatch, keep, peek } from '../../src/core/memory/borrowed.js';
import { TEXT } from '../../src/core/values/types.js';
import { valuesOf } from '../../src/core/vectors/vector.js';
import { constantVector } from '../../src/core/vectors/vector-ops.js';
import { BlockArena, BlockPool } from '../../src/formats/blocks.js';
import { Sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';
import { isSampled } from '../support/rounds.js';
import { Loader } from './support.js';

const GROUP_ROWS = 2048;
const ROWS = 4 * GROUP_ROWS + 77;
const KEYS = ROWS - 3000;

/** Each row group has dictionaries of its own. The last rows repeat the first rows' keys, in no order. */
const SOURCE = `SELECT i::INT AS i, 'key ' || (i % ${KEYS} * 7919 % ${KEYS}) // 40 AS shelf, (i % ${KEYS} * 7919 % ${KEYS} % 40)::INT AS slot,
  CASE WHEN i % 11 > 0 THEN 'group ' || i // ${GROUP_ROWS} || '-' || i % 50 END AS coded,
  CASE WHEN i % 7 > 0 THEN 'é' || repeat(md5(i::TEXT), 1 + i % 12) END AS plain,
  CASE WHEN i % 5 > 0 THEN (hash(i) >> 1)::BIGINT END AS wide,
  (i / 8::DOUBLE)::DECIMAL(30,3) AS price, DATE '2020-01-01' + (i % 400)::INT AS day FROM range(${ROWS}) AS r (i)`;
const COLUMNS = 'shelf, slot, i, coded, plain, wide, price, day';
const VALUES = ['i INT', 'coded TEXT', 'plain TEXT', 'wide BIGINT', 'price DECIMAL(30,3)', 'day DATE'];

const definition = (merge: string, key: string) =>
  `(shelf TEXT, slot INT, ${VALUES.map((column) => `${column} ${merge}`)}) ${key && `${key} KEY (shelf, slot)`}`;
const MODELS = [
  { model: 'no', columns: definition('', ''), merges: false },
  { model: 'a duplicate', columns: definition('', 'DUPLICATE'), merges: false },
  { model: 'a unique', columns: definition('', 'UNIQUE'), merges: true },
  { model: 'an aggregate', columns: definition('REPLACE', 'AGGREGATE'), merges: true },
];
const FORMATS = ['parquet', 'arrows', 'csv', 'jsonl'];

const files = new Sandbox();
let everyRow: (string | null)[][];
let lastOfEachKey: (string | null)[][];

beforeAll(async () => {
  const oracle = await Oracle.open();
  await oracle.run(`CREATE TABLE source AS SELECT ${COLUMNS} FROM (${SOURCE});
    COPY source TO '${files.path('rows.parquet')}' (ROW_GROUP_SIZE ${GROUP_ROWS});
    COPY source TO '${files.path('rows.csv')}'`);
  everyRow = await oracle.rows('SELECT * FROM source ORDER BY i');
  lastOfEachKey = await oracle.rows(
    'SELECT * FROM source QUALIFY i = max(i) OVER (PARTITION BY shelf, slot) ORDER BY i',
  );
  oracle.close();
  const names = COLUMNS.split(', ');
  const objects = everyRow.map((row) => JSON.stringify(Object.fromEntries(names.map((name, at) => [name, row[at]]))));
  writeFileSync(files.path('rows.jsonl'), objects.join('\n'));
  const texts = names.map((name, at) => [name, arrow.vectorFromArray(everyRow.map((row) => row[at]))]);
  const whole = new arrow.Table(Object.fromEntries(texts));
  const parts = Array.from({ length: Math.ceil(ROWS / 1000) }, (_, n) => whole.slice(1000 * n, 1000 * (n + 1)));
  writeFileSync(files.path('rows.arrows'), arrow.tableToIPC(new arrow.Table(parts.flatMap((part) => part.batches))));
});
afterAll(() => files.remove());

describe.each([1, 3])('with %i threads', (threads) => {
  const loader = new Loader({ threads, segmentRows: 3000 });

  async function loadAndCompare(path: string, { columns, merges }: (typeof MODELS)[number]): Promise<string> {
    const table = await loader.table();
    await loader.db.query(`CREATE TABLE ${table} ${columns}`);
    await loader.db.load(table, path);
    const result = await loader.db.query(`SELECT * FROM ${table} ORDER BY i`);
    expectSameRows(result, merges ? lastOfEachKey : everyRow, path, true);
    return table;
  }

  describe.each(FORMATS)('%s', (format) => {
    // One thread has less to go wrong, so there each format meets half of the keys.
    const models = MODELS.filter((_, at) => threads > 1 || isSampled(at + FORMATS.indexOf(format), 2));

    test.each(models)('loads every value into a table with $model key', async (model) => {
      await loadAndCompare(files.path(`rows.${format}`), model);
    });

    test('exports every value', async () => {
      const table = await loadAndCompare(files.path('rows.parquet'), MODELS[0]);
      const path = loader.path(`out.${format}`);
      await loader.db.export(`SELECT * FROM ${table}`, path);
      await loadAndCompare(path, MODELS[2]);
    });
  });
});

test('a kept batch outlives its block, dictionary and all, and a borrowed one does not', () => {
  const blocks = new BlockPool();
  const block = blocks.take();
  const vector = new BlockArena(block).hold([constantVector('text', TEXT, 2)], TEXT);
  const kept = keep(borrowedBatch(2, [vector]));
  blocks.give(block);
  blocks.close();
  expect(valuesOf(kept.columns[0], TEXT)).toEqual(['text', 'text']);
  expect(Buffer.from(peek(vector).dictionary.bytes).toString()).not.toBe('text');
});
