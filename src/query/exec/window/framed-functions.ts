// Functions of the rows in a frame. None costs a frame's width for each row, unless its result is that long.

import { addFloats, rangeCheck } from '../../../core/values/cast.js';
import { divideToDouble } from '../../../core/values/rounding.js';
import { isFloat, scaleOf } from '../../../core/values/types.js';
import { addExact, type Exact, exact, multiplyExact, powerOfTen } from '../../../core/values/values.js';
import { numberRange } from '../../../core/vectors/number-range.js';
import { type NumberVector, type Vector, valueAt } from '../../../core/vectors/vector.js';
import { VectorBuilder } from '../../../core/vectors/vector-builder.js';
import { type Allocate, concatVectors, gatherNumbers, gatherVector } from '../../../core/vectors/vector-ops.js';
import { filled, updated } from '../../../core/wasm/arrays.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { BYTES, byItems, callInStretches, FLOATS, INTS } from '../../../core/wasm/number-kernels.js';
import { block, forRange, local, when } from '../../../core/wasm/statements.js';
import { load } from '../../../core/wasm/values.js';
import { columnComparator } from '../../../table/keys/compare-rows.js';
import { percentilePlace } from '../../logical/aggregate-calls.js';
import type { FramedName, WindowFrame } from '../../logical/plan.js';
import { foldValues } from './folds.js';
import { slideFrames } from './frame-values.js';
import { type Frames, foldFrames, framesOf } from './frames.js';
import { joinFrames } from './joined-texts.js';
import { spread } from './moments.js';
import { firstInOrder, mode, percentile } from './ranked-aggregates.js';
import { rankRows } from './ranks.js';
import type { WindowFunction, WindowInput } from './window-input.js';

/** Item n of `totals` becomes item 0 plus the values at the first n of `rows`. */
const fillRunningTotals = byItems(
  (items) =>
    new Kernel(
      `runningTotals_${items.name}`,
      ['i32', 'i32', 'i32', 'i32', 'i32'],
      null,
      (count, values, nulls, rows, totals) => {
        const total = local(load.f64(totals));
        forRange(0, count, 1, (at) => {
          const row = local(INTS.get(rows, at));
          block((skip) => {
            when(nulls, () => skip(BYTES.get(nulls, row)));
            total.set(total.add(items.getFloat(values, row)));
          });
          FLOATS.set(totals, at.add(1), total);
        });
      },
    ),
);

const fillDifferences = new Kernel(
  'frameDifferences',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  null,
  (count, totals, sums, rows, starts, ends) =>
    forRange(0, count, 1, (at) => {
      const [before, through] = [starts, ends].map((places) => FLOATS.getFloat(totals, INTS.get(places, at)));
      FLOATS.set(sums, INTS.get(rows, at), through.sub(before));
    }),
);

/** Each row's sum, as the difference of two running totals. All of those must be safe integers. */
function subtractTotals(
  { rows, temporary }: WindowInput,
  { starts, ends }: Frames,
  { values, nulls }: Pick<NumberVector, 'values' | 'nulls'>,
  allocate: Allocate,
): Float64Array {
  const totals = temporary(Float64Array, rows.length + 1);
  totals[0] = 0;
  callInStretches(fillRunningTotals(values), rows.length, [values, nulls], (start, end) => [
    rows.subarray(start, end),
    updated(totals.subarray(start, end + 1)),
  ]);
  const sums = allocate(Float64Array, rows.length);
  callInStretches(fillDifferences, rows.length, [totals, filled(sums)], (start, end) =>
    [rows, starts, ends].map((places) => places.subarray(start, end)),
  );
  return sums;
}

/** For each row, how many rows of its frame have an argument that is not NULL. */
function countsOf(input: WindowInput, frames: Frames, allocate: Allocate): Int32Array {
  const { rows, args, temporary } = input;
  const { starts, ends } = frames;
  const counts = allocate(Int32Array, rows.length);
  if (input.options.distinct) return countDistinct(input, frames, counts);
  for (let at = 0; at < rows.length; at++) counts[rows[at]] = ends[at] - starts[at];
  const nulls = args[0]?.nulls;
  if (!nulls) return counts;
  const nullCounts = subtractTotals(input, frames, { values: nulls, nulls: null }, temporary);
  for (let row = 0; row < rows.length; row++) counts[row] -= nullCounts[row];
  return counts;
}

