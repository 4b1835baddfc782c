// How people and spreadsheets spell values, beyond what SQL accepts.

import { BitloomError } from '../../core/errors.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { type DateOrder, instantOf, type Moment, parseMoment } from '../../core/text/dates.js';
import { parseNonFinite, parseNumeral, scaleNumeral } from '../../core/text/numbers.js';
import { daysFromCivil } from '../../core/values/calendar.js';
import { isTemporal } from '../../core/values/cast.js';
import { inRange, invalidText, parseValue } from '../../core/values/text-values.js';
import { UTC } from '../../core/values/time-zones.js';
import { isFloat, isInteger, isNumeric, type SqlType, scaleOf } from '../../core/values/types.js';
import { MICROS_PER_DAY, type Scalar } from '../../core/values/values.js';
import type { DecimalMark, ReadOptions } from '../read-options.js';

/** The choices that a value alone may not settle. */
export interface Spelling extends Pick<ReadOptions, 'percent' | 'serialDates'> {
  readonly order: DateOrder;
  readonly mark: DecimalMark;
  /** The one currency sign, or `%`, that the column's numbers may have. */
  readonly unit?: string;
}

/** Thousands may be set off by the other mark, a space or an apostrophe; with commas, in India's way too. */
const NUMBERS: Readonly<Record<DecimalMark, RegExp>> = {
  '.': /^([+\u2212-]?)(\d*|[1-9]\d{0,2}([, '\u2019\u00a0\u202f])\d{3}(?:\3\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?([eE][+-]?\d+)?$/,
  ',': /^([+\u2212-]?)(\d*|[1-9]\d{0,2}([. '\u2019\u00a0\u202f])\d{3}(?:\3\d{3})*)(?:,(\d*))?([eE][+-]?\d+)?$/,
};

/** Longer than any double written out in full. */
const MAX_NUMBER_LENGTH = 1100;

/** Full-width digits, and the negative numbers of accountants: (7.25) and 7.25-. */
const UNUSUAL = /[\uff10-\uff19]|\d[)-]$/;

function inUsualForm(text: string): string {
  const narrow = text.replace(/[\uff0b-\uff19]/g, (wide) => wide.normalize('NFKC'));
  return narrow.replace(/^\((\d.*)\)$|^(\d.*)-$/, '-$1$2');
}

/** The number as SQL would spell it, or undefined if the text is none with this decimal mark. */
export function plainNumber(text: string, mark: DecimalMark): string | undefined {
  if (text.length > MAX_NUMBER_LENGTH) return undefined;
  const match = NUMBERS[mark].exec(text) ?? (UNUSUAL.test(text) ? NUMBERS[mark].exec(inUsualForm(text)) : null);
  if (!match) return parseNonFinite(text) === undefined ? undefined : text;
  const [, sign, whole, , fraction, exponent = ''] = match;
  if (!whole && !fraction) return undefined;
  const digits = whole.replace(/\D/g, '');
  return `${sign === '\u2212' ? '-' : sign}${digits}${fraction === undefined ? '' : `.${fraction}`}${exponent}`;
}

const LEADING_UNIT = /^([(+\u2212-]?)([A-Z]{0,2}\$|\p{Sc})\s*([(+\u2212-]?[\d.,][^a-z]*)$/u;
const TRAILING_UNIT = /^([^a-z]*\d)\s?(\p{Sc}|%)(\)?)$/u;

/** Takes the currency or percent sign out of `-$7.25`, `(7,25 €)`, `25%` and the like. */
export function splitUnit(text: string): { readonly number: string; readonly unit?: string } {
  const match = text.length > MAX_NUMBER_LENGTH ? null : (LEADING_UNIT.exec(text) ?? TRAILING_UNIT.exec(text));
  return match && !match[0].includes('E') ? { number: match[1] + match[3], unit: match[2] } : { number: text };
}

/** Whether each `%` moves the point by two places. */
export function isFraction({ unit, percent }: Pick<Spelling, 'unit' | 'percent'>): boolean {
  return unit === '%' && percent === 'fraction';
}

const SERIAL_DATE = /^\d{1,7}(?:[.,]\d+)?$/;

/** For each system, the serial number of 1970-01-01, and the first that is right: 1900 is taken for a leap year. */
const SERIALS = { 1900: { epoch: 25_569, first: 61 }, 1904: { epoch: 24_107, first: 0 } };
const LAST_DAY = daysFromCivil(9999, 12, 31);

/** A spreadsheet keeps times to the millisecond. */
function serialMoment(text: string, system: Spelling['serialDates']): Moment | undefined {
  if (!system || !SERIAL_DATE.test(text)) return undefined;
  const { epoch, first } = SERIALS[system];
  const [whole, fraction = '0'] = text.split(/[.,]/);
  const days = Number(whole) - epoch;
  if (Number(whole) < first || days > LAST_DAY) return undefined;
  const micros = 1000 * Math.round((Number(`0.${fraction}`) * MICROS_PER_DAY) / 1000);
  return { days, micros, offsetMinutes: undefined };
}

/** Whether a trimmed field stands for NULL in a column that is not text. */
export function isNullWord(text: string): boolean {
  return text === '' || text === 'NULL' || text === 'null' || text === '\\N';
}

/** Reads a trimmed field as a type that is not held as a string. A time with a zone is moved to UTC. Throws 'data'. */
export function readSpelled(text: string, type: SqlType, spelling: Spelling, zone = UTC): Scalar {
  if (isTemporal(type)) {
    const moment = parseMoment(text, spelling.order) ?? serialMoment(text, spelling.serialDates);
    if (!moment && type.kind === 'timestamptz') return readInNamedZone(text, type);
    if (!moment) throw invalidText(text, type);
    if (type.kind === 'timestamptz' && moment.offsetMinutes === undefined)
      return inRange(zone.toInstant(instantOf(moment)), text, type);
    const { days, micros = 0 } = moment;
    if (type.kind !== 'date') return inRange(instantOf(moment), text, type);
    if (micros === 0) return days;
    throw new BitloomError('data', `${quoteForMessage(text)} has a time of day, which a DATE would lose`);
  }
  if (!isNumeric(type)) return parseValue(text, type);
  const { number, unit } = splitUnit(text);
  const written = unit === undefined || unit === spelling.unit ? plainNumber(number, spelling.mark) : undefined;
  const plain = written && unit && isFraction(spelling) ? `${written}e-2` : written;
  if (plain !== undefined && isFloat(type)) return parseValue(plain, type);
  const numeral = plain === undefined ? undefined : parseNumeral(plain);
  // 12.0 and 1.2e3 are whole numbers.
  if (!numeral || (isInteger(type) && numeral.scale > 0 && /[1-9]/.test(numeral.digits.slice(-numeral.scale)))) {
    throw invalidText(text, type);
  }
  return inRange(scaleNumeral(numeral, scaleOf(type)), text, type);
}

/** As in `2024-03-14 10:30 Europe/Berlin`. */
function readInNamedZone(text: string, type: SqlType): Scalar {
  // The date is not weighed as evidence, so it may not depend on the order.
  const date = text.slice(0, text.lastIndexOf(' ')).trimEnd();
  if (parseMoment(date, 'mdy')?.days !== parseMoment(date, 'dmy')?.days) throw invalidText(text, type);
  return parseValue(text, type);
}

/** The end of a message about a field that did not read as its type: the option that would help, if one would. */
export function adviceFor(text: string, type: SqlType, { order, mark, unit, serialDates }: Spelling): string {
  if (/^(#?n\/?a|#[a-z/0]+[!?]|none|nil|nan|null|-+|\?)$/i.test(text))
    return `; if it means NULL, pass --null '${text}'`;
  if (isTemporal(type)) {
    if (!serialDates && SERIAL_DATE.test(text))
      return "; if it is a spreadsheet's count of days, pass --serial-dates 1900";
    const other = order === 'mdy' ? 'dmy' : 'mdy';
    return !parseMoment(text, order) && parseMoment(text, other) ? `; it would be with --date-order ${other}` : '';
  }
  if (unit && (splitUnit(text).unit ?? unit) !== unit) return `; the column's other values are in ${unit}`;
  const other = mark === '.' ? ',' : '.';
  const misread = !plainNumber(text, mark) || (isInteger(type) && text.includes(mark));
  const helps = isNumeric(type) && misread && plainNumber(text, other);
  return helps ? `; if "${other}" is the decimal mark, pass --decimal '${other}'` : '';
}
