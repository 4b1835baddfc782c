// Unicode's rules for case, which are the same in every locale. `lower` and `upper` are JavaScript's own.

import { TextBuilder } from './long-text.js';

const WORD = /([\p{L}\p{N}])[\p{L}\p{N}\p{M}]*/gu;
const HAS_TITLE_CASE = /\p{Changes_When_Titlecased}/u;
/** Each is two letters in one character, of which a title raises only the first. */
const DIGRAPH_TITLES: Readonly<Record<string, string>> = { Ǆ: 'ǅ', Ǉ: 'ǈ', Ǌ: 'ǋ', Ǳ: 'ǲ' };

function titleCase(letter: string): string {
  if (!HAS_TITLE_CASE.test(letter)) return letter;
  const upper = letter.toUpperCase();
  const [first] = upper;
  return DIGRAPH_TITLES[upper] ?? first + upper.slice(first.length).toLowerCase();
}

/** Gives each run of letters and digits a capital, and lowers the rest of it. */
export function capitalizeWords(text: string): string {
  const result = new TextBuilder();
  let copied = 0;
  for (const { 0: word, 1: first, index } of text.matchAll(WORD)) {
    result.add(text.slice(copied, index) + titleCase(first) + word.toLowerCase().slice(first.toLowerCase().length));
    copied = index + word.length;
  }
  result.add(text.slice(copied));
  return result.finish();
}

/** Small letters that share a capital with another, such as ς with σ. */
const VARIANT = /[\p{Changes_When_Casefolded}\u1fbe]/gu;

function usualForm(variant: string): string {
  const capital = variant.toUpperCase();
  return capital.length === variant.length ? capital.toLowerCase() : variant;
}

/** One spelling for all texts that differ only in case. Each character stays one character, so ß is not ss. */
export function foldCase(text: string): string {
  return text.replaceAll('İ', 'i').toLowerCase().replace(VARIANT, usualForm);
}

/** The only characters outside ASCII that fold into it. The last is the Kelvin sign. */
export const FOLDED_INTO_ASCII = ['İ', 'ſ', '\u212a'];
