import { MONTH_NAMES } from '../../core/calendar.js';
import { BitloomError } from '../../core/errors.js';
import { formatOffset } from '../../core/time-zones.js';
import { MICROS_PER_SECOND } from '../../core/values.js';
import { DATE_FIELDS, type DateField, isDaily } from './date-fields.js';

/** `offset` is the zone's, in seconds. */
type Writer = (days: number, micros: number, offset: number) => string;
type Reader = ((days: number, micros: number) => number) & { readonly isDaily: boolean };

const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const LONGEST_NAME = 9;
const MAX_TEMPLATE_LENGTH = 10_000;

function field(name: string, adjust = (value: number): number => value): Reader {
  const { extract } = DATE_FIELDS.get(name) as DateField;
  const read = (days: number, micros: number): number => adjust(Number(extract(days, micros)));
  return Object.assign(read, { isDaily: isDaily(name) });
}

const NUMBERS: Readonly<Record<string, readonly [digits: number, read: Reader]>> = {
  YYYY: [4, field('year')],
  YY: [2, field('year', (year) => year % 100)],
  IYYY: [4, field('isoyear')],
  Q: [1, field('quarter')],
  MM: [2, field('month')],
  IW: [2, field('week')],
  WW: [2, field('doy', (day) => Math.ceil(day / 7))],
  DDD: [3, field('doy')],
  DD: [2, field('day')],
  ID: [1, field('isodow')],
  D: [1, field('dow', (weekday) => weekday + 1)],
  HH24: [2, field('hour')],
  HH12: [2, field('hour', (hour) => hour % 12 || 12)],
  HH: [2, field('hour', (hour) => hour % 12 || 12)],
  MI: [2, field('minute')],
  SS: [2, field('microsecond', (micros) => Math.floor(micros / MICROS_PER_SECOND))],
  MS: [3, field('microsecond', (micros) => Math.floor((micros % MICROS_PER_SECOND) / 1000))],
  US: [6, field('microsecond', (micros) => micros % MICROS_PER_SECOND)],
};

const NAMES: Readonly<Record<string, readonly [names: readonly string[], width: number, read: Reader]>> = {
  MONTH: [MONTH_NAMES, LONGEST_NAME, field('month', (month) => month - 1)],
  MON: [MONTH_NAMES, 3, field('month', (month) => month - 1)],
  DAY: [WEEKDAYS, LONGEST_NAME, field('dow')],
  DY: [WEEKDAYS, 3, field('dow')],
  AM: [['AM', 'PM'], 2, field('hour', (hour) => Number(hour >= 12))],
  PM: [['AM', 'PM'], 2, field('hour', (hour) => Number(hour >= 12))],
};

const OFFSETS: Readonly<Record<string, (offset: number) => string>> = {
  OF: (offset) => formatOffset(offset).slice(0, '+00:00'.length),
  TZH: (offset) => formatOffset(offset).slice(0, '+00'.length),
  TZM: (offset) => formatOffset(offset).split(':')[1] ?? '00',
};

/** PostgreSQL's other patterns. They are refused, since copying them out as text would be a wrong answer. */
const UNSUPPORTED = 'SSSS IDDD YYY IYY IY Y,YYY Y I W CC J RM BC AD TZ TH TM FX FF'.split(' ');

const PATTERNS = [...Object.keys(NUMBERS), ...Object.keys(NAMES), ...Object.keys(OFFSETS), ...UNSUPPORTED].sort(
  (a, b) => b.length - a.length,
);
const TOKEN = new RegExp(`"([^"]*)"?|(FM)?(${PATTERNS.join('|')})|.`, 'gis');

function writerOf([token, quoted, unpadded, spelling]: RegExpMatchArray): Writer {
  if (spelling === undefined) return () => quoted ?? token;
  const pattern = spelling.toUpperCase();
  if (pattern in NUMBERS) {
    const [digits, read] = NUMBERS[pattern];
    return (days, micros) => `${read(days, micros)}`.padStart(unpadded ? 0 : digits, '0');
  }
  if (pattern in OFFSETS && !unpadded) return (_days, _micros, offset) => OFFSETS[pattern](offset);
  if (!(pattern in NAMES)) throw new BitloomError('unsupported', `to_char: the pattern ${pattern} is not supported`);
  const [names, width, read] = NAMES[pattern];
  const spelled = names.map((name) => {
    const cased = spelling === pattern ? name.toUpperCase() : spelling[0] === pattern[0] ? name : name.toLowerCase();
    return cased.slice(0, width).padEnd(unpadded ? 0 : width);
  });
  return (days, micros) => spelled[read(days, micros)];
}

/** Whether a template shows nothing of the time of day. */
export function isDailyTemplate(template: string): boolean {
  const isDailyToken = ([, , , spelling]: RegExpMatchArray): boolean => {
    const pattern = spelling?.toUpperCase();
    return pattern === undefined || (NUMBERS[pattern]?.[1] ?? NAMES[pattern]?.[2])?.isDaily;
  };
  return template.length <= MAX_TEMPLATE_LENGTH && [...template.matchAll(TOKEN)].every(isDailyToken);
}

/** False only if a template is sure to show no offset. */
export function mayShowOffset(template: string): boolean {
  return /OF|TZ/i.test(template);
}

/** Compiles one of `to_char`'s templates. */
export function dateFormatter(template: string): Writer {
  if (template.length > MAX_TEMPLATE_LENGTH)
    throw new BitloomError('limit', `to_char: a template can have at most ${MAX_TEMPLATE_LENGTH} characters`);
  const writers = Array.from(template.matchAll(TOKEN), writerOf);
  return (days, micros, offset) => writers.map((write) => write(days, micros, offset)).join('');
}
