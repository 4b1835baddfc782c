import { checkedInterval, DAYS_PER_MONTH, unpackInterval } from '../values/interval-values.js';
import { divideExact, remainderExact } from '../values/rounding.js';
import {
  type Exact,
  exact,
  MICROS_PER_DAY,
  MICROS_PER_HOUR,
  MICROS_PER_MINUTE,
  MICROS_PER_SECOND,
} from '../values/values.js';
import { formatTimeOfDay } from './dates.js';

/** So many of one of an interval's parts. */
export type IntervalUnit = readonly [part: 'months' | 'days' | 'micros', count: number];

const SPELLINGS: readonly [IntervalUnit, string][] = [
  [['months', 12_000], 'millennium millennia millenniums mil mils'],
  [['months', 1200], 'century centuries cent c'],
  [['months', 120], 'decade decades dec decs'],
  [['months', 12], 'year years yr yrs y'],
  [['months', 3], 'quarter quarters'],
  [['months', 1], 'month months mon mons'],
  [['days', 7], 'week weeks w'],
  [['days', 1], 'day days d'],
  [['micros', MICROS_PER_HOUR], 'hour hours hr hrs h'],
  [['micros', MICROS_PER_MINUTE], 'minute minutes min mins m'],
  [['micros', MICROS_PER_SECOND], 'second seconds sec secs s'],
  [['micros', 1000], 'millisecond milliseconds msec msecs ms'],
  [['micros', 1], 'microsecond microseconds usec usecs us'],
];

export const INTERVAL_UNITS: ReadonlyMap<string, IntervalUnit> = new Map(
  SPELLINGS.flatMap(([unit, names]) => names.split(' ').map((name) => [name, unit] as const)),
);

/** A signed decimal, and the name of its unit. */
type Amount = readonly [numeral: string, unit: string];

/** No spelling comes near this length. */
const MAX_INTERVAL_LENGTH = 512;

const NUMBER = String.raw`\d+(?:\.\d*)?|\.\d+`;
const PART = new RegExp(
  String.raw`(?<sign>[+-]?) ?(?:(?<clock>\d+:\d\d?(?::\d\d?)?(?:\.\d*)?)|(?<years>\d+)-(?<months>1[01]|0?\d)(?= |$)|(?<number>${NUMBER}) ?(?<unit>[a-z]*))(?:(?<=[a-z])|(?![\d.:])),? ?`,
  'y',
);

const designated = (letters: string): string =>
  Array.from(letters, (letter) => `(?:(-?(?:${NUMBER}))${letter})?`).join('');
const ISO_DESIGNATORS = new RegExp(`^p(?!$)${designated('ymwd')}(?:t${designated('hms')})?$`);
const ISO_UNITS = ['year', 'month', 'week', 'day', 'hour', 'minute', 'second'];
/** The empty group stands for weeks, which this form lacks. */
const ISO_ALTERNATIVE = /^p(\d+)-(\d+)-()(\d+)(?:t(\d+):(\d+):(\d+(?:\.\d+)?))?$/;

/**
 * Reads `1 year 2 days 03:04:05 ago`, `1-2 3 4:05` or `P1Y2DT3H`. A last number with no unit counts `defaultUnit`s.
 * Undefined for text that is no interval, and null for one that is too long to hold.
 */
export function parseInterval(text: string, defaultUnit = 'second'): Exact | null | undefined {
  if (text.length > MAX_INTERVAL_LENGTH) return undefined;
  const spaced = text.trim().toLowerCase().replace(/\s+/g, ' ');
  const amounts =
    spaced[0] === 'p' ? isoAmounts(spaced) : spelledAmounts(spaced.replace(/^@ ?| ago$/g, ''), defaultUnit);
  if (!amounts?.every(([, unit]) => INTERVAL_UNITS.has(unit))) return undefined;
  const { months, days, micros } = total(amounts);
  const sign = spaced.endsWith(' ago') ? -1n : 1n;
  return checkedInterval(exact(sign * months), exact(sign * days), exact(sign * micros)) ?? null;
}

function isoAmounts(text: string): Amount[] | undefined {
  const numerals = (ISO_DESIGNATORS.exec(text) ?? ISO_ALTERNATIVE.exec(text))?.slice(1);
  return numerals?.map((numeral, i) => [numeral || '0', ISO_UNITS[i]]);
}

function spelledAmounts(text: string, defaultUnit: string): Amount[] | undefined {
  const amounts: Amount[] = [];
  PART.lastIndex = 0;
  do {
    const groups = PART.exec(text)?.groups;
    if (!groups) return undefined;
    const { sign, clock, years, months, number, unit } = groups;
    if (clock) {
      const numerals = clock.split(':');
      // 04:05 is hours and minutes, but 04:05.6 is minutes and seconds.
      if (numerals.length === 2 && clock.includes('.')) numerals.unshift('0');
      const [hours, minutes, seconds = '0'] = numerals;
      if (Number(minutes) > 59 || Number(seconds) >= 61) return undefined;
      amounts.push([sign + hours, 'hour'], [sign + minutes, 'minute'], [sign + seconds, 'second']);
    } else if (years) amounts.push([sign + years, 'year'], [sign + months, 'month']);
    else if (unit !== '' || PART.lastIndex === text.length) amounts.push([sign + number, unit || defaultUnit]);
    else if (/^[+-]?\d+:/.test(text.slice(PART.lastIndex))) amounts.push([sign + number, 'day']);
    else return undefined;
  } while (PART.lastIndex < text.length);
  return amounts;
}

/** As in PostgreSQL, a fraction of a year rounds to months. That of a month becomes days, and that of a day time. */
function total(amounts: readonly Amount[]): Record<IntervalUnit[0], bigint> {
  const sum = { months: 0n, days: 0n, micros: 0n };
  for (const [numeral, unit] of amounts) {
    const [whole, fraction = ''] = numeral.split('.');
    const one = 10n ** BigInt(fraction.length);
    let [part, count] = INTERVAL_UNITS.get(unit) as IntervalUnit;
    let rest = BigInt(whole + fraction) * BigInt(count);
    if (part === 'months' && count === 1) {
      sum.months += rest / one;
      [part, rest] = ['days', (rest % one) * BigInt(DAYS_PER_MONTH)];
    }
    if (part === 'days') {
      sum.days += rest / one;
      [part, rest] = ['micros', (rest % one) * BigInt(MICROS_PER_DAY)];
    }
    sum[part] += BigInt(divideExact(exact(rest), exact(one), 'nearest'));
  }
  return sum;
}

/** PostgreSQL's default style: `1 year 2 mons -3 days +04:05:06.7`. */
export function formatInterval(value: Exact): string {
  const { months, days, micros } = unpackInterval(value);
  const words: string[] = [];
  /** A part that follows a negative one shows its sign. */
  let plus = '';
  const counts = { year: Math.trunc(months / 12), mon: months % 12, day: days };
  for (const [unit, count] of Object.entries(counts)) {
    if (count === 0) continue;
    words.push(`${count > 0 ? plus : ''}${count} ${unit}${count === 1 ? '' : 's'}`);
    plus = count < 0 ? '+' : '';
  }
  if (micros !== 0 || words.length === 0)
    words.push(micros < 0 ? `-${formatHours(-micros)}` : plus + formatHours(micros));
  return words.join(' ');
}

function formatHours(micros: Exact): string {
  const hours = String(divideExact(micros, MICROS_PER_HOUR, 'floor')).padStart(2, '0');
  return hours + formatTimeOfDay(Number(remainderExact(micros, MICROS_PER_HOUR))).slice('00'.length);
}
