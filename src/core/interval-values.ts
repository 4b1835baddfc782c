// An interval is held as one whole number: its length in microseconds, times 2^64, plus its months, times 2^32, plus its
// days. So intervals order by their length, and adding two numbers adds their intervals.
import { type Exact, exact, MICROS_PER_DAY } from './values.js';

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
