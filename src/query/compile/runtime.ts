import { compareBytes, dataViewOf, decodeText, MAX_WIDE_BYTES, readWide, writeWide } from '../../core/bytes.js';
import { dayOf, monthOf, yearOf } from '../../core/calendar.js';
import { outOfRange } from '../../core/cast.js';
import { divisionByZero } from '../../core/errors.js';
import { divideExact, remainderExact } from '../../core/rounding.js';
import { addExact, compareScalars, type Exact, multiplyExact, type Scalar, subtractExact } from '../../core/values.js';
import { withCapacity } from '../../core/vector-builder.js';
import { equalViews, hashBytes, hashFloat, hashNumber, hashWide } from './hashing.js';

const encoder = new TextEncoder();

/** Holds the bytes of one computed value, until the next row's replace them. */
export class ScalarBytes {
  bytes: Uint8Array = new Uint8Array(MAX_WIDE_BYTES);
  view = dataViewOf(this.bytes);

  /** Returns the length. */
  encode(value: Scalar): number {
    if (typeof value !== 'string') return writeWide(value, this.bytes, 0);
    if (value.length * 3 > this.bytes.length) {
      this.bytes = withCapacity(this.bytes, value.length * 3);
      this.view = dataViewOf(this.bytes);
    }
    return encoder.encodeInto(value, this.bytes).written;
  }
}

/** Rounds toward zero. */
function quotientExact(a: Exact, b: Exact): Exact {
  return b < 0 ? divideExact(subtractExact(0, a), -b, 'truncate') : divideExact(a, b, 'truncate');
}

export function isContinuation(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

/** How many characters start in four bytes of UTF-8. */
function charactersIn(word: number): number {
  // One bit for each byte that starts 10, and the product adds the four up in its top byte.
  return 4 - (Math.imul(((word & ~(word << 1)) >> 7) & 0x0101_0101, 0x0101_0101) >> 24);
}

/** The offset `characters` on from `start`, or `end` if the text is shorter. */
function skipCharacters(view: DataView, start: number, end: number, characters: number): number {
  let at = start;
  let left = characters;
  for (; left >= 4 && at + 4 <= end; at += 4) left -= charactersIn(view.getInt32(at, true));
  for (; at < end; at++) {
    left -= +!isContinuation(view.getUint8(at));
    if (left < 0) break;
  }
  return at;
}

function countCharacters(view: DataView, start: number, end: number): number {
  let characters = 0;
  let at = start;
  for (; at + 4 <= end; at += 4) characters += charactersIn(view.getInt32(at, true));
  for (; at < end; at++) characters += +!isContinuation(view.getUint8(at));
  return characters;
}

/** All that generated code can call by name. */
export const RUNTIME = {
  addExact,
  compareBytes,
  compareScalars,
  countCharacters,
  dataViewOf,
  dayOf,
  decodeText,
  divisionByZero,
  equalViews,
  hashBytes,
  hashFloat,
  hashNumber,
  hashWide,
  monthOf,
  multiplyExact,
  outOfRange,
  quotientExact,
  readWide,
  remainderExact,
  skipCharacters,
  subtractExact,
  yearOf,
} as const;
