import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TEXT } from '../../src/core/values/types.js';
import { countFlagRuns, countFlags, packFlags } from '../../src/core/vectors/flags.js';
import type { BytesVector } from '../../src/core/vectors/vector.js';
import { VectorBuilder } from '../../src/core/vectors/vector-builder.js';
import { commonStep, profileNumbers } from '../../src/segment/encoding/number-profile.js';
import { bytesBounds } from '../../src/segment/zone-maps.js';
import { rounds } from '../support/rounds.js';

const divisorOf = (a: number, b: number): number => (b === 0 ? a : divisorOf(b, a % b));

test('a profile has the extremes, runs and step of its numbers', () => {
  const multiples = fc.array(fc.integer({ min: -4, max: 4 }), { minLength: 1, maxLength: 9 });
  fc.assert(
    fc.property(multiples, fc.constantFrom(1, 7, 100, 2 ** 40 + 1), fc.integer(), (counts, step, base) => {
      const values = counts.map((count) => base + count * step);
      const deltas = values.slice(1).map((value, i) => value - values[i]);
      const min = Math.min(...values);
      // The last number lies past the count, and must not be seen.
      const array = Float64Array.of(...values, 2 ** 50);
      const profile = profileNumbers(array, values.length);
      expect(profile).toEqual({
        min,
        max: Math.max(...values),
        minDelta: Math.min(...deltas),
        maxDelta: Math.max(...deltas),
        runs: 1 + deltas.filter((delta) => delta !== 0).length,
      });
      const expected = values.reduce((divisor, value) => divisorOf(value - min, divisor), 0);
      expect(commonStep(array, values.length, profile)).toBe(expected || 1);
    }),
    { seed: 1, numRuns: rounds(300) },
  );
});

test('32-bit integers have the profile of the same doubles', () => {
  const values = fc.array(fc.oneof(fc.constant(5), fc.integer({ min: -(2 ** 30), max: 2 ** 30 - 1 })), {
    minLength: 2,
  });
  fc.assert(
    fc.property(values, (numbers) => {
      const ints = Int32Array.of(...numbers, 2 ** 31 - 1);
      expect(profileNumbers(ints, numbers.length)).toEqual(profileNumbers(Float64Array.from(numbers), numbers.length));
    }),
    { seed: 3, numRuns: rounds(200) },
  );
});

test('flags are counted and packed as a plain loop would', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(1), { minLength: 1, maxLength: 40, size: 'max' }), (list) => {
      const flags = Uint8Array.of(...list, 1, 0, 1);
      expect(countFlags(flags, list.length)).toBe(list.filter(Boolean).length);
      expect(countFlagRuns(flags, list.length)).toBe(list.filter((flag, i) => flag !== list[i - 1]).length);
      const bits = packFlags(flags, list.length, 1, new Uint8Array(6).fill(0xff));
      const unpacked = Array.from({ length: 48 }, (_, i) => (bits[i >> 3] >> (i & 7)) & 1);
      expect(unpacked).toEqual(unpacked.map((_, i) => Number(list[i] === 0)));
    }),
    { seed: 4, numRuns: rounds(200) },
  );
});

test('the bounds of text are its least and greatest value, however long a start they share', () => {
  const tails = fc.array(fc.option(fc.string({ unit: fc.constantFrom('\0', 'a', 'é'), maxLength: 10 })));
  fc.assert(
    fc.property(tails, fc.constantFrom(0, 7, 8, 200_000), (ends, shared) => {
      const values = ends.map((end) => (end === null ? null : 'x'.repeat(shared) + end));
      const builder = new VectorBuilder(TEXT);
      for (const value of values) builder.push(value);
      const sorted = values.filter((value) => value !== null).sort();
      const expected = sorted.length > 0 ? { min: sorted[0], max: sorted.at(-1) } : null;
      expect(bytesBounds(builder.finish() as BytesVector, TEXT)).toEqual(expected);
    }),
    { seed: 2, numRuns: rounds(150) },
  );
});
