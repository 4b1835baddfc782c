// What a template of dates is made of, whichever language it was written in.
import { MONTH_NAMES } from '../../../core/values/calendar.js';
import { MICROS_PER_SECOND } from '../../../core/values/values.js';
import { DATE_FIELDS, type DateField, isDaily } from '../date-fields.js';

/** A number that a template can show, from a day and the microseconds since its midnight. */
interface Part {
  readonly isDaily: boolean;
  read(days: number, micros: number): number;
}

function field(name: string, adjust = (value: number): number => value): Part {
  const { extract } = DATE_FIELDS.get(name) as DateField;
  return { isDaily: isDaily(name), read: (days, micros) => adjust(Number(extract(days, micros))) };
}

/** Weeks that start on `weekday`, where Sunday is 0. The days before the year's first are in week 0. */
function weeksFrom(weekday: number): Part {
  const [dayOfYear, dayOfWeek] = [field('doy'), field('dow', (day) => (day + 7 - weekday) % 7)];
  return { isDaily: true, read: (days) => Math.floor((dayOfYear.read(days, 0) + 6 - dayOfWeek.read(days, 0)) / 7) };
}

export const PARTS = {
  year: field('year'),
  shortYear: field('year', (year) => year % 100),
  isoYear: field('isoyear'),
  quarter: field('quarter'),
  month: field('month'),
  isoWeek: field('week'),
  weekOfYear: field('doy', (day) => Math.ceil(day / 7)),
  sundayWeek: weeksFrom(0),
  mondayWeek: weeksFrom(1),
  dayOfYear: field('doy'),
  day: field('day'),
  isoWeekday: field('isodow'),
  weekdayFrom0: field('dow'),
  weekdayFrom1: field('dow', (weekday) => weekday + 1),
  hour: field('hour'),
  hour12: field('hour', (hour) => hour % 12 || 12),
  /** 1 before noon, and then 2. */
  half: field('hour', (hour) => (hour < 12 ? 1 : 2)),
  minute: field('minute'),
  second: field('microsecond', (micros) => Math.floor(micros / MICROS_PER_SECOND)),
  millisecond: field('microsecond', (micros) => Math.floor((micros % MICROS_PER_SECOND) / 1000)),
  microsecond: field('microsecond', (micros) => micros % MICROS_PER_SECOND),
} satisfies Record<string, Part>;

export type PartName = keyof typeof PARTS;

export interface NumberPiece {
  readonly kind: 'number';
  readonly part: PartName;
  readonly digits: number;
  /** What a shorter number is padded with. */
  readonly fill: '0' | ' ' | '';
}

export interface NamePiece {
  readonly kind: 'name';
  readonly part: PartName;
  /** For the part's values, from 1. */
  readonly names: readonly string[];
}

/** A zone's offset from UTC: `+05:30`, or only its `+05` or its `30`. */
export interface OffsetPiece {
  readonly kind: 'offset';
  readonly shows: 'all' | 'hours' | 'minutes';
}

export type TemplatePiece = NumberPiece | NamePiece | OffsetPiece | { readonly kind: 'text'; readonly text: string };

export function number(part: PartName, digits: number, fill: NumberPiece['fill'] = '0'): NumberPiece {
  return { kind: 'number', part, digits, fill };
}

const WEEKDAY_NAMES = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

export const MONTH: NamePiece = { kind: 'name', part: 'month', names: MONTH_NAMES };
export const WEEKDAY: NamePiece = { kind: 'name', part: 'weekdayFrom1', names: WEEKDAY_NAMES };
export const HALF: NamePiece = { kind: 'name', part: 'half', names: ['AM', 'PM'] };

export function respelled(piece: NamePiece, spell: (name: string) => string): NamePiece {
  return { ...piece, names: piece.names.map(spell) };
}

export function abbreviated(piece: NamePiece): NamePiece {
  return respelled(piece, (name) => name.slice(0, 3));
}

/** Whether a piece shows nothing of the time of day. */
export function isDailyPiece(piece: TemplatePiece): boolean {
  return piece.kind === 'text' || (piece.kind !== 'offset' && PARTS[piece.part].isDaily);
}
