import type { Vector } from '../../../core/vector.js';
import { gatherVector } from '../../../core/vector-ops.js';
import { columnComparator, type RowComparator } from '../../../table/keys/compare-rows.js';
import type { WindowFrame } from '../../logical/plan.js';
import { Boundary, forEachPartition, type WindowInput } from './window-input.js';

/**
 * For each place in the window's order, the places from `starts` up to `ends`. They move back only under an offset
 * whose length varies, and seldom: a month before 01:00 on 31 March is earlier than a month before 23:00 on the 30th.
 */
export interface Frames {
  readonly starts: Int32Array;
  readonly ends: Int32Array;
}

/** Finds one edge of each frame, for the partition from `first` up to `next`. */
type EdgeFinder = (edges: Int32Array, first: number, next: number) => void;

/** Added to the place of a frame's first or last row, it gives the edge. */
enum Edge {
  Start,
  End,
}

export function framesOf(input: WindowInput): Frames {
  const { boundaries, frame, temporary } = input;
  const { length } = boundaries;
  const { unit, start, end } = frame as WindowFrame;
  const limits = [...input.limits];
  const [findStarts, findEnds] = [start, end].map((offset, edge: Edge): EdgeFinder => {
    if (!Number.isFinite(offset)) return (edges, first, next) => fill(edges, offset < 0 ? first : next, first, next);
    if (unit === 'range' && offset !== 0) return byValue(input, limits.splice(0, 2), edge);
    // Whole numbers keep the loops out of floating point.
    const steps = (Math.min(Math.max(offset, -length), length) | 0) + edge;
    return unit === 'rows' ? byRows(steps) : byPeers(input, steps);
  });
  const [starts, ends] = [temporary(Int32Array, length), temporary(Int32Array, length)];
  forEachPartition(boundaries, (first, next) => {
    findStarts(starts, first, next);
    findEnds(ends, first, next);
  });
  if (start > 0 || end < 0) for (let at = 0; at < length; at++) ends[at] = Math.max(ends[at], starts[at]);
  return { starts, ends };
}

/** The built-in is slow on short runs of shared memory. */
function fill(edges: Int32Array, edge: number, first: number, next: number): void {
  for (let at = first; at < next; at++) edges[at] = edge;
}

function byRows(steps: number): EdgeFinder {
  return (edges, first, next) => {
    for (let at = first; at < next; at++) edges[at] = Math.min(Math.max(at + steps, first), next);
  };
}

/** The edge is where a group of peers begins, `steps` groups from the row's own. */
function byPeers({ boundaries, temporary }: WindowInput, steps: number): EdgeFinder {
  const groupStarts = temporary(Int32Array, boundaries.length + 1);
  return (edges, first, next) => {
    let count = 0;
    for (let at = first; at < next; at++) if (boundaries[at] !== Boundary.None) groupStarts[count++] = at;
    groupStarts[count] = next;
    for (let group = 0; group < count; group++) {
      const edge = groupStarts[Math.min(Math.max(group + steps, 0), count)];
      fill(edges, edge, groupStarts[group], groupStarts[group + 1]);
    }
  };
}

/** The edge is where the keys reach the row's limit, or pass it. Each search goes on from the last. */
function byValue(input: WindowInput, keysAndLimits: readonly Vector[], side: Edge): EdgeFinder {
  const { rows, order, temporary } = input;
  const [keys, limits] = keysAndLimits.map((vector) => gatherVector(vector, rows, rows.length, temporary));
  const ascending = columnComparator(keys, limits);
  const direction = order[0].descending ? -1 : 1;
  const nullDirection = order[0].nullsFirst ? 1 : -1;
  // A row with no key has no limit, so its frame is its peers.
  const compare: RowComparator = (key, limit) =>
    ascending(key, limit) * (keys.nulls?.[key] || limits.nulls?.[limit] ? nullDirection : direction);
  const precedes = (key: number, limit: number): boolean =>
    side === Edge.Start ? compare(key, limit) < 0 : compare(key, limit) <= 0;
  return (edges, first, next) => {
    for (let at = first, edge = first; at < next; at++) {
      const last = edge;
      while (edge < next && precedes(edge, at)) edge++;
      if (edge === last) while (edge > first && !precedes(edge - 1, at)) edge--;
      edges[at] = edge;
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
