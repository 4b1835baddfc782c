// A set of values as the closed intervals of numbers that kernels test.

import { compareBytes } from '../../core/bytes.js';
import { endsAsBytes } from '../../core/values/set-ends.js';
import type { ValueSet } from '../../core/values/value-set.js';
import type { BytesVector } from '../../core/vectors/vector.js';
import type { Intervals } from '../encoding/test-numbers.js';

/** A bigint is past every safe integer, and stays so when it is rounded. */
export function integerIntervals(set: ValueSet): Intervals {
  return set.flatMap(({ low, lowIncluded, high, highIncluded }) => [
    low === null ? -Infinity : Number(low) + Number(!lowIncluded),
    high === null ? Infinity : Number(high) - Number(!highIncluded),
  ]);
}

/** The set must not hold NaN, which is above every number. */
export function floatIntervals(set: ValueSet): Intervals {
  return set.flatMap(({ low, lowIncluded, high, highIncluded }) => {
    const first = low === null ? -Infinity : lowIncluded ? Number(low) : nextUp(Number(low));
    const last = high === null || Number.isNaN(high) ? Infinity : highIncluded ? Number(high) : -nextUp(-Number(high));
    return first <= last ? [first, last] : [];
  });
}

const double = new Float64Array(1);
const doubleBits = new BigInt64Array(double.buffer);

/** The least double above `value`. NaN if there is none. */
function nextUp(value: number): number {
  if (Number.isNaN(value)) return value;
  double[0] = value + 0;
  doubleBits[0] += value < 0 ? -1n : 1n;
  return double[0];
}

/** The intervals of codes, in a sorted dictionary, whose values are in the set. */
export function codeIntervals(set: ValueSet, { bytes, offsets, length }: BytesVector): Intervals {
  const ends = endsAsBytes(set);
  const firstCode = (end: number, past: boolean): number => {
    let first = 0;
    for (let stop = length; first < stop; ) {
      const code = (first + stop) >>> 1;
      const order = compareBytes(
        bytes,
        offsets[code],
        offsets[code + 1],
        ends.bytes,
        ends.offsets[end],
        ends.offsets[end + 1],
      );
      if (order < Number(past)) first = code + 1;
      else stop = code;
    }
    return first;
  };
  return set.flatMap(({ low, lowIncluded, high, highIncluded }, i) => [
    low === null ? 0 : firstCode(2 * i, !lowIncluded),
    (high === null ? length : firstCode(2 * i + 1, highIncluded)) - 1,
  ]);
}
