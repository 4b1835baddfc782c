// Functions of whole intervals. The binder does most arithmetic on their parts: see bind/scalar/time/interval-parts.ts.

import { BitloomError } from '../../core/errors.js';
import { civilFromDays, daysInMonth, splitTimestamp } from '../../core/values/calendar.js';
import { outOfRange, roundToEven } from '../../core/values/cast.js';
import { checkedInterval, DAYS_PER_MONTH, intervalLength, unpackInterval } from '../../core/values/interval-values.js';
import { divideExact, remainderExact } from '../../core/values/rounding.js';
import { BIGINT, DOUBLE, INT, INTERVAL, LARGEINT, TIMESTAMP } from '../../core/values/types.js';
import {
  addExact,
  type Exact,
  exact,
  MICROS_PER_DAY,
  MICROS_PER_SECOND,
  multiplyExact,
  SECONDS_PER_DAY,
} from '../../core/values/values.js';
import { type FunctionTable, fixed } from './function.js';

function intervalOf(months: Exact, days: Exact, micros: Exact): Exact {
  const interval = checkedInterval(months, days, micros);
  if (interval === undefined) throw outOfRange(INTERVAL);
  return interval;
}

/** Whole `unit`s, and the rest. Both have the sign of `amount`. */
function carry(amount: Exact, unit: number): [Exact, Exact] {
  return [divideExact(amount, unit, 'truncate'), remainderExact(amount, unit)];
}

function toMicrosecond(value: number): number {
  return roundToEven(value * MICROS_PER_SECOND) / MICROS_PER_SECOND;
}

/** As in PostgreSQL, which works in doubles: a fraction of a month becomes days, and a fraction of a day time. */
function scaled(parts: readonly Exact[], scale: (part: number) => number): Exact {
  const [months, days, micros] = parts.map((part) => scale(Number(part)));
  if (!Number.isFinite(months + days + micros)) throw outOfRange(INTERVAL);
  const spareDays = toMicrosecond((months % 1) * DAYS_PER_MONTH);
  const seconds = toMicrosecond(((days % 1) + spareDays - Math.trunc(spareDays)) * SECONDS_PER_DAY);
  const wholeDays = Math.trunc(days) + Math.trunc(spareDays) + Math.trunc(seconds / SECONDS_PER_DAY);
  const time = roundToEven(micros + (seconds % SECONDS_PER_DAY) * MICROS_PER_SECOND);
  return intervalOf(Math.trunc(months), wholeDays, exact(BigInt(time)));
}

function partsOf(interval: Exact): Exact[] {
  const { months, days, micros } = unpackInterval(interval);
  return [months, days, micros];
}

function divided(parts: readonly Exact[], divisor: number): Exact {
  if (divisor === 0) throw new BitloomError('data', 'division by zero', { sqlState: '22012' });
  return scaled(parts, (part) => part / divisor);
}

/** The months, days and time from `start` to `end`. Days are borrowed from the earlier one's month. */
function age(end: Exact, start: Exact): Exact {
  if (end < start) return -age(start, end);
  const [to, from] = [splitTimestamp(end), splitTimestamp(start)];
  const [last, first] = [civilFromDays(to.days), civilFromDays(from.days)];
  const borrowedDay = Number(to.micros < from.micros);
  const days = last.day - first.day - borrowedDay;
  const borrowedMonth = Number(days < 0);
  return intervalOf(
    (last.year - first.year) * 12 + last.month - first.month - borrowedMonth,
    days + borrowedMonth * daysInMonth(first.year, first.month),
    to.micros - from.micros + borrowedDay * MICROS_PER_DAY,
  );
}

export const INTERVAL_FUNCTIONS: FunctionTable = {
  age: fixed([TIMESTAMP, TIMESTAMP], INTERVAL, age),
  justify_hours: fixed([INTERVAL], INTERVAL, (interval: Exact) => {
    const { months, days, micros } = unpackInterval(interval);
    return intervalOf(months, ...carry(addExact(multiplyExact(days, MICROS_PER_DAY), micros), MICROS_PER_DAY));
  }),
  justify_days: fixed([INTERVAL], INTERVAL, (interval: Exact) => {
    const { months, days, micros } = unpackInterval(interval);
    return intervalOf(...carry(months * DAYS_PER_MONTH + days, DAYS_PER_MONTH), micros);
  }),
  justify_interval: fixed([INTERVAL], INTERVAL, (interval: Exact) => {
    const [days, micros] = carry(intervalLength(interval), MICROS_PER_DAY);
    return intervalOf(...carry(days, DAYS_PER_MONTH), micros);
  }),
};

/** SQL cannot call these by name. */
export const INTERVAL_OPERATIONS: FunctionTable = {
  interval_of: fixed([BIGINT, BIGINT, BIGINT], INTERVAL, intervalOf),
  /** The difference of two timestamps, from its microseconds. Each 24 hours are a day. */
  elapsed: fixed([BIGINT], INTERVAL, (micros: Exact) => intervalOf(0, ...carry(micros, MICROS_PER_DAY))),
  interval_months: fixed([INTERVAL], INT, (interval: Exact) => unpackInterval(interval).months),
  interval_days: fixed([INTERVAL], INT, (interval: Exact) => unpackInterval(interval).days),
  interval_micros: fixed([INTERVAL], BIGINT, (interval: Exact) => unpackInterval(interval).micros),
  interval_times: fixed([INTERVAL, DOUBLE], INTERVAL, (interval: Exact, factor: number) =>
    scaled(partsOf(interval), (part) => part * factor),
  ),
  interval_over: fixed([INTERVAL, DOUBLE], INTERVAL, (interval: Exact, divisor: number) =>
    divided(partsOf(interval), divisor),
  ),
  /** From the sums of the parts, which may be more than an interval holds, and a count. */
  interval_mean: fixed(
    [LARGEINT, LARGEINT, LARGEINT, BIGINT],
    INTERVAL,
    (months: Exact, days: Exact, micros: Exact, count: number) => divided([months, days, micros], count),
  ),
};
