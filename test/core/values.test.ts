import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareBytes } from '../../src/core/bytes.js';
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
