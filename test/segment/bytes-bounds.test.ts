import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TEXT } from '../../src/core/values/types.js';
import { vectorOf } from '../../src/core/vectors/vector-builder.js';
import { bytesBounds } from '../../src/segment/zone-maps.js';
import { rounds } from '../support/rounds.js';

test('the bounds of text are its least and greatest values, whatever prefix they share', () => {
  const prefixes = fc.constantFrom('', 'a', 'https://a', 'https://a/', 'https://b');
  const text = fc.tuple(prefixes, fc.string({ unit: fc.constantFrom('\0', 'a', 'b', 'c'), maxLength: 3 }));
  const check = (rows) => {
    const values = rows.map((parts) => parts?.join('') ?? null);
    const sorted = values.filter((value) => value !== null).sort();
    const bounds = sorted.length > 0 ? { min: sorted[0], max: sorted.at(-1) } : null;
    expect(bytesBounds(vectorOf(values, TEXT), TEXT)).toEqual(bounds);
  };
  fc.assert(fc.property(fc.array(fc.option(text), { minLength: 1 }), check), { seed: 1, numRuns: rounds(3000) });
});
