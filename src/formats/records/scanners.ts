// The fast way from bytes to a value, for the common spellings. Each scanner reads the value that starts at `from`
// into `cells[row]` and returns where it ends, or returns NO_MATCH to leave the field to the general rules, which
// have the last word. The caller checks that the field ends there too.

import type { DateOrder } from '../../core/text/dates.js';
import { daysFromCivil, isValidDate } from '../../core/values/calendar.js';
import { MICROS_PER_DAY } from '../../core/values/values.js';
import { CAPITAL_T, CAPITAL_Z, COLON, isDigit, LOWER_CASE, MINUS, PLUS, POINT, SLASH, SPACE, ZERO } from '../ascii.js';
import { MARGIN, POWERS } from '../exact-product.js';
import type { FloatScanner } from './float-scanner.js';

export const NO_MATCH = -1;

const LETTER_A = 0x61;
const LETTER_E = 0x65;
const LETTER_M = 0x6d;
const LETTER_P = 0x70;

/** What the scanners need to know of a column. */
export interface ScanTarget {
  readonly cells: Float64Array;
  readonly scale: number;
  /** The largest unscaled magnitude: the type's, or the largest safe integer. */
  readonly limit: number;
  /** The decimal mark, or NO_MATCH if it is not known. */
  readonly mark: number;
  readonly order: DateOrder | undefined;
  /** Whether to refuse text that the type would not give back as it was written, such as 007. */
  readonly lossless: boolean;
  /** Whether a time must have a zone, or must have none. If neither, one with none is in UTC. */
  readonly zoned?: boolean;
}

/** A column whose digits are read a word at a time. */
export interface DigitsTarget extends ScanTarget {
  /** Over the same memory as the bytes that are scanned. */
  readonly view: DataView;
  readonly floats: FloatScanner;
  /** Whether floats must lie within the range of a REAL. */
  readonly isReal?: boolean;
}

/** A column that can also take values past 2^53. */
export interface IntegerTarget extends DigitsTarget {
  /** The type's largest value, rounded. */
  readonly max: number;
  setLong(row: number, low: number, high: number): void;
}

/** Takes four characters, each XORed with '0'. Adding 6 to a digit then sets none of its upper bits, and those are kept. */
function nonDigits(word: number): number {
  return (word | (word + 0x06060606)) & 0xf0f0f0f0;
}

/** The number that four digits spell, or NO_MATCH. */
function fourDigits(view: DataView, at: number): number {
  const digits = view.getInt32(at, true) ^ 0x30303030;
  return nonDigits(digits) === 0 ? joinDigits(digits) : NO_MATCH;
}

/** From a word with a digit's value in each byte, the highest place first. */
function joinDigits(digits: number): number {
  const pairs = (Math.imul(digits, 10) + (digits >> 8)) | 0;
  return (Math.imul(pairs & 255, 100) + ((pairs >> 16) & 255)) | 0;
}

/** Safely below 2^63, whatever rounding does. */
const LONG_LIMIT = 9.2233720368e18;

export function scanInteger(bytes: Uint8Array, from: number, target: IntegerTarget, row: number): number {
  const first = bytes[from] === MINUS ? from + 1 : from;
  let at = first;
  // The double is nearly right, and the low word exactly so. Together they give the high word.
  let value = 0;
  let low = 0;
  const { view } = target;
  for (let four = fourDigits(view, at); four !== NO_MATCH; at = (at + 4) | 0, four = fourDigits(view, at)) {
    value = value * 1e4 + four;
    low = (Math.imul(low, 1e4) + four) | 0;
  }
  for (let byte = bytes[at]; isDigit(byte); byte = bytes[++at]) {
    value = value * 10 + (byte - ZERO);
    low = (Math.imul(low, 10) + byte - ZERO) | 0;
  }
  if (at === first || (target.lossless && bytes[first] === ZERO && at > first + 1)) return NO_MATCH;
  const signed = first === from ? value : 0 - value;
  if (value <= target.limit) target.cells[row] = signed;
  else if (value < LONG_LIMIT && value * (1 + MARGIN) < target.max) {
    const word = (first === from ? low : -low) >>> 0;
    target.setLong(row, word | 0, Math.round((signed - word) / 0x1_0000_0000) | 0);
  } else return NO_MATCH;
  return at;
}

/** With no more decimals than the column has. */
export function scanDecimal(bytes: Uint8Array, from: number, target: ScanTarget, row: number): number {
  const first = bytes[from] === MINUS ? from + 1 : from;
  let at = first;
  let value = 0;
  let byte = bytes[at];
  for (; isDigit(byte); byte = bytes[++at]) value = value * 10 + (byte - ZERO);
  if (at === first || (target.lossless && bytes[first] === ZERO && at > first + 1)) return NO_MATCH;
  let { scale } = target;
  if (byte === target.mark) {
    for (byte = bytes[++at]; isDigit(byte); byte = bytes[++at], scale--) value = value * 10 + (byte - ZERO);
    if (scale < 0 || !isDigit(bytes[at - 1])) return NO_MATCH;
  }
  value *= POWERS[scale];
  // Rounding starts only above the limit, and never brings a value back under it.
  if (!(value <= target.limit)) return NO_MATCH;
  target.cells[row] = first === from ? value : 0 - value;
  return at;
}

export function scanFloat(_bytes: Uint8Array, from: number, target: DigitsTarget, row: number): number {
  const { floats } = target;
  const length = floats.scan(target.view, from, target.mark, target.lossless, target.isReal === true);
  target.cells[row] = floats.value[0];
  return length === 0 ? NO_MATCH : from + length;
}

