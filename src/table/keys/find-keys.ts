import { gallop } from '../../core/gallop.js';
import type { SqlType } from '../../core/values/types.js';
import { compareScalars, type Scalar } from '../../core/values/values.js';
import { type Batch, type NumberArray, sliceVector, type Vector, valueAt } from '../../core/vectors/vector.js';
import { type Allocate, concatVectors, gatherVector } from '../../core/vectors/vector-ops.js';
import { pageLength } from '../../segment/rows/pages.js';
import { type ColumnReader, PAGE_ROWS, type ZoneMap } from '../../segment/segment.js';
import { withPageMemory } from '../../segment/write/page-memory.js';
import { type DeletedRows, keyPlaces, type TableSchema } from '../catalog.js';
import type { SegmentView } from '../read/segment-view.js';
import { isDeleted } from '../state/deleted-rows.js';
import type { TailRun } from '../state/tail.js';
import { keyComparator, keyOrder } from './compare-rows.js';

/** Up to this many keys, searching a page costs less than decoding it. */
const FEW_KEYS = 16;
/** Each step of a search splits a stretch of rows into this many parts. `PAGE_ROWS` is a power of it. */
const SEARCH_WAYS = 16;

/** Live stored rows whose keys are among those sought. `sought[i]` has the key of `stored[i]`. */
export interface KeyMatches {
  readonly sought: number[];
  readonly stored: number[];
}

/** As `gallop`, for the first value from `start` that is not below `bound`. */
function skipBelow(values: NumberArray, start: number, end: number, bound: number): number {
  let low = start;
  let step = 1;
  for (; low + step <= end && values[low + step - 1] < bound; step *= 2) low += step;
  for (step >>= 1; step > 0; step >>= 1) if (low + step <= end && values[low + step - 1] < bound) low += step;
  return low;
}

function plainNumbers(vector: Vector): NumberArray | undefined {
  return vector.kind === 'number' && !vector.nulls ? vector.values : undefined;
}

/** Calls `found` for each pair of equal keys. Both sides are sorted. Of repeats in `sought`, only the first is found. */
function intersect(sought: readonly Vector[], stored: readonly Vector[], found: (i: number, j: number) => void): void {
  const compare = keyComparator(sought, stored);
  const [soughtEnd, storedEnd] = [sought[0].length, stored[0].length];
  let i = 0;
  let j = 0;
  const soughtIsBefore = (place: number): boolean => compare(place, j) < 0;
  const storedIsBefore = (place: number): boolean => compare(i, place) > 0;
  // Most keys start with a number, and most pairs differ in it, which is far cheaper to see than a whole comparison.
  const [left, right] = [plainNumbers(sought[0]), plainNumbers(stored[0])];
  while (i < soughtEnd && j < storedEnd) {
    if (left && right && left[i] < right[j]) i = skipBelow(left, i + 1, soughtEnd, right[j]);
    else if (left && right && right[j] < left[i]) j = skipBelow(right, j + 1, storedEnd, left[i]);
    else {
      const order = compare(i, j);
      if (order === 0) found(i, j++);
      else if (order < 0) i = gallop(i + 1, soughtEnd, soughtIsBefore);
      else j = gallop(j + 1, storedEnd, storedIsBefore);
    }
  }
}

/** The run of a sorted vector's rows that a zone could hold. */
function rowsWithin(sorted: Vector, type: SqlType, { nullCount, bounds }: ZoneMap): [start: number, end: number] {
  const firstPast = (bound: Scalar | undefined, inclusive: boolean): number =>
    gallop(0, sorted.length, (row) => {
      const value = valueAt(sorted, row, type);
      return value === null || (bound !== undefined && compareScalars(value, bound) < (inclusive ? 1 : 0));
    });
  return [nullCount > 0 ? 0 : firstPast(bounds?.min, false), firstPast(bounds?.max, true)];
}

