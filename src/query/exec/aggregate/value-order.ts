// Two ways to find the values at some places in each group's order, and the percentiles that are read from either.

import { selectPlaces } from '../../../core/sorting/select-places.js';
import { sortRows } from '../../../core/sorting/sort-rows.js';
import { numberRange } from '../../../core/vectors/number-range.js';
import type { NumberVector, Vector } from '../../../core/vectors/vector.js';
import { type Allocate, gatherVector } from '../../../core/vectors/vector-ops.js';
import { callKernel, filled, updated } from '../../../core/wasm/arrays.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { forRange, local, store, when } from '../../../core/wasm/statements.js';
import { type I32, load } from '../../../core/wasm/values.js';
import { writeExpr } from '../../compile/expressions/write-expr.js';
import { frameOfPlaces } from '../../compile/frame.js';
import { isNarrow, type Layout } from '../../compile/layout.js';
import { Loop } from '../../compile/loops/loop.js';
import { wordAt } from '../../compile/loops/loop-writer.js';
import { asFloat, orIfNull } from '../../compile/loops/operand.js';
import { scopeOfPlaces } from '../../compile/scope.js';
import { column } from '../../expr/trees.js';
import { percentilePlace } from '../../logical/aggregate-calls.js';
import type { AggregateCall } from '../../logical/plan.js';

/** Dealing values to more cells than this in each group would miss the processor's cache. */
const MAX_CELLS = 32;
const MIN_CELL_ROWS = 64;

export interface Grouped {
  /** The group of each row. */
  readonly groups: Int32Array;
  readonly groupCount: number;
  readonly temporary: Allocate;
}

interface ValueOrder {
  readonly values: Vector;
  /** How many values a group has, not counting NULLs. */
  countOf(group: number): number;
  /** Replaces places in a group's order, which ascend, with the rows of `values` that hold them. */
  locate(group: number, places: number[]): void;
}

/** The offset of each group, and the end of the last, once the rows that are not NULL are arranged by group. */
function startsOf({ length, nulls }: Vector, { groups, groupCount, temporary }: Grouped): Int32Array {
  const starts = temporary<Int32Array>(Int32Array, groupCount + 1).fill(0);
  if (groupCount === 1 && !nulls) starts[1] = length;
  else callKernel(findStarts, groups, nulls, length, updated(starts), groupCount);
  return starts;
}

const findStarts = new Kernel(
  'findStarts',
  ['i32', 'i32', 'i32', 'i32', 'i32'],
  null,
  (groups, nulls, length, starts, groupCount) => {
    const addTo = (group: I32, amount: I32 | number): void => {
      const end = local(wordAt(starts, group.add(1)));
      store.i32(end, load.i32(end).add(amount));
    };
    const countRows = (amountOf: (row: I32) => I32 | number): void =>
      forRange(0, length, 1, (row) => addTo(load.i32(wordAt(groups, row)), amountOf(row)));
    when(
      nulls,
      () => countRows((row) => load.u8(nulls.add(row)).eq(0)),
      () => countRows(() => 1),
    );
    forRange(0, groupCount, 1, (group) => addTo(group, load.i32(wordAt(starts, group))));
  },
);

export function hasNaN({ values, length }: NumberVector): boolean {
  return values.subarray(0, length).includes(Number.NaN);
}

/**
 * Finds the places by selection, in linear time. Only for numbers that `<` orders, so not for NaN.
 * A large group's values are first dealt into cells by their size, so that only the cell
 * that holds a wanted place need be searched. This overwrites the rows' groups.
 */
export function selecting(
  vector: NumberVector,
  layout: Layout,
  { groups, groupCount, temporary }: Grouped,
): ValueOrder {
  const cells = divideGroups(vector, layout, groups, groupCount);
  const starts = startsOf(vector, { groups, groupCount: groupCount * cells, temporary });
  const length = starts[groupCount * cells];
  const values = temporary<Float64Array>(Float64Array, length);
  const next = temporary<Int32Array>(Int32Array, starts.length);
  next.set(starts);
  scatter(vector, layout, groups, next, values);
  return {
    values: { kind: 'number', length, nulls: null, values },
    countOf: (group) => starts[(group + 1) * cells] - starts[group * cells],
    locate(group, places): void {
      let cell = group * cells;
      for (let i = 0; i < places.length; i++) places[i] += starts[cell];
      for (let first = 0, end = 0; first < places.length; first = end) {
        while (starts[cell + 1] <= places[first]) cell++;
        while (end < places.length && places[end] < starts[cell + 1]) end++;
        selectPlaces(values, starts[cell], starts[cell + 1], places.slice(first, end));
      }
    },
  };
}

