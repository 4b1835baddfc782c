import { expect, test } from 'vitest';
import { sortRows } from '../../src/core/sorting/sort-rows.js';
import { DOUBLE, TEXT } from '../../src/core/values/types.js';
import { compareScalars } from '../../src/core/values/values.js';
import { vectorOf } from '../../src/core/vectors/vector-builder.js';

const LENGTH = 70_000;
const ODD_FLOATS = [Number.NaN, -0, 0, Infinity, -Infinity, 2 ** 63, -(2 ** 63), 5e-324, null];

const COLUMNS = {
  few: [DOUBLE, (n) => (n % 7 ? n % 3 : null)],
  whole: [DOUBLE, (n) => ((n % 5001) - 2500) * 2 ** 33],
  skewed: [DOUBLE, (n) => (n % 4 ? 1.5 ** (n % 300) * (n & 8 ? 1 : -1) : ODD_FLOATS[n % ODD_FLOATS.length])],
  text: [TEXT, (n) => (n % 17 ? 'shared start '.slice(0, n % 14) + (n % 900).toString(3) + '\0'.repeat(n % 3) : null)],
};

test.each([['whole'], ['skewed'], ['text'], ['few', 'text', 'whole'], ['skewed', 'few']].map((names) => [names]))(
  'a long sort by %j is stable, and marks the first key that changes',
  (names) => {
    const keys = names.map((name, place) => {
      const [type, valueFor] = COLUMNS[name];
      const values = Array.from({ length: LENGTH }, (_, row) => valueFor(Math.imul(row, 0x9e37_79b1) >>> (7 + place)));
      return { values, vector: vectorOf(values, type), descending: place === 1, nullsFirst: place === 0 };
    });
    const compareBy = ({ values, descending, nullsFirst }, a, b) =>
      values[a] === null || values[b] === null
        ? ((values[a] === null) - (values[b] === null)) * (nullsFirst ? -1 : 1)
        : compareScalars(values[a], values[b]) * (descending ? -1 : 1);
    const expected = Array.from({ length: LENGTH }, (_, row) => row).sort((a, b) =>
      keys.reduce((order, key) => order || compareBy(key, a, b), 0),
    );
    const markOf = (row, at) => (at ? keys.findIndex((key) => compareBy(key, expected[at - 1], row) !== 0) + 1 : 0);

    const marks = new Uint8Array(LENGTH);
    const rows = sortRows(keys, LENGTH, { changes: { marks, byKey: [1, 2, 3] } });
    expect(expected.findIndex((row, at) => rows[at] !== row)).toBe(-1);
    expect(expected.findIndex((row, at) => marks[at] !== markOf(row, at))).toBe(-1);
    expect(sortRows(keys, LENGTH).findIndex((row, at) => expected[at] !== row)).toBe(-1);
  },
);
