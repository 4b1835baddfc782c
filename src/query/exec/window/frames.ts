import type { WindowFrame } from '../../parse/ast.js';
import { Boundary, type WindowInput } from './window-input.js';

/** For each place in the window's order, the places from `starts` up to `ends`. Neither ever moves back. */
export interface Frames {
  readonly starts: Int32Array;
  readonly ends: Int32Array;
}

export function framesOf({ boundaries, frame, temporary }: WindowInput): Frames {
  const { length } = boundaries;
  const { unit, start, end } = frame as WindowFrame;
  const frames = { starts: temporary(Int32Array, length), ends: temporary(Int32Array, length) };
  // Whole numbers keep the loops out of floating point.
  const [startOffset, endOffset] = [start, end].map((offset) => Math.min(Math.max(offset, -length), length) | 0);
  const fill = unit === 'range' ? fillByPeers : fillByRows;
  for (let first = 0, next = 0; first < length; first = next) {
    next = boundaries.indexOf(Boundary.Partition, first + 1);
    if (next < 0) next = length;
    fill(frames, first, next, startOffset, endOffset, boundaries);
  }
  return frames;
}

/** For the partition from `first` up to `next`. */
function fillByRows(
  { starts, ends }: Frames,
  first: number,
  next: number,
  startOffset: number,
  endOffset: number,
): void {
  for (let at = first; at < next; at++) {
    const start = Math.min(Math.max(at + startOffset, first), next);
    starts[at] = start;
    ends[at] = Math.min(Math.max(at + 1 + endOffset, start), next);
  }
}

/** An offset of 0 stands for the row's peers, and any other for the partition's end. */
function fillByPeers(
  { starts, ends }: Frames,
  first: number,
  next: number,
  startOffset: number,
  endOffset: number,
  boundaries: Uint8Array,
): void {
  for (let at = first; at < next; ) {
    let peersEnd = at + 1;
    while (peersEnd < next && boundaries[peersEnd] === Boundary.None) peersEnd++;
    const start = startOffset === 0 ? at : first;
    const end = endOffset === 0 ? peersEnd : next;
    for (; at < peersEnd; at++) {
      starts[at] = start;
      ends[at] = end;
    }
  }
}

/**
 * Combines the items of each frame; null stands for none. Nothing is ever taken out of a total, which would be wrong
 * for floats and impossible for extremes. A frame is a suffix of the items before `middle` and all those from it on,
 * and the suffixes are worked out afresh whenever the frame's start passes `middle`.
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
    if (start > middle) {
      middle = taken = Math.max(start, taken);
      rest = null;
      for (let n = 1; n <= middle - start; n++) suffixes[n] = join(itemOf(rows[middle - n]), suffixes[n - 1]);
    }
    while (taken < ends[at]) rest = join(rest, itemOf(rows[taken++]));
    emit(rows[at], join(suffixes[middle - start], rest));
  }
}
