import { addExact, type Exact, MICROS_PER_DAY, multiplyExact } from './values.js';

// The proleptic Gregorian calendar. Years are counted from March here, which puts the leap day last.
// The integer arithmetic holds from year 1 on.

export interface CivilDate {
  readonly year: number;
  /** From 1. */
  readonly month: number;
  readonly day: number;
}

/** From 0000-03-01 to 1970-01-01. */
export const EPOCH_SHIFT = 719_468;
export const DAYS_PER_400_YEARS = 146_097;
const MONTH_LENGTHS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

export const MONTH_NAMES =
  'January February March April May June July August September October November December'.split(' ');

function isLeapYear(year: number): boolean {
  return (year & 3) === 0 && (year % 100 !== 0 || year % 400 === 0);
}

export function daysInMonth(year: number, month: number): number {
  return month === 2 && isLeapYear(year) ? 29 : MONTH_LENGTHS[month - 1];
}

/** Whether the three name a day from 0001-01-01 to 9999-12-31. */
export function isValidDate(year: number, month: number, day: number): boolean {
  return year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);
}

/** Days from 1970-01-01. */
export function daysFromCivil(year: number, month: number, day: number): number {
  const marchYear = month <= 2 ? year - 1 : year;
  const marchMonth = month <= 2 ? month + 9 : month - 3;
  const century = (marchYear / 100) | 0;
  const leapDays = (marchYear >> 2) - century + (century >> 2);
  return marchYear * 365 + leapDays + (((153 * marchMonth + 2) / 5) | 0) + day - 1 - EPOCH_SHIFT;
}

/** `year << 9 | month << 5 | day`, so that hot loops need no object. */
function packedCivil(days: number): number {
  const quarterDays = 4 * (days + EPOCH_SHIFT) + 3;
  const century = (quarterDays / DAYS_PER_400_YEARS) | 0;
  const inCentury = (quarterDays - century * DAYS_PER_400_YEARS) | 3;
  const yearOfCentury = (inCentury / 1461) | 0;
  const dayOfYear = (inCentury - yearOfCentury * 1461) >> 2;
  const marchMonth = ((5 * dayOfYear + 2) / 153) | 0;
  const day = dayOfYear - (((153 * marchMonth + 2) / 5) | 0) + 1;
  const year = century * 100 + yearOfCentury + (marchMonth < 10 ? 0 : 1);
  return (year << 9) | ((marchMonth < 10 ? marchMonth + 3 : marchMonth - 9) << 5) | day;
}

export function civilFromDays(days: number): CivilDate {
  const packed = packedCivil(days);
  return { year: packed >> 9, month: (packed >> 5) & 15, day: packed & 31 };
}

export function yearOf(days: number): number {
  return packedCivil(days) >> 9;
}

export function monthOf(days: number): number {
  return (packedCivil(days) >> 5) & 15;
}

export function dayOf(days: number): number {
  return packedCivil(days) & 31;
}

/** A timestamp's day, and the microseconds since that day's midnight. */
export function splitTimestamp(timestamp: Exact): { readonly days: number; readonly micros: number } {
  const remainder =
    typeof timestamp === 'number' ? timestamp % MICROS_PER_DAY : Number(timestamp % BigInt(MICROS_PER_DAY));
  const micros = remainder < 0 ? remainder + MICROS_PER_DAY : remainder + 0;
  return { days: Math.round((Number(timestamp) - micros) / MICROS_PER_DAY) + 0, micros };
}

export function joinTimestamp(days: number, micros: number): Exact {
  return addExact(multiplyExact(days, MICROS_PER_DAY), micros);
}
