import { dataViewOf } from '../../core/bytes.js';
import { hashRange, mixBits } from '../../core/vectors/byte-interner.js';
import type { BytesVector } from '../../core/vectors/vector.js';
import { greatestCommonDivisor } from '../encoding/number-profile.js';

/** Counts up to this keep every hash. Larger ones have a standard error of about 2.5%. */
const SAMPLE_SIZE = 2048;

/** With this share of all possible values seen, further rows could change the estimate too little to matter. */
const SATURATED = 0.95;
const ROWS_PER_CHECK = 2048;

/** Long text is told apart by its length and this much of each end. */
const END_BYTES = 64;

/**
 * Estimates a count of distinct values by adaptive sampling: it keeps the hashes that start with `level` zero bits,
 * and raises the level when they are too many. Most rows thus cost only a hash and a test.
 */
export class DistinctSketch {
  /** Open addressing. Hashes are made odd, so zero means free. */
  private slots = new Int32Array(16);
  private size = 0;
  private level = 0;
  /** Every whole number so far is `min` plus a multiple of `step`. */
  private grid: { min: number; max: number; step: number } | undefined;

  estimate(): number {
    return this.size * 2 ** this.level;
  }

  addNumbers(values: Float64Array, count: number): void {
    const halves = new Int32Array(values.buffer, values.byteOffset, count * 2);
    let { level } = this;
    for (let i = 0; i < count; i++) {
      const hash = hashDouble(halves, i);
      if (Math.clz32(hash) >= level) level = this.add(hash);
    }
  }

  /** As `addNumbers`, for whole numbers from `min` to `max` that differ by multiples of `step`. */
  addIntegers(values: Float64Array, count: number, min: number, max: number, step: number): void {
    const known = this.grid ?? { min, max, step };
    const grid = {
      min: Math.min(min, known.min),
      max: Math.max(max, known.max),
      step: greatestCommonDivisor(greatestCommonDivisor(step, known.step), Math.abs(min - known.min)),
    };
    this.grid = grid;
    const enough = SATURATED * ((grid.max - grid.min) / grid.step + 1);
    for (let start = 0; start < count && this.estimate() < enough; start += ROWS_PER_CHECK) {
      this.addNumbers(values.subarray(start), Math.min(ROWS_PER_CHECK, count - start));
    }
  }

  addBytes({ offsets, bytes, nulls, length }: BytesVector): void {
    this.addRanges(dataViewOf(bytes), offsets, nulls, length);
  }

  private addRanges(view: DataView, offsets: Int32Array, nulls: Uint8Array | null, length: number): void {
    let { level } = this;
    for (let row = 0; row < length; row++) {
      if (nulls !== null && nulls[row] !== 0) continue;
      const hash = hashText(view, offsets[row], offsets[row + 1]);
      if (Math.clz32(hash) >= level) level = this.add(hash);
    }
  }

  /** Returns the level. */
  private add(hash: number): number {
    this.insert(hash | 1);
    if (this.size > SAMPLE_SIZE) {
      this.level++;
      this.rebuild(this.slots.length);
    } else if (this.size * 4 > this.slots.length) this.rebuild(this.slots.length * 2);
    return this.level;
  }

  private insert(hash: number): void {
    if (Math.clz32(hash) < this.level) return;
    const { slots } = this;
    const mask = slots.length - 1;
    for (let slot = (hash >>> 1) & mask; slots[slot] !== hash; slot = (slot + 1) & mask) {
      if (slots[slot] !== 0) continue;
      slots[slot] = hash;
      this.size++;
      return;
    }
  }

  private rebuild(capacity: number): void {
    const old = this.slots;
    this.slots = new Int32Array(capacity);
    this.size = 0;
    for (let slot = 0; slot < old.length; slot++) if (old[slot] !== 0) this.insert(old[slot]);
  }
}

function hashText(view: DataView, start: number, end: number): number {
  const long = end - start > 2 * END_BYTES;
  const seed = long ? hashRange(view, start, start + END_BYTES, end - start) : 1;
  return mixBits(hashRange(view, long ? end - END_BYTES : start, end, seed));
}

/** The constant keeps 0, the commonest value, from hashing to 0 and so being in every sample. */
function hashDouble(halves: Int32Array, index: number): number {
  return mixBits(Math.imul(halves[2 * index + 1] ^ 0x1656_67b1, 0x27d4_eb2f) ^ halves[2 * index]);
}