function countDistinct(input: WindowInput, frames: Frames, counts: Int32Array): Int32Array {
  let count = 0;
  const changed = (_: number, step: number): void => {
    count += step;
  };
  slideFrames(input, frames, rankRows(input, true), changed, (row) => {
    counts[row] = count;
  });
  return counts;
}

/** A frame that takes in its own row is never empty. */
function mayLackValues({ args, frame }: WindowInput): boolean {
  const { start, end } = frame as WindowFrame;
  return args[0].nulls !== null || start > 0 || end < 0;
}

function nullsWhereZero(counts: Int32Array, allocate: Allocate): Uint8Array | null {
  if (!counts.includes(0)) return null;
  const nulls = allocate(Uint8Array, counts.length);
  for (let row = 0; row < counts.length; row++) nulls[row] = counts[row] === 0 ? 1 : 0;
  return nulls;
}

function hasSafeTotals(vector: Vector, { argTypes, options }: WindowInput): vector is NumberVector {
  if (vector.kind !== 'number' || isFloat(argTypes[0]) || options.distinct) return false;
  const { min, max } = numberRange([vector]);
  return Math.max(-min, max) * vector.length <= Number.MAX_SAFE_INTEGER;
}

/** Gives each row the sum of its frame, for floats, distinct values and totals that may pass 2^53. */
function foldSums(input: WindowInput, frames: Frames, emit: (row: number, total: Exact | null) => void): void {
  const [vector] = input.args;
  const [type] = input.argTypes;
  const add = isFloat(type) ? (a: Exact, b: Exact): Exact => addFloats(a as number, b as number) : addExact;
  foldValues(input, frames, (row) => valueAt(vector, row, type) as Exact | null, add, emit);
}

const countFrames: WindowFunction = (input, allocate) => {
  const values = countsOf(input, framesOf(input), allocate);
  return { kind: 'number', length: values.length, nulls: null, values };
};

const sumFrames: WindowFunction = (input, allocate) => {
  const { rows, args, type, temporary } = input;
  const { length } = rows;
  const frames = framesOf(input);
  if (hasSafeTotals(args[0], input)) {
    const nulls = mayLackValues(input) ? nullsWhereZero(countsOf(input, frames, temporary), allocate) : null;
    return { kind: 'number', length, nulls, values: subtractTotals(input, frames, args[0], allocate) };
  }
  const checked = isFloat(type) ? undefined : rangeCheck(type);
  return exactResults(input, allocate, (emit) =>
    foldSums(input, frames, (row, total) => emit(row, checked && total !== null ? checked(total) : total)),
  );
};

/** A vector of what `fold` emits, which may pass 2^53. */
function exactResults(
  { rows: { length }, type, temporary }: WindowInput,
  allocate: Allocate,
  fold: (emit: (row: number, result: Exact | null) => void) => void,
): Vector {
  const results = new VectorBuilder(type, length);
  const places = temporary(Int32Array, length);
  fold((row, result) => {
    places[row] = results.length;
    results.push(result);
  });
  return gatherVector(results.finish(), places, length, allocate);
}

function bitwise(operate: (a: bigint, b: bigint) => bigint): WindowFunction {
  return (input, allocate) => {
    const itemOf = (row: number): Exact | null => valueAt(input.args[0], row, input.type) as Exact | null;
    const combine = (a: Exact, b: Exact): Exact => exact(operate(BigInt(a), BigInt(b)));
    return exactResults(input, allocate, (emit) => foldValues(input, framesOf(input), itemOf, combine, emit));
  };
}

/** How far a continuous percentile lies past the value before it. */
const percentileShare: WindowFunction = (input, allocate) => {
  const counts = countsOf(input, framesOf(input), input.temporary);
  const call = { ...input.options, name: 'percentile_share' } as const;
  const values = allocate(Float64Array, counts.length);
  for (let row = 0; row < counts.length; row++) values[row] = percentilePlace(call, counts[row]);
  return { kind: 'number', length: counts.length, nulls: nullsWhereZero(counts, allocate), values };
};

