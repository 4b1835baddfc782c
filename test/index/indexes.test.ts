import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ALL_VALUES, setOfValues } from '../../src/core/values/value-set.js';
import type { Scalar } from '../../src/core/values/values.js';
import { Keys } from '../../src/index/bitmap/keys.js';
import { hashValue } from '../../src/index/bloom/value-hash.js';
import {
  buildIndex,
  expectedIndexBytes,
  openBitmapIndex,
  openBloomFilter,
  verifyIndex,
} from '../../src/index/indexes.js';
import { openSegment } from '../../src/segment/read/segment-reader.js';
import { type ColumnReader, PAGE_ROWS } from '../../src/segment/segment.js';
import { testContext } from '../segment/support.js';
import { runProgram } from '../support/programs.js';
import {
  KINDS,
  type ModelColumn,
  modelColumn,
  NULL_CODE,
  pick,
  randomColumn,
  randomSet,
  rowsOfMatches,
  rowsWhere,
  SHAPES,
  sameRows,
  seeded,
  segmentBytes,
} from './support.js';

function indexed(model: ModelColumn, kind: 'bitmap' | 'bloom', memoryLimit?: number) {
  const { context, io, save } = testContext(memoryLimit);
  const store = (each: ModelColumn) =>
    openSegment(context, save(segmentBytes([each]))).column(0, each.type) as ColumnReader;
  const column = store(model);
  return { context, io, store, column, ref: save(buildIndex(kind, column, model.type, model.codes.length)) };
}

describe('a bitmap index', () => {
  const kinds = Object.keys(KINDS);
  const sizes = [1, 33, 513, 4097, PAGE_ROWS - 1, PAGE_ROWS, PAGE_ROWS + 1];
  const cases = Object.keys(SHAPES).flatMap((shape, i) =>
    [0, 1, 2].map((turn) => ({
      shape,
      kind: kinds[(i + 2 * turn) % 5],
      rows: sizes[(i + 3 * turn) % 7],
      seed: 3 * i + turn,
    })),
  );

  test.each(cases)('finds the rows of $shape $kind values among $rows', ({ shape, kind, rows, seed }) => {
    const random = seeded(seed);
    const model = randomColumn(random, rows, KINDS[kind], SHAPES[shape]);
    // The small limit makes the cache evict in the middle of look-ups.
    const { context, column, ref } = indexed(model, 'bitmap', pick(random, [2 ** 16, 2 ** 30]));
    verifyIndex(context, 'bitmap', ref, column, model.type);
    const index = openBitmapIndex(context, ref, model.type);
    for (let i = 0; i < 15; i++) {
      const { set, has } = randomSet(random, model);
      const nulls = random(4) === 0;
      const expected = rowsWhere(rows, (row) => (model.codes[row] === NULL_CODE ? nulls : has(model.codes[row])));
      const found = index.lookUp(new Keys(set, nulls));
      expect(found.count).toBe(expected.length);
      expect(sameRows(rowsOfMatches(found), expected)).toBe(true);
    }
  });

  test('covers a column that is all NULL', () => {
    const model = modelColumn(KINDS.text, new Int32Array(300).fill(NULL_CODE));
    const { context, column, ref } = indexed(model, 'bitmap');
    verifyIndex(context, 'bitmap', ref, column, model.type);
    const index = openBitmapIndex(context, ref, model.type);
    expect([false, true].map((nulls) => index.lookUp(new Keys(ALL_VALUES, nulls)).count)).toEqual([0, 300]);
  });

  test('of a full segment of keys is small, and one look-up reads little of it', () => {
    const random = seeded(1);
    const model = modelColumn(
      KINDS.int,
      new Int32Array(2 ** 20).map(() => random(200_000)),
    );
    const { context, io, column, ref } = indexed(model, 'bitmap');
    expect(ref.size / 2 ** 20).toBeLessThan(6);
    expect(expectedIndexBytes('bitmap', column, model.type, 2 ** 20) / ref.size).toBeCloseTo(1, 0);

    const index = openBitmapIndex(context, ref, model.type);
    const lookUp = (row: number) =>
      rowsOfMatches(index.lookUp(new Keys(setOfValues([model.values[row] as Scalar]), false)));
    lookUp(0);
    io.bytesRead = 0;
    expect(lookUp(2 ** 20 - 1)).toContain(2 ** 20 - 1);
    expect(io.bytesRead).toBeLessThanOrEqual(16_384);
  });
});

test('a worker can build bitmaps, and end at any point of a garbage collection', async () => {
  expect(await runProgram(join(import.meta.dirname, 'exiting-workers.ts'))).toMatchObject({ status: 0, stderr: '' });
}, 60_000);

describe('a Bloom filter', () => {
  test.each(Object.keys(KINDS))('finds every %s value, and few others', (kind) => {
    const rows = kind === 'int' ? 2 * PAGE_ROWS + 9 : 3000;
    const model = modelColumn(
      KINDS[kind],
      new Int32Array(rows).map((_, row) => (row === 7 ? 2 ** 20 : 2 * row)),
    );
    const { context, column, ref } = indexed(model, 'bloom');
    verifyIndex(context, 'bloom', ref, column, model.type);
    const filter = openBloomFilter(context, ref, model.type);
    expect(model.values.every((value, row) => (filter.pagesWith(value as Scalar) >>> (row >>> 16)) & 1)).toBe(true);
    expect(rowsWhere(3000, (row) => filter.pagesWith(model.value(2 * row + 1)) !== 0).length).toBeLessThan(60);
  });
});

test('the hashes that Bloom filter files depend on do not change', () => {
  const hashes = Object.values(KINDS).map(({ type, value }) => hashValue(value(77), type));
  expect(hashes).toMatchInlineSnapshot(`
    [
      307035868,
      156697825,
      -656390780,
      2109101409,
      -1689061708,
    ]
  `);
});

describe.each(['bitmap', 'bloom'] as const)('verifying a %s index', (kind) => {
  const codes = new Int32Array(5000).map((_, row) => (row % 2 ? row % 6 : row));

  test.each([1, 2, 3])('notices that the column differs at row %d', (row) => {
    const { context, store, ref } = indexed(modelColumn(KINDS.int, codes), kind);
    const changed =
      kind === 'bloom' ? codes.with(row, 99_999) : codes.with(row, codes[row + 2]).with(row + 2, codes[row]);
    const other = store(modelColumn(KINDS.int, changed));
    expect(() => verifyIndex(context, kind, ref, other, KINDS.int.type)).toThrow(
      /file-\d is damaged: the index does not match/,
    );
  });

  test('notices a flipped bit', () => {
    const { context, column, ref } = indexed(modelColumn(KINDS.int, codes), kind);
    const path = join(context.directory, ref.name);
    const bytes = readFileSync(path);
    bytes[100] ^= 4;
    writeFileSync(path, bytes);
    expect(() => verifyIndex(context, kind, ref, column, KINDS.int.type)).toThrow(/is damaged.*checksum/);
  });
});
