import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { MAX_WIDTH, pack, paddedLength, unpack, unpackRarely } from '../../src/segment/encoding/bit-packing.js';

const COUNT = 100;

test.each([unpack, unpackRarely])('%o gives back the values of every width', (unpacker) => {
  const random = new RandomSequence(1, 'packing');
  for (let width = 1; width <= MAX_WIDTH; width++) {
    for (const [type, base, step] of [
      [Float64Array, -(2 ** 40), 1000],
      [Int32Array, -(2 ** 31), width < 30 ? 3 : 1],
    ]) {
      const codes = Array.from({ length: COUNT }, (_, i) =>
        Math.floor((i % 9 ? random.fraction() : 1) * (2 ** width - 1)),
      );
      const values = codes.map((code) => base + code * step);
      const padded = new Float64Array(paddedLength(COUNT));
      padded.set(values);
      const out = new type(padded.length);
      unpacker(pack(padded, COUNT, width, base, step), { kind: 'packed', word: 0, width, base, step }, COUNT, out);
      expect([...out.subarray(0, COUNT)], `width ${width}`).toEqual(values);
    }
  }
});
