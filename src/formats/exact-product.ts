import { local } from '../core/wasm/statements.js';
import type { F64 } from '../core/wasm/values.js';

/** The powers of ten that a double holds exactly. */
export const POWERS = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** How close to a tie or a bound rounded arithmetic may come, and still be trusted. */
export const MARGIN = 1e-9;

/** What rounding takes from `a * b`, exactly (Dekker's product). Multiplying by 2^27 + 1 splits a double in halves. */
export function productError(a: F64, b: F64): F64 {
  const [aHigh, bHigh] = [a, b].map((value) => local(value.mul(0x800_0001).sub(value.mul(0x800_0001).sub(value))));
  const [aLow, bLow] = [local(a.sub(aHigh)), local(b.sub(bHigh))];
  return aHigh.mul(bHigh).sub(a.mul(b)).add(aHigh.mul(bLow)).add(aLow.mul(bHigh)).add(aLow.mul(bLow));
}
