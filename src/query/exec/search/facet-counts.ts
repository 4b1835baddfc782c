import { dataViewOf } from '../../../core/bytes.js';
import { jsonElements, jsonKind } from '../../../core/json/scan.js';
import { decodeArray, decodeElement } from '../../../core/values/array-values.js';
import { formatValue } from '../../../core/values/text-values.js';
import { elementType, type SqlType, TEXT } from '../../../core/values/types.js';
import { compareScalars, type Value } from '../../../core/values/values.js';
import { type Vector, valuesOf } from '../../../core/vectors/vector.js';
import { plainBytes } from '../../../core/vectors/vector-ops.js';
import { ElementFinder } from '../../../index/terms/element-finder.js';
import type { Expr } from '../../expr/expr.js';
import { comparisonKeyOf } from '../../functions/comparison-keys.js';
import type { FacetKey } from '../../physical/search.js';
import { addToGroup } from '../access/tallier.js';

/** How many rows have each value, as it is held. Values that no row has are left out. */
export type FacetCounts = Map<Value, number>;

/**
 * One way to count a facet in one segment, with its cost in nanoseconds. Counting gives undefined if the way proves
 * unfit.
 */
export interface CountingMethod {
  readonly cost: number;
  count(): FacetCounts | undefined;
}

export function addCounts(into: FacetCounts, from: FacetCounts): void {
  for (const [value, rows] of from) addToGroup(into, value, rows);
}

/** The type of the values that a facet lists. */
export function facetType({ key: { type } }: FacetKey<Expr>): SqlType {
  return elementType(type) ?? type;
}

/** Whether the facet is of an array whose elements are equal only if their bytes are. */
export function isByElementBytes({ key: { type } }: FacetKey<Expr>): boolean {
  return type.kind === 'array' && !comparisonKeyOf(type);
}

/** For such a facet, as `addRows` of each array, with no string made but one for each distinct element. */
export function countElements(arrays: Vector, type: SqlType, rowsAt: (place: number) => number): FacetCounts {
  const { bytes, offsets, nulls, length } = plainBytes(arrays);
  const [finder, view] = [new ElementFinder(), dataViewOf(bytes)];
  const counts: FacetCounts = new Map();
  const [byCode, lastPlace]: number[][] = [[], []];
  for (let place = 0; place < length; place++) {
    const rows = rowsAt(place);
    finder.count = 0;
    if (nulls?.[place]) addToGroup(counts, null, rows);
    else finder.find(bytes, view, offsets[place], offsets[place + 1]);
    for (let i = 0; i < finder.count; i++) {
      const code = finder.found[i];
      if (code === byCode.length) byCode.push(rows);
      else if (lastPlace[code] !== place) byCode[code] += rows;
      lastPlace[code] = place;
    }
  }
  for (const [code, element] of valuesOf(finder.terms.values(), TEXT).entries())
    addToGroup(counts, decodeElement(element as string, type), byCode[code]);
  return counts;
}

/** Counts some rows that have one value of the facet's key. */
export function addRows(counts: FacetCounts, facet: FacetKey<Expr>, key: Value, rows: number): void {
  const type = facetType(facet);
  if (key === null || (facet.kind !== 'path' && type === facet.key.type)) addToGroup(counts, key, rows);
  else {
    const values = facet.kind === 'path' ? scalarsOf(key as string) : decodeArray(key as string, type);
    const identify = identityOf(type);
    const distinct = values.length > 1 ? new Map(values.map((value) => [identify(value), value])).values() : values;
    for (const value of distinct) addToGroup(counts, value, rows);
  }
}

function scalarsOf(json: string): Value[] {
  const values = jsonKind(json) === 'array' ? jsonElements(json) : [json];
  return values
    .filter((value) => jsonKind(value) !== 'array' && jsonKind(value) !== 'object')
    .map((value) => (value === 'null' ? null : value));
}

/** A function that gives each value a key. Keys compare as the values do in SQL. */
function identityOf(type: SqlType): (value: Value) => Value {
  const key = comparisonKeyOf(type);
  return (value) => (key && value !== null ? key.of(value) : value);
}

/** Drops NULL, and the values whose text does not hold `part` in any case. */
export function keepContaining(counts: FacetCounts, type: SqlType, part: string): void {
  const wanted = part.toLowerCase();
  for (const value of counts.keys()) {
    const text = value === null ? undefined : formatValue(value, type);
    const unquoted: string | undefined = type.kind === 'json' && text?.[0] === '"' ? JSON.parse(text) : text;
    if (!unquoted?.toLowerCase().includes(wanted)) counts.delete(value);
  }
}

/** The first `limit` entries: largest first, with ties in order of value. */
export function largest(counts: FacetCounts, type: SqlType, limit = Infinity): [value: Value, rows: number][] {
  const spellings = new Map<Value, Value>();
  let merged = counts;
  if (comparisonKeyOf(type)) {
    const identify = identityOf(type);
    merged = new Map();
    for (const [value, rows] of counts) {
      const identity = identify(value);
      spellings.set(identity, value);
      addToGroup(merged, identity, rows);
    }
  }
  // Finding the least count that makes the limit takes only a sort of numbers, and leaves few entries to sort in full.
  const least = merged.size > limit ? Float64Array.from(merged.values()).sort()[merged.size - limit] : 0;
  const entries: [Value, number][] = [];
  for (const [value, rows] of merged) if (rows >= least) entries.push([value, rows]);
  entries.sort((a, b) => b[1] - a[1] || compareValues(a[0], b[0]));
  return entries.slice(0, limit).map(([value, rows]) => [spellings.get(value) ?? value, rows]);
}

/** NULL comes last. */
function compareValues(a: Value, b: Value): number {
  return a === null || b === null ? Number(a === null) - Number(b === null) : compareScalars(a, b);
}
