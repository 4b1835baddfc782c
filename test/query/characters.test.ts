import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { callKernel } from '../../src/core/wasm/arrays.js';
import { skipCharacters, writeCharacterCount, writeOrderOfBytes } from '../../src/core/wasm/byte-kernels.js';
import { Kernel } from '../../src/core/wasm/kernel.js';

const countCharacters = new Kernel('countCharacters', ['i32', 'i32'], 'i32', (address, length) =>
  writeCharacterCount({ address, length }),
);
const compareBytes = new Kernel('compareBytes', ['i32', 'i32', 'i32', 'i32'], 'i32', (a, aLength, b, bLength) =>
  writeOrderOfBytes({ address: a, length: aLength }, { address: b, length: bLength }),
);

const ALPHABETS = [['a', '\x7f'], ['é', '\u07ff'], ['処'], ['😀'], ['a', '\0', '\x80', 'я', '処', '\uffff', '😀']];

test('characters are counted and skipped as a string iterates, at any length', () => {
  const random = new RandomSequence(1, 'characters');
  for (const alphabet of ALPHABETS) {
    for (let length = 0; length < 100; length++) {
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

test('bytes order as Buffer.compare has it, whatever follows them', () => {
  const random = new RandomSequence(1, 'order');
  const anyBytes = (length) => Array.from({ length }, () => random.pick([0, 1, 0x7f, 0x80, 0xff]));
  for (let round = 0; round < 3000; round++) {
    const prefix = anyBytes(random.between(0, 25));
    const [a, b] = [0, 1].map(() => Buffer.from([...prefix, ...anyBytes(random.between(0, 3))]));
    const [followedA, followedB] = [a, b].map((bytes) => Buffer.from([...bytes, ...anyBytes(8)]));
    const order = callKernel(compareBytes, followedA, a.length, followedB, b.length);
    expect(Math.sign(order)).toBe(Buffer.compare(a, b));
  }
});
