import { BitloomError } from '../../core/errors.js';
import { quoteForMessage } from '../../core/text/characters.js';
import {
  civilFromDays,
  daysFromCivil,
  daysInMonth,
  isValidDate,
  joinTimestamp,
  splitTimestamp,
} from '../../core/values/calendar.js';
import { outOfRange, rangeCheck } from '../../core/values/cast.js';
import { DATE, DOUBLE, decimal, INT, TEXT, TIME, TIMESTAMP, TIMESTAMPTZ } from '../../core/values/types.js';
import {
  type Exact,
  MICROS_PER_DAY,
  MICROS_PER_SECOND,
  SECONDS_PER_DAY,
  type Value,
} from '../../core/values/values.js';
import { DATE_FIELDS, type DateField, dateField, isDaily } from './date-fields.js';
import { badArgument, type FunctionTable, fixed, overloaded, rememberLast, type ScalarFunction } from './function.js';

const validTimestamp = rangeCheck(TIMESTAMP);

function onTimestamp<T extends Value>(timestamp: Exact, run: (days: number, micros: number) => T): T {
  const { days, micros } = splitTimestamp(timestamp);
  return run(days, micros);
}

/** A literal or a parameter with no type is taken as a TIMESTAMP, since a DATE would drop its time. */
function dateOrTimestamp(onDates: ScalarFunction, onTimestamps: ScalarFunction): ScalarFunction {
  const either = overloaded(onDates, onTimestamps);
  return { ...either, resolve: (types, constants) => (types[0] ? either : onTimestamps).resolve(types, constants) };
}

function extractor({ type, extract }: DateField): ScalarFunction {
  return dateOrTimestamp(
    fixed([DATE], type, (days: number) => extract(days, 0)),
    fixed([TIMESTAMP], type, (timestamp: Exact) => onTimestamp(timestamp, extract)),
  );
}

const fieldNamed = rememberLast((spelling): DateField => {
  const field = DATE_FIELDS.get(dateField(spelling) ?? '');
  if (!field) throw badArgument(`${quoteForMessage(spelling)} is not a unit of dates or timestamps`);
  return field;
});

function hasDailyUnit([unit]: readonly (Value | undefined)[]): boolean {
  const name = typeof unit === 'string' ? dateField(unit) : undefined;
  return name !== undefined && isDaily(name);
}

function datePart(unit: string, timestamp: Exact): number {
  const { type, extract } = fieldNamed(unit);
  return Number(onTimestamp(timestamp, extract)) / 10 ** type.scale;
}

function dateTrunc(unit: string, timestamp: Exact): Exact {
  const { truncate } = fieldNamed(unit);
  if (!truncate) throw new BitloomError('unsupported', `date_trunc does not support the unit ${quoteForMessage(unit)}`);
  return validTimestamp(onTimestamp(timestamp, truncate));
}

/** A day that the new month lacks becomes its last. */
function addMonths(days: number, months: number): number {
  const start = civilFromDays(days);
  const total = start.year * 12 + start.month - 1 + months;
  const [year, month] = [Math.floor(total / 12), (total % 12) + 1];
  if (!isValidDate(year, month, 1)) throw outOfRange(DATE);
  return daysFromCivil(year, month, Math.min(start.day, daysInMonth(year, month)));
}

export function addMonthsToTimestamp(timestamp: Exact, months: number): Exact {
  return onTimestamp(timestamp, (days, micros) => joinTimestamp(addMonths(days, months), micros));
}

function makeDate(year: number, month: number, day: number): number {
  if (!isValidDate(year, month, day)) throw badArgument(`there is no date ${year}-${month}-${day}`);
  return daysFromCivil(year, month, day);
}

function makeTime(hour: number, minute: number, second: number): number {
  const micros = (hour * 60 + minute) * 60 * MICROS_PER_SECOND + Math.round(second * MICROS_PER_SECOND);
  if (hour >= 0 && minute >= 0 && minute < 60 && second >= 0 && second <= 60 && micros <= MICROS_PER_DAY) return micros;
  throw badArgument(`there is no time ${hour}:${minute}:${second}`);
}

function makeTimestamp(...[year, month, day, hour, minute, second]: number[]): Exact {
  return validTimestamp(joinTimestamp(makeDate(year, month, day), makeTime(hour, minute, second)));
}

function fromEpochSeconds(seconds: number): Exact {
  const whole = Math.floor(seconds);
  if (!Number.isSafeInteger(whole)) throw outOfRange(TIMESTAMPTZ);
  const days = Math.floor(whole / SECONDS_PER_DAY);
  return validTimestamp(joinTimestamp(days, Math.round((seconds - days * SECONDS_PER_DAY) * MICROS_PER_SECOND)));
}

function lastDay(timestamp: Exact): number {
  const { year, month } = civilFromDays(splitTimestamp(timestamp).days);
  return daysFromCivil(year, month, daysInMonth(year, month));
}

export const DATE_FUNCTIONS: FunctionTable = {
  ...Object.fromEntries(
    Array.from(DATE_FIELDS, ([name, field]) => [
      `extract_${name}`,
      { ...extractor(field), ignoresTime: () => isDaily(name) },
    ]),
  ),
  extract_epoch: dateOrTimestamp(
    fixed([DATE], decimal(12, 0), (days: number) => days * SECONDS_PER_DAY),
    extractor(DATE_FIELDS.get('epoch') as DateField),
  ),
  date_part: { ...fixed([TEXT, TIMESTAMP], DOUBLE, datePart), ignoresTime: hasDailyUnit },
  date_trunc: { ...fixed([TEXT, TIMESTAMP], TIMESTAMP, dateTrunc), ascending: true, ignoresTime: hasDailyUnit },
  add_months: dateOrTimestamp(
    fixed([DATE, INT], DATE, addMonths),
    fixed([TIMESTAMP, INT], TIMESTAMP, addMonthsToTimestamp),
  ),
  make_date: fixed([INT, INT, INT], DATE, makeDate),
  make_time: fixed([INT, INT, DOUBLE], TIME, makeTime),
  make_timestamp: fixed([INT, INT, INT, INT, INT, DOUBLE], TIMESTAMP, makeTimestamp),
  to_timestamp: fixed([DOUBLE], TIMESTAMPTZ, fromEpochSeconds),
  last_day: { ...fixed([TIMESTAMP], DATE, lastDay), ignoresTime: () => true },
};
