import { dataViewOf, hashRange, mixBits } from '../core/byte-interner.js';
import type { BytesVector } from '../core/vector.js';

/** Counts up to this are exact, barring equal hashes. Larger ones have a standard error of about 2.5%. */
const SAMPLE_SIZE = 2048;

/** Whole numbers within this span are ticked off in a table, which can stop once it has seen them all. */
const SMALL_SPAN = 4096;
const seen = new Uint8Array(SMALL_SPAN);

/**
 * Estimates a count of distinct values by adaptive sampling: it keeps the hashes that start with `level` zero bits,
 * and raises the level when they are too many. Most rows thus cost only a hash and a test.
 */
export class DistinctSketch {
  /** Open addressing. Hashes are made odd, so zero means free. */
  private slots = new Int32Array(16);
  private size = 0;
  private level = 0;

  estimate(): number {
    return this.size * 2 ** this.level;
  }

  addNumbers(values: Float64Array, count: number): void {
    const halves = halvesOf(values, count);
    let { level } = this;
    for (let i = 0; i < count; i++) {
      const hash = hashDouble(halves, i);
      if (Math.clz32(hash) >= level) level = this.add(hash);
    }
  }

  /** As `addNumbers`, for whole numbers from `min` to `max` that differ by multiples of `step`. */
  addIntegers(values: Float64Array, count: number, min: number, max: number, step: number): void {
    let unseen = (max - min) / step + 1;
    if (unseen > SMALL_SPAN) {
      this.addNumbers(values, count);
      return;
    }
    const halves = halvesOf(values, count);
    const scale = 1 / step;
    seen.fill(0, 0, unseen);
    for (let i = 0; i < count && unseen > 0; i++) {
      const place = ((values[i] - min) * scale + 0.5) | 0;
      if (seen[place] !== 0) continue;
      seen[place] = 1;
      unseen--;
      this.add(hashDouble(halves, i));
    }
  }

  addBytes({ offsets, bytes, nulls, length }: BytesVector): void {
    const view = dataViewOf(bytes);
    let { level } = this;
    for (let row = 0; row < length; row++) {
      if (nulls !== null && nulls[row] !== 0) continue;
      const hash = mixBits(hashRange(view, offsets[row], offsets[row + 1], 1));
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

function halvesOf(values: Float64Array, count: number): Int32Array {
  return new Int32Array(values.buffer, values.byteOffset, count * 2);
}

/** The constant keeps 0, the commonest value, from hashing to 0 and so being in every sample. */
function hashDouble(halves: Int32Array, index: number): number {
  return mixBits(Math.imul(halves[2 * index + 1] ^ 0x1656_67b1, 0x27d4_eb2f) ^ halves[2 * index]);
}
