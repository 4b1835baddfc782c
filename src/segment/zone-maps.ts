import type { SqlType } from '../core/values/types.js';
import { coverage } from '../core/values/value-set.js';
import { type Bounds, compareScalars, type Scalar } from '../core/values/values.js';
import { type ByteStretch, forEachByteStretch, isNullAt, spanAt } from '../core/vectors/byte-stretches.js';
import { type BytesVector, valueAt } from '../core/vectors/vector.js';
import { callKernel, filled } from '../core/wasm/arrays.js';
import { lowBytes, writeOrderOfBytes } from '../core/wasm/byte-kernels.js';
import { Kernel } from '../core/wasm/kernel.js';
import { swapBytes } from '../core/wasm/simd.js';
import { block, finish, forRange, local, store, when } from '../core/wasm/statements.js';
import { constant, load } from '../core/wasm/values.js';
import type { NumberProfile } from './encoding/number-profile.js';
import type { ColumnSummary, Domain, ZoneMap } from './segment.js';

/** What is known of a stretch of values, with exact bounds. NULLs are left out. */
export interface Spread {
  readonly bounds: Bounds | null;
  readonly order: ColumnSummary['order'];
}

export const EMPTY_SPREAD: Spread = { bounds: null, order: 'none' };

export function numberSpread({ min, max, minDelta, runs }: NumberProfile, count: number, hasNaN = false): Spread {
  if (hasNaN) return { bounds: { min: min <= max ? min : Number.NaN, max: Number.NaN }, order: 'none' };
  if (minDelta < 0) return { bounds: { min, max }, order: 'none' };
  return { bounds: { min, max }, order: runs === count ? 'strict' : 'ascending' };
}

const ORDERS = ['none', 'ascending', 'strict'] as const;

/** Returns a place in `ORDERS`. */
const orderKernel = new Kernel('bytesOrder', ['i32', 'i32', 'i32'], 'i32', (count, offsets, text) => {
  const order = local(ORDERS.indexOf('strict'));
  forRange(1, count, 1, (row) => {
    const difference = writeOrderOfBytes(spanAt(offsets, text, row.sub(1)), spanAt(offsets, text, row));
    when(difference.gtS(0), () => finish(constant('i32', ORDERS.indexOf('none'))));
    when(difference.eq(0), () => order.set(ORDERS.indexOf('ascending')));
  });
  return order;
});

/** Writes the rows of the least and the greatest value. Row `first` is the first that is not NULL. */
const extremesKernel = new Kernel(
  'extremeRows',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  null,
  (first, count, offsets, text, nulls, found) => {
    // Most rows are ruled out by their first eight bytes, the lead. The bounds on leads start wide enough to admit any
    // row.
    const [least, greatest] = [-1, 0].map((lead) => ({ row: local(first), lead: local(constant('i64', lead)) }));
    forRange(first, count, 1, (row) =>
      block((skip) => {
        skip(isNullAt(nulls, row));
        const value = spanAt(offsets, text, row);
        const lead = local(swapBytes(load.i64(value.address).and(lowBytes(value.length))));
        for (const best of [least, greatest]) {
          const beats = best === least ? 'le' : 'ge';
          when(lead[beats](best.lead), () =>
            when(writeOrderOfBytes(value, spanAt(offsets, text, best.row))[`${beats}S`](0), () => {
              best.row.set(row);
              best.lead.set(lead);
            }),
          );
        }
      }),
    );
    store.i32(found, least.row);
    store.i32(found, greatest.row, 4);
  },
);

export function stretchSpread({ rows, addresses }: ByteStretch, type: SqlType): Spread {
  const { length } = rows;
  const nulls = rows.nulls?.subarray(0, length);
  const first = nulls?.indexOf(0) ?? 0;
  if (first < 0) return EMPTY_SPREAD;
  const order = nulls?.includes(1) ? 'none' : ORDERS[callKernel(orderKernel, length, addresses[0], addresses[1])];
  const found = Int32Array.of(0, length - 1);
  if (order === 'none') callKernel(extremesKernel, first, length, ...addresses, filled(found));
  return { bounds: boundsAt(rows, found[0], found[1], type), order };
}

/** Null if every row is NULL. */
export function bytesBounds(vector: BytesVector, type: SqlType): Bounds | null {
  let spread = EMPTY_SPREAD;
  forEachByteStretch(vector, (stretch) => {
    spread = joinSpreads(spread, stretchSpread(stretch, type));
  });
  return spread.bounds;
}

export function boundsAt(vector: BytesVector, least: number, greatest: number, type: SqlType): Bounds {
  return { min: valueAt(vector, least, type) as Scalar, max: valueAt(vector, greatest, type) as Scalar };
}

/** The spread of one stretch followed by another. */
export function joinSpreads(a: Spread, b: Spread): Spread {
  if (!a.bounds || !b.bounds) return { bounds: a.bounds ?? b.bounds, order: 'none' };
  const bounds = {
    min: compareScalars(a.bounds.min, b.bounds.min) <= 0 ? a.bounds.min : b.bounds.min,
    max: compareScalars(a.bounds.max, b.bounds.max) >= 0 ? a.bounds.max : b.bounds.max,
  };
  const seam = compareScalars(a.bounds.max, b.bounds.min);
  if (seam > 0 || a.order === 'none' || b.order === 'none') return { bounds, order: 'none' };
  return { bounds, order: seam < 0 && a.order === 'strict' && b.order === 'strict' ? 'strict' : 'ascending' };
}

/** In UTF-16 units. Enough to tell URLs and paths apart, while keeping a column's description small. */
const MAX_BOUND_LENGTH = 64;

/**
 * Where a long bound is cut: between whole characters, and before one below U+10FC00, so that a suffix can sort above
 * it.
 */
const CUT_POINT = /[^\udbff-\udfff]/g;

/** A prefix of long text, followed by `suffix`. */
function shorten(bound: Scalar, suffix: string): Scalar {
  if (typeof bound !== 'string') return bound;
  CUT_POINT.lastIndex = MAX_BOUND_LENGTH;
  const cut = CUT_POINT.exec(bound);
  return cut ? bound.slice(0, cut.index) + suffix : bound;
}

export function zoneMap(bounds: Bounds | null, nullCount: number): ZoneMap {
  return { nullCount, bounds: bounds && { min: shorten(bounds.min, ''), max: shorten(bounds.max, '\u{10ffff}') } };
}

/** How many of a zone's rows are in the domain. */
export function zoneCoverage({ set, nulls }: Domain, { bounds, nullCount }: ZoneMap): 'none' | 'some' | 'all' {
  const ofNulls = nulls ? 'all' : 'none';
  if (!bounds) return ofNulls;
  const ofValues = coverage(set, bounds.min, bounds.max);
  return nullCount === 0 || ofValues === ofNulls ? ofValues : 'some';
}
