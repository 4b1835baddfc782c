import { dataViewOf, MAX_BYTES_PER_UNIT, writeText } from '../../core/bytes.js';
import type { ValueRange, ValueSet } from '../../core/values/value-set.js';
import type { Scalar } from '../../core/values/values.js';
import { MAX_WIDE_BYTES, writeWide } from '../../core/values/wide-integers.js';
import { CUT, MODE } from './dictionary-kernels.js';

/** A key must fit in a batch, and be compared with stored text in one piece. Longer ones are left to a scan. */
const MAX_KEY_UNITS = 1 << 14;
const BATCH_BYTES = 1 << 18;

/** Some cuts and then their text, as a kernel reads them. */
export interface KeyBatch {
  readonly image: Uint8Array;
  readonly cuts: number;
}

/** The values to look up in a column's index. They are encoded once, however many segments are searched. */
export class Keys {
  readonly set: ValueSet;
  readonly nulls: boolean;
  readonly areTooLong: boolean;
  private readonly encoded: KeyBatch[][] = [];

  constructor(set: ValueSet, nulls: boolean) {
    this.set = set;
    this.nulls = nulls;
    this.areTooLong = set.some(({ low, high }) => isTooLong(low) || isTooLong(high));
  }

  /** For a dictionary of numbers, or else of text or wide integers. */
  batches(numeric: boolean): readonly KeyBatch[] {
    this.encoded[+numeric] ??= numeric ? encodeNumbers(this.set) : encodeText(this.set);
    return this.encoded[+numeric];
  }
}

function isTooLong(key: Scalar | null): boolean {
  return typeof key === 'string' && key.length > MAX_KEY_UNITS;
}

/** Which position the low or the high end of a range wants. */
function modeOf({ low, lowIncluded, high, highIncluded }: ValueRange, isLow: boolean): number {
  if ((isLow ? low : high) === null) return isLow ? MODE.start : MODE.end;
  return (isLow ? lowIncluded : !highIncluded) ? MODE.atLeast : MODE.greater;
}

function encodeNumbers(set: ValueSet): KeyBatch[] {
  const batches: KeyBatch[] = [];
  const most = BATCH_BYTES / (2 * CUT.bytes);
  for (let start = 0; start < set.length; start += most) {
    const cuts = 2 * Math.min(most, set.length - start);
    const image = Buffer.allocUnsafe(cuts * CUT.bytes);
    writeNumbers(set, start, cuts, dataViewOf(image));
    batches.push({ image, cuts });
  }
  return batches;
}

function writeNumbers(set: ValueSet, start: number, cuts: number, view: DataView): void {
  for (let cut = 0, at = 0; cut < cuts; cut++, at += CUT.bytes) {
    const range = set[start + (cut >> 1)];
    const isLow = cut % 2 === 0;
    view.setInt32(at + CUT.mode, modeOf(range, isLow), true);
    // A bigint is past every safe integer, and stays so when it is rounded.
    view.setFloat64(at + CUT.number, Number(isLow ? range.low : range.high), true);
  }
}

function mostBytes(key: Scalar | null): number {
  if (key === null) return CUT.bytes;
  return CUT.bytes + (typeof key === 'string' ? key.length * MAX_BYTES_PER_UNIT : MAX_WIDE_BYTES);
}

/** For wide integers too. */
function encodeText(set: ValueSet): KeyBatch[] {
  const batches: KeyBatch[] = [];
  for (let start = 0, end = 0; start < set.length; start = end) {
    let size = 0;
    for (; end < set.length && size < BATCH_BYTES; end++) size += mostBytes(set[end].low) + mostBytes(set[end].high);
    const image = Buffer.allocUnsafe(size);
    const view = dataViewOf(image);
    const cuts = 2 * (end - start);
    let used = cuts * CUT.bytes;
    for (let cut = 0, at = 0, keyStart = used; cut < cuts; cut++, at += CUT.bytes) {
      const range = set[start + (cut >> 1)];
      const isLow = cut % 2 === 0;
      const key = isLow ? range.low : range.high;
      if (key !== null && (isLow || key !== range.low)) {
        keyStart = used;
        used = typeof key === 'string' ? writeText(key, image, used) : writeWide(key, image, used);
      }
      view.setInt32(at + CUT.mode, modeOf(range, isLow), true);
      view.setInt32(at + CUT.start, keyStart, true);
      view.setInt32(at + CUT.length, used - keyStart, true);
    }
    batches.push({ image: image.subarray(0, used), cuts });
  }
  return batches;
}
