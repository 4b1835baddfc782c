// The rules that turn text into a value and back. They are PostgreSQL's, except that a UTC offset is applied.

import { BitloomError } from '../errors.js';
import { formatArray, parseArray } from '../text/arrays.js';
import { formatBytea, formatUuid, parseBytea, parseUuid } from '../text/binary.js';
import { quoteForMessage, truncateText } from '../text/characters.js';
import { formatDate, formatTimeOfDay, formatTimestamp, instantOf, parseMoment, parseTimeOfDay } from '../text/dates.js';
import { formatInstant, parseInstant } from '../text/instants.js';
import { formatInterval, parseInterval } from '../text/intervals.js';
import { parseJson } from '../text/json.js';
import {
  formatDecimal,
  formatFloat,
  type Numeral,
  parseNonFinite,
  parseNumeral,
  SAFE_DIGITS,
  scaleNumeral,
  shortestReal,
} from '../text/numbers.js';
import { decodeArray, encodeArray, lowerBound } from './array-values.js';
import { joinTimestamp } from './calendar.js';
import { type TimeZone, UTC } from './time-zones.js';
import { type SqlArrayType, type SqlType, scaleOf, type TextType, typeName } from './types.js';
import { type Exact, fitsType, type Scalar, type Value } from './values.js';

const INTEGER = /^[+-]?\d+$/;
const TRUE = /^(?:t|tr|tru|true|y|ye|yes|on|1)$/i;
const FALSE = /^(?:f|fa|fal|fals|false|n|no|of|off|0)$/i;

/**
 * Reads a literal. Decimals round to the type's scale, and 03/04/2024 is in March. A TIMESTAMP with a UTC offset is
 * moved to UTC, but a DATE is the day as written. A TIMESTAMPTZ with no offset is in `zone`. Throws 'data' for text
 * that is no value of the type.
 */
export function parseValue(text: string, type: SqlType, zone = UTC): Scalar {
  return type.kind === 'text' ? fitText(text, type) : readValue(text, type, zone, raise);
}

/** As `parseValue` for a type other than text, but gives null where that throws, and so makes no error. */
export function tryParseValue(text: string, type: SqlType, zone = UTC): Value {
  return readValue(text, type, zone, () => null);
}

/** As `parseValue`, but a TIMESTAMP is the time as written, whatever UTC offset follows it. */
export function parseLocalValue(text: string, type: SqlType, zone = UTC): Scalar {
  if (type.kind === 'array')
    return parseElements(text, type.element, (item) => parseLocalValue(item, type.element, zone));
  const moment = type.kind === 'timestamp' && parseMoment(text.trim(), 'mdy');
  return moment ? inRange(joinTimestamp(moment.days, moment.micros ?? 0), text, type) : parseValue(text, type, zone);
}

/** Called for text that does not parse as `type`. It throws the error that `error` makes, or returns a stand-in. */
type OnFailure<T> = (error: typeof invalidText, text: string, type: SqlType) => T;

const raise: OnFailure<never> = (error, text, type) => {
  throw error(text, type);
};

function readValue<T>(text: string, type: SqlType, zone: TimeZone, fail: OnFailure<T>): Scalar | T {
  const trimmed = text.trim();
  let value: Exact | undefined;
  switch (type.kind) {
    case 'boolean':
      return TRUE.test(trimmed) ? 1 : FALSE.test(trimmed) ? 0 : fail(invalidText, text, type);
    case 'real':
    case 'double':
      return readFloat(trimmed, type, fail);
    case 'array':
      return readArray(text, type, zone, fail);
    case 'json':
      return parseJson(text) ?? fail(invalidText, text, type);
    case 'bytea':
      return parseBytea(text) ?? fail(invalidText, text, type);
    case 'uuid':
      return parseUuid(trimmed) ?? fail(invalidText, text, type);
    case 'time':
      return parseTimeOfDay(trimmed) ?? fail(invalidText, text, type);
    case 'interval': {
      const interval = parseInterval(trimmed);
      return interval ?? fail(interval === null ? outOfRange : invalidText, text, type);
    }
    case 'timestamptz':
      value = parseInstant(trimmed, zone);
      if (value === undefined) return fail(invalidText, text, type);
      break;
    case 'date':
    case 'timestamp': {
      const moment = parseMoment(trimmed, 'mdy');
      if (!moment) return fail(invalidText, text, type);
      if (type.kind === 'date') return moment.days;
      value = instantOf(moment);
      break;
    }
    case 'decimal': {
      const numeral = parseNumeral(trimmed);
      if (!numeral) return fail(invalidText, text, type);
      value = scaleNumeral(numeral, type.scale);
      break;
    }
    default:
      if (!INTEGER.test(trimmed)) return fail(invalidText, text, type);
      value = parseInteger(trimmed);
  }
  return value !== undefined && fitsType(value, type) ? value : fail(outOfRange, text, type);
}

