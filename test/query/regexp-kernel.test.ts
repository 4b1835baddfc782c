import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BOOLEAN, INT, TEXT } from '../../src/core/values/types.js';
import { valuesOf } from '../../src/core/vectors/vector.js';
import { vectorOf } from '../../src/core/vectors/vector-builder.js';
import { allocateNew } from '../../src/core/vectors/vector-ops.js';
import { frameOfPlaces } from '../../src/query/compile/frame.js';
import { layoutOfType } from '../../src/query/compile/layout.js';
import { Projector } from '../../src/query/compile/projector.js';
import { scopeOfPlaces } from '../../src/query/compile/scope.js';
import { column, constant } from '../../src/query/expr/trees.js';
import { scalarFunction } from '../../src/query/functions/catalogue.js';

const oneOf = fc.constantFrom;
const ATOMS = ['a', 'a', 'b', 'ab', 'k', 'é', '😀', '.', '(?-s:.)', '\\d', '\\w', '\\W', '[^a]', '[a-é]', ''];
const EDGES = ['^', '$', '\\b', '\\B', '(?m:^)', '(?m:$)'];

function patterns(depth) {
  const leaf = fc.oneof({ weight: 5, arbitrary: oneOf(...ATOMS) }, oneOf(...EDGES));
  if (depth === 0) return leaf;
  const part = patterns(depth - 1);
  return fc.oneof(
    leaf,
    fc.tuple(part, oneOf('', '', '|'), part).map((parts) => parts.join('')),
    fc
      .tuple(oneOf('(', '(?:'), part, oneOf('', '*', '+', '?', '*?', '+?', '??', '{2}', '{1,3}'))
      .map(([open, body, repeat]) => `${open}${body})${repeat}`),
  );
}

const calls = (pattern, flags) => [
  ['regexp_like', BOOLEAN, pattern, flags],
  ['regexp_extract', TEXT, pattern, 0, flags],
  ['regexp_extract', TEXT, `${pattern}()`, 1, flags],
  ['regexp_replace', TEXT, pattern, '<\\1|\\2|\\&>', flags],
  ['regexp_replace', TEXT, pattern, '[\\1]', `${flags}g`],
];

function expectAsRe2js([name, type, ...constants], texts) {
  const args = [column(0, 'text', TEXT), ...constants.map((each) => constant(each, each.length >= 0 ? TEXT : INT))];
  const projector = new Projector(scopeOfPlaces([layoutOfType(TEXT, true)]), { kind: 'call', name, type, args });
  const run = scalarFunction(name).implement([], type);
  // A replacement gives its first text to re2js itself.
  const all = ['', null, ...texts];
  const results = projector.apply(frameOfPlaces({ length: all.length, columns: [vectorOf(all, TEXT)] }), allocateNew);
  for (const [i, actual] of valuesOf(results, type).entries()) {
    const expected = all[i] === null ? null : run(all[i], ...constants);
    if (actual !== expected) expect(actual, JSON.stringify([name, all[i], ...constants])).toBe(expected);
  }
}

test('the kernel finds the matches and the groups that re2js does', () => {
  const units = oneOf('a', 'a', 'a', 'b', 'A', 'K', '1', '_', ' ', '\n', 'é', '\u212a', '😀');
  const texts = fc.array(fc.string({ unit: units, maxLength: 20 }), { minLength: 10 });
  fc.assert(
    fc.property(patterns(4), oneOf('', '', 'i'), texts, (pattern, flags, some) => {
      for (const call of calls(pattern, flags)) expectAsRe2js(call, some);
    }),
    { seed: 3, numRuns: 300, endOnFailure: true },
  );
});

test('so it does in text that is about as long as it can search, and with more choices than it can keep', () => {
  const texts = [4095, 4096, 4097].map((length) => `${'a'.repeat(length - 1)}b`);
  for (const pattern of ['(a*)*b', '((a)|(c))*b$', '(a|aa)+c'])
    for (const call of calls(pattern, '')) expectAsRe2js(call, texts);
});
