// The fast way from a value to the bytes that `formatValue` would spell. Each returns the end offset, and may
// write a few bytes past it.
import { civilFromDays } from '../../core/values/calendar.js';
import { MICROS_PER_DAY } from '../../core/values/values.js';
import { COLON, MINUS, POINT, SPACE, ZERO } from '../ascii.js';
import { Kind } from './value-kinds.js';

/** '0000' to '9999', as little-endian words. */
const FOUR_DIGITS = Int32Array.from(
  { length: 10_000 },
  (_, n) => 0x30303030 | (n / 1000) | (((n / 100) % 10) << 8) | (((n / 10) % 10) << 16) | ((n % 10) << 24),
);

/** The last `count` of a value's four digits. */
function writeFew(value: number, count: number, out: DataView, at: number): number {
  out.setInt32(at, FOUR_DIGITS[value] >> (32 - 8 * count), true);
  return at + count;
}

function writeEight(value: number, out: DataView, at: number): number {
  const higher = (value / 10_000) | 0;
  out.setInt32(at, FOUR_DIGITS[higher], true);
  out.setInt32(at + 4, FOUR_DIGITS[value - higher * 10_000], true);
  return at + 8;
}

/** A whole number below 2^53 that is not negative, in at least `least` digits. */
function writeDigits(value: number, least: number, out: DataView, at: number): number {
  if (value < 1e4 && least <= 4) {
    const small = value | 0;
    return writeFew(small, Math.max(1 + +(small > 9) + +(small > 99) + +(small > 999), least), out, at);
  }
  if (value >= 1e7) {
    const upper = Math.floor(value / 1e8);
    const start = upper === 0 && least <= 8 ? at : writeDigits(upper, least - 8, out, at);
    return writeEight((value - upper * 1e8) | 0, out, start);
  }
  const higher = Math.floor(value / 1e4);
  return writeFew((value - higher * 1e4) | 0, 4, out, writeDigits(higher, least - 4, out, at));
}

function writeSign(negative: boolean, out: DataView, at: number): number {
  out.setUint8(at, MINUS);
  return at + +negative;
}

/** Puts a point before the last `scale` digits. */
function insertPoint(scale: number, out: DataView, end: number): number {
  if (scale === 0) return end;
  let at = end;
  for (; at - 4 >= end - scale; at -= 4) out.setInt32(at - 3, out.getInt32(at - 4, true), true);
  for (; at > end - scale; at--) out.setUint8(at, out.getUint8(at - 1));
  out.setUint8(end - scale, POINT);
  return end + 1;
}

/** A safe integer, or an unscaled decimal. */
export function writeSafeDecimal(value: number, scale: number, out: DataView, at: number): number {
  return insertPoint(scale, out, writeDigits(Math.abs(value), scale + 1, out, writeSign(value < 0, out, at)));
}

/** `upper` * 10^8 + `lower`, where `lower` may be out of its range by a little. */
function writeSplit(upper: number, lower: number, least: number, out: DataView, at: number): number {
  const carry = Math.floor(lower / 1e8);
  if (upper + carry === 0) return writeDigits(lower - carry * 1e8, least, out, at);
  return writeEight((lower - carry * 1e8) | 0, out, writeDigits(upper + carry, least - 8, out, at));
}

/** As `writeSafeDecimal`, for 64 bits. */
export function writeLong(low: number, high: number, scale: number, out: DataView, at: number): number {
  const upper = Math.floor(Math.abs(high * 0x1_0000_0000 + (low >>> 0)) / 1e8);
  // The rounded quotient is nearly right, so the remainder is small, and the low word alone gives it.
  const lower = ((high < 0 ? -low : low) - Math.imul(upper, 1e8)) | 0;
  return insertPoint(scale, out, writeSplit(upper, lower, scale + 1, out, writeSign(high < 0, out, at)));
}

function trailingZeros(out: DataView, end: number): number {
  let count = 0;
  while (out.getUint8(end - count - 1) === ZERO) count++;
  return count;
}

function writeDate(days: number, out: DataView, at: number): number {
  const { year, month, day } = civilFromDays(days | 0);
  out.setInt32(at, FOUR_DIGITS[year], true);
  out.setInt32(at + 4, ((FOUR_DIGITS[month] >> 16) << 8) | MINUS | (MINUS << 24), true);
  return writeFew(day, 2, out, at + 8);
}

function writeTimestamp(timestamp: number, out: DataView, at: number): number {
  // Up to 2^53, a quotient by a day is never rounded up to a whole number.
  const days = Math.floor(timestamp / MICROS_PER_DAY);
  const micros = timestamp - days * MICROS_PER_DAY;
  const seconds = (micros / 1e6) | 0;
  const minutes = (seconds / 60) | 0;
  out.setUint8(writeDate(days, out, at), SPACE);
  out.setUint8(writeFew((minutes / 60) | 0, 2, out, at + 11), COLON);
  out.setUint8(writeFew(minutes % 60, 2, out, at + 14), COLON);
  out.setUint8(writeFew(seconds % 60, 2, out, at + 17), POINT);
  if (micros === seconds * 1e6) return at + 19;
  const end = writeDigits(micros - seconds * 1e6, 6, out, at + 20);
  return end - trailingZeros(out, end);
}

/** A value of any kind that is held as one number, but a boolean or a double. An instant is in UTC. */
export function writeNumber(kind: Kind, value: number, scale: number, out: DataView, at: number): number {
  if (kind === Kind.exact) return writeSafeDecimal(value, scale, out, at);
  if (kind === Kind.date) return writeDate(value, out, at);
  const end = writeTimestamp(value, out, at);
  return kind === Kind.timestamptz ? writeAscii('+00', out, end) : end;
}

export function writeAscii(text: string, out: DataView, at: number): number {
  for (let i = 0; i < text.length; i++) out.setUint8(at + i, text.charCodeAt(i));
  return at + text.length;
}
