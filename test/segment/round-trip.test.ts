import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BIGINT, DOUBLE, LARGEINT, type SqlType, TEXT } from '../../src/core/values/types.js';
import { compareScalars, type Scalar, type Value } from '../../src/core/values/values.js';
import { type Vector, valuesOf } from '../../src/core/vectors/vector.js';
import { openSegment } from '../../src/segment/read/segment-reader.js';
import { type ColumnReader, PAGE_ROWS, type ZoneMap } from '../../src/segment/segment.js';
import { SegmentWriter } from '../../src/segment/write/segment-writer.js';
import { rounds } from '../support/rounds.js';
import { anyColumn } from './arbitraries.js';
import { firstDifference, testContext, vectorVariant } from './support.js';

function scribbleOn(vector: Vector) {
  vector.nulls?.fill(1);
  if (vector.kind === 'dictionary') scribbleOn(vector.dictionary);
  else (vector.kind === 'number' ? vector.values : vector.bytes).fill(33);
}

function write(values: Value[], type: SqlType, batchRows: number, variant: number) {
  const writer = new SegmentWriter([{ id: 7, type }]);
  for (let start = 0; start < values.length; start += batchRows) {
    const vector = vectorVariant(values.slice(start, start + batchRows), type, variant++);
    writer.append({ length: vector.length, columns: [vector] });
    scribbleOn(vector);
  }
  return writer.finish();
}

function expectZone(zone: ZoneMap, values: Value[]) {
  const present = values.filter((value) => value !== null);
  expect(zone.nullCount).toBe(values.length - present.length);
  if (present.length === 0) return expect(zone.bounds).toBeNull();
  const min = present.reduce((a, b) => (compareScalars(a, b) <= 0 ? a : b));
  const max = present.reduce((a, b) => (compareScalars(a, b) >= 0 ? a : b));
  const loose = (bound: Scalar) => typeof bound === 'string' && bound.length > 64;
  expect(loose(min) ? [-1, 0] : [0]).toContain(Math.sign(compareScalars(zone.bounds?.min as Scalar, min)));
  expect(loose(max) ? [0, 1] : [0]).toContain(Math.sign(compareScalars(zone.bounds?.max as Scalar, max)));
}

function orderOf(values: Value[]) {
  if (values.length === 0 || values.includes(null) || values.includes(Number.NaN)) return 'none';
  const steps = values.slice(1).map((value, row) => compareScalars(value as Scalar, values[row] as Scalar));
  if (steps.some((step) => step < 0)) return 'none';
  return steps.includes(0) ? 'ascending' : 'strict';
}

function check(env: ReturnType<typeof testContext>, values: Value[], type: SqlType, batchRows: number, variant = 0) {
  const segment = openSegment(env.context, env.save(write(values, type, batchRows, variant)));
  const column = segment.column(7, type) as ColumnReader;
  expect(segment.rows).toBe(values.length);
  const kinds = new Set<string>();
  const expectPicks = (count: number) => {
    const rows = Int32Array.from({ length: count }, (_, i) => Math.round((i * (values.length - 1)) / (count - 1 || 1)));
    const picked = column.pick(rows, count);
    kinds.add(picked.kind);
    expect(
      firstDifference(
        valuesOf(picked, type),
        Array.from(rows, (row) => values[row]),
      ),
    ).toBe(-1);
  };
  expectPicks(Math.min(values.length, 30));
  expect(column.zones).toHaveLength(Math.ceil(values.length / PAGE_ROWS));
  column.zones.forEach((zone, page) => {
    const expected = values.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);
    kinds.add(column.page(page).kind);
    expect(firstDifference(valuesOf(column.page(page), type), expected)).toBe(-1);
    expectZone(zone, expected);
  });
  expectPicks(Math.min(values.length, 500));
  expect(kinds.size).toBe(1);
  expectZone(column.summary, values);
  expect(column.summary.order).toBe(orderOf(values));
  const distinct = new Set(values).size - Number(values.includes(null));
  expect(Math.abs(column.summary.distinctCount - distinct)).toBeLessThanOrEqual(
    column.dictionary() ? 0 : 3 + distinct / 10,
  );
  return column;
}

function seeded() {
  let state = 12345;
  return (below: number) => {
    state = (state * 48271) % 2147483647;
    return Math.floor((state / 2147483647) * below);
  };
}

test('any small column comes back as it was written', () => {
  const env = testContext();
  fc.assert(
    fc.property(anyColumn, fc.integer({ min: 1, max: 200 }), fc.nat(14), ({ type, values }, batchRows, variant) => {
      check(env, values, type, batchRows, variant);
    }),
    { seed: 1, numRuns: rounds(200) },
  );
});

