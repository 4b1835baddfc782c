import { dataViewOf, MAX_BYTES_PER_UNIT, MAX_WIDE_BYTES, writeText, writeWide } from '../../core/bytes.js';
import type { ValueSet } from '../../core/value-set.js';
import type { Scalar } from '../../core/values.js';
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
    this.encoded[+numeric] ??= encode(this.set, numeric);
    return this.encoded[+numeric];
  }
}

function isTooLong(key: Scalar | null): boolean {
  return typeof key === 'string' && key.length > MAX_KEY_UNITS;
}

function mostBytes(key: Scalar | null, numeric: boolean): number {
  if (key === null || numeric) return CUT.bytes;
  return CUT.bytes + (typeof key === 'string' ? key.length * MAX_BYTES_PER_UNIT : MAX_WIDE_BYTES);
}

function encode(set: ValueSet, numeric: boolean): KeyBatch[] {
  const batches: KeyBatch[] = [];
  for (let start = 0, end = 0; start < set.length; start = end) {
    let size = 0;
    for (; end < set.length && size < BATCH_BYTES; end++) {
      size += mostBytes(set[end].low, numeric) + mostBytes(set[end].high, numeric);
    }
    const image = Buffer.allocUnsafe(size);
    const view = dataViewOf(image);
    const cuts = 2 * (end - start);
    let used = cuts * CUT.bytes;
    for (let cut = 0, at = 0; cut < cuts; cut++, at += CUT.bytes) {
      const { low, lowIncluded, high, highIncluded } = set[start + (cut >> 1)];
      const isLow = cut % 2 === 0;
      const key = isLow ? low : high;
      const mode = (isLow ? lowIncluded : !highIncluded) ? MODE.atLeast : MODE.greater;
      view.setInt32(at + CUT.mode, key !== null ? mode : isLow ? MODE.start : MODE.end, true);
      if (key === null) continue;
      // A bigint is past every safe integer, and stays so when it is rounded.
      if (numeric) view.setFloat64(at + CUT.number, Number(key), true);
      else if (!isLow && key === low) view.setBigUint64(at, view.getBigUint64(at - CUT.bytes));
      else {
        const next = typeof key === 'string' ? writeText(key, image, used) : writeWide(key, image, used);
        view.setInt32(at + CUT.start, used, true);
        view.setInt32(at + CUT.length, next - used, true);
        used = next;
      }
    }
    batches.push({ image: image.subarray(0, used), cuts });
  }
  return batches;
}
