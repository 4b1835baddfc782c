import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareBytes } from '../../src/core/bytes.js';
import { roundAsPrinted } from '../../src/core/values/cast.js';
import {
  complement,
  contains,
  coverage,
  intersection,
  setOfComparison,
  union,
} from '../../src/core/values/value-set.js';
import { compareScalars, exact } from '../../src/core/values/values.js';
import { MAX_WIDE_BYTES, readWide, writeWide } from '../../src/core/values/wide-integers.js';
import { rounds } from '../support/rounds.js';

const SEEDED = { seed: 7, numRuns: rounds(1000) };

test('wide integers read back whole, and their bytes order as they do', () => {
  const integer = fc
    .tuple(fc.bigInt({ min: -(2n ** 127n), max: 2n ** 127n }), fc.nat(127))
    .map(([n, shift]) => n >> BigInt(shift));
  const encode = (value) => {
    const bytes = new Uint8Array(MAX_WIDE_BYTES);
    return [bytes, 0, writeWide(exact(value), bytes, 0)];
  };
  fc.assert(
    fc.property(integer, integer, (a, b) => {
      expect(readWide(...encode(a))).toBe(exact(a));
      expect(Math.sign(compareBytes(...encode(a), ...encode(b)))).toBe(a < b ? -1 : a > b ? 1 : 0);
    }),
    SEEDED,
  );
});

test('text is ordered by its UTF-8 bytes', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'é', '～', '😀', '\u{10ffff}'), maxLength: 3 });
  fc.assert(
    fc.property(text, text, (a, b) => {
      expect(Math.sign(compareScalars(a, b))).toBe(Buffer.compare(Buffer.from(a), Buffer.from(b)));
    }),
    SEEDED,
  );
});

test('sets of values combine as their conditions do', () => {
  const tests = {
    '=': (x, v) => x === v,
    '<>': (x, v) => x !== v,
    '<': (x, v) => x < v,
    '<=': (x, v) => x <= v,
    '>': (x, v) => x > v,
    '>=': (x, v) => x >= v,
  };
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 4 },
      fc
        .tuple(fc.constantFrom(...Object.keys(tests)), fc.nat(5))
        .map(([op, v]) => [setOfComparison(op, v), (x) => tests[op](x, v)]),
      tie('tree').map(([set, holds]) => [complement(set), (x) => !holds(x)]),
      fc.tuple(tie('tree'), tie('tree')).map(([a, b]) => [union([a[0], b[0]]), (x) => a[1](x) || b[1](x)]),
      fc.tuple(tie('tree'), tie('tree')).map(([a, b]) => [intersection(a[0], b[0]), (x) => a[1](x) && b[1](x)]),
    ),
  }));
  const points = Array.from({ length: 15 }, (_, i) => i / 2 - 1);
  fc.assert(
    fc.property(tree, fc.nat(5), ([set, holds], low) => {
      expect(points.filter((x) => contains(set, x))).toEqual(points.filter(holds));
      const span = [low, low + 0.5, low + 1];
      expect(coverage(set, low, low + 1)).toBe(span.every(holds) ? 'all' : span.some(holds) ? 'some' : 'none');
    }),
    SEEDED,
  );
});

test('a double is rounded by the digits that it is printed with', () => {
  const printed = new Intl.NumberFormat('en', { useGrouping: false, maximumSignificantDigits: 21 });
  // Short decimals, which are often ties, and the doubles on either side of them.
  const nearShort = fc
    .tuple(
      fc.bigInt({ min: 1n, max: 10n ** 17n }),
      fc.nat(16),
      fc.constantFrom('', '5'),
      fc.nat(6),
      fc.constantFrom(-1n, 0n, 0n, 1n),
    )
    .map(([digits, cut, last, places, steps]) => {
      const value = Float64Array.of(Number(`${digits / 10n ** BigInt(cut) + 1n}${last}e-${places}`));
      new BigInt64Array(value.buffer)[0] += steps;
      return value[0];
    });
  fc.assert(
    fc.property(nearShort, fc.nat(6), fc.constantFrom(1, -1), (size, places, sign) => {
      const [whole, fraction = ''] = printed.format(size).split('.');
      const kept = BigInt(whole + fraction.padEnd(places, '0').slice(0, places));
      const signed = (digits) => exact(BigInt(sign) * digits);
      expect(roundAsPrinted(sign * size, places, 'truncate')).toBe(signed(kept));
      expect(roundAsPrinted(sign * size, places, 'nearest')).toBe(signed(fraction[places] >= '5' ? kept + 1n : kept));
    }),
    { seed: 1, numRuns: 3000 },
  );
});
