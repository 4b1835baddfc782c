import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { casesOf, foldCase } from '../../src/core/text/letter-case.js';
import { LikePattern } from '../../src/query/compile/like-pattern.js';

/** Each lists letters that are alike, whether or not they fold alike. */
const ALPHABETS = [
  ['kK\u212a', 'sSſ', 'iIİı'],
  ['ßẞ', 'sSſ', 'aA', '%', '_', '\\'],
  ['σςΣ', 'ωΩ\u2126', 'θϑΘϴ', 'ιΙ\u0345\u1fbe', 'ᾳᾼ'],
  ['рР', 'оОᲂ', 'тТᲄᲅ', 'ёЁ', ' \0'],
  ['ⱥȺ', 'ɐⱯ', 'åÅ\u212b', 'ǆǅǄ', '@`'],
  ['𐐀𐐨', 'ꭰᎠ', 'აᲐ', '日', '😀', '4', 'óÓ'],
];

/** LIKE by the textbook: `reached[n]` says whether the pattern so far matches the first n characters. */
function like(text, pattern) {
  const characters = [...text];
  let reached = [true, ...characters.map(() => false)];
  for (const [token, literal] of pattern.matchAll(/[%_]|\\?(.)/gsu)) {
    const first = reached.indexOf(true);
    if (first < 0) return false;
    reached = reached.map((_, n, before) =>
      token === '%' ? n >= first : n > 0 && before[n - 1] && (token === '_' || literal === characters[n - 1]),
    );
  }
  return reached.at(-1);
}

function vectorOf(texts) {
  const offsets = new Int32Array(texts.length + 1);
  for (const [i, text] of texts.entries()) offsets[i + 1] = offsets[i] + Buffer.byteLength(text);
  return { kind: 'bytes', length: texts.length, nulls: null, bytes: Buffer.from(texts.join('')), offsets };
}

test('every character is listed with exactly those that fold alike', () => {
  const wrong = [];
  for (let code = 0; code <= 0x10ffff; code++) {
    const character = String.fromCodePoint(code);
    const folded = foldCase(character);
    const cases = casesOf(character) ?? [character];
    const isComplete = cases.includes(character) && (folded === character || casesOf(folded) === cases);
    if (!isComplete || cases.some((other) => other !== character && foldCase(other) !== folded)) wrong.push(character);
  }
  expect(wrong).toEqual([]);
});

test.each(ALPHABETS.map((alphabet) => [alphabet.join(''), alphabet]))('patterns over %j', (name, alphabet) => {
  const random = new RandomSequence(11, name);
  const some = (most, draw) => Array.from({ length: random.between(0, most) }, draw);
  const word = (most) => some(most, () => random.pick(alphabet));
  const spell = (letters) => letters.map((cases) => random.pick([...cases])).join('');
  const outcomes = new Set();
  for (let round = 0; round < 200; round++) {
    const pieces = [word(random.pick([3, 8, 45])), ...some(random.pick([0, 2]), () => word(4))];
    const escaped = (piece) =>
      spell(piece).replace(/./gsu, (one) => ('%_\\'.includes(one) || random.fraction() < 0.1 ? `\\${one}` : one));
    const wildcard = () => random.pick(['%', '%', '%', '%', '', '_', '%%', '%_', '_%_']);
    const source = wildcard() + pieces.map((piece) => escaped(piece) + wildcard()).join('');
    // Near matches, some of them cut in two, so that the literal also lies across rows.
    const texts = some(30, () => {
      const letters = [...word(random.pick([0, 1, 20])), ...pieces.flatMap((piece) => [...piece, ...word(1)])];
      const cut = random.between(0, 3 * letters.length);
      return [spell(letters.slice(0, cut)), spell(letters.slice(cut))];
    }).flat();
    const vector = vectorOf(texts);
    for (const ignoreCase of [true, false]) {
      const fold = ignoreCase ? foldCase : String;
      const expected = texts.map((text) => +like(fold(text), fold(source)));
      const pattern = new LikePattern(source, ignoreCase);
      const flags = new Uint8Array(texts.length).fill(1);
      pattern.flagEntries(vector, flags);
      const oneByOne = texts.map((_, i) => +pattern.matches(vector.bytes, vector.offsets[i], vector.offsets[i + 1]));
      expect({ inBulk: [...flags], oneByOne }, source).toEqual({ inBulk: expected, oneByOne: expected });
      for (const outcome of expected) outcomes.add(`${ignoreCase} ${outcome}`);
    }
  }
  expect(outcomes.size).toBe(4);
});
