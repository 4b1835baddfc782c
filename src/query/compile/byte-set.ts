import { compareBytes, dataViewOf } from '../../core/bytes.js';
import { equalViews } from '../../core/compare-views.js';
import { endsAsBytes } from '../../core/set-ends.js';
import { complement, isPoint, type ValueSet } from '../../core/value-set.js';
import type { BytesVector } from '../../core/vector.js';
import { HASH_MULTIPLIER, hashBytes } from './hashing.js';
import type { BulkTest } from './per-entry.js';

/** A `ValueSet` of text or of wide integers, tested against bytes where they lie. */
export class ByteSet implements BulkTest {
  readonly bulkCost = 1;
  /** The set, or its complement if that is a list of single values, as for NOT IN. */
  private readonly ranges: ValueSet;
  private readonly negated: boolean;
  /** The low and the high end of each range. */
  private readonly ends: BytesVector;
  private readonly endsView: DataView;
  /** For a list of single values: an open-addressed table of range numbers from 1. */
  private readonly slots: Int32Array | null = null;
  private readonly shift: number;

  constructor(set: ValueSet) {
    const excluded = complement(set);
    this.negated = excluded.every(isPoint);
    this.ranges = this.negated ? excluded : set;
    this.ends = endsAsBytes(this.ranges);
    this.endsView = dataViewOf(this.ends.bytes);
    this.shift = Math.clz32(this.ranges.length * 4 + 3);
    if (!this.ranges.every(isPoint)) return;
    const { offsets } = this.ends;
    this.slots = new Int32Array(2 ** (32 - this.shift));
    for (let i = 0; i < this.ranges.length; i++)
      this.slots[this.find(this.slots, this.endsView, offsets[2 * i], offsets[2 * i + 1])] = i + 1;
  }

  matches(bytes: Uint8Array, view: DataView, start: number, end: number): boolean {
    const { slots } = this;
    return (
      (slots ? slots[this.find(slots, view, start, end)] !== 0 : this.inRanges(bytes, start, end)) !== this.negated
    );
  }

  flagEntries({ length, bytes, offsets }: BytesVector, flags: Uint8Array): void {
    const view = dataViewOf(bytes);
    for (let i = 0; i < length; i++) flags[i] = +this.matches(bytes, view, offsets[i], offsets[i + 1]);
  }

  /** The slot that holds the value, or the empty one where it belongs. */
  private find(slots: Int32Array, view: DataView, start: number, end: number): number {
    const { offsets } = this.ends;
    let slot = Math.imul(hashBytes(view, start, end), HASH_MULTIPLIER) >>> this.shift;
    for (; slots[slot] !== 0; slot = (slot + 1) & (slots.length - 1)) {
      if (equalViews(view, start, end, this.endsView, offsets[2 * slots[slot] - 2], offsets[2 * slots[slot] - 1]))
        break;
    }
    return slot;
  }

  private inRanges(bytes: Uint8Array, start: number, end: number): boolean {
    const { ranges } = this;
    let first = 0;
    for (let last = ranges.length; first < last; ) {
      const middle = (first + last) >>> 1;
      const { high, highIncluded } = ranges[middle];
      if (high !== null && this.compareToEnd(2 * middle + 1, bytes, start, end) > (highIncluded ? 0 : -1))
        first = middle + 1;
      else last = middle;
    }
    if (first === ranges.length) return false;
    return (
      ranges[first].low === null ||
      this.compareToEnd(2 * first, bytes, start, end) > (ranges[first].lowIncluded ? -1 : 0)
    );
  }

  private compareToEnd(index: number, bytes: Uint8Array, start: number, end: number): number {
    return compareBytes(bytes, start, end, this.ends.bytes, this.ends.offsets[index], this.ends.offsets[index + 1]);
  }
}
