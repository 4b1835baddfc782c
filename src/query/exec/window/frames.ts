import type { WindowFrame } from '../../logical/plan.js';
import { fillRangeEdges } from './range-edges.js';
import { forEachPartition, RowBoundary, type WindowInput } from './window-input.js';

/**
 * For each place in the window's order, the places from `starts` up to `ends`. They move back only under an offset
 * whose length varies, and seldom: a month before 01:00 on 31 March is earlier than a month before 23:00 on the 30th.
 */
export interface Frames {
  readonly starts: Int32Array;
  readonly ends: Int32Array;
}

/** Finds one edge of each frame, for the partition from `first` up to `next`. */
type EdgeFinder = (first: number, next: number) => void;

export function framesOf(input: WindowInput): Frames {
  const { boundaries, frame, limits, temporary } = input;
  const { length } = boundaries;
  const { unit, start, end } = frame as WindowFrame;
  const edgesAt = (offset: number, isEnd: boolean): Int32Array => {
    const edges = temporary(Int32Array, length);
    // Whole numbers keep the loops out of floating point.
    const steps = (Math.min(Math.max(offset, -length), length) | 0) + Number(isEnd);
    if (unit === 'rows' || !Number.isFinite(offset)) forEachPartition(boundaries, byRows(edges, steps));
    else if (unit === 'groups' || offset === 0) forEachPartition(boundaries, byPeers(edges, steps, input));
    else fillRangeEdges(input, limits[isEnd ? limits.length - 1 : 0], isEnd, edges);
    return edges;
  };
  const [starts, ends] = [edgesAt(start, false), edgesAt(end, true)];
  if (start > 0 || end < 0) for (let at = 0; at < length; at++) ends[at] = Math.max(ends[at], starts[at]);
  return { starts, ends };
}

function byRows(edges: Int32Array, steps: number): EdgeFinder {
  return (first, next) => {
    for (let at = first; at < next; at++) edges[at] = Math.min(Math.max(at + steps, first), next);
  };
}

/** The edge is where a group of peers begins, `steps` groups from the row's own. */
function byPeers(edges: Int32Array, steps: number, { boundaries, temporary }: WindowInput): EdgeFinder {
  const groupStarts = temporary(Int32Array, boundaries.length + 1);
  return (first, next) => {
    let count = 0;
    for (let at = first; at < next; at++) if (boundaries[at] !== RowBoundary.None) groupStarts[count++] = at;
    groupStarts[count] = next;
    for (let group = 0; group < count; group++) {
      const edge = groupStarts[Math.min(Math.max(group + steps, 0), count)];
      for (let at = groupStarts[group]; at < groupStarts[group + 1]; at++) edges[at] = edge;
    }
  };
}

/**
 * Combines the items of each frame; null stands for none. Nothing is ever taken out of a total, which would be wrong
 * for floats and impossible for extremes. A frame is a suffix of the items before `middle` and all those from it on,
 * and the suffixes are worked out afresh whenever the frame's start passes `middle`, or the frame moves back.
 */
export function foldFrames<T>(
  rows: Int32Array,
  { starts, ends }: Frames,
  itemOf: (row: number) => T | null,
  combine: (a: T, b: T) => T,
  emit: (row: number, result: T | null) => void,
): void {
  const join = (a: T | null, b: T | null): T | null => (a === null ? b : b === null ? a : combine(a, b));
  /** Item n combines the last n before `middle`. */
  const suffixes: (T | null)[] = [null];
  let middle = 0;
  let taken = 0;
  let rest: T | null = null;
  for (let at = 0; at < starts.length; at++) {
    const start = starts[at];
    const movedBack = at > 0 && (start < starts[at - 1] || ends[at] < taken);
    if (start > middle || movedBack) {
      middle = taken = movedBack ? ends[at] : Math.max(start, taken);
      rest = null;
      for (let n = 1; n <= middle - start; n++) suffixes[n] = join(itemOf(rows[middle - n]), suffixes[n - 1]);
    }
    while (taken < ends[at]) rest = join(rest, itemOf(rows[taken++]));
    emit(rows[at], join(suffixes[middle - start], rest));
  }
}
