import { isFloat } from '../../core/values/types.js';
import { readWide } from '../../core/values/wide-integers.js';
import type { BytesVector, Vector } from '../../core/vectors/vector.js';
import { copyNumbers, plainBytes } from '../../core/vectors/vector-ops.js';
import { encodeFloats, encodeIntegers } from '../encoding/encode-numbers.js';
import { commonStep, profileNumbers } from '../encoding/number-profile.js';
import { withDoubles } from '../encoding/scratch.js';
import { fillNullRows, PageBuffers, PendingRows } from '../read/page-buffers.js';
import type { ColumnDescription } from '../segment-format.js';
import { EMPTY_SPREAD, numberSpread } from '../zone-maps.js';
import { BytesWriter } from './bytes-writer.js';
import type { ColumnPages, ColumnWriter } from './column-pages.js';

const buffers = new PageBuffers<Float64Array>(Float64Array);

/** Writes any type but text. At the first value past 2^53, it hands the rest of the column to a `BytesWriter`. */
export class NumberWriter implements ColumnWriter {
  private readonly pages: ColumnPages;
  private readonly rows = new PendingRows();
  private numbers = buffers.empty;
  private wide: BytesWriter | undefined;

  constructor(pages: ColumnPages) {
    this.pages = pages;
  }

  get dictionaryBytes(): number {
    return this.wide?.dictionaryBytes ?? 0;
  }

  dropDictionary(): void {
    this.wide?.dropDictionary();
  }

  append(vector: Vector): void {
    if (!this.wide && this.appendNumbers(vector)) this.rows.append(vector);
    else (this.wide ?? this.widen()).append(vector);
  }

  endPage(): void {
    if (this.wide) this.wide.endPage();
    else this.endNumberPage();
  }

  finish(): ColumnDescription {
    this.numbers = buffers.release(this.numbers);
    return (this.wide ?? this.pages).finish();
  }

  private widen(): BytesWriter {
    const { rows, numbers: values } = this;
    this.wide = new BytesWriter(this.pages);
    this.wide.append({ kind: 'number', length: rows.length, nulls: rows.flags(), values });
    this.numbers = buffers.release(values);
    return this.wide;
  }

  private endNumberPage(): void {
    const { pages } = this;
    const count = this.rows.length;
    const nulls = this.rows.flags();
    withDoubles(count, (numbers) => {
      copyNumbers(this.numbers, count, numbers);
      if (!fillNullRows(numbers, nulls, count)) {
        pages.add(count, nulls, EMPTY_SPREAD, (out) => encodeIntegers(out, numbers, count));
      } else if (isFloat(pages.type)) this.addFloats(numbers, count, nulls);
      else this.addIntegers(numbers, count, nulls);
    });
    this.rows.clear();
  }

  /** Returns false if a value is too large for a number. */
  private appendNumbers(vector: Vector): boolean {
    const at = this.rows.length;
    this.numbers = buffers.grow(this.numbers, at + vector.length);
    if (vector.kind !== 'number') return narrow(plainBytes(vector), this.numbers, at);
    copyNumbers(vector.values, vector.length, this.numbers, at);
    return true;
  }

  private addIntegers(numbers: Float64Array, count: number, nulls: Uint8Array | null): void {
    const { pages } = this;
    const profile = profileNumbers(numbers, count);
    const step = commonStep(numbers, count, profile);
    pages.sketch.addIntegers(numbers, count, profile.min, profile.max, step);
    pages.add(count, nulls, numberSpread(profile, count), (out) => encodeIntegers(out, numbers, count, profile, step));
  }

  private addFloats(numbers: Float64Array, count: number, nulls: Uint8Array | null): void {
    const { pages } = this;
    const hasNaN = numbers.includes(Number.NaN);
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
