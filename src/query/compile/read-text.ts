// Casts from text, which read the common spellings where they lie and make a string only for the rest.

import { dataViewOf, decodeText } from '../../core/bytes.js';
import { parseValue, tryParseValue } from '../../core/values/text-values.js';
import { isExact, isNumeric, type SqlType, scaleOf, TEXT } from '../../core/values/types.js';
import { typeBounds, type Value } from '../../core/values/values.js';
import { currentMachine } from '../../core/wasm/machine.js';
import { LOWER_CASE, POINT } from '../../formats/ascii.js';
import { FloatScanner } from '../../formats/records/float-scanner.js';
import {
  type DigitsTarget,
  NO_MATCH,
  scanDate,
  scanDecimal,
  scanFloat,
  scanTimestamp,
} from '../../formats/records/scanners.js';
import type { ConstantExpr, Expr } from '../expr/expr.js';
import { isNumericCast, NUMERIC_CASTS } from '../functions/plain-numeric.js';

type Scanner = typeof scanFloat;
export type TextReader = (bytes: Uint8Array, start: number, end: number) => Value;

const MAX_SCANNED_BYTES = 32;

/** Scanners stop only at a byte that does not fit, and look a few further. So they are given a copy that ends in zero. */
const copy = new Uint8Array(2 * MAX_SCANNED_BYTES);
const view = dataViewOf(copy);
const cells = new Float64Array(1);

function scannerOf(type: SqlType): Scanner | undefined {
  if (type.kind === 'double') return scanFloat;
  if (type.kind === 'date') return scanDate;
  if (type.kind === 'timestamp') return scanTimestamp;
  return isNumeric(type) && isExact(type) ? scanDecimal : undefined;
}

const [LETTER_A, LETTER_I, LETTER_N, LETTER_Z] = [...'ainz'].map((letter) => letter.charCodeAt(0));

/** Of words, only NaN and the infinities are numbers. */
function startsNoNumber(byte: number): boolean {
  const letter = byte | LOWER_CASE;
  return letter >= LETTER_A && letter <= LETTER_Z && letter !== LETTER_I && letter !== LETTER_N;
}

/** `parse` reads whatever `scan` does not. */
function textReader(type: SqlType, scan: Scanner, parse: (text: string) => Value, orNull: boolean): TextReader {
  const target: DigitsTarget = {
    cells,
    view,
    floats: currentMachine().local(FloatScanner),
    scale: scaleOf(type),
    limit: Math.min(isExact(type) ? Number(typeBounds(type).max) : Infinity, Number.MAX_SAFE_INTEGER),
    mark: type.kind === 'decimal' || type.kind === 'double' ? POINT : NO_MATCH,
    order: undefined,
    lossless: false,
  };
  const skipsWords = orNull && isNumeric(type);
  return (bytes, start, end) => {
    const length = end - start;
    if (length <= MAX_SCANNED_BYTES) {
      for (let i = 0; i < length; i++) copy[i] = bytes[start + i];
      copy[length] = 0;
      if (scan(copy, 0, target, 0) === length) return cells[0];
      if (skipsWords && startsNoNumber(copy[0])) return null;
    }
    return parse(decodeText(bytes, start, end));
  };
}

/** For a cast from text to a type that has a scanner. */
export function textReaderOf(expr: Expr): TextReader | undefined {
  const { type } = expr;
  const scan = expr.args[0]?.type.kind === 'text' && scannerOf(type);
  if (!scan) return undefined;
  if (expr.kind === 'cast') return textReader(type, scan, (text) => parseValue(text, type), false);
  if (expr.kind !== 'call') return undefined;
  if (expr.name === 'try_cast') return textReader(type, scan, (text) => tryParseValue(text, type), true);
  if (!isNumericCast(expr.name)) return undefined;
  const cast = NUMERIC_CASTS[expr.name].implement([TEXT], type);
  const isRoundedNext = (expr.args[1] as ConstantExpr).value;
  return textReader(type, scan, (text) => cast(text, isRoundedNext), expr.name === 'numeric.try_cast');
}
