// Where the frames of RANGE with an offset begin or end.

import { isFloat, type SqlType } from '../../../core/values/types.js';
import type { NumberArray, Vector } from '../../../core/vectors/vector.js';
import { type Allocate, concatVectors } from '../../../core/vectors/vector-ops.js';
import { filled } from '../../../core/wasm/arrays.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { BYTES, byItems, callInStretches, FLOATS, INTS } from '../../../core/wasm/number-kernels.js';
import { forRange, local, loop, when } from '../../../core/wasm/statements.js';
import { type I32, select } from '../../../core/wasm/values.js';
import { rankBy } from './ranks.js';
import { type RangeLimit, RowBoundary, type WindowInput } from './window-input.js';

/** The numbers at `rows`, times `direction`. NULL becomes `forNull`. */
const fillPositions = byItems(
  (items) =>
    new Kernel(
      `rangePositions_${items.name}`,
      ['i32', 'i32', 'i32', 'f64', 'f64', 'i32', 'i32'],
      null,
      (count, values, nulls, direction, forNull, rows, positions) =>
        forRange(0, count, 1, (at) => {
          const row = local(INTS.get(rows, at));
          FLOATS.set(positions, at, items.getFloat(values, row).mul(direction));
          when(nulls, () => when(BYTES.get(nulls, row), () => FLOATS.set(positions, at, forNull)));
        }),
    ),
);

/** Each search goes on from where the last one ended. */
const fillEdges = new Kernel(
  'rangeEdges',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  null,
  (count, length, boundaries, keys, limits, isEnd, edges, from) => {
    const edge = local(0);
    const startsPartition = (place: I32): I32 => BYTES.get(boundaries, place).eq(RowBoundary.Partition);
    forRange(from, from.add(count), 1, (at) => {
      when(
        startsPartition(at),
        () => edge.set(at),
        () => edge.set(INTS.get(edges, at.sub(1))),
      );
      const limit = local(FLOATS.getFloat(limits, at));
      const isPastEdge = (place: I32): I32 => {
        const key = local(FLOATS.getFloat(keys, place));
        return select(isEnd, key.gt(limit), key.ge(limit));
      };
      loop((leaveIf) => {
        leaveIf(edge.eq(length));
        leaveIf(edge.gt(at).and(startsPartition(edge)));
        leaveIf(isPastEdge(edge));
        edge.set(edge.add(1));
      });
      loop((leaveIf) => {
        when(edge.le(at), () => leaveIf(startsPartition(edge)));
        leaveIf(isPastEdge(edge.sub(1)).eq(0));
        edge.set(edge.sub(1));
      });
      INTS.set(edges, at, edge);
    });
  },
);

/** A start is where the keys reach the row's limit, and an end where they pass it. A NULL key reaches its peers. */
export function fillRangeEdges(
  input: WindowInput,
  { keys, limits, type }: RangeLimit,
  isEnd: boolean,
  edges: Int32Array,
): void {
  const { rows, boundaries, order, temporary } = input;
  const [{ descending, nullsFirst }] = order;
  const [keyPositions, limitPositions] = asFiniteNumbers(keys, limits, type, temporary).map((values) => {
    const positions = temporary(Float64Array, rows.length);
    const forNull = nullsFirst ? -Infinity : Infinity;
    const whole = [values, keys.nulls, descending ? -1 : 1, forNull];
    callInStretches(fillPositions(values), rows.length, whole, (start, end) => [
      rows.subarray(start, end),
      filled(positions.subarray(start, end)),
    ]);
    return positions;
  });
  const whole = [rows.length, boundaries, keyPositions, limitPositions, Number(isEnd), filled(edges)];
  callInStretches(fillEdges, rows.length, whole, (start) => [start]);
}

/** Numbers that compare as the values do. Floats, which may be NaN, and wide integers are replaced by their ranks. */
function asFiniteNumbers(keys: Vector, limits: Vector, type: SqlType, allocate: Allocate): NumberArray[] {
  if (keys.kind === 'number' && limits.kind === 'number' && !isFloat(type)) return [keys.values, limits.values];
  const vector = concatVectors([keys, limits], type, allocate);
  const { rankOf } = rankBy([{ vector, descending: false, nullsFirst: false }], true, allocate);
  return [rankOf.subarray(0, keys.length), rankOf.subarray(keys.length)];
}
