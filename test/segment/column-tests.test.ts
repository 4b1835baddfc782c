import { expect, test } from 'vitest';
import { BIGINT, DOUBLE, type SqlType, TEXT } from '../../src/core/values/types.js';
import { complement, range, setOfComparison, setOfValues, union } from '../../src/core/values/value-set.js';
import { exact, type Scalar, type Value } from '../../src/core/values/values.js';
import { valuesOf } from '../../src/core/vectors/vector.js';
import { machineFor } from '../../src/core/wasm/machine.js';
import { openSegment } from '../../src/segment/read/segment-reader.js';
import { type ColumnReader, PAGE_ROWS } from '../../src/segment/segment.js';
import { pick, type Random, rowsWhere, seeded, segmentBytes } from '../index/support.js';
import { rounds } from '../support/rounds.js';
import { expectRows, randomFlags, setOfFlags } from './row-models.js';
import { firstDifference, testContext } from './support.js';

function columnOf(type: SqlType, values: Value[]) {
  const { context, save } = testContext();
  const bytes = segmentBytes([{ type, values, codes: new Int32Array(values.length), value: () => 0 }]);
  const column = openSegment(context, save(bytes)).column(0, type) as ColumnReader;
  return { column, machine: machineFor(context.memory.shared.heap) };
}

/** The order of SQL, in which NaN is greatest and -0 is 0. The text here is ASCII. */
function order(a: Scalar, b: Scalar): number {
  const [isANaN, isBNaN] = [Number.isNaN(a), Number.isNaN(b)];
  return isANaN || isBNaN ? +isANaN - +isBNaN : a < b ? -1 : +(a > b);
}

const HOLDS = {
  '=': (sign: number) => sign === 0,
  '<>': (sign: number) => sign !== 0,
  '<': (sign: number) => sign < 0,
  '<=': (sign: number) => sign <= 0,
  '>': (sign: number) => sign > 0,
  '>=': (sign: number) => sign >= 0,
};

const SPECIAL = [Number.NaN, Infinity, -Infinity, -0, 0, Number.MIN_VALUE, -Number.MIN_VALUE, Number.MAX_VALUE, 0.1];
const FAR = [-(2n ** 63n), -(2 ** 53) + 1, -(2 ** 31) - 1, 2 ** 31, 2 ** 32, 2 ** 53 - 1, 2n ** 53n];

/** A type, a maker of values, and keys that the column may lack. */
const COLUMNS: Record<string, [SqlType, (random: Random, row: number) => Scalar, Scalar[]]> = {
  'small integers': [BIGINT, (random) => random(200), [-1, 200, 256, ...FAR]],
  'negative steps': [BIGINT, (random) => random(3000) * 7 - 20_000, [-20_001, -19_999, 0, ...FAR]],
  'all of int32': [BIGINT, (random) => random(2 ** 32) - 2 ** 31, [-(2 ** 31), 2 ** 31 - 1, ...FAR]],
  'a climb': [BIGINT, (random, row) => row * 5 + random(5), [0, 5 * PAGE_ROWS, ...FAR]],
  'wide steps': [BIGINT, (random) => random(1000) * 9e12 - 4e15, [-4e15 + 1, 5e15 - 9e12 - 1, ...FAR]],
  'integers past 2^53': [BIGINT, (random) => exact(BigInt(random(99) - 50) * 2n ** 56n), [1, ...FAR]],
  prices: [DOUBLE, (random) => (random(900) - 300) / 100, [0.1 + 0.2, 1e-9, ...SPECIAL]],
  'special doubles': [DOUBLE, (random) => pick(random, SPECIAL), [1, -1]],
  words: [TEXT, (random) => `w${random(300)}`, ['', 'w', 'w10 ', 'x']],
};