/** For digits, perhaps after a sign. Undefined if they are too many for every type. */
function parseInteger(text: string): Exact | undefined {
  // Adding zero turns -0 into 0.
  return text.length <= SAFE_DIGITS ? Number(text) + 0 : scaleNumeral(parseNumeral(text) as Numeral, 0);
}

/** The one spelling of a value. `parseValue` reads it back unchanged. A TIMESTAMPTZ is shown in `zone`. */
export function formatValue(value: Scalar, type: SqlType, zone = UTC): string {
  if (typeof value === 'string') return formatString(value, type, zone);
  switch (type.kind) {
    case 'boolean':
      return value ? 'true' : 'false';
    case 'real':
      return formatFloat(shortestReal(Number(value)), 1e6);
    case 'double':
      return formatFloat(Number(value), 1e15);
    case 'date':
      return formatDate(Number(value));
    case 'timestamp':
      return formatTimestamp(value);
    case 'timestamptz':
      return formatInstant(value, zone);
    case 'time':
      return formatTimeOfDay(Number(value));
    case 'interval':
      return formatInterval(value);
    case 'uuid':
      return formatUuid(value);
    default:
      return formatDecimal(value, scaleOf(type));
  }
}

function formatString(value: string, type: SqlType, zone: TimeZone): string {
  if (type.kind !== 'array') return type.kind === 'bytea' ? formatBytea(value) : value;
  const elements = decodeArray(value, type.element).map((element) => spellElement(element, type.element, zone));
  return formatArray({ lower: lowerBound(value), elements });
}

/** An element as an array's text shows it. */
export function spellElement(value: Value, type: SqlType, zone = UTC): string | null {
  if (value === null) return null;
  return type.kind === 'boolean' ? (value ? 't' : 'f') : formatValue(value, type, zone);
}

/** Reads an array's text, and each of its elements with `parse`. */
function parseElements(text: string, type: SqlType, parse: (text: string, type: SqlType) => Scalar): string {
  const { lower, elements } = parseArray(text);
  return encodeArray(
    elements.map((element) => (element === null ? null : parse(element, type))),
    type,
    lower,
  );
}

function readArray<T>(text: string, type: SqlArrayType, zone: TimeZone, fail: OnFailure<T>): string | T {
  try {
    return parseElements(text, type.element, (item) => parseValue(item, type.element, zone));
  } catch (error) {
    if (!(error instanceof BitloomError) || error.code !== 'data') throw error;
    return fail(() => error, text, type);
  }
}

/** Holds text to its type's length. Spaces past the end are dropped; anything else there is an error. */
export function fitText(text: string, type: TextType): string {
  const kept = truncateText(text, type.maxLength ?? text.length);
  if (kept.length === text.length || /^ +$/.test(text.slice(kept.length))) return kept;
  throw new BitloomError('data', `${quoteForMessage(text)} is too long for ${typeName(type)}`, { sqlState: '22001' });
}

/** Returns an exact value if its type can hold it. `text` is how it was written. */
export function inRange(value: Exact | undefined, text: string, type: SqlType): Exact {
  if (value === undefined || !fitsType(value, type)) throw outOfRange(text, type);
  return value;
}

export function invalidText(text: string, type: SqlType): BitloomError {
  const sqlState = /^(?:date|time|interval)/.test(type.kind) ? '22007' : '22P02';
  return new BitloomError('data', `${quoteForMessage(text)} is not a valid ${typeName(type)}`, { sqlState });
}

function outOfRange(text: string, type: SqlType): BitloomError {
  const sqlState = /^(?:timestamp|interval)/.test(type.kind) ? '22008' : '22003';
  return new BitloomError('data', `${quoteForMessage(text)} is out of range for ${typeName(type)}`, { sqlState });
}

function readFloat<T>(text: string, type: SqlType, fail: OnFailure<T>): number | T {
  const numeral = parseNumeral(text);
  if (!numeral) return parseNonFinite(text) ?? fail(invalidText, text, type);
  const value = type.kind === 'real' ? Math.fround(Number(text)) : Number(text);
  return Number.isFinite(value) && (value !== 0 || numeral.digits === '') ? value : fail(outOfRange, text, type);
}
