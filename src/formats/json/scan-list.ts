// The fast way from a JSON list to the bytes that `encodeArray` would give. As the other scanners do, it leaves
// anything unusual to the general rules.
import { ELEMENT_END, ELEMENT_START, NO_DIGITS, NULL_ELEMENT } from '../../core/values/array-values.js';
import { CLOSE_BRACKET, COMMA, QUOTE, ZERO } from '../ascii.js';
import { type ColumnBuffer, ScannerKind } from '../records/column-buffer.js';
import { NO_MATCH } from '../records/scanners.js';
import { writeAscii, writeSafeDecimal } from '../write/value-writers.js';
import type { JsonScanner } from './json-scanner.js';

const START = ELEMENT_START.charCodeAt(0);
const END = ELEMENT_END.charCodeAt(0);
/** Text that has a byte up to this one needs escapes. */
const LAST_MARK = 4;

/** More than any element takes that is not text. */
const NUMBER_ROOM = 32;

/** `from` is the opening bracket. `elements` scans each element into its first cell. */
export function scanList(
  scanner: JsonScanner,
  from: number,
  column: ColumnBuffer,
  elements: ColumnBuffer,
  row: number,
): number {
  const { bytes } = column;
  let to = column.offsets[row];
  let at = scanner.space(from + 1);
  for (let more = bytes[at] !== CLOSE_BRACKET; more; ) {
    let next: number;
    if (bytes[at] === QUOTE && elements.scanner === ScannerKind.text) {
      next = scanner.passString(at);
      const { start, end } = scanner;
      if (end - start > elements.maxBytes) return NO_MATCH;
      if (start !== at + 1 && (scanner.heldHalfPair(at, next) || holdsMark(bytes, start, end))) return NO_MATCH;
      to = column.copyText(column.view, start, end, to + 1);
      column.text.setUint8(to - (end - start) - 1, START);
      column.text.setUint8(to++, END);
    } else if (scanner.isNull(at)) {
      column.reserve(to + NUMBER_ROOM);
      to = writeAscii(NULL_ELEMENT, column.text, to);
      next = at + 4;
    } else {
      next = scanElement(elements, at);
      if (next === NO_MATCH) return NO_MATCH;
      column.reserve(to + NUMBER_ROOM);
      to = writeNumber(elements, column.text, to);
    }
    at = scanner.space(next);
    more = bytes[at] === COMMA;
    if (more) at = scanner.space(at + 1);
    else if (bytes[at] !== CLOSE_BRACKET) return NO_MATCH;
  }
  column.offsets[row + 1] = to;
  return at + 1;
}

function holdsMark(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (bytes[at] <= LAST_MARK) return true;
  return false;
}

/** Dates and times are in quotes. A value past 2^53, whose cell holds NaN, is no match. */
function scanElement(elements: ColumnBuffer, from: number): number {
  const { bytes } = elements;
  if (!elements.scansMoments) {
    const end = elements.scan(from, 0);
    return Number.isNaN(elements.cells[0]) ? NO_MATCH : end;
  }
  const end = bytes[from] === QUOTE ? elements.scan(from + 1, 0) : NO_MATCH;
  return end !== NO_MATCH && bytes[end] === QUOTE ? end + 1 : NO_MATCH;
}

function writeNumber({ cells, scanner, plan }: ColumnBuffer, out: DataView, at: number): number {
  const value = cells[0];
  out.setUint8(at, START);
  const end =
    scanner === ScannerKind.float
      ? writeFloatBody(plan.type.kind === 'real' ? Math.fround(value) : value, out, at + 1)
      : writeExactBody(value, out, at + 1);
  out.setUint8(end, END);
  return end + 1;
}

function writeExactBody(value: number, out: DataView, at: number): number {
  const end = writeSafeDecimal(Math.abs(value), 0, out, at + 1);
  const digits = end - at - 1;
  out.setUint8(at, value < 0 ? NO_DIGITS - digits : NO_DIGITS + digits);
  if (value < 0) for (let i = at + 1; i < end; i++) out.setUint8(i, 2 * ZERO + 9 - out.getUint8(i));
  return end;
}

const HEX_DIGITS = Buffer.from('0123456789abcdef');
const double = new DataView(new ArrayBuffer(8));

function writeFloatBody(value: number, out: DataView, at: number): number {
  double.setFloat64(0, value + 0);
  for (let i = 0; i < 8; i++) {
    const byte = double.getUint8(i) ^ (value < 0 ? 0xff : i === 0 ? 0x80 : 0);
    out.setUint8(at + 2 * i, HEX_DIGITS[byte >> 4]);
    out.setUint8(at + 2 * i + 1, HEX_DIGITS[byte & 15]);
  }
  return at + 16;
}
