import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { casesOf, foldCase } from '../../src/core/text/letter-case.js';
import { attempt } from '../../src/core/threads/work-meter.js';
import { currentMachine } from '../../src/core/wasm/machine.js';
import { LikePattern } from '../../src/query/compile/like/pattern.js';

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
    const pieces = [word(random.pick([3, 8, 8, 45, 90])), ...some(random.pick([0, 2]), () => word(4))];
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

test('a long vector gives the same flags wherever it lies', () => {
  const random = new RandomSequence(12, 'long');
  const word = () => random.pick(['', '', 'ask', 'ASK', 'aſ\u212a', 'as', 'k', 'é', ' quietly ']);
  const texts = Array.from({ length: 60_000 }, () => word() + word() + word());
  texts[777] = `${'x'.repeat(400_000)}ask`;
  const vector = vectorOf(texts);
  const { heap, owner, buffer } = currentMachine();
  const address = heap.space.take(vector.bytes.length, owner, { start: 2 ** 31, end: 2 ** 32 });
  expect(address).toBeGreaterThanOrEqual(2 ** 31);
  const high = new Uint8Array(buffer, address, vector.bytes.length);
  high.set(vector.bytes);
  for (const [source, ignoreCase, regex] of [
    ['%ask%', false, /ask/],
    ['%ask', true, /ask$/iu],
    ['as_%y%', true, /^as..*y/iu],
    ['', false, /^$/],
  ]) {
    const expected = texts.map((text) => +regex.test(text)).join('');
    for (const bytes of [vector.bytes, high]) {
      const flags = new Uint8Array(texts.length).fill(1);
      new LikePattern(source, ignoreCase).flagEntries({ ...vector, bytes }, flags);
      expect(flags.join('') === expected, source).toBe(true);
    }
  }
  heap.space.free(address, vector.bytes.length, owner);
});

test.each([
  ['one long text', 1, 100_000],
  ['many short texts', 500, 200],
])('retries reach a checkpoint in %s', (_, count, length) => {
  const vector = vectorOf(Array(count).fill('a'.repeat(length)));
  const finishes = (source) => {
    const pattern = new LikePattern(source, false);
    return attempt(1_000_000, () => pattern.flagEntries(vector, new Uint8Array(count)) ?? true);
  };
  expect(finishes('%b%')).toBe(true);
  expect(finishes(`%aaa${'_a'.repeat(50)}_ %`)).toBe(undefined);
});
