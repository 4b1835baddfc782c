// The fast way from a value to the bytes that `formatValue` would spell. Each returns the end offset.
import { civilFromDays } from '../../core/calendar.js';
import { MICROS_PER_DAY } from '../../core/values.js';
import { COLON, MINUS, POINT, SPACE, ZERO } from '../ascii.js';

const BILLION = 1e9;

/** Exactly `count` digits of a value below 2^31, with zeros in front. */
function writeDigits(value: number, count: number, out: Uint8Array, at: number): number {
  let rest = value | 0;
  for (let to = at + count - 1; to >= at; to--) {
    const higher = (rest / 10) | 0;
    out[to] = ZERO + rest - higher * 10;
    rest = higher;
  }
  return at + count;
}

function digitCount(value: number): number {
  if (value < 1e4) return value < 100 ? (value < 10 ? 1 : 2) : value < 1000 ? 3 : 4;
  if (value < 1e7) return value < 1e5 ? 5 : value < 1e6 ? 6 : 7;
  return value < 1e8 ? 8 : 9;
}

/** A safe integer that is not negative, in at least `least` digits. */
function writeMagnitude(value: number, least: number, out: Uint8Array, at: number): number {
  if (value < BILLION) return writeDigits(value, Math.max(digitCount(value), least), out, at);
  const low = value % BILLION;
  const high = (value - low) / BILLION;
  return writeDigits(low, 9, out, writeDigits(high, Math.max(digitCount(high), least - 9), out, at));
}

/** An integer, or an unscaled decimal. */
export function writeExact(value: number, scale: number, out: Uint8Array, from: number): number {
  out[from] = MINUS;
  const end = writeMagnitude(Math.abs(value), scale + 1, out, value < 0 ? from + 1 : from);
  if (scale === 0) return end;
  for (let at = end; at > end - scale; at--) out[at] = out[at - 1];
  out[end - scale] = POINT;
  return end + 1;
}

const SHORT_DECIMALS = 6;

/** For a double of up to six decimals and fifteen digits, which are then its shortest spelling. Else -1. */
export function writeShortDouble(value: number, out: Uint8Array, from: number): number {
  const magnitude = Math.abs(value);
  const scaled = Math.round(value * 10 ** SHORT_DECIMALS);
  if (!(magnitude >= 1e-4 && magnitude < 1e9) || scaled / 10 ** SHORT_DECIMALS !== value) return -1;
  return dropTrailingZeros(out, writeExact(scaled, SHORT_DECIMALS, out, from));
}

function dropTrailingZeros(out: Uint8Array, from: number): number {
  let end = from;
  while (out[end - 1] === ZERO) end--;
  return out[end - 1] === POINT ? end - 1 : end;
}

export function writeDate(days: number, out: Uint8Array, at: number): number {
  const { year, month, day } = civilFromDays(days);
  writeDigits(year, 4, out, at);
  out[at + 4] = MINUS;
  writeDigits(month, 2, out, at + 5);
  out[at + 7] = MINUS;
  return writeDigits(day, 2, out, at + 8);
}

export function writeTimestamp(timestamp: number, out: Uint8Array, at: number): number {
  const remainder = timestamp % MICROS_PER_DAY;
  const micros = remainder < 0 ? remainder + MICROS_PER_DAY : remainder;
  const seconds = (micros / 1e6) | 0;
  writeDate(Math.round((timestamp - micros) / MICROS_PER_DAY), out, at);
  out[at + 10] = SPACE;
  writeDigits(seconds / 3600, 2, out, at + 11);
  out[at + 13] = COLON;
  writeDigits(((seconds / 60) | 0) % 60, 2, out, at + 14);
  out[at + 16] = COLON;
  writeDigits(seconds % 60, 2, out, at + 17);
  if (micros === seconds * 1e6) return at + 19;
  out[at + 19] = POINT;
  return dropTrailingZeros(out, writeDigits(micros - seconds * 1e6, 6, out, at + 20));
}

export function writeAscii(text: string, out: Uint8Array, at: number): number {
  for (let i = 0; i < text.length; i++) out[at + i] = text.charCodeAt(i);
  return at + text.length;
}