/** Narrows the sorted rows from `start` to `end` to a few for each key: those that could hold it. */
function rowsNear(
  keys: readonly Vector[],
  readers: readonly ColumnReader[],
  start: number,
  end: number,
  allocate: Allocate,
): Int32Array {
  let stretches = [start];
  for (let step = PAGE_ROWS / SEARCH_WAYS; ; step /= SEARCH_WAYS) {
    const firsts: number[] = [];
    for (const first of stretches) {
      for (let row = first; row < Math.min(first + step * SEARCH_WAYS, end); row += step) firsts.push(row);
    }
    if (step === 1 || firsts.length === 0) return new Int32Array(firsts);
    // A fence is the first row of a stretch, so a stretch's keys lie between its fence and the next.
    const fences = new Int32Array([...firsts, end - 1]);
    const compare = keyComparator(
      keys,
      readers.map((reader) => reader.pick(fences, fences.length, allocate)),
    );
    let key = 0;
    stretches = firsts.filter((_, fence) => {
      while (key < keys[0].length && compare(key, fence) < 0) key++;
      return key < keys[0].length && compare(key, fence + 1) <= 0;
    });
  }
}

/** Seeks sorted keys in a sealed segment. Reads only the pages whose zone maps allow one of them. */
export function findInSegment(keys: readonly Vector[], view: SegmentView, schema: TableSchema): KeyMatches {
  const definitions = schema.keyColumnIds.map((id) => view.definition(id));
  const readers = definitions.map((definition) => view.column(definition));
  const matches: KeyMatches = { sought: [], stored: [] };
  const [first, last] = rowsWithin(keys[0], definitions[0].type, readers[0].summary);
  if (first >= last) return matches;
  readers[0].zones.forEach((zone, page) => {
    const [start, end] = rowsWithin(keys[0], definitions[0].type, zone);
    if (start >= end) return;
    const candidates = keys.map((key) => sliceVector(key, start, end));
    const origin = page * PAGE_ROWS;
    withPageMemory((allocate) => {
      const limit = origin + pageLength(page, view.rows);
      const rows = end - start <= FEW_KEYS ? rowsNear(candidates, readers, origin, limit, allocate) : null;
      if (rows?.length === 0) return;
      const stored = readers.map((reader) =>
        rows ? reader.pick(rows, rows.length, allocate) : reader.page(page, allocate),
      );
      intersect(candidates, stored, (i, j) => {
        const row = rows ? rows[j] : origin + j;
        if (isDeleted(view.deleted, row)) return;
        matches.sought.push(start + i);
        matches.stored.push(row);
      });
    });
  });
  return matches;
}

interface SortedKeys {
  readonly order: Int32Array;
  readonly keys: readonly Vector[];
}

const sortedKeys = new WeakMap<TailRun | Batch, SortedKeys>();

function sortedKeysOf(rows: TailRun | Batch, schema: TableSchema): SortedKeys {
  let sorted = sortedKeys.get(rows);
  if (!sorted) {
    const parts = 'columns' in rows ? [rows] : rows.parts();
    const keys = keyPlaces(schema).map((place) =>
      concatVectors(
        parts.map((part) => part.columns[place]),
        schema.columns[place].type,
      ),
    );
    const order = keyOrder(keys);
    sorted = { order, keys: keys.map((key) => gatherVector(key, order, order.length)) };
    sortedKeys.set(rows, sorted);
  }
  return sorted;
}

/** As `findInSegment`, for rows that are still in the order written. Their marks in `deleted` start at `offset`. */
export function findInUnflushed(
  keys: readonly Vector[],
  rows: TailRun | Batch,
  deleted: DeletedRows | null,
  schema: TableSchema,
  offset = 0,
): KeyMatches {
  const sorted = sortedKeysOf(rows, schema);
  const matches: KeyMatches = { sought: [], stored: [] };
  intersect(keys, sorted.keys, (i, j) => {
    if (isDeleted(deleted, offset + sorted.order[j])) return;
    matches.sought.push(i);
    matches.stored.push(sorted.order[j]);
  });
  return matches;
}
