import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeArray } from '../../src/core/values/array-values.js';
import { arrayOf, BIGINT, DOUBLE, TEXT } from '../../src/core/values/types.js';
import { arraysFromLists, listsFromArrays } from '../../src/core/vectors/array-vectors.js';
import { valuesOf } from '../../src/core/vectors/vector.js';
import { vectorOf } from '../../src/core/vectors/vector-builder.js';
import { rounds } from '../support/rounds.js';

test.each([
  // An array holds no -0.
  [DOUBLE, fc.double().map((value) => value + 0)],
  [BIGINT, fc.maxSafeInteger()],
  [TEXT, fc.string({ unit: fc.constantFrom('\0', '\x01', '\x02', 'a', '\x81', 'ā') })],
])('lists hold the elements of their arrays: %o', (element, values) => {
  const arrays = fc.array(fc.option(fc.array(fc.option(values))));
  const check = (rows, lower) => {
    const encoded = rows.map((row) => row && encodeArray(row, element, lower));
    const { offsets, items } = listsFromArrays(vectorOf(encoded, arrayOf(element)), element);
    const all = valuesOf(items, element);
    expect(rows.map((row, at) => row && all.slice(offsets[at], offsets[at + 1]))).toEqual(rows);
  };
  fc.assert(fc.property(arrays, fc.constantFrom(1, 0), check), { seed: 1, numRuns: rounds(100) });
});

test('doubles are spelled in arrays as encodeArray spells them', () => {
  const edges = [null, 0, -0, Number.NaN, Infinity, -Infinity, Number.MIN_VALUE, -Number.MAX_VALUE];
  const values = [...edges, ...fc.sample(fc.double(), { seed: 1, numRuns: rounds(200) })];
  const offsets = Int32Array.of(0, 0, values.length);
  const arrays = arraysFromLists({ length: 2, nulls: null, offsets, items: vectorOf(values, DOUBLE) }, DOUBLE);
  expect(valuesOf(arrays, arrayOf(DOUBLE))).toEqual(['', encodeArray(values, DOUBLE)]);
});
