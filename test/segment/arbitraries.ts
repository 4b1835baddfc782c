import fc from 'fast-check';
import { DOUBLE, LARGEINT, type SqlType, TEXT } from '../../src/core/values/types.js';
import { exact, type Value } from '../../src/core/values/values.js';

const kinds: [SqlType, fc.Arbitrary<Value>][] = [
  [LARGEINT, fc.integer({ min: -3, max: 300 })],
  [LARGEINT, fc.integer()],
  [LARGEINT, fc.maxSafeInteger()],
  [LARGEINT, fc.oneof(fc.integer(), fc.bigInt(-(2n ** 127n), 2n ** 127n - 1n).map(exact))],
  [DOUBLE, fc.oneof(fc.double(), fc.constantFrom(0, -0, 1, Number.NaN, Infinity, -Infinity))],
  [DOUBLE, fc.integer().map((cents) => cents / 100)],
  [TEXT, fc.string({ unit: fc.constantFrom('a', 'b', '\0'), maxLength: 9 })],
  [TEXT, fc.string({ unit: 'binary' })],
  [
    TEXT,
    fc
      .string({ unit: fc.constantFrom('\u{10ffff}', '😀', '\uffff', 'a'), maxLength: 6 })
      .map((tail) => `\ufeff${'x'.repeat(60)}${tail}`),
  ],
];

/** A column drawn from a pool of values, so that some repeat. */
export function columnOfLength(length: number): fc.Arbitrary<{ type: SqlType; values: Value[] }> {
  return fc.tuple(fc.constantFrom(...kinds), fc.boolean()).chain(([[type, value], nullable]) =>
    fc
      .array(nullable ? fc.option(value) : value, { minLength: 1, maxLength: 60, size: 'max' })
      .chain((pool) => fc.array(fc.constantFrom(...pool), { minLength: length, maxLength: length }))
      .map((values) => ({ type, values })),
  );
}

export const anyColumn = fc.nat(200).chain(columnOfLength);
