// Counts some rows of a column of numbers or codes, with kernels, a page at a time.

import type { NumberArray } from '../../../core/vectors/vector.js';
import { callKernel, updated, withKernelArrays } from '../../../core/wasm/arrays.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { byItems, FLOATS, INTS, type Items } from '../../../core/wasm/number-kernels.js';
import { forRange, local, repeatWhile, store, when } from '../../../core/wasm/statements.js';
import { type I32, load } from '../../../core/wasm/values.js';
import { ROWS_PER_PICK } from '../../../segment/costs.js';
import { pageLength, pagesFor } from '../../../segment/rows/pages.js';
import type { RowSet } from '../../../segment/rows/row-set.js';
import { type ColumnReader, PAGE_ROWS } from '../../../segment/segment.js';

/** Some of a segment's rows, in one column whose vectors hold numbers or codes. */
export interface CountedRows {
  readonly column: ColumnReader;
  readonly rows: RowSet;
  readonly segmentRows: number;
}

/** A range is cut into this many equal cells, so that few of them hold the edge of a bucket. */
const CELLS = 4096;
const UNROLLED_ROWS = 8;

/** How many rows have each of the `span` whole numbers or codes from `least`. NULLs are not counted. */
export function countByCode(counted: CountedRows, least: number, span: number): Int32Array {
  return withKernelArrays(counted.rows.machine, ({ allocate }) => {
    const counts = allocate<Int32Array>(Int32Array, span).fill(0);
    for (const page of pagesOf(counted))
      readPage(counted, page, (values, ...rest) => callKernel(codeKernel(values), values, ...rest, least, counts));
    return counts.slice();
  });
}

/**
 * How many rows lie in each bucket. `tops` has the greatest value of each bucket but the last, ascending. Every value
 * lies between `min` and `max`.
 */
export function countByBucket(counted: CountedRows, tops: readonly number[], min: number, max: number): Int32Array {
  const counts = new Int32Array(tops.length + 1);
  const edges = Float64Array.from([...tops, Infinity]);
  const scale = Math.min((CELLS - 1) / (max - min), Number.MAX_VALUE);
  // Cells rise with values, so a value lies past every bucket that ends in an earlier cell.
  const firstBuckets = new Int32Array(CELLS);
  for (let cell = 0, bucket = 0; cell < CELLS; cell++) {
    while ((edges[bucket] - min) * scale < cell) bucket++;
    firstBuckets[cell] = bucket;
  }
  const bucketOf = (value: unknown): number => edges.findIndex((edge) => Number(value) <= edge);
  for (const page of pagesOf(counted)) {
    const { bounds, nullCount } = counted.column.zones[page];
    // Where values rise with the rows, as times often do, most pages lie within one bucket.
    if (bounds && nullCount === 0 && bucketOf(bounds.min) === bucketOf(bounds.max))
      counts[bucketOf(bounds.min)] += counted.rows.count(1 << page);
    else
      readPage(counted, page, (values, ...rest) =>
        callKernel(bucketKernel(values), values, ...rest, min, scale, firstBuckets, edges, updated(counts)),
      );
  }
  return counts;
}

/** With no list, the rows are the first `count`. */
type PageVisit = (values: NumberArray, nulls: Uint8Array | null, list: Int32Array | null, count: number) => void;

function pagesOf({ segmentRows }: CountedRows): Iterable<number> {
  return new Array(pagesFor(segmentRows)).keys();
}

function readPage({ column, rows, segmentRows }: CountedRows, page: number, visit: PageVisit): void {
  const [count, length] = [rows.count(1 << page), pageLength(page, segmentRows)];
  if (count === 0) return;
  withKernelArrays(rows.machine, ({ allocate }) => {
    const listFrom = (origin: number): Int32Array => rows.list(1 << page, count, origin, allocate);
    const isPicked = count * ROWS_PER_PICK < length;
    const vector = isPicked ? column.pick(listFrom(0), count, allocate) : column.page(page, allocate);
    if (vector.kind === 'bytes') throw new Error('a counted column holds neither numbers nor codes');
    const list = isPicked || count === length ? null : listFrom(page * PAGE_ROWS);
    visit(vector.kind === 'number' ? vector.values : vector.codes, vector.nulls, list, count);
  });
}

/** Writes a loop for each case, so that no row pays for asking which it is. */
function forEachValue(nulls: I32, list: I32, count: I32, write: (row: I32) => void): void {
  const each = (visit: (row: I32) => void): void =>
    when(
      list,
      () => unrolled(count, (i) => visit(local(INTS.get(list, i)))),
      () => unrolled(count, visit),
    );
  when(
    nulls,
    () => each((row) => when(load.u8(nulls.add(row)).eq(0), () => write(row))),
    () => each(write),
  );
}

function unrolled(count: I32, write: (i: I32) => void): void {
  const whole = local(count.and(-UNROLLED_ROWS));
  forRange(0, whole, UNROLLED_ROWS, (first) => {
    for (let i = 0; i < UNROLLED_ROWS; i++) write(first.add(i));
  });
  forRange(whole, count, 1, write);
}

function increment(counts: I32, place: I32): void {
  const address = local(counts.add(place.shl(2)));
  store.i32(address, load.i32(address).add(1));
}

const codeKernel = byItems(
  (items: Items) =>
    new Kernel(
      `countByCode.${items.name}`,
      ['i32', 'i32', 'i32', 'i32', 'f64', 'i32'],
      null,
      (values, nulls, list, count, least, counts) => {
        const wholeLeast = local(least.toI64().toI32());
        forEachValue(nulls, list, count, (row) =>
          increment(
            counts,
            items.isFloat
              ? FLOATS.getFloat(values, row).sub(least).toI64().toI32()
              : (items.get(values, row) as I32).sub(wholeLeast),
          ),
        );
      },
    ),
);

const bucketKernel = byItems(
  (items: Items) =>
    new Kernel(
      `countByBucket.${items.name}`,
      ['i32', 'i32', 'i32', 'i32', 'f64', 'f64', 'i32', 'i32', 'i32'],
      null,
      (values, nulls, list, count, min, scale, firstBuckets, edges, counts) =>
        forEachValue(nulls, list, count, (row) => {
          const value = local(items.getFloat(values, row));
          const bucket = local(INTS.get(firstBuckets, value.sub(min).mul(scale).toI64().toI32()));
          repeatWhile(value.gt(FLOATS.getFloat(edges, bucket)), () => bucket.set(bucket.add(1)));
          increment(counts, bucket);
        }),
    ),
);
