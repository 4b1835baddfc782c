import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeMessage, encodeMessage } from '../../src/segment/files/message-pack.js';
import { rounds } from '../support/rounds.js';

test('text that starts with U+FEFF is exact', () => {
  const marked = fc
    .tuple(fc.nat(2), fc.constantFrom(0, 20, 58, 61, 62, 300, 70_000))
    .map(([marks, length]) => '\uFEFF'.repeat(marks) + 'x'.repeat(length));
  const item = fc.oneof(
    marked,
    marked.map((text) => Buffer.from(encodeMessage(text.slice(0, 300)))),
    fc.dictionary(marked, marked, { maxKeys: 2, noNullPrototype: true }),
    fc.maxSafeInteger(),
    fc.integer({ min: -70_000, max: 70_000 }),
    fc.bigInt({ min: -(2n ** 127n), max: 2n ** 127n }),
    fc.constantFrom(null, undefined, true, 0.1, 200, -100),
  );
  fc.assert(
    fc.property(fc.array(item, { maxLength: 20, size: 'max' }), (items) => {
      expect(decodeMessage(encodeMessage(items))).toEqual(items);
    }),
    { seed: 1, numRuns: rounds(200) },
  );
});
