// The MATCH operators, which compare the words of a text with those of a query.
import { wordsOf } from '../../core/text/words.js';
import { CHARACTER_COST, spend } from '../../core/threads/work-meter.js';
import { BOOLEAN, TEXT } from '../../core/values/types.js';
import { type FunctionTable, fixed, rememberLast, type ScalarFunction } from './function.js';

/** Tests the words of a text. */
type Matcher = (words: readonly string[]) => boolean;

function matching(matcherOf: (wanted: readonly string[]) => Matcher): ScalarFunction {
  const matcherFor = rememberLast((query: string) => matcherOf(wordsOf(query)));
  return fixed([TEXT, TEXT], BOOLEAN, (text: string, query: string) => {
    spend(text.length * CHARACTER_COST);
    return Number(matcherFor(query)(wordsOf(text)));
  });
}

function hasAll(wanted: readonly string[]): Matcher {
  const sought = new Set(wanted);
  return (words) =>
    words.length >= sought.size && new Set(words.filter((word) => sought.has(word))).size === sought.size;
}

function hasAny(wanted: readonly string[]): Matcher {
  const sought = new Set(wanted);
  return (words) => words.some((word) => sought.has(word));
}

/** No word holds a space. */
function hasPhrase(wanted: readonly string[]): Matcher {
  const phrase = ` ${wanted.join(' ')} `;
  return (words) => wanted.length === 0 || ` ${words.join(' ')} `.includes(phrase);
}

function hasAllAndPrefix(wanted: readonly string[]): Matcher {
  const [hasOthers, prefix] = [hasAll(wanted.slice(0, -1)), wanted.at(-1)];
  return (words) => prefix === undefined || (words.some((word) => word.startsWith(prefix)) && hasOthers(words));
}

export const MATCH_FUNCTIONS: FunctionTable = {
  match_all: matching(hasAll),
  match_any: matching(hasAny),
  match_phrase: matching(hasPhrase),
  match_prefix: matching(hasAllAndPrefix),
};
