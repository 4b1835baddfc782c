import { expect, test } from 'vitest';
import { BIGINT, DOUBLE, LARGEINT, type SqlType, TEXT } from '../../src/core/values/types.js';
import { range, setOfComparison, setOfValues, type ValueSet } from '../../src/core/values/value-set.js';
import { exact, type Scalar } from '../../src/core/values/values.js';
import { valuesOf } from '../../src/core/vectors/vector.js';
import { Keys } from '../../src/index/bitmap/keys.js';
import { DICTIONARY_PAGE_VALUES } from '../../src/index/bitmap/layout.js';
import { buildIndex, openBitmapIndex } from '../../src/index/indexes.js';
import { openSegment } from '../../src/segment/read/segment-reader.js';
import type { ColumnReader } from '../../src/segment/segment.js';
import { firstDifference, testContext } from '../segment/support.js';
import { modelColumn, rowsOfMatches, rowsWhere, sameRows, seeded, segmentBytes } from './support.js';

const PAGE = DICTIONARY_PAGE_VALUES;
const digits = (code: number) => `${code}`.padStart(6, '0');

/** Each gives ascending values for the codes from 0 to `top`. The column has the odd ones only. */
const SEQUENCES: Record<string, [SqlType, (code: number, top: number) => Scalar]> = {
  'equal gaps': [BIGINT, (code) => code - 700],
  'small gaps': [BIGINT, (code) => code * 9 + ((code * code) % 7) - 2 ** 52],
  'gaps of 20 bits': [BIGINT, (code) => code * 1_048_000 + (code % 4 === 1 ? 524_000 : 0)],
  'gaps of 30 bits': [BIGINT, (code) => code * 2 ** 29 + ((code * code * 7919) % 2 ** 29)],
  'gaps too wide to pack': [BIGINT, (code) => code * 2 ** 33 - 2 ** 45],
  'wide integers': [LARGEINT, (code) => exact(BigInt(code - 600) * 2n ** 45n)],
  doubles: [DOUBLE, (code) => (code - 301) / 3],
  'doubles and NaN': [
    DOUBLE,
    (code, top) => ({ 0: -Infinity, [top - 2]: Infinity, [top - 1]: Number.NaN, [top]: Number.NaN })[code] ?? code / 3,
  ],
  'text that differs at each byte of a word': [TEXT, (code) => (code ? digits(code) + 'é'.repeat(code % 11) : '')],
  'text with a long prefix': [TEXT, (code, top) => 'p'.repeat(top < 1100 ? 5003 : 21) + digits(code)],
  'prefixes of each other': [TEXT, (code) => digits(code >> 4) + '\0'.repeat(code & 15)],
};

function indexOf(type: SqlType, value: (code: number) => Scalar, codes: Int32Array) {
  const { context, save } = testContext();
  const column = openSegment(context, save(segmentBytes([modelColumn({ type, value }, codes)]))).column(0, type);
  return openBitmapIndex(context, save(buildIndex('bitmap', column as ColumnReader, type, codes.length)), type);
}

test.each(Object.keys(SEQUENCES))('keys are found at and between %s', (name) => {
  const [type, valueOfCode] = SEQUENCES[name];
  for (const distinct of [2, PAGE, PAGE + 1, 20 * PAGE + 17]) {
    const random = seeded(distinct);
    const top = 2 * distinct;
    const value = (code: number) => valueOfCode(code, top);
    const codes = new Int32Array(distinct + 500).map((_, row) => 2 * (row < distinct ? row : random(distinct)) + 1);
    const index = indexOf(type, value, codes);
    const check = (set: ValueSet, has: (code: number) => boolean, label: string) => {
      const matches = index.lookUp(new Keys(set, false));
      const expected = rowsWhere(codes.length, (row) => has(codes[row]));
      expect([matches.count, sameRows(rowsOfMatches(matches), expected)], label).toEqual([expected.length, true]);
    };
    // Nothing is above NaN.
    const last = Object.is(value(top), Number.NaN) ? top - 1 : top;
    const edges = [0, 2 * PAGE, 4 * PAGE, top].flatMap((edge) => [-2, -1, 0, 1, 2].map((step) => edge + step));
    for (const key of edges.filter((code) => code >= 0 && code <= last)) {
      const label = `${key} of ${top}`;
      check(setOfComparison('=', value(key)), (code) => code === key, `= ${label}`);
      check(setOfComparison('<', value(key)), (code) => code < key, `< ${label}`);
      check(setOfComparison('>', value(key)), (code) => code > key, `> ${label}`);
      check([range(value(0), true, value(key), true)], (code) => code <= key, `<= ${label}`);
    }
    // The longest list takes several batches.
    for (const count of [3, distinct >> 4, 3 * distinct]) {
      const keys = new Set(Array.from({ length: count }, () => random(last + 1)));
      check(setOfValues([...keys].map(value)), (code) => keys.has(code), `${count} keys of ${top}`);
    }
    const all = Array.from({ length: distinct }, (_, place) => value(2 * place + 1));
    expect(firstDifference(valuesOf(index.valuesAt([0, distinct]), type), all)).toBe(-1);
  }
});

test('the longest key that is looked up is compared in full', () => {
  const value = (code: number) => '€'.repeat(2 ** 14 - 1) + 'abcdefghijklmnopq'[code];
  const index = indexOf(TEXT, value, Int32Array.of(1, 3, 5, 7, 9, 11, 13, 15, 3));
  const keys = new Keys(setOfValues([0, 2, 3, 4, 6, 8, 9, 10, 12, 14, 16].map(value)), false);
  expect(keys.areTooLong).toBe(false);
  expect([...rowsOfMatches(index.lookUp(keys))]).toEqual([1, 4, 8]);
  expect(new Keys(setOfValues([`${value(1)}x`]), false).areTooLong).toBe(true);
});
