import { addExact, type Exact, exact, multiplyExact, subtractExact } from './values.js';

/** 'nearest' takes halves away from zero. */
export type Rounding = 'nearest' | 'floor' | 'ceiling' | 'truncate';

/** Has the sign of `dividend`. */
export function remainderExact(dividend: Exact, divisor: Exact): Exact {
  if (typeof dividend === 'number' && typeof divisor === 'number') return (dividend % divisor) + 0;
  return exact(BigInt(dividend) % BigInt(divisor));
}

/** `divisor` must not be zero. */
export function divideExact(dividend: Exact, divisor: Exact, rounding: Rounding): Exact {
  if (divisor < 0) return divideExact(subtractExact(0, dividend), -divisor, rounding);
  const remainder = remainderExact(dividend, divisor);
  const truncated =
    typeof dividend === 'number' && typeof divisor === 'number'
      ? (dividend - (remainder as number)) / divisor
      : exact(BigInt(dividend) / BigInt(divisor));
  const sign = Math.sign(Number(remainder));
  const awayFromZero =
    rounding === 'nearest'
      ? multiplyExact(remainder, 2 * sign) >= divisor
      : rounding === (sign < 0 ? 'floor' : 'ceiling');
  return awayFromZero ? addExact(truncated, sign) : truncated;
}

/** A double's 53 bits, and enough more to round by. */
const QUOTIENT_BITS = 64;

/** The double nearest to the true quotient. `divisor` must not be zero. */
export function divideToDouble(dividend: Exact, divisor: Exact): number {
  // A float division rounds once when both sides are held exactly. Adding zero turns -0 into 0.
  const estimate = Number(dividend) / Number(divisor) + 0;
  if ((typeof dividend === 'number' && typeof divisor === 'number') || estimate === 0) return estimate;
  const shift = Math.max(QUOTIENT_BITS - Math.floor(Math.log2(Math.abs(estimate))), 0);
  const scaled = BigInt(dividend < 0 ? -dividend : dividend) << BigInt(shift);
  const size = BigInt(divisor < 0 ? -divisor : divisor);
  const quotient = scaled / size;
  // Setting the last bit for a remainder keeps what is just over a tie from being rounded as one.
  return (Math.sign(estimate) * Number(quotient * size === scaled ? quotient : quotient | 1n)) / 2 ** shift;
}
