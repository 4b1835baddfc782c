import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { allocateNew } from '../../src/core/vector-ops.js';
import { MAX_WIDTH, pack, paddedLength } from '../../src/segment/encoding/bit-packing.js';
import { decodeNumbers } from '../../src/segment/encoding/decode-numbers.js';
import { SealedFile } from '../../src/segment/sealed-file.js';
import { SealedWriter } from '../../src/segment/sealed-writer.js';
import { SEGMENT_FORMAT } from '../../src/segment/segment-format.js';
import { testContext } from './support.js';

const COUNT = 100;

test('unpacking gives back the values of every width', () => {
  const { context, save } = testContext();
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
      const writer = new SealedWriter(SEGMENT_FORMAT);
      writer.append(pack(padded, COUNT, width, base, step));
      const file = new SealedFile(context, save(writer.finish(null)), SEGMENT_FORMAT);
      const out = decodeNumbers(file, { kind: 'packed', word: 0, width, base, step }, COUNT, type, allocateNew);
      expect([...out.subarray(0, COUNT)], `width ${width}`).toEqual(values);
    }
  }
});
