import { dayOf, daysFromCivil, joinTimestamp, monthOf, yearOf } from '../../core/values/calendar.js';
import { type DecimalType, decimal } from '../../core/values/types.js';
import { type Exact, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE } from '../../core/values/values.js';

/** A part of a date or timestamp. Both are given as a day and the microseconds since its midnight. */
export interface DateField {
  readonly type: DecimalType;
  extract(days: number, micros: number): Exact;
  /** The timestamp at which the enclosing period starts, for fields that are periods. */
  truncate?(days: number, micros: number): Exact;
  /** Present for a part of the time of day. */
  readonly clock?: Clock;
}

/** In microseconds: a field counts whole `step`s since the last `cycle` began, and is truncated to a `unit`. */
export interface Clock {
  readonly unit: number;
  readonly step: number;
  readonly cycle: number;
}

const WHOLE = decimal(4, 0);

/** From 1, for Monday. 1970-01-01 was a Thursday. */
function isoWeekday(days: number): number {
  return ((((days + 3) % 7) + 7) % 7) + 1;
}

function dayOfYear(days: number): number {
  return days - daysFromCivil(yearOf(days), 1, 1) + 1;
}

/** An ISO week belongs to the year of its Thursday. */
function thursdayOfWeek(days: number): number {
  return days - isoWeekday(days) + 4;
}

function period(extract: (days: number) => number, firstDay: (days: number) => number): DateField {
  return { type: WHOLE, extract, truncate: (days) => joinTimestamp(firstDay(days), 0) };
}

/** Periods of `length` years, where number 1 starts in `firstYear`. */
function years(length: number, firstYear: number): DateField {
  const extract = (days: number): number => Math.floor((yearOf(days) - firstYear) / length) + 1;
  return period(extract, (days) => daysFromCivil((extract(days) - 1) * length + firstYear, 1, 1));
}

function months(length: number): DateField {
  const extract = (days: number): number => Math.ceil(monthOf(days) / length);
  return period(extract, (days) => daysFromCivil(yearOf(days), (extract(days) - 1) * length + 1, 1));
}

function clockField(type: DecimalType, clock: Clock): DateField {
  const { unit, step, cycle } = clock;
  return {
    type,
    clock,
    extract: (_, micros) => Math.floor((micros % cycle) / step),
    truncate: (days, micros) => joinTimestamp(days, micros - (micros % unit)),
  };
}

/** Seconds and their fraction, in a unit of 10^`scale` microseconds. */
function seconds(scale: number): DateField {
  return clockField(decimal(8, scale), { unit: 10 ** scale, step: 1, cycle: MICROS_PER_MINUTE });
}

export const DATE_FIELDS: ReadonlyMap<string, DateField> = new Map(
  Object.entries<DateField>({
    millennium: years(1000, 1),
    century: years(100, 1),
    decade: years(10, 10),
    year: years(1, 1),
    quarter: months(3),
    month: months(1),
    week: period(
      (days) => Math.ceil(dayOfYear(thursdayOfWeek(days)) / 7),
      (days) => days - isoWeekday(days) + 1,
    ),
    day: period(dayOf, (days) => days),
    hour: clockField(WHOLE, { unit: MICROS_PER_HOUR, step: MICROS_PER_HOUR, cycle: MICROS_PER_DAY }),
    minute: clockField(WHOLE, { unit: MICROS_PER_MINUTE, step: MICROS_PER_MINUTE, cycle: MICROS_PER_HOUR }),
    second: seconds(6),
    millisecond: seconds(3),
    microsecond: seconds(0),
    dow: { type: WHOLE, extract: (days) => isoWeekday(days) % 7 },
    isodow: { type: WHOLE, extract: isoWeekday },
    doy: { type: WHOLE, extract: dayOfYear },
    isoyear: { type: WHOLE, extract: (days) => yearOf(thursdayOfWeek(days)) },
    epoch: { type: decimal(18, 6), extract: joinTimestamp },
  }),
);

/** Whether the field with this name is the same all day long. */
export function isDaily(name: string): boolean {
  return name !== 'epoch' && !DATE_FIELDS.get(name)?.clock;
}

/** The name in `DATE_FIELDS` for a spelling such as 'Years', if there is one. */
export function dateField(spelling: string): string | undefined {
  const name = spelling.toLowerCase().replace(/ies$/, 'y').replace(/ia$/, 'ium').replace(/s$/, '');
  return DATE_FIELDS.has(name) ? name : undefined;
}
