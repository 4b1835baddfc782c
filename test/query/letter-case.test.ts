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
