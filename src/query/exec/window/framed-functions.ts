// Functions of the rows in a frame. Each takes time in proportion to the rows, however wide the frames are.

import { rangeCheck } from '../../../core/cast.js';
import { isFloat } from '../../../core/types.js';
import { addExact, type Exact } from '../../../core/values.js';
import { valueAt } from '../../../core/vector.js';
import { VectorBuilder } from '../../../core/vector-builder.js';
import { concatVectors, gatherVector } from '../../../core/vector-ops.js';
import { columnComparator } from '../../../table/keys/compare-rows.js';
import type { FramedName } from '../../logical/plan.js';
import type { WindowFrame } from '../../parse/ast.js';
import { Boundary, type WindowFunction, type WindowInput } from './window-input.js';

/** Gives each place in order with its frame, from `start` up to `end`. Neither end ever moves back. */
function forEachFrame(
  { boundaries, frame }: WindowInput,
  visit: (at: number, start: number, end: number) => void,
): void {
  const { unit, start: startOffset, end: endOffset } = frame as WindowFrame;
  const { length } = boundaries;
  const next = (at: number, boundary: Boundary): number => {
    let end = at + 1;
    while (end < length && boundaries[end] < boundary) end++;
    return end;
  };
  for (let at = 0; at < length; ) {
    const first = at;
    const partitionEnd = next(at, Boundary.Partition);
    while (at < partitionEnd) {
      const peersEnd = unit === 'range' ? next(at, Boundary.Peers) : at + 1;
      const start = Math.min(Math.max(at + startOffset, first), partitionEnd);
      const end = Math.min(Math.max(peersEnd + endOffset, start), partitionEnd);
      while (at < peersEnd) visit(at++, start, end);
    }
  }
}

/**
 * Combines the items of each frame; null stands for none. Nothing is ever taken out of a total, which would be wrong
 * for floats and impossible for extremes. A frame is a suffix of the items before `middle` and all those from it on,
 * and the suffixes are worked out afresh whenever the frame's start passes `middle`.
 */
function foldFrames<T>(
  input: WindowInput,
  itemOf: (row: number) => T | null,
  combine: (a: T, b: T) => T,
  emit: (row: number, result: T | null) => void,
): void {
  const { rows } = input;
  const join = (a: T | null, b: T | null): T | null => (a === null ? b : b === null ? a : combine(a, b));
  /** Item n combines the last n before `middle`. */
  const suffixes: (T | null)[] = [null];
  let middle = 0;
  let taken = 0;
  let rest: T | null = null;
  forEachFrame(input, (at, start, end) => {
    if (start > middle) {
      middle = taken = Math.max(start, taken);
      rest = null;
      for (let n = 1; n <= middle - start; n++) suffixes[n] = join(itemOf(rows[middle - n]), suffixes[n - 1]);
    }
    while (taken < end) rest = join(rest, itemOf(rows[taken++]));
    emit(rows[at], join(suffixes[middle - start], rest));
  });
}

const add = (a: number, b: number): number => a + b;

const countFrames: WindowFunction = (input, allocate) => {
  const { length } = input.boundaries;
  const nulls = input.args[0]?.nulls;
  const values = allocate(Int32Array, length);
  foldFrames(
    input,
    (row) => (nulls?.[row] ? null : 1),
    add,
    (row, count) => {
      values[row] = count ?? 0;
    },
  );
  return { kind: 'number', length, nulls: null, values };
};

const sumFrames: WindowFunction = (input, allocate) => {
  const {
    args: [vector],
    boundaries: { length },
    type,
  } = input;
  const totals = new VectorBuilder(type, length);
  const places = allocate(Int32Array, length);
  const checked = isFloat(type) ? undefined : rangeCheck(type);
  const combine = checked ? addExact : (add as typeof addExact);
  foldFrames(
    input,
    (row) => valueAt(vector, row, type) as Exact | null,
    combine,
    (row, total) => {
      places[row] = totals.length;
      totals.push(checked && total !== null ? checked(total) : total);
    },
  );
  return gatherVector(totals.finish(), places, length, allocate);
};

function extreme(direction: 1 | -1): WindowFunction {
  return (input, allocate) => {
    const {
      args: [vector],
      boundaries: { length },
    } = input;
    const compare = columnComparator(vector, vector);
    const chosen = allocate(Int32Array, length);
    const better = (a: number, b: number): number => (compare(b, a) * direction > 0 ? b : a);
    foldFrames(
      input,
      (row) => (vector.nulls?.[row] ? null : row),
      better,
      (row, best) => {
        chosen[row] = best ?? -1;
      },
    );
    return gatherVector(vector, chosen, length, allocate);
  };
}

function valueAtEnd(side: 'first' | 'last'): WindowFunction {
  return (input, allocate) => {
    const {
      rows,
      args,
      boundaries: { length },
      type,
    } = input;
    const chosen = allocate(Int32Array, length);
    const hasFallback = args.length > 1;
    forEachFrame(input, (at, start, end) => {
      if (start < end) chosen[rows[at]] = rows[side === 'first' ? start : end - 1];
      else chosen[rows[at]] = hasFallback ? length + rows[at] : -1;
    });
    return gatherVector(hasFallback ? concatVectors(args, type, allocate) : args[0], chosen, length, allocate);
  };
}

export const FRAMED_FUNCTIONS: Readonly<Record<FramedName, WindowFunction>> = {
  count: countFrames,
  sum: sumFrames,
  min: extreme(-1),
  max: extreme(1),
  first_value: valueAtEnd('first'),
  last_value: valueAtEnd('last'),
};
