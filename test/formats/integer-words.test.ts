import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { wordsFromIntegers } from '../../src/formats/binary/integers.js';

test.each([
  [Uint8Array, 0, 0xff],
  [Uint16Array, 0, 0xffff],
  [Int32Array, -(2 ** 31), 2 ** 31 - 1],
  [Float64Array, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER],
])('integers in a %o keep their value at every width', (type, least, most) => {
  const random = new RandomSequence(3, type.name);
  const values = type.from({ length: 20_000 }, () => Math.round(least + random.fraction() * (most - least)));
  values.set([least, most, 0]);
  for (const width of [2, 4, 8]) {
    const expected = new BigInt64Array((values.length * width) / 2);
    for (const [row, value] of values.entries()) {
      const at = (row * width) / 2;
      expected.fill(value < 0 ? -1n : 0n, at, at + width / 2)[at] = BigInt(value);
    }
    const words = wordsFromIntegers({ kind: 'number', length: values.length, nulls: null, values }, width);
    expect(Buffer.from(words.buffer).equals(Buffer.from(expected.buffer)), `${width} words`).toBe(true);
  }
});