test.each(Object.keys(COLUMNS))('kernels test a column of %s', (name) => {
  const [type, make, absent] = COLUMNS[name];
  const random = seeded(name.length);
  // The first page has some NULLs, and the short last one has none.
  const values = Array.from({ length: PAGE_ROWS + 1500 }, (_, row) =>
    row < PAGE_ROWS && random(9) === 0 ? null : make(random, row),
  );
  const { column, machine } = columnOf(type, values);
  const someKey = () => (random(3) ? (pick(random, values) ?? absent[0]) : pick(random, absent));
  const cases = Object.entries(HOLDS).flatMap(([operator, holds]) =>
    Array.from({ length: rounds(1) }, () => [someKey(), pick(random, absent)])
      .flat()
      .map((key) => ({
        set: setOfComparison(operator, key),
        has: (value: Scalar) => holds(order(value, key)),
      })),
  );
  for (let count = 1; count <= 4; count++) {
    const keys = Array.from({ length: count }, someKey);
    const spans = keys.map((key) => [key, someKey()].sort(order));
    const isListed = (value: Scalar) => keys.some((key) => order(value, key) === 0);
    cases.push(
      { set: setOfValues(keys), has: isListed },
      { set: complement(setOfValues(keys)), has: (value) => !isListed(value) },
      {
        set: union(spans.map(([low, high]) => [range(low, true, high, true)])),
        has: (value) => spans.some(([low, high]) => order(value, low) >= 0 && order(value, high) <= 0),
      },
    );
  }
  let tested = 0;
  for (const [i, { set, has }] of cases.entries()) {
    const nulls = random(2) === 0;
    const narrow = column.test?.({ set, nulls });
    if (!narrow) continue;
    tested++;
    const flags = random(3) ? randomFlags(random, values.length) : new Uint8Array(values.length).fill(1);
    const rows = setOfFlags(machine, flags);
    narrow(rows);
    const expected = flags.map((flag, row) => flag && +(values[row] === null ? nulls : has(values[row])));
    expectRows(rows, expected, `case ${i}`);
    rows.release();
  }
  expect(tested).toBeGreaterThanOrEqual(cases.length - 3);
});

function expectReadsBack(column: ColumnReader, values: Value[], random: Random): void {
  for (const count of [1, 40, 3000, PAGE_ROWS + 5]) {
    const rows = new Int32Array(count).map((_, i) => (i === 0 ? values.length - 1 : random(values.length))).sort();
    const expected = Array.from(rows, (row) => values[row]);
    expect(firstDifference(valuesOf(column.pick(rows, count), TEXT), expected), `${count} picks`).toBe(-1);
  }
  const pages = column.zones.flatMap((_, page) => valuesOf(column.page(page), TEXT));
  expect(firstDifference(pages, values)).toBe(-1);
}

test.each([
  [PAGE_ROWS, 6],
  [PAGE_ROWS + 1, 0],
  [2 * PAGE_ROWS, 0],
])('a dictionary of %d entries, padded to %d characters, reads back and is tested', (distinct, padding) => {
  const word = (row: number) => `${((row >> 1) * 7919) % distinct}`.padStart(padding, '0');
  // Each value is already a repeat when the next comes, so the dictionary is never given up.
  const values = Array.from({ length: 2 * distinct }, (_, row) => word(row));
  const { column, machine } = columnOf(TEXT, values);
  expect(column.dictionary()?.length).toBe(distinct);
  expectReadsBack(column, values, seeded(distinct));
  const rows = setOfFlags(machine, new Uint8Array(values.length).fill(1));
  column.test?.({ set: setOfComparison('>', '06'), nulls: false })?.(rows);
  expectRows(
    rows,
    Uint8Array.from(values, (value) => +(value > '06')),
  );
  rows.release();
});

