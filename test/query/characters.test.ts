import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { dataViewOf } from '../../src/core/bytes.js';
import { countCharacters, skipCharacters } from '../../src/query/compile/characters.js';

const ALPHABETS = [['a', '\x7f'], ['é', '\u07ff'], ['処'], ['😀'], ['a', '\0', '\x80', 'я', '処', '\uffff', '😀']];

test('characters are counted and skipped as a string iterates, at any length and alignment', () => {
  const random = new RandomSequence(1, 'characters');
  for (const alphabet of ALPHABETS) {
    for (let length = 0; length < 80; length++) {
      const characters = Array.from({ length }, () => random.pick(alphabet));
      const [before, after] = [0, 0].map(() => random.pick(['', 'x', 'é', '処', '😀', 'aé処😀'.repeat(3)]));
      const view = dataViewOf(Buffer.from(before + characters.join('') + after));
      const offsetOf = (count) => Buffer.byteLength(before + characters.slice(0, count).join(''));
      const [start, end] = [offsetOf(0), offsetOf(length)];
      const skips = [...Array(length + 3).keys(), 2 ** 40];
      expect(countCharacters(view, start, end)).toBe(length);
      expect(skips.map((count) => skipCharacters(view, start, end, count))).toEqual(skips.map(offsetOf));
    }
  }
});
