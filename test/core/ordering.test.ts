import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dataViewOf } from '../../src/core/bytes.js';
import { rank } from '../../src/core/sorting/rank.js';
import { sortRows } from '../../src/core/sorting/sort-rows.js';
import { TEXT } from '../../src/core/values/types.js';
import { compareScalars, type Value } from '../../src/core/values/values.js';
import { ByteInterner } from '../../src/core/vectors/byte-interner.js';
import { type BytesVector, sliceVector, valuesOf } from '../../src/core/vectors/vector.js';
import { vectorOf } from '../../src/core/vectors/vector-builder.js';
import { anyColumn, columnOfLength } from '../segment/arbitraries.js';
import { firstDifference, sortedDistinct, vectorVariant } from '../segment/support.js';
import { rounds } from '../support/rounds.js';

function compareKeys(a: Value, b: Value, descending: boolean, nullsFirst: boolean) {
  if (a === null || b === null) return (Number(a === null) - Number(b === null)) * (nullsFirst ? -1 : 1);
  return compareScalars(a, b) * (descending ? -1 : 1);
}

test('sortRows agrees with a stable comparison sort', () => {
  const tables = fc.nat(300).chain((length) => {
    const key = fc.record({
      column: columnOfLength(length),
      variant: fc.nat(14),
      descending: fc.boolean(),
      nullsFirst: fc.boolean(),
    });
    return fc.record({ length: fc.constant(length), keys: fc.array(key, { maxLength: 3 }) });
  });
  fc.assert(
    fc.property(tables, ({ length, keys }) => {
      const expected = Array.from({ length }, (_, row) => row).sort((a, b) =>
        keys.reduce(
          (order, { column, descending, nullsFirst }) =>
            order || compareKeys(column.values[a], column.values[b], descending, nullsFirst),
          0,
        ),
      );
      const vectors = keys.map((key) => ({
        ...key,
        vector: vectorVariant(key.column.values, key.column.type, key.variant),
      }));
      expect([...sortRows(vectors, length)]).toEqual(expected);
    }),
    { seed: 2, numRuns: rounds(500) },
  );
});

test('sortRows copes with a very long shared prefix', () => {
  const vector = vectorOf(
    ['b', '', 'a'].map((tail) => 'x'.repeat(300_000) + tail),
    TEXT,
  );
  expect([...sortRows([{ vector, descending: false, nullsFirst: false }], 3)]).toEqual([1, 2, 0]);
});

test('rank gives the sorted distinct values and the place of each row', () => {
  fc.assert(
    fc.property(anyColumn, fc.nat(14), fc.boolean(), ({ type, values }, variant, mixed) => {
      const half = values.length >> 1;
      const whole = vectorVariant(values, type, variant);
      const tail = mixed
        ? vectorVariant(values.slice(half), type, variant + 1)
        : sliceVector(whole, half, values.length);
      const ranking = rank([sliceVector(whole, 0, half), tail]);
      const distinct = sortedDistinct(values);
      expect(valuesOf(ranking.values, type)).toEqual(distinct);
      expect([...ranking.codes]).toEqual(
        values.map((value) =>
          value === null ? distinct.length : distinct.findIndex((other) => compareScalars(value, other) === 0),
        ),
      );
    }),
    { seed: 3, numRuns: rounds(500) },
  );
});

test('the interner keeps near-identical values apart as longer ones keep arriving', () => {
  const values = Array.from({ length: 60_000 }, (_, row) => {
    const length = (row * 7) % (2 + Math.floor(row / 2000));
    return row % 11 === 0 ? null : '\0'.repeat(length) + ['', 'a', 'b\0', 'é'][(row >> 3) % 4];
  });
  const interner = new ByteInterner();
  const codes = new Int32Array(values.length + 5);
  interner.internAll(vectorVariant(values, TEXT, 0) as BytesVector, codes, 5);
  const distinct = valuesOf(interner.values(), TEXT);
  // Single values are looked up outside the kernel, and must hash alike.
  const { offsets, bytes } = interner.values();
  const found = distinct.map((_, code) => interner.find(dataViewOf(bytes), offsets[code], offsets[code + 1]));
  expect(found).toEqual([...distinct.keys()]);
  expect(distinct).toEqual([...new Set(values)].filter((value) => value !== null));
  expect(
    firstDifference(
      Array.from(codes.subarray(5), (code) => distinct[code] ?? null),
      values,
    ),
  ).toBe(-1);
});
