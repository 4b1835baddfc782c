import { addExact, type Exact, exact, multiplyExact } from './values.js';

/** 'nearest' takes halves away from zero. */
export type Rounding = 'nearest' | 'floor' | 'ceiling' | 'truncate';

/** Has the sign of `dividend`. */
export function remainderExact(dividend: Exact, divisor: Exact): Exact {
  if (typeof dividend === 'number' && typeof divisor === 'number') return (dividend % divisor) + 0;
  return exact(BigInt(dividend) % BigInt(divisor));
}

/** `divisor` must be positive. */
export function divideExact(dividend: Exact, divisor: Exact, rounding: Rounding): Exact {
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
