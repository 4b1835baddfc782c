// Intervals as the two formats lay them out, in 32-bit words.
import { BitloomError } from '../../core/errors.js';
import { checkedInterval, type IntervalParts, unpackInterval } from '../../core/values/interval-values.js';
import { divideExact, remainderExact } from '../../core/values/rounding.js';
import { formatValue } from '../../core/values/text-values.js';
import { BIGINT, INTERVAL } from '../../core/values/types.js';
import { addExact, type Exact, exact, fitsType, multiplyExact, typeBounds } from '../../core/values/values.js';
import { type Vector, valueAt } from '../../core/vectors/vector.js';
import { VectorBuilder } from '../../core/vectors/vector-builder.js';
import type { Allocate } from '../../core/vectors/vector-ops.js';
import type { TicksPerSecond } from './integers.js';

const MAX_UINT32 = 2 ** 32 - 1;

/** An interval that is too long gets a value that is out of range, for `convertVector` to find. */
function intervals(length: number, nulls: Uint8Array | null, partsAt: (row: number) => IntervalParts): Vector {
  const builder = new VectorBuilder(INTERVAL, length);
  for (let row = 0; row < length; row++) {
    const parts = nulls?.[row] ? undefined : partsAt(row);
    if (!parts) builder.push(null);
    else builder.push(checkedInterval(parts.months, parts.days, parts.micros) ?? addExact(typeBounds(INTERVAL).max, 1));
  }
  return builder.finish();
}

/** For a 64-bit count at `at`. Nanoseconds are cut towards zero. */
function microsAt(words: Int32Array, at: number, ticks: TicksPerSecond): Exact {
  return exact((((BigInt(words[at + 1]) << 32n) + BigInt(words[at] >>> 0)) * 1_000_000n) / BigInt(ticks));
}

export function fromDurations(words: Int32Array, ticks: TicksPerSecond, nulls: Uint8Array | null): Vector {
  return intervals(words.length / 2, nulls, (row) => ({ months: 0, days: 0, micros: microsAt(words, 2 * row, ticks) }));
}

/** Arrow's three kinds differ in `width`: months; days and milliseconds; months, days and nanoseconds. */
export function fromArrowIntervals(words: Int32Array, width: number, nulls: Uint8Array | null): Vector {
  return intervals(words.length / width, nulls, (row) => {
    const at = row * width;
    if (width === 1) return { months: words[at], days: 0, micros: 0 };
    if (width === 2) return { months: 0, days: words[at], micros: words[at + 1] * 1000 };
    return { months: words[at], days: words[at + 1], micros: microsAt(words, at + 2, 1e9) };
  });
}

/** Months, days and milliseconds, all unsigned. */
export function fromParquetIntervals(words: Uint32Array): Vector {
  return intervals(words.length / 3, null, (row) => ({
    months: words[3 * row],
    days: words[3 * row + 1],
    micros: words[3 * row + 2] * 1000,
  }));
}

export function toMonthDayNanos(vector: Vector, allocate: Allocate): Int32Array {
  const words = allocate<Int32Array>(Int32Array, 4 * vector.length);
  for (let row = 0; row < vector.length; row++) {
    const value = (valueAt(vector, row, INTERVAL) ?? 0) as Exact;
    const { months, days, micros } = unpackInterval(value);
    const nanos = BigInt(multiplyExact(micros, 1000));
    if (!fitsType(nanos, BIGINT)) {
      const message = `the interval ${formatValue(value, INTERVAL)} has more hours than Arrow can hold; cast it to TEXT`;
      throw new BitloomError('data', message, { sqlState: '22015' });
    }
    words.set([months, days, Number(BigInt.asIntN(32, nanos)), Number(nanos >> 32n)], 4 * row);
  }
  return words;
}

/** For a vector with no NULL. Undefined if any value has a sign or a digit that Parquet's layout would lose. */
export function toParquetIntervals(vector: Vector): Uint32Array | undefined {
  const words = new Uint32Array(3 * vector.length);
  for (let row = 0; row < vector.length; row++) {
    const { months, days, micros } = unpackInterval(valueAt(vector, row, INTERVAL) as Exact);
    const millis = Number(divideExact(micros, 1000, 'floor'));
    if (Math.min(months, days, millis) < 0 || millis > MAX_UINT32 || remainderExact(micros, 1000) !== 0)
      return undefined;
    words.set([months, days, millis], 3 * row);
  }
  return words;
}
