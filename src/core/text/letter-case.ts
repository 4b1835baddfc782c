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

/** Only the first two of Unicode's planes have letters with case. */
const CASED_CODE_POINTS = 0x2_0000;
const CHANGES_CASE = /\p{Changes_When_Casemapped}/u;

/** By each letter, the characters that fold alike. JavaScript has no way to ask for them, so all are tried. */
function groupByFolding(): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (let code = 0; code < CASED_CODE_POINTS; code++) {
    const character = String.fromCodePoint(code);
    if (!CHANGES_CASE.test(character)) continue;
    const folded = foldCase(character);
    const group = groups.get(folded) ?? [];
    group.push(character);
    groups.set(folded, group).set(character, group);
  }
  return groups;
}

let caseGroups: ReadonlyMap<string, readonly string[]> | undefined;

/** All characters that fold as this one does, such as k, K and the Kelvin sign. Undefined if it has no case. */
export function casesOf(character: string): readonly string[] | undefined {
  caseGroups ??= groupByFolding();
  return caseGroups.get(character);
}
