import { expect, test } from 'vitest';
import { TEXT } from '../../src/core/values/types.js';
import { vectorOf } from '../../src/core/vectors/vector-builder.js';
import { vectorSize } from '../../src/table/state/plain-size.js';

test.each([10, 10_000])('the size of %i coded rows is that of their text and offsets', (length) => {
  const entries = ['', 'x'.repeat(1 << 20), 'yz'];
  const codes = Uint8Array.from({ length }, (_, row) => row % 3);
  const nulls = Uint8Array.from({ length }, (_, row) => row % 7 === 0);
  const vector = { kind: 'dictionary', length, nulls, codes, dictionary: vectorOf(entries, TEXT) };
  expect(vectorSize(vector)).toBe(
    codes.reduce((size, code, row) => size + 4 + (nulls[row] ? 0 : entries[code].length), 0),
  );
});
