import { readWide } from '../core/bytes.js';
import { isFloat, type SqlType } from '../core/types.js';
import type { BytesVector, Vector } from '../core/vector.js';
import { toBytesVector, withCapacity } from '../core/vector-builder.js';
import { ColumnPages, type ColumnWriter } from './column-pages.js';
import { paddedLength } from './encoding/bit-packing.js';
import { encodeFloats, encodeIntegers } from './encoding/encode-numbers.js';
import { commonStep, profileNumbers } from './encoding/number-profile.js';
import { fillNullRows, PendingRows } from './page-buffers.js';
import type { SealedWriter } from './sealed-writer.js';
import type { ColumnDescription } from './segment-format.js';
import { NO_VALUES, numberSpread } from './zone-maps.js';

/** Writes any type but text. Only a page with a value past 2^53 is stored as wide integers. */
export class NumberWriter implements ColumnWriter {
  private readonly pages: ColumnPages;
  private readonly floats: boolean;
  private readonly rows = new PendingRows();
  private numbers: Float64Array = new Float64Array(0);
  /** Whether the page has turned to wide integers. */
  private wide = false;

  constructor(out: SealedWriter, type: SqlType) {
    this.pages = new ColumnPages(out, type);
    this.floats = isFloat(type);
  }

  get heldBytes(): number {
    return this.numbers.byteLength + this.pages.pendingBytes;
  }

  append(vector: Vector): void {
    if (!this.wide && !this.appendNumbers(vector)) {
      const { rows, numbers: values } = this;
      this.wide = true;
      this.pages.appendBytes(toBytesVector({ kind: 'number', length: rows.length, nulls: rows.flags(), values }));
    }
    if (this.wide) this.pages.appendBytes(toBytesVector(vector));
    this.rows.append(vector);
  }

  endPage(): void {
    const { pages, numbers, wide } = this;
    const count = this.rows.length;
    const nulls = this.rows.flags();
    if (wide) pages.endBytesPage(count, nulls);
    else if (!fillNullRows(numbers, nulls, count)) {
      pages.add(count, nulls, NO_VALUES, (out) => encodeIntegers(out, numbers, count));
    } else if (this.floats) this.addFloats(count, nulls);
    else this.addIntegers(count, nulls);
    this.rows.clear();
    this.wide = false;
  }

  finish(): ColumnDescription {
    return this.pages.finish();
  }

  /** Returns false if a value is too large for a number. */
  private appendNumbers(vector: Vector): boolean {
    const at = this.rows.length;
    this.numbers = withCapacity(this.numbers, paddedLength(at + vector.length));
    if (vector.kind !== 'number') return narrow(vector as BytesVector, this.numbers, at);
    this.numbers.set(vector.values.subarray(0, vector.length), at);
    return true;
  }

  private addIntegers(count: number, nulls: Uint8Array | null): void {
    const { pages, numbers } = this;
    const profile = profileNumbers(numbers, count);
    const step = commonStep(numbers, count, profile);
    pages.sketch.addIntegers(numbers, count, profile.min, profile.max, step);
    pages.add(count, nulls, numberSpread(profile, count), (out) => encodeIntegers(out, numbers, count, profile, step));
  }

  private addFloats(count: number, nulls: Uint8Array | null): void {
    const { pages, numbers } = this;
    const hasNaN = numbers.subarray(0, count).includes(Number.NaN);
    pages.sketch.addNumbers(numbers, count);
    const spread = numberSpread(profileNumbers(numbers, count), count, hasNaN);
    pages.add(count, nulls, spread, (out) => encodeFloats(out, numbers, count));
  }
}

function narrow({ offsets, bytes, nulls, length }: BytesVector, numbers: Float64Array, at: number): boolean {
  for (let row = 0; row < length; row++) {
    const value = nulls?.[row] ? 0 : readWide(bytes, offsets[row], offsets[row + 1]);
    if (typeof value === 'bigint') return false;
    numbers[at + row] = value;
  }
  return true;
}