test('text of many blocks reads back, with values longer than a run of blocks', () => {
  const random = seeded(1);
  const noise = (length: number) => Buffer.from(new Uint8Array(length).map(() => 33 + random(90))).toString();
  const values = Array.from({ length: PAGE_ROWS + 700 }, (_, row) => {
    if (row % 22_000 === 235) return row % 44_000 === 235 ? noise(400_000) : `${row}`.repeat(150_000);
    return random(10) === 0 ? pick(random, [null, '']) : `${row} ${noise(random(20))}`;
  });
  const { column } = columnOf(TEXT, values);
  expect(column.dictionary()).toBeNull();
  const long = Int32Array.of(234, 235, 236, 22_235, 66_235);
  const expected = Array.from(long, (row) => values[row]);
  expect(firstDifference(valuesOf(column.pick(long, long.length), TEXT), expected)).toBe(-1);
  expectReadsBack(column, values, random);
});

const climbing = (start: number, rise: (random: Random) => number) => {
  let value = start;
  return (random: Random) => (value += rise(random));
};

/** Between them these are stored in every layout, and take every way through the kernels. */
const KEY_COLUMNS: Record<string, (random: Random, row: number) => number> = {
  'one value': () => 7,
  'shuffled values': (random) => random(5000) * 3 - 900,
  'values too wide for lanes': (random) => random(2 ** 27),
  'few far values': (random) => random(9) ** 7,
  'row numbers': (_, row) => row - 50,
  'long runs': (_, row) => (row >> 7) ** 2,
  'a slow climb': climbing(1, (random) => (random(4) ? 0 : random(8) ? 1 : 25)),
  'a climb past 2^32': climbing(2 ** 32 - 60_000, (random) => 2 * random(3)),
  'a steep climb': climbing(-1e6, (random) => random(90)),
  'a wandering climb': climbing(0, (random) => random(9) - 3),
};

test.each(Object.keys(KEY_COLUMNS))('kernels find the keys of a join among %s', (name) => {
  const random = seeded(name.length);
  const values = Array.from({ length: 2 * PAGE_ROWS + 1500 }, (_, row) => {
    const value = KEY_COLUMNS[name](random, row);
    return row < PAGE_ROWS && random(20) === 0 ? null : value;
  });
  const { column, machine } = columnOf(BIGINT, values);
  const present = values.filter((value) => value !== null);
  const { bounds } = column.summary;
  for (const count of [1, 30, 3000, 60_000]) {
    const some = [pick(random, present), pick(random, present)].sort((a, b) => a - b);
    for (const [min, max] of [some, [Number(bounds?.min) - random(9), Number(bounds?.max) + random(9)]]) {
      const chosen = Array.from({ length: count }, () => pick(random, present) + random(2));
      const keys = new Set([min, max, ...chosen.filter((key) => key >= min && key <= max)]);
      const words = new Int32Array(((max - min) >> 5) + 1);
      for (const key of keys) words[(key - min) >> 5] |= 1 << (key - min);
      const flags = random(2) ? randomFlags(random, values.length) : new Uint8Array(values.length).fill(1);
      const rows = setOfFlags(machine, flags);
      column.testKeys?.({ min, max, words })?.(rows);
      const expected = flags.map((flag, row) => flag && +keys.has(values[row] as number));
      expectRows(rows, expected, `${count} keys from ${min} to ${max}`);
      rows.release();
    }
  }
});

test('keys that 32 bits would confuse with the values are left to the scan', () => {
  const { column } = columnOf(BIGINT, [1, 2, 3]);
  expect(column.testKeys?.({ min: 2 ** 32, max: 2 ** 32 + 3, words: Int32Array.of(15) })).toBeUndefined();
});

test.each(Object.keys(KEY_COLUMNS))('few rows and many are picked from %s', (name) => {
  const random = seeded(name.length);
  const values = Array.from({ length: PAGE_ROWS + 1500 }, (_, row) => KEY_COLUMNS[name](random, row));
  const { column } = columnOf(BIGINT, values);
  for (const oneIn of [5000, 100, 3]) {
    const rows = rowsWhere(values.length, () => random(oneIn) === 0);
    const picked = valuesOf(column.pick(Int32Array.from(rows), rows.length), BIGINT);
    expect(
      firstDifference(
        picked,
        Array.from(rows, (row) => values[row]),
      ),
    ).toBe(-1);
  }
});
