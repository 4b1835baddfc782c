// The rules that turn text into a value and back. They are PostgreSQL's.
import { joinTimestamp } from './calendar.js';
import { BitloomError } from './errors.js';
import { quoteForMessage, truncateText } from './text/characters.js';
import { formatDate, formatTimestamp, parseMoment } from './text/dates.js';
import {
  formatDecimal,
  formatFloat,
  parseNonFinite,
  parseNumeral,
  scaleNumeral,
  shortestReal,
} from './text/numbers.js';
import { type SqlType, scaleOf, type TextType, typeName } from './types.js';
import { type Exact, type Scalar, typeBounds } from './values.js';

const INTEGER = /^[+-]?\d+$/;
const TRUE = /^(?:t|tr|tru|true|y|ye|yes|on|1)$/i;
const FALSE = /^(?:f|fa|fal|fals|false|n|no|of|off|0)$/i;

/**
 * Reads a literal. Decimals round to the type's scale, 03/04/2024 is in March, and a time zone is ignored.
 * Throws 'data' for text that is no value of the type.
 */
export function parseValue(text: string, type: SqlType): Scalar {
  if (type.kind === 'text') return fitText(text, type);
  const trimmed = text.trim();
  switch (type.kind) {
    case 'boolean':
      if (TRUE.test(trimmed)) return 1;
      if (FALSE.test(trimmed)) return 0;
      throw invalidText(text, type);
    case 'real':
    case 'double':
      return parseFloatValue(trimmed, type);
    case 'date':
    case 'timestamp': {
      const moment = parseMoment(trimmed, 'mdy');
      if (!moment) throw invalidText(text, type);
      return type.kind === 'date' ? moment.days : inRange(joinTimestamp(moment.days, moment.micros ?? 0), text, type);
    }
    default: {
      const numeral = type.kind === 'decimal' || INTEGER.test(trimmed) ? parseNumeral(trimmed) : undefined;
      if (!numeral) throw invalidText(text, type);
      return inRange(scaleNumeral(numeral, scaleOf(type)), text, type);
    }
  }
}

/** The one spelling of a value. `parseValue` reads it back unchanged. */
export function formatValue(value: Scalar, type: SqlType): string {
  if (typeof value === 'string') return value;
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
    default:
      return formatDecimal(value, scaleOf(type));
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
  const { min, max } = typeBounds(type);
  if (value === undefined || value < min || value > max) throw outOfRange(text, type);
  return value;
}

export function invalidText(text: string, type: SqlType): BitloomError {
  const sqlState = type.kind === 'date' || type.kind === 'timestamp' ? '22007' : '22P02';
  return new BitloomError('data', `${quoteForMessage(text)} is not a valid ${typeName(type)}`, { sqlState });
}

function outOfRange(text: string, type: SqlType): BitloomError {
  const sqlState = type.kind === 'timestamp' ? '22008' : '22003';
  return new BitloomError('data', `${quoteForMessage(text)} is out of range for ${typeName(type)}`, { sqlState });
}

function parseFloatValue(text: string, type: SqlType): number {
  const numeral = parseNumeral(text);
  if (!numeral) {
    const value = parseNonFinite(text);
    if (value === undefined) throw invalidText(text, type);
    return value;
  }
  const value = type.kind === 'real' ? Math.fround(Number(text)) : Number(text);
  if (!Number.isFinite(value) || (value === 0 && numeral.digits !== '')) throw outOfRange(text, type);
  return value;
}
