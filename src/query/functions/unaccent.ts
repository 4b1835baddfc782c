import { TextBuilder } from '../../core/text/long-text.js';

/** Latin letters that Unicode does not take apart, each before its plain spelling. */
const PLAIN_SPELLINGS = new Map(
  'ßss ẞSS æae ÆAE œoe ŒOE øo ØO đd ĐD ðd ÐD þth ÞTH łl ŁL ŀl ĿL ħh ĦH ıi ĳij ĲIJ ŋn ŊN ŧt ŦT ſs ёе ЁЕ'
    .split(' ')
    .map((pair) => [pair[0], pair.slice(1)]),
);

const ACCENTS = /[\u0300-\u036f]/g;

/** In other scripts a mark may make another letter, as in the Cyrillic й. */
const LOSES_ACCENTS = /\p{Script=Latin}|\p{Script=Greek}|[\u0300-\u036f]/u;

export function unaccent(text: string): string {
  if (!/[^\0-\x7f]/.test(text)) return text;
  const result = new TextBuilder();
  for (const character of text) {
    const bare = LOSES_ACCENTS.test(character) ? character.normalize('NFD').replace(ACCENTS, '') : character;
    result.add(PLAIN_SPELLINGS.get(bare) ?? bare);
  }
  return result.finish();
}
