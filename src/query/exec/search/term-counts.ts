// Facets of arrays and of JSON paths, from a term index alone.

import { comparisonKey } from '../../../core/json/compare.js';
import { sum } from '../../../core/sum.js';
import { decodeElement } from '../../../core/values/array-values.js';
import { type SqlType, TEXT } from '../../../core/values/types.js';
import { valueAt } from '../../../core/vectors/vector.js';
import { Keys } from '../../../index/bitmap/keys.js';
import type { Positions } from '../../../index/bitmap/positions.js';
import { countValues } from '../../../index/bitmap/summaries.js';
import { ANY_ELEMENT, type JsonTag, readTerm, type TermPath, tagRange } from '../../../index/terms/json-terms.js';
import type { TermIndex } from '../../../index/terms/term-index.js';
import type { TermRows } from '../../../index/terms/term-rows.js';
import type { RowSet } from '../../../segment/rows/row-set.js';
import { addToGroup } from '../access/tallier.js';
import type { CountingMethod, FacetCounts } from './facet-counts.js';

/** With no set of rows, all are counted. */
export function byElementTerms(index: TermIndex, type: SqlType, among: RowSet | null): CountingMethod {
  const count = (): FacetCounts => {
    const { values, counts } = countValues(index, among);
    const found: FacetCounts = new Map();
    for (let at = 0; at < values.length; at++) {
      const term = valueAt(values, at, TEXT) as string | null;
      addToGroup(found, term === null ? null : decodeElement(term, type), counts[at]);
    }
    return found;
  };
  return { cost: among ? index.fullPassCost() : 0, count };
}

/** Undefined if some of the `rowCount` rows hold something at the path that the index has left out. */
export function byPathTerms(
  index: TermIndex,
  path: TermPath,
  among: RowSet | null,
  rowCount: number,
): CountingMethod | undefined {
  // No row has both a scalar at the path and an array there, so the counts of the two add up.
  const paths = [path, [...path, ANY_ELEMENT]];
  if (paths.some((each) => countAmong(index.undecidedRows(each), among) > 0)) return undefined;
  const termsOf = (each: TermPath, first: JsonTag, last?: JsonTag): TermRows =>
    index.lookUp(new Keys([tagRange(each, first, last)], false));
  const scalars = paths.map((each) => termsOf(each, 'null', 'string').positions);
  const count = (): FacetCounts | undefined => {
    const found: FacetCounts = new Map();
    for (const [i, each] of paths.entries()) if (!addScalars(found, index, each, scalars[i], among)) return undefined;
    const missing = rowCount - countAmong(termsOf(path, 'present'), among);
    if (missing > 0) addToGroup(found, null, missing);
    return found;
  };
  return { cost: among ? sum(scalars, ([first = 0, end = 0]) => index.passCost(first, end)) : 0, count };
}

/**
 * Adds the count of each scalar. False if arrays spell one number in two ways, since a row could then be counted twice.
 */
function addScalars(
  found: FacetCounts,
  index: TermIndex,
  path: TermPath,
  positions: Positions,
  among: RowSet | null,
): boolean {
  if (positions.length === 0) return true;
  const { values, counts } = countValues(index, among, positions);
  let lastNumber: string | undefined;
  for (let at = 0; at < values.length; at++) {
    const { tag, text } = readTerm(path, valueAt(values, at, TEXT) as string);
    if (tag === 'number' && path.at(-1) === ANY_ELEMENT) {
      const number = comparisonKey(text as string);
      if (number === lastNumber) return false;
      lastNumber = number;
    }
    addToGroup(found, tag === 'string' ? JSON.stringify(text) : text, counts[at]);
  }
  return true;
}

/** For the rows of at most one term. */
function countAmong(term: TermRows, among: RowSet | null): number {
  return among && term.pairs > 0 ? countValues(term.index, among, term.positions).total : term.pairs;
}
