import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { callKernel } from '../../src/core/wasm/arrays.js';
import { countCharacters, skipCharacters } from '../../src/core/wasm/byte-kernels.js';

const ALPHABETS = [['a', '\x7f'], ['é', '\u07ff'], ['処'], ['😀'], ['a', '\0', '\x80', 'я', '処', '\uffff', '😀']];

test('characters are counted and skipped as a string iterates, at any length', () => {
  const random = new RandomSequence(1, 'characters');
  for (const alphabet of ALPHABETS) {
    for (let length = 0; length < 80; length++) {
      const characters = Array.from({ length }, () => random.pick(alphabet));
      const after = random.pick(['', 'x', 'é', '処', '😀', 'aé処😀'.repeat(3)]);
      const text = Buffer.from(characters.join('') + after);
      const offsetOf = (count) => Buffer.byteLength(characters.slice(0, count).join(''));
      const size = offsetOf(length);
      const skips = [...Array(length + 3).keys(), 2 ** 31 - 1];
      expect(callKernel(countCharacters, text, size)).toBe(length);
      expect(skips.map((count) => callKernel(skipCharacters, text, size, count))).toEqual(skips.map(offsetOf));
    }
  }
});
