import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ValueReader } from '../../src/api/insert/value-reader.js';
import { engineValue } from '../../src/api/values/engine-values.js';
import * as types from '../../src/core/values/types.js';
import { valueAt } from '../../src/core/vectors/vector.js';
import { rounds } from '../support/rounds.js';

const TYPES: types.SqlType[] = [
  ...[types.BOOLEAN, types.TINYINT, types.INT, types.BIGINT, types.DOUBLE, types.DATE, types.TIMESTAMP, types.TEXT],
  ...[types.decimal(4, 2), types.decimal(30, 0), types.decimal(38, 30), { kind: 'text', maxLength: 3 } as const],
];

const dates = fc.date({ min: new Date('0000-06-01'), max: new Date('2400-01-01') });
const spelledDates = fc
  .tuple(dates, fc.constantFrom(10, 13, 16, 19, 23), fc.constantFrom('', '', 'Z', '+02', '-01:30', ' PM', '4567', 'İ'))
  .map(([date, length, end]) => (date.toJSON() ?? '2023-02-29').slice(0, length) + end);

const values = fc.oneof(
  fc.integer({ min: -200, max: 200 }),
  fc.integer({ min: -20_000, max: 20_000 }).map((cents) => cents / 100),
  fc.double(),
  fc.bigInt({ min: 2n ** 53n - 3n, max: 2n ** 53n + 3n }),
  fc.constantFrom(true, false, undefined, -0, 2 ** 53, '\ud800', '😀😀', 'abc  '),
  fc.stringMatching(/^-?\d{0,4}\.?\d{0,3}$/),
  dates,
  spelledDates,
);

function outcome(read: () => unknown): unknown {
  try {
    return read();
  } catch (error) {
    return { error: String(error) };
  }
}

test.each(TYPES)('the short cuts for %j agree with the general rule', (type) => {
  const column = { name: 'c', type };
  const reader = new ValueReader(column);
  const property = fc.property(values, (value) => {
    expect(outcome(() => reader.read(value))).toEqual(outcome(() => engineValue(value, column)));
  });
  fc.assert(property, { seed: 1, numRuns: rounds(1000) });
});

test.each(TYPES)('a column of %j read at once agrees with its values read one by one', (type) => {
  const reader = new ValueReader({ name: 'c', type, defaultValue: null });
  const isAccepted = (value: unknown) => !Object.hasOwn(Object(outcome(() => reader.read(value))), 'error');
  const property = fc.property(fc.array(values, { maxLength: 12 }), (given) => {
    const accepted = given.filter(isAccepted);
    const vector = reader.readAll(accepted, 0);
    expect(accepted.map((_, row) => valueAt(vector, row, type))).toEqual(accepted.map((value) => reader.read(value)));
    if (accepted.length < given.length) {
      const row = 10 + given.findIndex((value) => !isAccepted(value));
      expect(() => reader.readAll(given, 10)).toThrow(`the row at index ${row}, column "c"`);
    }
  });
  fc.assert(property, { seed: 1, numRuns: rounds(200) });
});
