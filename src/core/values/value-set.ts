import { compareScalars, type Scalar, sortScalars } from './values.js';

/** A null end is unbounded. */
export interface ValueRange {
  readonly low: Scalar | null;
  readonly lowIncluded: boolean;
  readonly high: Scalar | null;
  readonly highIncluded: boolean;
}

/**
 * A set of non-NULL values of one type, as ascending ranges that do not overlap. Every comparison with
 * constants becomes one, so scans, zone maps, indexes and estimates share one meaning of `<`, IN and NOT.
 */
export type ValueSet = readonly ValueRange[];

export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=';

export const NO_VALUES: ValueSet = [];
export const ALL_VALUES: ValueSet = [range(null, false, null, false)];

export function range(
  low: Scalar | null,
  lowIncluded: boolean,
  high: Scalar | null,
  highIncluded: boolean,
): ValueRange {
  return { low, lowIncluded, high, highIncluded };
}

export function isPoint({ low, high }: ValueRange): boolean {
  return low !== null && high !== null && compareScalars(low, high) === 0;
}

export function setOfValues(values: readonly Scalar[] | BigInt64Array): ValueSet {
  const points: ValueRange[] = [];
  let last: Scalar | undefined;
  for (const value of sortScalars(values)) {
    if (value !== last && !Object.is(value, last)) points.push(range(value, true, value, true));
    last = value;
  }
  return points;
}

/** The values x for which `x <comparison> value` holds. */
export function setOfComparison(comparison: Comparison, value: Scalar): ValueSet {
  switch (comparison) {
    case '=':
      return [range(value, true, value, true)];
    case '<>':
      return complement(setOfComparison('=', value));
    case '<':
    case '<=':
      return [range(null, false, value, comparison === '<=')];
    case '>':
    case '>=':
      return [range(value, comparison === '>=', null, false)];
  }
}

export function complement(set: ValueSet): ValueSet {
  const gaps: ValueRange[] = [];
  let low: Scalar | null = null;
  let lowIncluded = false;
  for (const next of set) {
    if (next.low !== null) gaps.push(range(low, lowIncluded, next.low, !next.lowIncluded));
    if (next.high === null) return gaps.filter(isInhabited);
    low = next.high;
    lowIncluded = !next.highIncluded;
  }
  gaps.push(range(low, lowIncluded, null, false));
  return gaps.filter(isInhabited);
}

export function union(sets: readonly ValueSet[]): ValueSet {
  const merged: ValueRange[] = [];
  for (const next of sets.flat().sort(compareLows)) {
    const last = merged.at(-1);
    if (!last || hasGap(last, next)) merged.push(next);
    else if (compareHighs(last, next) < 0) {
      merged[merged.length - 1] = range(last.low, last.lowIncluded, next.high, next.highIncluded);
    }
  }
  return merged;
}

export function intersection(a: ValueSet, b: ValueSet): ValueSet {
  const shared: ValueRange[] = [];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    const start = compareLows(a[i], b[j]) > 0 ? a[i] : b[j];
    const end = compareHighs(a[i], b[j]) < 0 ? a[i++] : b[j++];
    const overlap = range(start.low, start.lowIncluded, end.high, end.highIncluded);
    if (isInhabited(overlap)) shared.push(overlap);
  }
  return shared;
}

export function contains(set: ValueSet, value: Scalar): boolean {
  return coverage(set, value, value) === 'all';
}

/** How much of the span from `min` to `max`, inclusive, lies in the set. */
export function coverage(set: ValueSet, min: Scalar, max: Scalar): 'none' | 'some' | 'all' {
  let first = 0;
  for (let end = set.length; first < end; ) {
    const middle = (first + end) >>> 1;
    if (endsBefore(set[middle], min)) first = middle + 1;
    else end = middle;
  }
  if (first === set.length || startsAfter(set[first], max)) return 'none';
  return startsAfter(set[first], min) || endsBefore(set[first], max) ? 'some' : 'all';
}

function endsBefore({ high, highIncluded }: ValueRange, value: Scalar): boolean {
  return high !== null && compareScalars(high, value) < (highIncluded ? 0 : 1);
}

function startsAfter({ low, lowIncluded }: ValueRange, value: Scalar): boolean {
  return low !== null && compareScalars(value, low) < (lowIncluded ? 0 : 1);
}

function isInhabited({ low, lowIncluded, high, highIncluded }: ValueRange): boolean {
  return low === null || high === null || compareScalars(low, high) < (lowIncluded && highIncluded ? 1 : 0);
}

function hasGap(before: ValueRange, after: ValueRange): boolean {
  if (before.high === null || after.low === null) return false;
  return isInhabited(range(before.high, !before.highIncluded, after.low, !after.lowIncluded));
}

function compareLows(a: ValueRange, b: ValueRange): number {
  if (a.low === null || b.low === null) return Number(b.low === null) - Number(a.low === null);
  return compareScalars(a.low, b.low) || Number(b.lowIncluded) - Number(a.lowIncluded);
}

function compareHighs(a: ValueRange, b: ValueRange): number {
  if (a.high === null || b.high === null) return Number(a.high === null) - Number(b.high === null);
  return compareScalars(a.high, b.high) || Number(a.highIncluded) - Number(b.highIncluded);
}
