// Any test of the value at one path of a JSON column. A row has at most one there, so the terms' counts add up.

import { comparisonKey } from '../../../core/json/compare.js';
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
} from '../../../core/values/value-set.js';
import { numberBody, stringTerm, type TermPath, tagRange, tagTerm } from '../../../index/terms/json-terms.js';
import type { Expr } from '../../expr/expr.js';
import { anyTerm, FINDS_NOTHING, someOf, type TermSearch, toRecheck, without } from './finding.js';
import { missingAt, nullTextAt, unlistedAt } from './json-paths.js';
import { asRead, isKeyOfRead, onlyPathOf } from './json-reads.js';
import { ScalarTest } from './json-scalars.js';

/** The least and the greatest of some spans of texts. */
type Spans = readonly (readonly [string, string])[];

/** Where the texts of arrays and of objects lie. They have no terms of their own. */
const CONTAINER_TEXTS = { array: [['[', '\\']], object: [['{', '|']] } as const;

/** The same for their comparison keys, among which the empty array's stands apart. */
function containerKeys(): Record<'array' | 'object', Spans> {
  const [empty, leastArray, leastObject] = ['[]', '[null]', '{}'].map(comparisonKey);
  return {
    array: [
      [empty, empty],
      [leastArray, leastObject],
    ],
    object: [[leastObject, '\x7f']],
  };
}

export function valueSearch(test: Expr, outcome: boolean): TermSearch | undefined {
  const path = onlyPathOf(test);
  if (!path) return undefined;
  const operand = test.args[0] as Expr;
  const read = asRead(operand);
  if (test.kind === 'isNull' && read) {
    const isNull = read.givesText ? nullTextAt(path) : missingAt(path);
    return outcome ? isNull : without(isNull);
  }
  const scalars = new ScalarTest(test, outcome, path);
  const set = test.kind === 'within' ? (outcome ? test.set : complement(test.set)) : undefined;
  if (set && read?.givesText) {
    const others = complement(set);
    // Excluding a few values reads fewer bitmaps than gathering all the others would.
    if (!others.every(isPoint)) return textSearch(path, set, scalars);
    return without(someOf([textSearch(path, others, scalars), nullTextAt(path)], true));
  }
  const containers =
    set && isKeyOfRead(operand)
      ? containersIn(path, set, containerKeys())
      : [toRecheck(anyTerm([tagRange(path, 'array', 'object')], true))];
  const listed = [
    scalars.among('null'),
    scalars.among('false', 'true'),
    scalars.among('number'),
    scalars.among('string'),
  ];
  return someOf([...listed, ...containers, scalars.amongMissing(), unlistedAt(path)], true);
}

function containersIn(path: TermPath, set: ValueSet, spans: Record<'array' | 'object', Spans>): TermSearch[] {
  return (['array', 'object'] as const).map((tag) => {
    const covered = spans[tag].map(([least, greatest]) => coverage(set, least, greatest));
    if (covered.every((share) => share === 'none')) return FINDS_NOTHING;
    const rows = anyTerm([tagRange(path, tag)]);
    return covered.every((share) => share === 'all') ? rows : toRecheck(rows);
  });
}

function stringTerms(path: TermPath, texts: ValueSet): ValueSet {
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
function textSearch(path: TermPath, texts: ValueSet, scalars: ScalarTest): TermSearch {
  const booleans = (['false', 'true'] as const).filter((tag) => contains(texts, tag));
  const terms = [stringTerms(path, texts), setOfValues(booleans.map((tag) => tagTerm(path, tag)))];
  const others = [...containersIn(path, texts, CONTAINER_TEXTS), unlistedAt(path)];
  const numbers = numbersSpelled(path, texts);
  if (numbers) terms.push(numbers);
  else others.push(scalars.among('number'));
  return someOf([anyTerm(union(terms), true), ...others], true);
}

/** The terms of the numbers whose text is in the set. Undefined if each must be tested, as they do not order as text. */
function numbersSpelled(path: TermPath, texts: ValueSet): ValueSet | undefined {
  const covered = coverage(texts, '-', ':');
  if (covered !== 'some') return covered === 'all' ? [tagRange(path, 'number')] : [];
  const isListed = texts.every(isPoint);
  const points = isListed ? texts : complement(texts);
  if (!points.every(isPoint)) return undefined;
  const bodies = points.flatMap(({ low }) => numberBody(low as string) ?? []);
  const terms = setOfValues(bodies.map((body) => tagTerm(path, 'number') + body));
  return isListed ? terms : intersection(complement(terms), [tagRange(path, 'number')]);
}
