import fc from 'fast-check';
import { expect, test } from 'vitest';
import { civilFromDays, daysFromCivil } from '../../src/core/values/calendar.js';
import { formatValue, parseValue } from '../../src/core/values/text-values.js';
import * as T from '../../src/core/values/types.js';
import { exact, typeBounds } from '../../src/core/values/values.js';
import { rounds } from '../support/rounds.js';

test('the calendar agrees with Date from year 1 to 9999', () => {
  const wrong = [];
  for (let days = -719_162; days <= 2_932_896; days += 11) {
    const date = new Date(days * 86_400_000);
    const { year, month, day } = civilFromDays(days);
    const same = year === date.getUTCFullYear() && month === date.getUTCMonth() + 1 && day === date.getUTCDate();
    if (!same || daysFromCivil(year, month, day) !== days) wrong.push(days);
  }
  expect(wrong).toEqual([]);
});

test.each([
  [' +42 ', T.INT, '42'],
  ['-0', T.INT, '0'],
  ['-170141183460469231731687303715884105728', T.LARGEINT, '-170141183460469231731687303715884105728'],
  ['17', T.decimal(15, 2), '17.00'],
  ['-.005', T.decimal(5, 2), '-0.01'],
  ['-0.004', T.decimal(5, 2), '0.00'],
  ['1.5e2', T.decimal(5, 2), '150.00'],
  ['1e-999999999', T.decimal(5, 2), '0.00'],
  ['YES', T.BOOLEAN, 'true'],
  ['0.1', T.REAL, '0.1'],
  ['1e15', T.DOUBLE, '1e+15'],
  ['0.00001', T.DOUBLE, '1e-05'],
  ['-inf', T.DOUBLE, '-Infinity'],
  ['nan', T.REAL, 'NaN'],
  ['june 1, 2024', T.DATE, '2024-06-01'],
  ['Sat, 1st Jun 2024', T.DATE, '2024-06-01'],
  ['01-JUN-24', T.DATE, '2024-06-01'],
  ['6/1/2024', T.DATE, '2024-06-01'],
  ['2024-06-01 +05:30', T.DATE, '2024-06-01'],
  ['20240601', T.DATE, '2024-06-01'],
  ['2024-06-01T08:30:00.1234567+02', T.TIMESTAMP, '2024-06-01 06:30:00.123457'],
  ['1969-12-31 11:59:59.5 PM', T.TIMESTAMP, '1969-12-31 23:59:59.5'],
  ['a😀b  ', { kind: 'text', maxLength: 3 }, 'a😀b'],
])('%s is read', (text, type, shown) => {
  expect(formatValue(parseValue(text, type), type)).toBe(shown);
});

test.each([
  ['', T.INT, '22P02'],
  ['1.5', T.INT, '22P02'],
  ['0x10', T.DOUBLE, '22P02'],
  ['128', T.TINYINT, '22003'],
  ['999.995', T.decimal(5, 2), '22003'],
  ['1e999999999', T.decimal(5, 2), '22003'],
  ['1e39', T.REAL, '22003'],
  ['2023-02-29', T.DATE, '22007'],
  ['9999-12-31 24:00', T.TIMESTAMP, '22008'],
  ['abcd', { kind: 'text', maxLength: 3 }, '22001'],
])('%s is refused', (text, type, sqlState) => {
  expect(() => parseValue(text, type)).toThrow(expect.objectContaining({ code: 'data', sqlState }));
});

test('every value reads back from its spelling', () => {
  const exactValues = [T.BIGINT, T.LARGEINT, T.decimal(38, 10), T.decimal(4, 4), T.DATE, T.TIMESTAMP].map((type) => {
    const { min, max } = typeBounds(type);
    return fc.tuple(fc.bigInt(BigInt(min), BigInt(max)).map(exact), fc.constant(type));
  });
  const floats = [fc.tuple(fc.double(), fc.constant(T.DOUBLE)), fc.tuple(fc.float(), fc.constant(T.REAL))];
  fc.assert(
    fc.property(fc.oneof(...exactValues, ...floats), ([value, type]) => {
      expect(parseValue(formatValue(value, type), type)).toBe(value);
    }),
    { seed: 1, numRuns: rounds(5000) },
  );
});
