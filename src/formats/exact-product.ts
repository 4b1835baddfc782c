/** The powers of ten that a double holds exactly. */
export const POWERS = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** How close to a tie or a bound rounded arithmetic may come, and still be trusted. */
export const MARGIN = 1e-9;

/** What rounding takes from `a * b`, exactly (Dekker's product). Multiplying by 2^27 + 1 splits a double in halves. */
export function productError(a: number, b: number): number {
  const aHigh = 0x800_0001 * a - (0x800_0001 * a - a);
  const bHigh = 0x800_0001 * b - (0x800_0001 * b - b);
  return aHigh * bHigh - a * b + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}
