// An interval is held as one whole number: its length in microseconds, times 2^64, plus its months, times 2^32, plus its
// days. So intervals order by their length, and adding two numbers adds their intervals.
import { type Bounds, type Exact, exact, MICROS_PER_DAY } from './values.js';

/** Months and days are 32-bit integers. They are kept apart because their lengths vary. */
export interface IntervalParts {
  readonly months: number;
  readonly days: number;
  readonly micros: Exact;
}

/** How months compare with days. */
export const DAYS_PER_MONTH = 30;

function calendarMicros(months: bigint, days: bigint): bigint {
  return (months * BigInt(DAYS_PER_MONTH) + days) * BigInt(MICROS_PER_DAY);
}

/** The result may be out of the type's range. */
export function packInterval(parts: IntervalParts): Exact {
  const [months, days] = [BigInt(parts.months), BigInt(parts.days)];
  return exact(((calendarMicros(months, days) + BigInt(parts.micros)) << 64n) + (months << 32n) + days);
}

export function unpackInterval(value: Exact): IntervalParts {
  const days = BigInt.asIntN(32, BigInt(value));
  const upper = (BigInt(value) - days) >> 32n;
  const months = BigInt.asIntN(32, upper);
  const length = (upper - months) >> 32n;
  return { months: Number(months), days: Number(days), micros: exact(length - calendarMicros(months, days)) };
}

/** In microseconds: about 292,000 years. */
const MAX_LENGTH = 2n ** 63n - 1n;

export const MAX_INTERVAL_MONTHS = Number(MAX_LENGTH / calendarMicros(1n, 0n));

/** Undefined unless the whole and each of its parts is within the greatest length. */
export function checkedInterval(months: Exact, days: Exact, micros: Exact): Exact | undefined {
  const lengths = [calendarMicros(BigInt(months), 0n), calendarMicros(0n, BigInt(days)), BigInt(micros)];
  lengths.push(lengths[0] + lengths[1] + lengths[2]);
  if (lengths.some((length) => length > MAX_LENGTH || length < -MAX_LENGTH)) return undefined;
  return packInterval({ months: Number(months), days: Number(days), micros });
}

/** Half the distance between the numbers that hold intervals a microsecond apart. */
const HALF_STEP = 1n << 63n;

/** In microseconds, with 30 days to a month. Intervals of one length are equal. */
export function intervalLength(value: Exact): Exact {
  return exact((BigInt(value) + HALF_STEP) >> 64n);
}

/** The least and greatest of the numbers that may hold an interval of this length. */
export function intervalsOfLength(length: Exact): Bounds<Exact> {
  const middle = BigInt(length) << 64n;
  return { min: middle - HALF_STEP, max: middle + HALF_STEP - 1n };
}
