import { dataViewOf } from '../core/bytes.js';
import { compareViews } from '../core/compare-views.js';
import type { SqlType } from '../core/values/types.js';
import { coverage } from '../core/values/value-set.js';
import { type Bounds, compareScalars, type Scalar } from '../core/values/values.js';
import { type BytesVector, valueAt } from '../core/vectors/vector.js';
import type { NumberProfile } from './encoding/number-profile.js';
import type { ColumnSummary, Domain, ZoneMap } from './segment.js';

/** What is known of a stretch of values, with exact bounds. NULLs are left out. */
export interface Spread {
  readonly bounds: Bounds | null;
  readonly order: ColumnSummary['order'];
}

export const NO_VALUES: Spread = { bounds: null, order: 'none' };

export function numberSpread({ min, max, minDelta, runs }: NumberProfile, count: number, hasNaN = false): Spread {
  if (hasNaN) return { bounds: { min: min <= max ? min : Number.NaN, max: Number.NaN }, order: 'none' };
  if (minDelta < 0) return { bounds: { min, max }, order: 'none' };
  return { bounds: { min, max }, order: runs === count ? 'strict' : 'ascending' };
}

function compareRows(view: DataView, offsets: Int32Array, a: number, b: number): number {
  return compareViews(view, offsets[a], offsets[a + 1], view, offsets[b], offsets[b + 1]);
}

function bytesOrder(view: DataView, offsets: Int32Array, length: number): Spread['order'] {
  let repeats = false;
  for (let row = 1; row < length; row++) {
    const difference = compareRows(view, offsets, row - 1, row);
    if (difference > 0) return 'none';
    repeats ||= difference === 0;
  }
  return repeats ? 'ascending' : 'strict';
}

export function bytesSpread(vector: BytesVector, type: SqlType): Spread {
  const { length, offsets } = vector;
  const view = dataViewOf(vector.bytes);
  const nulls = vector.nulls?.subarray(0, length);
  const order = nulls?.includes(1) ? 'none' : bytesOrder(view, offsets, length);
  const first = nulls?.indexOf(0) ?? 0;
  if (first < 0) return NO_VALUES;
  const [least, greatest] =
    order === 'none' ? extremeRows(view, offsets, nulls ?? null, first, length) : [0, length - 1];
  return { bounds: boundsAt(vector, least, greatest, type), order };
}

export function boundsAt(vector: BytesVector, least: number, greatest: number, type: SqlType): Bounds {
  return { min: valueAt(vector, least, type) as Scalar, max: valueAt(vector, greatest, type) as Scalar };
}

function extremeRows(
  view: DataView,
  offsets: Int32Array,
  nulls: Uint8Array | null,
  first: number,
  length: number,
): [number, number] {
  const found: [least: number, greatest: number] = [first, first];
  // Most rows are ruled out by their first byte. An empty value leads with -1, and these start wide enough to let any in.
  let lowLead = 256;
  let highLead = -2;
  for (let row = first; row < length; row++) {
    const lead = offsets[row + 1] > offsets[row] ? view.getUint8(offsets[row]) : -1;
    if ((lead > lowLead && lead < highLead) || (nulls !== null && nulls[row] !== 0)) continue;
    if (lead <= lowLead && compareRows(view, offsets, row, found[0]) <= 0) {
      found[0] = row;
      lowLead = lead;
    }
    if (lead >= highLead && compareRows(view, offsets, row, found[1]) >= 0) {
      found[1] = row;
      highLead = lead;
    }
  }
  return found;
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

/** A cut there leaves whole characters, and drops one that is below U+10FC00. */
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