test('every bit width survives in every kind of array, with and without a step', () => {
  const env = testContext();
  const random = seeded();
  for (let width = 1; width <= 44; width++) {
    for (const [base, step] of [
      [0, 1],
      [-5, 3],
      [2 ** 40, 1],
      [-(2 ** 52), 100],
    ]) {
      const codes = [0, 1, 2 ** width - 1, ...Array.from({ length: 97 }, () => random(2 ** width))];
      check(
        env,
        codes.map((code) => base + code * step),
        BIGINT,
        100,
      );
    }
  }
});

describe('a column of more than one page', () => {
  const rows = PAGE_ROWS + 5000;
  type Shape = [string, SqlType, (row: number, random: (below: number) => number) => Value, number];
  const shapes: Shape[] = [
    ['constant', BIGINT, () => 5, 0.01],
    ['a counter', BIGINT, (row) => row, 0.3],
    ['a falling counter that wraps a narrow array', BIGINT, (row) => Math.abs(60_000 - row), 2.3],
    ['random', BIGINT, (_, random) => random(1000), 10.1],
    ['multiples', BIGINT, (_, random) => 100 * random(50), 6.1],
    ['runs', BIGINT, (row) => ((row >> 7) * 7919) % 100_003, 0.5],
    ['short runs', BIGINT, (row) => ((row >> 3) * 7919) % 100_003, 4.5],
    ['few scattered values', BIGINT, (_, random) => random(16) ** 13 - 9, 4.2],
    ['timestamps', BIGINT, (row, random) => 1.7e15 + row * 1e6 + random(1000), 12],
    ['the extremes of safe integers', BIGINT, (row, random) => (row % 2 ? 1 : -1) * (2 ** 53 - 1 - random(1e9)), 35],
    ['mostly NULL', BIGINT, (_, random) => (random(500) ? null : random(1e6)), 0.3],
    ['a page of NULLs first', BIGINT, (row) => (row < PAGE_ROWS ? null : 1000 + row), 0.1],
    ['wide only in the last page', LARGEINT, (row) => (row === rows - 9 ? 2n ** 100n : row), 4],
    ['wide', LARGEINT, (row) => (row % 9 ? 2n ** 70n + BigInt(row) : null), 50],
    ['prices', DOUBLE, (_, random) => random(100_000) / 100, 17.1],
    ['doubles', DOUBLE, (row, random) => (row % 100 ? Math.sqrt(random(1e9)) : null), 60],
    ['single-precision floats', DOUBLE, (_, random) => Math.fround(1 + random(1e9) / 1e9), 24],
    ['few doubles', DOUBLE, (_, random) => [Math.PI, -0, Number.NaN, Infinity][random(4)], 4.1],
    ['few texts', TEXT, (_, random) => ['AIR', 'MAIL', '', null][random(4)], 3.1],
    ['thousands of texts', TEXT, (_, random) => `city ${random(5000)}`, 16],
    ['sorted texts', TEXT, (row) => `day ${1000 + (row >> 8)}`, 0.4],
    ['unique texts', TEXT, (row) => `customer ${100_000 + row}`, 45],
    ['texts that outgrow a dictionary late', TEXT, (row) => (row % 50 ? `${row}` : null), 45],
    ['texts that repeat too little', TEXT, (row) => `${row % 50_000}`, 45],
    ['texts longer than a block', TEXT, (row) => (row % 2440 ? `${row}` : `é${row}`.repeat(9000)), 50],
    ['NULL texts', TEXT, () => null, 0.01],
    ['a page of NULL texts first', TEXT, (row) => (row < PAGE_ROWS ? null : 'x'), 0.01],
  ];
  test.each(shapes)('%s', (_, type, valueOfRow, maxBitsPerRow) => {
    const random = seeded();
    const values = Array.from({ length: rows }, (_, row) => valueOfRow(row, random));
    const column = check(testContext(), values, type, 23_000);
    expect((column.summary.storedBytes * 8) / rows).toBeLessThan(maxBitsPerRow);
  });
});

test.each([
  [255, Uint8Array],
  [256, Uint16Array],
  [-1, Int32Array],
  [2 ** 31, Float64Array],
])('a column that holds %d comes in the narrowest array', (value, array) => {
  expect(check(testContext(), [0, value], BIGINT, 1).page(0)).toHaveProperty('values', expect.any(array));
});

test('repeated 64-bit ids get a dictionary, unless narrow pages came before them', () => {
  const env = testContext();
  const ids = Array.from({ length: 70_000 }, (_, row) => (row % 9 === 0 ? null : 2n ** 62n + BigInt(row % 500)));
  expect(check(env, [3, -4, ...ids], BIGINT, 2000).dictionary()?.length).toBe(502);
  expect(check(env, [...new Array(PAGE_ROWS).fill(1), ...ids], BIGINT, 5000).dictionary()).toBeNull();
});
