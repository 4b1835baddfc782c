import { addExact, type Exact, multiplyExact } from '../../../core/values.js';
import { LIMB_LIMIT } from './group-format.js';

// An exact sum of any size, kept in doubles so that it can live in shared memory and needs no bigint per row.

export const LIMB_BASE = 2 ** 32;

/** Brings every limb but the top one below the base. */
export function carry(records: Float64Array, at: number, limbs: number): void {
  for (let limb = at; limb < at + limbs - 1; limb++) {
    const over = Math.trunc(records[limb] / LIMB_BASE);
    records[limb] -= over * LIMB_BASE;
    records[limb + 1] += over;
  }
}

export function addToLimbs(records: Float64Array, at: number, limbs: number, value: Exact): void {
  if (typeof value === 'number' && Math.abs(value) <= LIMB_LIMIT) {
    records[at] += value;
    if (Math.abs(records[at]) > LIMB_LIMIT) carry(records, at, limbs);
    return;
  }
  let rest = BigInt(value);
  for (let limb = at; limb < at + limbs - 1; limb++, rest >>= 32n) records[limb] += Number(BigInt.asUintN(32, rest));
  records[at + limbs - 1] += Number(rest);
  carry(records, at, limbs);
}

export function readLimbs(records: Float64Array, at: number, limbs: number): Exact {
  let sum: Exact = records[at + limbs - 1] + 0;
  for (let limb = at + limbs - 2; limb >= at; limb--) sum = addExact(multiplyExact(sum, LIMB_BASE), records[limb]);
  return sum;
}
