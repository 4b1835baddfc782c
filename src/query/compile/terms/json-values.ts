// Any test of the value at one path of a JSON column. A row has at most one there, so the terms' counts add up.
import {
  complement,
  contains,
  coverage,
  intersection,
  isPoint,
  range,
  setOfValues,
  union,
  type ValueSet,
} from '../../../core/value-set.js';
import { type JsonPath, numberBody, stringTerm, tagRange, tagTerm } from '../../../index/terms/json-terms.js';
import type { Expr } from '../../expr/expr.js';
import { anyTerm, type Search, someOf, toRecheck, without } from './finding.js';
import { missingAt, nullTextAt, unlistedAt } from './json-paths.js';
import { asRead, readsOfOnePath } from './json-reads.js';
import { ScalarTest } from './json-scalars.js';

/** Each kind of value, and its first and last tag. */
const KINDS = [
  ['null', 'null', 'null'],
  ['boolean', 'false', 'true'],
  ['number', 'number', 'number'],
  ['string', 'string', 'string'],
  ['array', 'array', 'array'],
  ['object', 'object', 'object'],
] as const;

export function valueSearch(test: Expr, outcome: boolean): Search | undefined {
  const reads = readsOfOnePath(test);
  if (!reads) return undefined;
  const [{ path }] = reads;
  const operand = asRead(test.args[0] as Expr);
  if (test.kind === 'isNull' && operand && !operand.kind) {
    const isNull = operand.givesText ? nullTextAt(path) : missingAt(path);
    return outcome ? isNull : without(isNull);
  }
  const scalars = new ScalarTest(test, outcome, path);
  if (test.kind === 'within' && operand?.givesText && (operand.kind ?? 'string') === 'string') {
    const texts = outcome ? test.set : complement(test.set);
    if (!operand.kind) return textSearch(path, texts, scalars);
    return someOf([anyTerm(stringTerms(path, texts), true), unlistedAt(path)]);
  }
  const parts = KINDS.map(([kind, first, last]) => {
    const values = (): Search => anyTerm([tagRange(path, first, last)], true);
    if (reads.every((read) => read.kind && read.kind !== kind)) return scalars.amongNulls(values);
    return kind === 'array' || kind === 'object' ? toRecheck(values()) : scalars.among(first, last);
  });
  return someOf([...parts, scalars.amongNulls(() => missingAt(path)), unlistedAt(path)], true);
}

function stringTerms(path: JsonPath, texts: ValueSet): ValueSet {
  return texts.map(({ low, lowIncluded, high, highIncluded }) =>
    range(
      stringTerm(path, (low ?? '') as string),
      low === null || lowIncluded,
      high === null ? tagRange(path, 'string').high : stringTerm(path, high as string),
      high !== null && highIncluded,
    ),
  );
}

/** The rows in which `->>` gives one of some texts. Mostly that takes one search of the dictionary, and no test. */
function textSearch(path: JsonPath, texts: ValueSet, scalars: ScalarTest): Search {
  const booleans = (['false', 'true'] as const).filter((tag) => contains(texts, tag));
  const terms = [stringTerms(path, texts), setOfValues(booleans.map((tag) => tagTerm(path, tag)))];
  const others = [unlistedAt(path)];
  const numbers = numbersSpelled(path, texts);
  if (numbers) terms.push(numbers);
  else others.push(scalars.among('number'));
  for (const [tag, opener, after] of CONTAINERS) {
    const covered = coverage(texts, opener, after);
    if (covered === 'all') terms.push([tagRange(path, tag)]);
    else if (covered === 'some') others.push(toRecheck(anyTerm([tagRange(path, tag)])));
  }
  return someOf([anyTerm(union(terms), true), ...others], true);
}

/** The text of each kind of container lies between two characters. */
const CONTAINERS = [
  ['array', '[', '\\'],
  ['object', '{', '|'],
] as const;

/** The terms of the numbers whose text is in the set. Undefined if each must be tested, as they do not order as text. */
function numbersSpelled(path: JsonPath, texts: ValueSet): ValueSet | undefined {
  const covered = coverage(texts, '-', ':');
  if (covered !== 'some') return covered === 'all' ? [tagRange(path, 'number')] : [];
  const isListed = texts.every(isPoint);
  const points = isListed ? texts : complement(texts);
  if (!points.every(isPoint)) return undefined;
  const bodies = points.flatMap(({ low }) => numberBody(low as string) ?? []);
  const terms = setOfValues(bodies.map((body) => tagTerm(path, 'number') + body));
  return isListed ? terms : intersection(complement(terms), [tagRange(path, 'number')]);
}
