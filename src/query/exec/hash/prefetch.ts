import { perArrayKind } from '../../../core/array-kernels.js';
import type { NumberArray } from '../../../core/vector.js';
import { shiftFor } from '../../compile/hashing.js';

// A search reads a slot, then a row, then perhaps its bytes. In a large table each read is a trip to memory, and
// the branches between them keep the processor from making several trips at once. JavaScript has no instruction to
// prefetch, so these loops, which do not branch on what they read, read the same places for a block of rows first.

/** A power of two. What is read for this many rows stays in the nearest cache. */
export const PREFETCH_ROWS = 128;

/** A table with fewer keys than this stays in the cache by itself. */
export const MIN_PREFETCHED_KEYS = 1 << 16;

const places = new Int32Array(PREFETCH_ROWS);

/** What is read is stored here, or the compiler would leave the reads out. */
const readings = new Float64Array(PREFETCH_ROWS);

const readAll = perArrayKind(
  (array: NumberArray, indexes: Int32Array, count: number, stride: number, at: number, out: Float64Array): void => {
    for (let i = 0; i < count; i++) out[i] = array[Math.imul(indexes[i], stride) + at];
  },
);

const likely = new Int32Array(PREFETCH_ROWS);

/** Reads the slot at which the search for each of a block of hashes starts. */
export function prefetchHomes(slots: Int32Array, hashes: Int32Array, start: number, end: number): void {
  const shift = shiftFor(slots.length);
  for (let i = start; i < end; i++) places[i - start] = slots[hashes[i] >>> shift];
}

/**
 * Reads the slots for a block of hashes, and notes the rows that they lead to, for the functions below. Returns how
 * many those are. A slot holds a row's number from 1, below the bits of the hash that did not choose the slot.
 */
export function prefetchSlots(slots: Int32Array, hashes: Int32Array, start: number, end: number): number {
  const shift = shiftFor(slots.length);
  const mask = slots.length - 1;
  prefetchHomes(slots, hashes, start, end);
  let count = 0;
  for (let i = start; i < end; i++) {
    const tag = hashes[i] << -shift;
    let slot = hashes[i] >>> shift;
    let entry = places[i - start];
    while (entry !== 0 && (entry & ~mask) !== tag) {
      slot = (slot + 1) & mask;
      entry = slots[slot];
    }
    likely[count] = (entry & mask) - 1;
    count += +(entry !== 0);
  }
  return count;
}

/** Reads field `at` of each noted row, in an array with `stride` fields to a row. */
export function prefetchField(array: NumberArray, count: number, stride = 1, at = 0): void {
  readAll(array)(array, likely, count, stride, at, readings);
}

/** Reads the bytes that the field last read points to. */
export function prefetchBytes(bytes: Uint8Array, count: number): void {
  const last = bytes.length - 1;
  if (last >= 0) for (let i = 0; i < count; i++) places[i] = bytes[Math.min(readings[i] | 0, last)];
}