/** Replaces each row's group with a cell of it, for one of some equal stretches of the values. Gives how many each has. */
function divideGroups(vector: NumberVector, layout: Layout, groups: Int32Array, groupCount: number): number {
  const cells = Math.min(Math.floor(vector.length / groupCount / MIN_CELL_ROWS), MAX_CELLS);
  if (!(cells > 1)) return 1;
  const { min, max } = isNarrow(layout) && !layout.dictionary ? layout : numberRange([vector]);
  const scale = (cells - 1) / (max - min);
  if (!(scale > 0 && scale < Infinity)) return 1;
  const value = column(0, 'value', layout.type);
  const loop = new Loop('divideGroups', scopeOfPlaces([layout]), [value], (writer, out) =>
    writer.forEachRow((row) => {
      const operand = writeExpr(writer, value);
      const stretch = asFloat(operand).sub(writer.f64(min)).mul(writer.f64(scale)).toI64().toI32();
      const cell = load.i32(wordAt(out, row)).mul(writer.i32(cells));
      store.i32(wordAt(out, row), cell.add(orIfNull(operand.isNull, 0, stretch)));
    }),
  );
  loop.run(frameOfPlaces({ length: vector.length, columns: [vector] }), updated(groups));
  return cells;
}

/** Copies each value to the place that `next` has for its group, and moves that place on. */
function scatter(vector: NumberVector, layout: Layout, groups: Int32Array, next: Int32Array, out: Float64Array): void {
  const value = column(0, 'value', layout.type);
  const loop = new Loop('scatterValues', scopeOfPlaces([layout]), [value], (writer, next, out) =>
    writer.forEachRow((row) => {
      const operand = writeExpr(writer, value);
      const copy = (): void => {
        const held = local(wordAt(next, load.i32(wordAt(writer.array(groups), row))));
        const place = local(load.i32(held));
        // Adding zero turns -0 into 0, so that the result does not depend on which of them is chosen.
        store.f64(out.add(place.shl(3)), asFloat(operand).add(0));
        store.i32(held, place.add(1));
      };
      if (operand.isNull) when(operand.isNull.eq(0), copy);
      else copy();
    }),
  );
  loop.run(frameOfPlaces({ length: vector.length, columns: [vector] }), updated(next), filled(out));
}

/** Finds the places by sorting. Takes values of any type, each with an optional count of repeats. */
export function sorting(values: Vector, weights: NumberVector | undefined, grouped: Grouped): ValueOrder {
  const { length } = values;
  const groups: Vector = { kind: 'number', length, nulls: null, values: grouped.groups };
  const isNull: Vector[] = values.nulls ? [{ ...groups, values: values.nulls }] : [];
  const keys = [...isNull, groups, values].map((vector) => ({ vector, descending: false, nullsFirst: false }));
  const rows = sortRows(keys, length, { allocate: grouped.temporary });
  const starts = startsOf(values, grouped);
  const weightAt = (at: number): number => (weights ? weights.values[rows[at]] : 1);
  return {
    values,
    countOf(group): number {
      let count = 0;
      for (let at = starts[group]; at < starts[group + 1]; at++) count += weightAt(at);
      return count;
    },
    locate(group, places): void {
      let at = starts[group];
      let end = weightAt(at);
      for (let i = 0; i < places.length; i++) {
        while (end <= places[i]) end += weightAt(++at);
        places[i] = rows[at];
      }
    },
  };
}

/** A vector for each call, with a row for each group. */
export function readPercentiles(
  order: ValueOrder,
  calls: readonly AggregateCall[],
  { groupCount, temporary }: Grouped,
  allocate: Allocate,
): Vector[] {
  const nulls = allocate<Uint8Array>(Uint8Array, groupCount).fill(0);
  const counts = temporary<Float64Array>(Float64Array, groupCount);
  const picks = calls
    .filter(({ name }) => name !== 'percentile_share')
    .map((call) => ({ call, place: 0, rows: temporary<Int32Array>(Int32Array, groupCount).fill(-1) }));
  const places = picks.map(() => 0);
  for (let group = 0; group < groupCount; group++) {
    const count = order.countOf(group);
    counts[group] = count;
    if (count === 0) {
      nulls[group] = 1;
      continue;
    }
    for (const pick of picks) {
      const place = percentilePlace(pick.call, count);
      pick.place = pick.call.descending ? count - 1 - place : place;
    }
    if (picks.some((pick, i) => i > 0 && pick.place < picks[i - 1].place)) picks.sort((a, b) => a.place - b.place);
    for (let i = 0; i < picks.length; i++) places[i] = picks[i].place;
    order.locate(group, places);
    for (let i = 0; i < picks.length; i++) picks[i].rows[group] = places[i];
  }
  return calls.map((call): Vector => {
    const pick = picks.find((each) => each.call === call);
    if (pick) return gatherVector(order.values, pick.rows, groupCount, allocate);
    const values = allocate<Float64Array>(Float64Array, groupCount);
    for (let group = 0; group < groupCount; group++) values[group] = percentilePlace(call, counts[group]);
    return { kind: 'number', length: groupCount, nulls: nulls.includes(1) ? nulls : null, values };
  });
}
