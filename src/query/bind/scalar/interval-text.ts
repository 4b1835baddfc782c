import { rescale } from '../../../core/cast.js';
import { BitloomError } from '../../../core/errors.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import {
  addExact,
  type Exact,
  MICROS_PER_DAY,
  multiplyExact,
  powerOfTen,
  subtractExact,
} from '../../../core/values.js';
import { MICROS_PER_SECOND } from '../../functions/date-fields.js';

/** With no time zones, a day is always 24 hours, so only months need to be kept apart. */
export interface Duration {
  readonly months: Exact;
  readonly micros: Exact;
}

/** What a fraction of a month is taken of, and how months compare with days. */
export const MICROS_PER_MONTH = 30 * MICROS_PER_DAY;

const months = (count: number): Duration => ({ months: count, micros: 0 });
const micros = (count: number): Duration => ({ months: 0, micros: count });

const SPELLINGS: readonly [Duration, string][] = [
  [months(12_000), 'millennium millennia'],
  [months(1200), 'century centuries'],
  [months(120), 'decade decades'],
  [months(12), 'year years yr yrs y'],
  [months(3), 'quarter quarters'],
  [months(1), 'month months mon mons'],
  [micros(7 * MICROS_PER_DAY), 'week weeks w'],
  [micros(MICROS_PER_DAY), 'day days d'],
  [micros(3600 * MICROS_PER_SECOND), 'hour hours hr hrs h'],
  [micros(60 * MICROS_PER_SECOND), 'minute minutes min mins m'],
  [micros(MICROS_PER_SECOND), 'second seconds sec secs s'],
  [micros(1000), 'millisecond milliseconds msec msecs ms'],
  [micros(1), 'microsecond microseconds usec usecs us'],
];

export const UNITS: ReadonlyMap<string, Duration> = new Map(
  SPELLINGS.flatMap(([unit, names]) => names.split(' ').map((name) => [name, unit] as const)),
);

const AMOUNT = String.raw`\d{1,18}(?:\.\d{0,18})?|\.\d{1,18}`;
const PART = new RegExp(
  String.raw`([+-]?) ?(?:(\d{1,9}):(\d\d?)(?::(${AMOUNT}))?|(${AMOUNT}) ?([a-z]*))(?![\d.:]),? ?`,
  'y',
);

/** Reads `1 year 2 days 03:04:05 ago`. A number with no unit counts `defaultUnit`s. */
export function parseDuration(text: string, defaultUnit = 'second'): Duration {
  const invalid = (): BitloomError =>
    new BitloomError('data', `${quoteForMessage(text)} is not an interval such as '1 year 2 days 03:04:05'`, {
      sqlState: '22007',
    });
  const spaced = text.trim().toLowerCase().replace(/\s+/g, ' ');
  const body = spaced.replace(/^@ ?| ago$/g, '');
  let total = micros(0);
  const add = (sign: string, amount: string, unitName: string): void => {
    const unit = UNITS.get(unitName);
    if (!unit) throw invalid();
    const part = scaled(unit, (sign === '-') !== spaced.endsWith(' ago') ? `-0${amount}` : `0${amount}`);
    total = { months: addExact(total.months, part.months), micros: addExact(total.micros, part.micros) };
  };
  PART.lastIndex = 0;
  do {
    const match = PART.exec(body);
    if (!match) throw invalid();
    const [, sign, hours, minutes, seconds = '0', amount, unit] = match;
    if (amount === undefined) {
      add(sign, hours, 'hour');
      add(sign, minutes, 'minute');
      add(sign, seconds, 'second');
    } else if (unit !== '' || PART.lastIndex === body.length) add(sign, amount, unit || defaultUnit);
    else if (/^\d+:/.test(body.slice(PART.lastIndex))) add(sign, amount, 'day');
    else throw invalid();
  } while (PART.lastIndex < body.length);
  return total;
}

/** As in PostgreSQL, a fraction of a year rounds to months, and a fraction of a month becomes days. */
function scaled(unit: Duration, amount: string): Duration {
  const [whole, fraction = ''] = amount.split('.');
  const scale = fraction.length;
  const unscaled = BigInt(whole + fraction);
  if (unit.months !== 1) {
    const times = (count: Exact): Exact => rescale(multiplyExact(unscaled, count), scale, 0);
    return { months: times(unit.months), micros: times(unit.micros) };
  }
  const wholeMonths = rescale(unscaled, scale, 0, 'truncate');
  const rest = subtractExact(unscaled, multiplyExact(wholeMonths, powerOfTen(scale)));
  return { months: wholeMonths, micros: rescale(multiplyExact(rest, MICROS_PER_MONTH), scale, 0) };
}
