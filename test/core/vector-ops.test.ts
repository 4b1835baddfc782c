import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TEXT } from '../../src/core/values/types.js';
import { sliceVector, valuesOf } from '../../src/core/vectors/vector.js';
import { type Allocate, concatVectors, constantVector, gatherVector } from '../../src/core/vectors/vector-ops.js';
import { anyColumn } from '../segment/arbitraries.js';
import { vectorVariant } from '../segment/support.js';
import { rounds } from '../support/rounds.js';

const dirty: Allocate = (type, length) => {
  const array = new type(length);
  array.fill(99);
  return array;
};
const allocators = fc.constantFrom(undefined, dirty);

test('gatherVector takes rows in any order, and -1 as NULL', () => {
  fc.assert(
    fc.property(anyColumn, fc.nat(14), fc.array(fc.nat()), allocators, ({ type, values }, variant, picks, allocate) => {
      const rows = picks.map((pick) => (pick % (values.length + 1)) - 1);
      const vector = vectorVariant(values, type, variant);
      const gathered = gatherVector(vector, Int32Array.from([...rows, 0]), rows.length, allocate);
      expect(gathered.kind).toBe(vector.kind);
      expect(valuesOf(gathered, type)).toEqual(rows.map((row) => values[row] ?? null));
    }),
    { seed: 4, numRuns: rounds(300) },
  );
});

test('concatVectors joins vectors of any kinds', () => {
  fc.assert(
    fc.property(
      anyColumn,
      fc.array(fc.nat(14), { maxLength: 4 }),
      allocators,
      ({ type, values }, variants, allocate) => {
        const parts = variants.map((variant, part) => values.slice(part * variant, (part + 1) * variant));
        const vectors = parts.map((part, i) => vectorVariant(part, type, variants[i]));
        expect(valuesOf(concatVectors(vectors, type, allocate), type)).toEqual(parts.flat());
      },
    ),
    { seed: 5, numRuns: rounds(300) },
  );
});

test('concatVectors keeps a shared dictionary', () => {
  const vector = vectorVariant(['b', null, 'a'], TEXT, 1);
  const joined = concatVectors([sliceVector(vector, 2, 3), vector], TEXT);
  expect([joined.kind, valuesOf(joined, TEXT)]).toEqual(['dictionary', ['a', 'b', null, 'a']]);
});

test('constantVector repeats any value', () => {
  fc.assert(
    fc.property(anyColumn, ({ type, values: [value = null] }) => {
      expect(valuesOf(constantVector(value, type, 3), type)).toEqual([value, value, value]);
    }),
    { seed: 6 },
  );
});
