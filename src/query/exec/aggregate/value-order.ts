// Two ways to find the values at some places in each group's order, and the percentiles that are read from either.

import { selectPlaces } from '../../../core/select-places.js';
import { sortRows } from '../../../core/sort-rows.js';
import type { NumberVector, Vector } from '../../../core/vector.js';
import { type Allocate, gatherVector } from '../../../core/vector-ops.js';
import { percentilePlace } from '../../logical/aggregate-calls.js';
import type { AggregateCall } from '../../logical/plan.js';

export interface Grouped {
  /** Each row's. */
  readonly groups: Int32Array;
  readonly groupCount: number;
  readonly temporary: Allocate;
}

interface ValueOrder {
  readonly values: Vector;
  /** How many values a group has. NULL is none. */
  countOf(group: number): number;
  /** Replaces places in a group's order, which ascend, with the rows of `values` that hold them. */
  locate(group: number, places: number[]): void;
}

/** Where each group starts, and the last ends, if the rows that are not NULL are put in the order of their groups. */
function startsOf({ length, nulls }: Vector, { groups, groupCount, temporary }: Grouped): Int32Array {
  const starts = temporary<Int32Array>(Int32Array, groupCount + 1).fill(0);
  if (groupCount === 1 && !nulls) starts[1] = length;
  else for (let row = 0; row < length; row++) if (nulls === null || nulls[row] === 0) starts[groups[row] + 1]++;
  for (let group = 0; group < groupCount; group++) starts[group + 1] += starts[group];
  return starts;
}

export function hasNaN({ values, length }: NumberVector): boolean {
  return values.subarray(0, length).includes(Number.NaN);
}

/** For numbers that `<` orders. */
export function selecting(vector: NumberVector, grouped: Grouped): ValueOrder {
  const starts = startsOf(vector, grouped);
  const length = starts[grouped.groupCount];
  const values = grouped.temporary<Float64Array>(Float64Array, length);
  const next = grouped.temporary<Int32Array>(Int32Array, starts.length);
  next.set(starts);
  scatter(vector, grouped.groups, next, values);
  return {
    values: { kind: 'number', length, nulls: null, values },
    countOf: (group) => starts[group + 1] - starts[group],
    locate(group, places): void {
      for (let i = 0; i < places.length; i++) places[i] += starts[group];
      selectPlaces(values, starts[group], starts[group + 1], places);
    },
  };
}

function scatter(
  { length, nulls, values }: NumberVector,
  groups: Int32Array,
  next: Int32Array,
  out: Float64Array,
): void {
  // Adding zero turns -0 into 0, so that the result does not depend on which of them is chosen.
  for (let row = 0; row < length; row++)
    if (nulls === null || nulls[row] === 0) out[next[groups[row]]++] = values[row] + 0;
}

/** For any values, each of which may stand for several. */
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
