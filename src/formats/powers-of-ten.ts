// Tables for the kernels that read and write numbers as text. A thread calls `preparePowers` before it runs one.
import { threadField } from '../core/wasm/kernel.js';
import type { Machine } from '../core/wasm/machine.js';
import { type F64, type I32, type I64, load } from '../core/wasm/values.js';
import { POWERS } from './exact-product.js';

/** As many as always fit 64 bits with no sign. */
export const MOST_DIGITS = 19;

const WHOLE_POWERS = threadField(8 * (MOST_DIGITS + 1));
const FLOAT_POWERS = threadField(POWERS.byteLength);

export function wholePower(exponent: I32): I64 {
  return load.i64(WHOLE_POWERS.address.add(exponent.shl(3)));
}

export function floatPower(exponent: I32): F64 {
  return load.f64(FLOAT_POWERS.address.add(exponent.shl(3)));
}

export function preparePowers({ base, view, doubles }: Machine): void {
  doubles.set(POWERS, (base + FLOAT_POWERS.offset) / 8);
  for (let i = 0; i <= MOST_DIGITS; i++) view.setBigUint64(base + WHOLE_POWERS.offset + 8 * i, BigInt(POWERS[i]), true);
}
