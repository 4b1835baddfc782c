// Unicode's rules for case, which are the same in every locale. `lower` and `upper` are JavaScript's own.

import { TextBuilder } from './long-text.js';

const KNOWN = 1;
const STARTS_WORD = 2;
const CONTINUES_WORD = 4;
const CHANGES_IN_TITLE = 8;
const CHANGES_WHEN_LOWERED = 16;

const TRAIT_TESTS: readonly (readonly [number, RegExp])[] = [
  [STARTS_WORD, /[\p{L}\p{N}]/u],
  [CONTINUES_WORD, /[\p{L}\p{N}\p{M}]/u],
  [CHANGES_IN_TITLE, /\p{Changes_When_Titlecased}/u],
  [CHANGES_WHEN_LOWERED, /\p{Changes_When_Lowercased}/u],
];

/** By code point, filled in as characters are met. Testing Unicode's properties each time is several times slower. */
const traits = new Uint8Array(0x11_0000);

function learnTraits(code: number): number {
  const character = String.fromCodePoint(code);
  traits[code] = TRAIT_TESTS.reduce((all, [trait, test]) => (test.test(character) ? all | trait : all), KNOWN);
  return traits[code];
}

/** Each is two letters in one character, of which a title raises only the first. */
const DIGRAPH_TITLES: Readonly<Record<string, string>> = { Ǆ: 'ǅ', Ǉ: 'ǈ', Ǌ: 'ǋ', Ǳ: 'ǲ' };
const titles = new Map<number, string>();

function titleCase(code: number): string {
  let title = titles.get(code);
  if (title === undefined) {
    const upper = String.fromCodePoint(code).toUpperCase();
    const [first] = upper;
    title = DIGRAPH_TITLES[upper] ?? first + upper.slice(first.length).toLowerCase();
    titles.set(code, title);
  }
  return title;
}

/** Gives each run of letters and digits a capital, and lowers the rest of it. */
export function capitalizeWords(text: string): string {
  const result = new TextBuilder();
  let copied = 0;
  for (let at = 0; at < text.length; ) {
    const start = at;
    const initial = text.codePointAt(at) ?? 0;
    const initialTraits = traits[initial] || learnTraits(initial);
    at += initial > 0xffff ? 2 : 1;
    if (!(initialTraits & STARTS_WORD)) continue;
    const rest = at;
    let restTraits = 0;
    while (at < text.length) {
      const code = text.codePointAt(at) ?? 0;
      const found = traits[code] || learnTraits(code);
      if (!(found & CONTINUES_WORD)) break;
      restTraits |= found;
      at += code > 0xffff ? 2 : 1;
    }
    if (initialTraits & CHANGES_IN_TITLE) {
      result.add(text.slice(copied, start) + titleCase(initial));
      copied = rest;
    }
    if (restTraits & CHANGES_WHEN_LOWERED) {
      // The word is lowered whole, since Σ becomes ς only after another letter.
      const lowered = text.slice(start, at).toLowerCase();
      result.add(text.slice(copied, rest) + lowered.slice(text.slice(start, rest).toLowerCase().length));
      copied = at;
    }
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
