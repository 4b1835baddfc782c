import { bitmapCost, PACKED_ROW, PACKED_STRETCH } from '../../segment/costs.js';

/** A place between two dictionary positions, and how much of each kind of storage lies before it. */
export interface Cut {
  /** The number of frequent values before it. Their bitmaps have the ids below this. */
  readonly frequent: number;
  /** The number of packed rows before it. */
  readonly packed: number;
  /** The work of gathering all those rows value by value, in units of one packed row. */
  readonly weight: number;
}

/**
 * A cut whose preceding rows need no gathering: a cumulative bitmap holds them, or they are none or all of the rows.
 */
export interface Boundary extends Cut {
  readonly rowsBefore: number | 'none' | 'all';
}

/** What covering needs to know of an index. */
export interface CutSource {
  readonly bitmapWeight: number;
  /** Ascending, from the dictionary's start to its end. */
  readonly boundaries: readonly Boundary[];
}

/**
 * The rows of some values, as the XOR of stored pieces. No row has two values, so XOR both adds values and takes
 * them away: a wide range is two cumulative bitmaps, corrected by the few values between each and the range's end.
 */
export class Cover {
  /** Whether the XOR gives the rows that are not wanted. */
  negated = false;
  /** By id. */
  readonly bitmaps: number[] = [];
  /** Start and end of each stretch of packed rows. */
  readonly stretches: number[] = [];
  packedRows = 0;

  /** Toggles the rows of every value between two cuts, given in either order. */
  addBetween(a: Cut, b: Cut): void {
    for (let id = Math.min(a.frequent, b.frequent); id < Math.max(a.frequent, b.frequent); id++) this.addBitmap(id);
    if (a.packed === b.packed) return;
    this.stretches.push(Math.min(a.packed, b.packed), Math.max(a.packed, b.packed));
    this.packedRows += Math.abs(a.packed - b.packed);
  }

  /** Toggles the rows of every value before `cut`. */
  addBefore(cut: Cut, boundary: Boundary): void {
    if (boundary.rowsBefore === 'all') this.negated = !this.negated;
    else if (boundary.rowsBefore !== 'none') this.addBitmap(boundary.rowsBefore);
    this.addBetween(boundary, cut);
  }

  /** About how many nanoseconds it takes to gather the pieces for `candidates` of a segment's rows. */
  cost(candidates: number, segmentRows: number): number {
    const marking = this.packedRows * PACKED_ROW + (this.stretches.length / 2) * PACKED_STRETCH;
    return marking + this.bitmaps.length * bitmapCost(candidates, segmentRows);
  }

  private addBitmap(id: number): void {
    const place = this.bitmaps.indexOf(id);
    if (place < 0) this.bitmaps.push(id);
    else this.bitmaps.splice(place, 1);
  }
}

/** The cheaper of covering the values, and covering all the others. `cuts` has the start and end of each span. */
export function cheapestCover(index: CutSource, cuts: readonly Cut[]): Cover {
  const cover = layeredCover(index, cuts);
  // Only a set of several spans can gain by its complement. One span is already covered cheaply from the range layer.
  if (cuts.length <= 2) return cover;
  const { boundaries } = index;
  const last = boundaries[boundaries.length - 1];
  const weight = weightOf(cover, index);
  if (weight <= (cuts.length > 2 * boundaries.length ? last.weight / 2 : 2 * index.bitmapWeight)) return cover;
  const inverse = layeredCover(index, [boundaries[0], ...cuts, last]);
  inverse.negated = !inverse.negated;
  return weightOf(inverse, index) < weight ? inverse : cover;
}

function weightOf(cover: Cover, index: CutSource): number {
  return cover.bitmaps.length * index.bitmapWeight + cover.packedRows;
}

function layeredCover(index: CutSource, cuts: readonly Cut[]): Cover {
  const cover = new Cover();
  for (let i = 0; i < cuts.length; i += 2) {
    const start = cuts[i];
    const end = cuts[i + 1];
    if (end.weight - start.weight <= index.bitmapWeight) cover.addBetween(start, end);
    else addWideSpan(cover, index, start, end);
  }
  return cover;
}

function addWideSpan(cover: Cover, index: CutSource, start: Cut, end: Cut): void {
  const low = nearestBoundary(index, start);
  const high = nearestBoundary(index, end);
  if (detour(index, start, low) + detour(index, end, high) >= end.weight - start.weight) cover.addBetween(start, end);
  else {
    cover.addBefore(start, low);
    cover.addBefore(end, high);
  }
}

function nearestBoundary(index: CutSource, cut: Cut): Boundary {
  const { boundaries } = index;
  let above = 1;
  for (let last = boundaries.length - 1; above < last; ) {
    const middle = (above + last) >>> 1;
    if (boundaries[middle].weight < cut.weight) above = middle + 1;
    else last = middle;
  }
  const isAboveNearer = detour(index, cut, boundaries[above]) < detour(index, cut, boundaries[above - 1]);
  return boundaries[isAboveNearer ? above : above - 1];
}

/** The work of finding the rows before `cut` by way of `boundary`. */
function detour(index: CutSource, cut: Cut, boundary: Boundary): number {
  return Math.abs(cut.weight - boundary.weight) + (typeof boundary.rowsBefore === 'number' ? index.bitmapWeight : 0);
}
