import {
  civilFromDays,
  daysFromCivil,
  isValidDate,
  joinTimestamp,
  MONTH_NAMES,
  splitTimestamp,
} from '../values/calendar.js';
import { type Exact, MICROS_PER_DAY } from '../values/values.js';

/** Which comes first in 03/04/2024. */
export type DateOrder = 'mdy' | 'dmy';

/** A date as written, with or without a time of day. */
export interface Moment {
  readonly days: number;
  /** From midnight, rounded to a whole number. Undefined if no time was written. */
  readonly micros: number | undefined;
  /** East of UTC. Undefined if no zone was written. */
  readonly offsetMinutes: number | undefined;
  /** The rest of an offset such as +00:53:28, which local mean times have. */
  readonly offsetSeconds?: number;
}

const MONTHS = MONTH_NAMES.map((name) => name.toLowerCase());
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +/i;

/** JDBC sends a zone after a bare date. */
const END = String.raw`(?:(?:T|,? +(?:at +)?)(?<time>\d.*)| +(?<zone>z|utc|gmt|[+-]\d\d(?::?\d\d){0,2}))?$`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?`;
const MONTH_NAME = String.raw`(?<month>[a-z]{3,9})\.?`;
const YEAR = String.raw`(?<year>\d{4}|\d\d)`;
const DATE_SPELLINGS = [
  String.raw`(?<year>\d{4})(?<mark>[-/.])(?<month>\d\d?|[a-z]{3,9})\k<mark>(?<day>\d\d?)`,
  String.raw`(?<first>\d\d?)(?<mark>[-/.]|\. )(?<second>\d\d?)\k<mark>${YEAR}`,
  `${MONTH_NAME}[ -]+${DAY}(?:, *|[ -]+)${YEAR}`,
  String.raw`${DAY}\.?[ /-]*${MONTH_NAME},?[ /-]*${YEAR}`,
  String.raw`(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)`,
].map((spelling) => new RegExp(`^${spelling}${END}`, 'i'));

/** Nearly every date in SQL, which is read without the cost of named groups. */
const ISO_DATE = /^\d{4}-\d\d-\d\d$/;

const TIME =
  /^(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? *(?:([ap])\.?m\.?)? *(z|utc|gmt)?(?:([+-])(\d\d?):?(\d\d)?(?::(\d\d))?)?$/i;

/** No spelling comes near this length. */
const MAX_MOMENT_LENGTH = 128;

/** As in PostgreSQL, a two-digit year is the one nearest 2020. */
const FIRST_SHORT_YEAR = 70;

/** Reads 2024-06-01, 2024/6/1, 20240601, 06/01/2024, June 1, 2024, 1-Jun-24 and the like, then an optional time. */
export function parseMoment(text: string, order: DateOrder): Moment | undefined {
  if (text.length > MAX_MOMENT_LENGTH) return undefined;
  if (ISO_DATE.test(text)) return momentOf(digitsAt(text, 0, 4), digitsAt(text, 5, 7), digitsAt(text, 8, 10));
  const bare = text.charCodeAt(0) > 0x39 ? text.replace(WEEKDAY, '') : text;
  for (const spelling of DATE_SPELLINGS) {
    const parts = spelling.exec(bare)?.groups;
    if (!parts) continue;
    const year = fullYear(parts.year);
    const month = monthNumber(parts.month ?? (order === 'mdy' ? parts.first : parts.second));
    const day = Number(parts.day ?? (order === 'mdy' ? parts.second : parts.first));
    if (parts.zone === undefined) return momentOf(year, month, day, parts.time);
    const midnight = momentOf(year, month, day, `00:00${parts.zone}`);
    return midnight && { ...midnight, micros: undefined };
  }
  return undefined;
}

/** Microseconds from midnight, of a time alone or after a date. Any UTC offset is ignored. */
export function parseTimeOfDay(text: string): number | undefined {
  return text.length > MAX_MOMENT_LENGTH ? undefined : (atTime(0, text) ?? parseMoment(text, 'mdy'))?.micros;
}

/** The timestamp that a moment is in UTC. One with no zone is taken to be in UTC already. */
export function instantOf({ days, micros = 0, offsetMinutes = 0, offsetSeconds = 0 }: Moment): Exact {
  return joinTimestamp(days, micros - (offsetMinutes * 60 + offsetSeconds) * 1e6);
}

function digitsAt(text: string, start: number, end: number): number {
  let value = 0;
  for (let at = start; at < end; at++) value = value * 10 + text.charCodeAt(at) - 0x30;
  return value;
}

function momentOf(year: number, month: number, day: number, time?: string): Moment | undefined {
  if (!isValidDate(year, month, day)) return undefined;
  const days = daysFromCivil(year, month, day);
  return time === undefined ? { days, micros: undefined, offsetMinutes: undefined } : atTime(days, time);
}

function fullYear(digits: string): number {
  const year = Number(digits);
  if (digits.length > 2) return year;
  return year + (year < FIRST_SHORT_YEAR ? 2000 : 1900);
}

function monthNumber(text: string): number {
  if (text.length <= 2) return Number(text);
  const name = text.toLowerCase();
  return MONTHS.findIndex((month) => month.startsWith(name)) + 1;
}

function atTime(days: number, text: string): Moment | undefined {
  const match = TIME.exec(text);
  if (!match) return undefined;
  const [, hours, minutes, seconds = '0', fraction = '0', half, utc, ...offset] = match;
  const [sign, zoneHours, zoneMinutes = '0', zoneSeconds = '0'] = offset;
  if (Number(minutes) > 59 || Number(seconds) > 60 || (half && Number(hours) > 12)) return undefined;
  if (Number(zoneHours) > 15 || Number(zoneMinutes) > 59 || Number(zoneSeconds) > 59) return undefined;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
  const wholeSeconds = (hour * 60 + Number(minutes)) * 60 + Number(seconds);
  const micros = wholeSeconds * 1e6 + Math.round(Number(`0.${fraction}e6`));
  if (micros > MICROS_PER_DAY) return undefined;
  if (!sign) return { days, micros, offsetMinutes: utc ? 0 : undefined };
  const east = sign === '-' ? -1 : 1;
  const offsetMinutes = east * (Number(zoneHours) * 60 + Number(zoneMinutes));
  return { days, micros, offsetMinutes, offsetSeconds: east * Number(zoneSeconds) };
}

const TWO_DIGITS = Array.from({ length: 100 }, (_, value) => String(value).padStart(2, '0'));

export function formatDate(days: number): string {
  const { year, month, day } = civilFromDays(days);
  return `${year < 1000 ? String(year).padStart(4, '0') : year}-${TWO_DIGITS[month]}-${TWO_DIGITS[day]}`;
}

export function formatTimestamp(timestamp: Exact): string {
  const { days, micros } = splitTimestamp(timestamp);
  return `${formatDate(days)} ${formatTimeOfDay(micros)}`;
}

export function formatTimeOfDay(micros: number): string {
  const seconds = Math.floor(micros / 1e6);
  const fraction = micros - seconds * 1e6;
  const time = `${TWO_DIGITS[(seconds / 3600) | 0]}:${TWO_DIGITS[((seconds / 60) | 0) % 60]}:${TWO_DIGITS[seconds % 60]}`;
  return fraction === 0 ? time : `${time}.${String(fraction).padStart(6, '0').replace(/0+$/, '')}`;
}