const averageFrames: WindowFunction = (input, allocate) => {
  const { rows, args, argTypes, temporary } = input;
  const { length } = rows;
  const frames = framesOf(input);
  const counts = countsOf(input, frames, temporary);
  const unit = powerOfTen(scaleOf(argTypes[0]));
  const average = isFloat(argTypes[0])
    ? (total: Exact, count: number): number => (total as number) / count
    : (total: Exact, count: number): number => divideToDouble(total, multiplyExact(unit, count));
  let values: Float64Array;
  if (hasSafeTotals(args[0], input)) {
    values = subtractTotals(input, frames, args[0], allocate);
    for (let row = 0; row < length; row++) values[row] = average(values[row], counts[row] || 1);
  } else {
    values = allocate(Float64Array, length);
    foldSums(input, frames, (row, total) => {
      values[row] = average(total ?? 0, counts[row] || 1);
    });
  }
  return { kind: 'number', length, nulls: nullsWhereZero(counts, allocate), values };
};

function extreme(direction: 1 | -1): WindowFunction {
  return (input, allocate) => {
    const { rows, args, temporary } = input;
    const [vector] = args;
    const compare = columnComparator(vector, vector);
    const chosen = temporary(Int32Array, rows.length);
    foldFrames(
      rows,
      framesOf(input),
      (row) => (vector.nulls?.[row] ? null : row),
      (a, b) => (compare(b, a) * direction > 0 ? b : a),
      (row, best) => {
        chosen[row] = best ?? -1;
      },
    );
    return gatherVector(vector, chosen, rows.length, allocate);
  };
}

/** The rows that have a value, and the frames as places among those. */
function withoutNulls({ rows, temporary }: WindowInput, frames: Frames, nulls: Uint8Array): [Int32Array, Frames] {
  const { length } = rows;
  const kept = temporary(Int32Array, length);
  const keptBefore = temporary(Int32Array, length + 1);
  let count = 0;
  for (let at = 0; at < length; at++) {
    keptBefore[at] = count;
    if (!nulls[rows[at]]) kept[count++] = rows[at];
  }
  keptBefore[length] = count;
  const [starts, ends] = [frames.starts, frames.ends].map((edges) =>
    gatherNumbers(keptBefore, edges, length, temporary),
  );
  return [kept, { starts, ends }];
}

function valueFromEnd(side: 'first' | 'last'): WindowFunction {
  return (input, allocate) => {
    const { rows, args, type, options, temporary } = input;
    const { length } = rows;
    const { n = 1, ignoresNulls } = options;
    const { nulls } = args[0];
    const frames = framesOf(input);
    const [counted, { starts, ends }] = ignoresNulls && nulls ? withoutNulls(input, frames, nulls) : [rows, frames];
    const chosen = temporary(Int32Array, length);
    const hasFallback = args.length > 1;
    const isFirst = side === 'first';
    for (let at = 0; at < length; at++) {
      if (ends[at] - starts[at] >= n) chosen[rows[at]] = counted[isFirst ? starts[at] + n - 1 : ends[at] - n];
      else chosen[rows[at]] = hasFallback ? length + rows[at] : -1;
    }
    return gatherVector(hasFallback ? concatVectors(args, type, allocate) : args[0], chosen, length, allocate);
  };
}

export const FRAMED_FUNCTIONS: Readonly<Record<FramedName, WindowFunction>> = {
  count: countFrames,
  sum: sumFrames,
  avg: averageFrames,
  min: extreme(-1),
  max: extreme(1),
  var_samp: spread('sample'),
  var_pop: spread('population'),
  stddev_samp: spread('sample', Math.sqrt),
  stddev_pop: spread('population', Math.sqrt),
  covar_samp: spread('sample'),
  covar_pop: spread('population'),
  bit_and: bitwise((a, b) => a & b),
  bit_or: bitwise((a, b) => a | b),
  bit_xor: bitwise((a, b) => a ^ b),
  first: firstInOrder,
  mode,
  percentile_disc: percentile('percentile_disc'),
  percentile_before: percentile('percentile_before'),
  percentile_after: percentile('percentile_after'),
  percentile_share: percentileShare,
  string_agg: joinFrames,
  first_value: valueFromEnd('first'),
  last_value: valueFromEnd('last'),
};
