import { wordsOf } from '../../../core/text/words.js';
import { range, setOfValues } from '../../../core/values/value-set.js';
import type { Expr } from '../../expr/expr.js';
import { anyTerm, everyOf, everyTerm, NULL_ROWS, type TermSearch, type TermTest, toRecheck } from './finding.js';

/**
 * The last code point, which no word contains. So `prefix + LAST_CHARACTER` sorts after every word with that prefix.
 */
const LAST_CHARACTER = '\u{10ffff}';

function everyWordAndPrefix(words: readonly string[]): TermSearch {
  const prefix = words.at(-1);
  if (prefix === undefined) return everyTerm([]);
  const completions = anyTerm([range(prefix, true, prefix + LAST_CHARACTER, false)]);
  return words.length > 1 ? everyOf([everyTerm(words.slice(0, -1)), completions]) : completions;
}

const SEARCHES: ReadonlyMap<string, (words: readonly string[]) => TermSearch> = new Map([
  ['match_all', everyTerm],
  ['match_any', (words) => anyTerm(setOfValues(words))],
  // The index does not know where in a text its words are.
  ['match_phrase', (words) => (words.length > 1 ? toRecheck(everyTerm(words)) : everyTerm(words))],
  ['match_prefix', everyWordAndPrefix],
]);

export function wordTest(expr: Expr): TermTest | undefined {
  const searchFor = expr.kind === 'call' && SEARCHES.get(expr.name);
  const [text, query] = expr.args;
  if (!searchFor || text.kind !== 'column' || query.kind !== 'constant' || query.value === null) return undefined;
  return { isTrue: searchFor(wordsOf(query.value as string)), isUnknown: NULL_ROWS };
}

/** Whether testing a row takes its text apart into words. */
export function readsWords(expr: Expr): boolean {
  return (expr.kind === 'call' && SEARCHES.has(expr.name)) || expr.args.some(readsWords);
}