/** 'true' and 'fals' as little-endian words. */
const TRUE_WORD = 0x65757274;
const FALS_WORD = 0x736c6166;

/** 'true' or 'false', in any case. */
export function scanBoolean(view: DataView, from: number, target: ScanTarget, row: number): number {
  const word = view.getInt32(from, true) | 0x20202020;
  target.cells[row] = word === TRUE_WORD ? 1 : 0;
  if (word === TRUE_WORD) return from + 4;
  return word === FALS_WORD && (view.getUint8(from + 4) | LOWER_CASE) === LETTER_E ? from + 5 : NO_MATCH;
}

/** Stands for digits that were not there. Any sum with it stays negative. */
const NOT_DIGITS = -100_000;

function twoDigits(bytes: Uint8Array, at: number): number {
  const tens = bytes[at];
  const ones = bytes[at + 1];
  return isDigit(tens) && isDigit(ones) ? tens * 10 + ones - 11 * ZERO : NOT_DIGITS;
}

function oneOrTwoDigits(bytes: Uint8Array, at: number): number {
  if (isDigit(bytes[at + 1])) return twoDigits(bytes, at);
  return isDigit(bytes[at]) ? bytes[at] - ZERO : NOT_DIGITS;
}

/** 2024-03-14, or 3/14/2024 and 14.03.2024 in the column's order. */
export function scanDate(bytes: Uint8Array, from: number, target: ScanTarget, row: number): number {
  if (bytes[from + 4] !== MINUS || bytes[from + 7] !== MINUS) return scanYearLast(bytes, from, target, row);
  const year = twoDigits(bytes, from) * 100 + twoDigits(bytes, from + 2);
  const month = twoDigits(bytes, from + 5);
  const day = twoDigits(bytes, from + 8);
  if (!isValidDate(year, month, day)) return NO_MATCH;
  target.cells[row] = daysFromCivil(year, month, day);
  return from + 10;
}

function scanYearLast(bytes: Uint8Array, from: number, target: ScanTarget, row: number): number {
  if (target.order === undefined) return NO_MATCH;
  const first = oneOrTwoDigits(bytes, from);
  let at = from + (isDigit(bytes[from + 1]) ? 2 : 1);
  const mark = bytes[at++];
  const second = oneOrTwoDigits(bytes, at);
  at += isDigit(bytes[at + 1]) ? 2 : 1;
  if ((mark !== SLASH && mark !== POINT && mark !== MINUS) || bytes[at] !== mark) return NO_MATCH;
  const year = twoDigits(bytes, at + 1) * 100 + twoDigits(bytes, at + 3);
  const month = target.order === 'dmy' ? second : first;
  const day = target.order === 'dmy' ? first : second;
  if (!isValidDate(year, month, day)) return NO_MATCH;
  target.cells[row] = daysFromCivil(year, month, day);
  return at + 5;
}

const MICRO_PLACES = 6;

/** A date, then perhaps 8:30, 08:30:00.25 or 08:30:00 PM, then perhaps Z, +02 or +02:00. */
export function scanTimestamp(bytes: Uint8Array, from: number, target: ScanTarget, row: number): number {
  let at = scanDate(bytes, from, target, row);
  if (at === NO_MATCH) return NO_MATCH;
  let micros = 0;
  let zoned = false;
  if (bytes[at] === SPACE || bytes[at] === CAPITAL_T) {
    let hour = oneOrTwoDigits(bytes, at + 1);
    at += isDigit(bytes[at + 2]) ? 3 : 2;
    const minute = bytes[at] === COLON ? twoDigits(bytes, at + 1) : NOT_DIGITS;
    at += 3;
    let second = 0;
    if (bytes[at] === COLON) {
      second = twoDigits(bytes, at + 1);
      at += 3;
      if (bytes[at] === POINT && isDigit(bytes[at + 1])) {
        let places = MICRO_PLACES;
        for (; isDigit(bytes[++at]) && places > 0; places--) micros = micros * 10 + (bytes[at] - ZERO);
        micros *= POWERS[places];
      }
    }
    if (hour >>> 0 > 23 || minute >>> 0 > 59 || second >>> 0 > 59) return NO_MATCH;
    if (bytes[at] === SPACE && (bytes[at + 2] | LOWER_CASE) === LETTER_M) {
      const half = bytes[at + 1] | LOWER_CASE;
      if (hour > 12 || (half !== LETTER_A && half !== LETTER_P)) return NO_MATCH;
      hour = (hour % 12) + (half === LETTER_P ? 12 : 0);
      at += 3;
    }
    micros += ((hour * 60 + minute) * 60 + second) * 1e6;
    zoned = bytes[at] === CAPITAL_Z || bytes[at] === PLUS || bytes[at] === MINUS;
    if (bytes[at] === CAPITAL_Z) at++;
    else if (bytes[at] === PLUS || bytes[at] === MINUS) {
      const zoneHours = twoDigits(bytes, at + 1);
      const zoneMinutes = bytes[at + 3] === COLON ? twoDigits(bytes, at + 4) : 0;
      if (zoneHours >>> 0 > 15 || zoneMinutes >>> 0 > 59) return NO_MATCH;
      micros -= (bytes[at] === MINUS ? -60e6 : 60e6) * (zoneHours * 60 + zoneMinutes);
      at += bytes[at + 3] === COLON ? 6 : 3;
    }
  }
  if (target.zoned === !zoned) return NO_MATCH;
  const value = target.cells[row] * MICROS_PER_DAY + micros;
  target.cells[row] = value;
  return Math.abs(value) <= target.limit ? at : NO_MATCH;
}
