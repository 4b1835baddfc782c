import { dataViewOf, hashRange, mixBits } from '../core/byte-interner.js';
import type { BytesVector } from '../core/vector.js';

/** 2,048 registers give a standard error of 2.3%. */
const REGISTER_BITS = 11;
const REGISTERS = 1 << REGISTER_BITS;

/** Whole numbers within this span are ticked off in a table, which can stop once it has seen them all. */
const SMALL_SPAN = 4096;
const seen = new Uint8Array(SMALL_SPAN);

/** Estimates a count of distinct values: HyperLogLog. */
export class DistinctSketch {
  private readonly registers = new Uint8Array(REGISTERS);

  addNumbers(values: Float64Array, count: number): void {
    const halves = new Int32Array(values.buffer, values.byteOffset, count * 2);
    for (let i = 0; i < count; i++) this.addDouble(halves, i);
  }

  /** As `addNumbers`, for whole numbers from `min` to `max` that differ by multiples of `step`. */
  addIntegers(values: Float64Array, count: number, min: number, max: number, step: number): void {
    let unseen = (max - min) / step + 1;
    if (unseen > SMALL_SPAN) {
      this.addNumbers(values, count);
      return;
    }
    const halves = new Int32Array(values.buffer, values.byteOffset, count * 2);
    seen.fill(0, 0, unseen);
    for (let i = 0; i < count && unseen > 0; i++) {
      const place = ((values[i] - min) / step) | 0;
      if (seen[place] !== 0) continue;
      seen[place] = 1;
      unseen--;
      this.addDouble(halves, i);
    }
  }

  addBytes({ offsets, bytes, nulls, length }: BytesVector): void {
    const view = dataViewOf(bytes);
    for (let row = 0; row < length; row++) {
      if (nulls === null || nulls[row] === 0) this.addHash(hashRange(view, offsets[row], offsets[row + 1], 0));
    }
  }

  estimate(): number {
    let sum = 0;
    let empty = 0;
    for (let i = 0; i < REGISTERS; i++) {
      sum += 1 / (1 << this.registers[i]);
      if (this.registers[i] === 0) empty++;
    }
    const raw = (0.7213 * REGISTERS * REGISTERS) / sum;
    // While registers are still empty, counting those is more accurate.
    return Math.round(raw <= 2.5 * REGISTERS && empty > 0 ? REGISTERS * Math.log(REGISTERS / empty) : raw);
  }

  private addDouble(halves: Int32Array, index: number): void {
    const low = halves[2 * index];
    this.addHash(Math.imul(halves[2 * index + 1], 0x9e37_79b1) ^ low ^ (low >>> 19));
  }

  private addHash(hash: number): void {
    const mixed = mixBits(hash);
    const register = mixed & (REGISTERS - 1);
    const rarity = Math.clz32(mixed | (REGISTERS - 1)) + 1;
    if (rarity > this.registers[register]) this.registers[register] = rarity;
  }
}
