import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { foldCase } from '../../src/core/text/letter-case.js';
import { lines, temporaryDatabase } from '../support/databases.js';

test('folding agrees with caseless regular expressions on every letter', () => {
  const letters = Array.from({ length: 0x20000 }, (_, code) => String.fromCodePoint(code)).filter((character) =>
    /\p{Changes_When_Casemapped}/u.test(character),
  );
  const wrong = letters.filter((letter) => {
    const same = new RegExp(`^${letter}$`, 'iu');
    const folded = foldCase(letter);
    const others = [letter.toUpperCase(), letter.toLowerCase()].filter((other) => same.test(other));
    return !same.test(folded) || others.some((other) => foldCase(other) !== folded);
  });
  // Unicode leaves İ unfolded outside Turkish, but its small letter is i.
  expect(wrong).toEqual(['İ']);
});

test('ILIKE agrees with caseless regular expressions', async () => {
  const random = new RandomSequence(7, 'patterns');
  const letters = [...'aAsSſkK\u212aéÉσςΣßẞ日𐐀𐐨'];
  const draw = (from: string[], most: number) =>
    Array.from({ length: random.between(0, most) }, () => from[random.between(0, from.length - 1)]).join('');
  const texts = Array.from({ length: 3000 }, () => draw(letters, 9));
  const db = await temporaryDatabase('CREATE TABLE t (s TEXT)');
  await db.insert(
    't',
    texts.map((s) => ({ s })),
  );
  const drawn = Array.from({ length: 80 }, () => draw([...letters, ...'%%%%%%%__'], 4));
  for (const pattern of ['%sk%', '%ass%', '%asks%', '%Σé%', 's%', ...drawn]) {
    const oracle = new RegExp(`^${pattern.replaceAll('%', '.*').replaceAll('_', '.')}$`, 'iu');
    const count = texts.filter((text) => oracle.test(text)).length;
    const sql = 'SELECT count(*) FILTER (WHERE s ILIKE $1), count(*) FILTER (WHERE s ILIKE $1 || left(s, 0)) FROM t';
    expect(await lines(db, sql, [pattern]), pattern).toEqual([`${count}|${count}`]);
  }
});

test('upper and lower agree with JavaScript on every ASCII character, and where lengths change', async () => {
  const random = new RandomSequence(3, 'cases');
  const ascii = Array.from({ length: 127 }, (_, code) => String.fromCharCode(code + 1));
  const draw = (from: string[]) => Array.from({ length: random.between(0, 40) }, () => random.pick(from)).join('');
  const texts = Array.from({ length: 2000 }, (_, id) => draw(id % 2 ? ascii : [...'aZ ßİıΣΐ\u212a\uFEFF𐐀𐐨']));
  texts.push('aß'.repeat(200_000), 'aZ'.repeat(200_000));
  const db = await temporaryDatabase('CREATE TABLE t (id INT, s TEXT)');
  await db.insert('t', [...texts.map((s, id) => ({ id, s })), { id: texts.length, s: null }]);
  const { rows } = await db.query('SELECT upper(s) AS upper, lower(s) AS lower FROM t ORDER BY id');
  const expected = texts.map((s) => ({ upper: s.toUpperCase(), lower: s.toLowerCase() }));
  expect(rows).toEqual([...expected, { upper: null, lower: null }]);
});
