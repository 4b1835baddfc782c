import { isFloat } from '../../core/values/types.js';
import { readWide } from '../../core/values/wide-integers.js';
import type { BytesVector, Vector } from '../../core/vectors/vector.js';
import { copyNumbers, plainBytes } from '../../core/vectors/vector-ops.js';
import type { Encodable } from '../encoding/bit-packing.js';
import { encodeFloats, encodeIntegers, type ScaledFloats, scaleFloats } from '../encoding/encode-numbers.js';
import { commonStep, deltasOverflow, profileNumbers } from '../encoding/number-profile.js';
import { withDoubles, withKernelArray } from '../encoding/scratch.js';
import { fillNullRows, PageBuffers, PendingRows } from '../read/page-buffers.js';
import type { ColumnDescription } from '../segment-format.js';
import { EMPTY_SPREAD, numberSpread, type Spread } from '../zone-maps.js';
import { BytesWriter } from './bytes-writer.js';
import type { ColumnPages, ColumnWriter } from './column-pages.js';

const INT_BUFFERS = new PageBuffers<Encodable>(Int32Array);
const DOUBLE_BUFFERS = new PageBuffers<Encodable>(Float64Array);

/** Writes any type but text. At the first value past 2^53, it hands the rest of the column to a `BytesWriter`. */
export class NumberWriter implements ColumnWriter {
  private readonly pages: ColumnPages;
  private readonly rows = new PendingRows();
  /** The page is held in 32-bit integers, until a vector comes that has doubles. */
  private buffers: PageBuffers<Encodable>;
  private numbers: Encodable;
  private wide: BytesWriter | undefined;

  constructor(pages: ColumnPages) {
    this.pages = pages;
    this.buffers = isFloat(pages.type) ? DOUBLE_BUFFERS : INT_BUFFERS;
    this.numbers = this.buffers.empty;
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
    this.numbers = this.buffers.release(this.numbers);
    return (this.wide ?? this.pages).finish();
  }

  private widen(): BytesWriter {
    const { rows, numbers: values } = this;
    this.wide = new BytesWriter(this.pages);
    this.wide.append({ kind: 'number', length: rows.length, nulls: rows.flags(), values });
    this.numbers = this.buffers.release(values);
    return this.wide;
  }

  private endNumberPage(): void {
    const { pages } = this;
    const count = this.rows.length;
    const nulls = this.rows.flags();
    withKernelArray(this.buffers.type, count, (numbers) => {
      copyNumbers(this.numbers, count, numbers);
      if (!fillNullRows(numbers, nulls, count)) {
        pages.add(count, nulls, EMPTY_SPREAD, (out) => encodeIntegers(out, numbers, count));
      } else if (isFloat(pages.type)) this.addFloats(numbers as Float64Array, count, nulls);
      else this.addIntegers(numbers, count, nulls);
    });
    this.rows.clear();
  }

  /** Returns false if a value is too large for a number. */
  private appendNumbers(vector: Vector): boolean {
    const at = this.rows.length;
    if (vector.kind !== 'number' || vector.values instanceof Float64Array) this.holdDoubles();
    this.numbers = this.buffers.grow(this.numbers, at + vector.length);
    if (vector.kind !== 'number') return narrow(plainBytes(vector), this.numbers, at);
    copyNumbers(vector.values, vector.length, this.numbers, at);
    return true;
  }

  private holdDoubles(): void {
    if (this.buffers === DOUBLE_BUFFERS) return;
    const { length } = this.rows;
    const doubles = copyNumbers(this.numbers, length, DOUBLE_BUFFERS.grow(DOUBLE_BUFFERS.empty, length));
    INT_BUFFERS.release(this.numbers);
    this.buffers = DOUBLE_BUFFERS;
    this.numbers = doubles;
  }

  private addIntegers(numbers: Encodable, count: number, nulls: Uint8Array | null): void {
    const { pages } = this;
    const profile = profileNumbers(numbers, count);
    // Their order and their deltas are known only from differences that do not overflow.
    if (deltasOverflow(numbers, profile)) {
      withDoubles(count, (doubles) => this.addIntegers(copyNumbers(numbers, count, doubles), count, nulls));
      return;
    }
    const step = commonStep(numbers, count, profile);
    pages.sketch.addIntegers(numbers, count, profile.min, profile.max, step);
    pages.add(count, nulls, numberSpread(profile, count), (out) => encodeIntegers(out, numbers, count, profile, step));
  }

  private addFloats(numbers: Float64Array, count: number, nulls: Uint8Array | null): void {
    const { pages } = this;
    pages.sketch.addNumbers(numbers, count);
    withDoubles(count, (integers) => {
      const scaled = scaleFloats(numbers, integers);
      pages.add(count, nulls, floatSpread(numbers, scaled), (out) => encodeFloats(out, numbers, count, scaled));
    });
  }
}

function floatSpread(numbers: Float64Array, scaled: ScaledFloats | null): Spread {
  const { length } = numbers;
  if (!scaled) return numberSpread(profileNumbers(numbers, length), length, numbers.includes(Number.NaN));
  // The integers order as the doubles do.
  const { divisor, profile } = scaled;
  return numberSpread({ ...profile, min: profile.min / divisor, max: profile.max / divisor }, length);
}

function narrow({ offsets, bytes, nulls, length }: BytesVector, numbers: Encodable, at: number): boolean {
  for (let row = 0; row < length; row++) {
    const value = nulls?.[row] ? 0 : readWide(bytes, offsets[row], offsets[row + 1]);
    if (typeof value === 'bigint') return false;
    numbers[at + row] = value;
  }
  return true;
}
