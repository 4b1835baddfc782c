// Round values that cut a column's range into a few dozen equal buckets.
import type { SqlType } from '../../core/values/types.js';
import { type Exact, exact } from '../../core/values/values.js';

const MAX_STEPS = 50;
const SECOND = 1_000_000n;
const DAY = 86_400n * SECOND;
const CLOCK_STEPS = [1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200];
const DAY_STEPS = [1n, 2n, 7n];
const MONTH_STEPS = [1n, 3n, 6n];

/**
 * Round boundaries above `min` and up to `max`, so each is a value of the type. All values are as the type holds them.
 */
export function roundBoundaries(min: Exact, max: Exact, { kind }: SqlType): Exact[] {
  const [low, high] = [BigInt(min), BigInt(max)];
  if (kind === 'date') return onCalendar(low * DAY, high * DAY, []).map((ticks) => exact(ticks / DAY));
  if (kind !== 'time' && kind !== 'timestamp' && kind !== 'timestamptz')
    return multiples(low, high, roundStep(high - low)).map(exact);
  const clockSteps = CLOCK_STEPS.map((seconds) => BigInt(seconds) * SECOND);
  const isBrief = high - low < 10n * SECOND;
  return (isBrief ? multiples(low, high, roundStep(high - low)) : onCalendar(low, high, clockSteps)).map(exact);
}

export function roundFloatBoundaries(min: number, max: number): number[] {
  // Steps are whole numbers of this power of ten, and no finer than a double can tell apart.
  const span = Math.max(max / 2 - min / 2, Math.max(-min, max) * 1e-12, 1e-300);
  const exponent = Math.floor(Math.log10(span)) - 3;
  const [low, high] = [min, max].map((value) => BigInt(Math.floor(value / 10 ** exponent)));
  return multiples(low, high, roundStep(high - low)).map((units) => Number(`${units}e${exponent}`));
}

/** The least of 1, 2, 5, 10, 20 and so on that crosses the span in few enough steps. */
function roundStep(span: bigint): bigint {
  for (let power = 1n; ; power *= 10n) {
    const step = firstFitting([power, 2n * power, 5n * power], span);
    if (step) return step;
  }
}

function firstFitting(steps: readonly bigint[], span: bigint): bigint | undefined {
  return steps.find((step) => span <= step * BigInt(MAX_STEPS));
}

function multiples(low: bigint, high: bigint, step: bigint): bigint[] {
  const found: bigint[] = [];
  for (let value = low - (((low % step) + step) % step) + step; value <= high; value += step) found.push(value);
  return found;
}

/** In microseconds since 1970. */
function onCalendar(low: bigint, high: bigint, clockSteps: readonly bigint[]): bigint[] {
  const step = firstFitting([...clockSteps, ...DAY_STEPS.map((days) => days * DAY)], high - low);
  if (step) return multiples(low, high, step);
  const [first, last] = [monthOf(low), monthOf(high)];
  const months = firstFitting(MONTH_STEPS, last - first) ?? 12n * roundStep((last - first) / 12n);
  return multiples(first, last, months).map((month) => BigInt(new Date(0).setUTCFullYear(0, Number(month))) * 1000n);
}

/** Months since the year 0. */
function monthOf(ticks: bigint): bigint {
  const date = new Date(Number((ticks - (ticks < 0n ? 999n : 0n)) / 1000n));
  return BigInt(date.getUTCFullYear() * 12 + date.getUTCMonth());
}
