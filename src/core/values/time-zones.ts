// Time zones, by the rules that Intl knows. Offsets are in seconds east of UTC.

import { BitloomError } from '../errors.js';
import { quoteForMessage } from '../text/characters.js';
import { divideExact } from './rounding.js';
import { addExact, type Exact, MICROS_PER_SECOND, SECONDS_PER_DAY } from './values.js';

/** An offset, as a function of the seconds since 1970. */
export type Offsets = (seconds: number) => number;

export class TimeZone {
  constructor(
    /** `timeZone` gives this zone for it. */
    readonly name: string,
    /** At an instant. */
    readonly offsetAt: Offsets,
    /** Whether the offset never changes. */
    readonly isFixed = false,
  ) {}

  /**
   * At a local time. As in PostgreSQL, a time that a change skips takes the offset from before it, and one that it
   * repeats takes the offset from after it. No zone changes twice in two days.
   */
  readonly offsetAtLocal: Offsets = (seconds) => {
    const after = this.offsetAt(seconds + SECONDS_PER_DAY);
    return this.offsetAt(seconds - after) === after ? after : this.offsetAt(seconds - SECONDS_PER_DAY);
  };

  /** The result may be out of the type's range, as may that of `toInstant`. */
  toLocal(instant: Exact): Exact {
    return addExact(instant, this.offsetAt(wholeSeconds(instant)) * MICROS_PER_SECOND);
  }

  toInstant(local: Exact): Exact {
    return addExact(local, -this.offsetAtLocal(wholeSeconds(local)) * MICROS_PER_SECOND);
  }
}

export function wholeSeconds(timestamp: Exact): number {
  return divideExact(timestamp, MICROS_PER_SECOND, 'floor') as number;
}

/** The first second with another offset than `from` has. The offset must change just once, by `to`. */
export function findChange(offsets: Offsets, from: number, to: number): number {
  const before = offsets(from);
  let [low, high] = [from, to];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (offsets(middle) === before) low = middle;
    else high = middle;
  }
  return high;
}

export const UTC = new TimeZone('UTC', () => 0, true);

/** `+02`, `-03:30` or `+00:53:28`. */
export function formatOffset(offset: number): string {
  const size = Math.abs(offset);
  const parts = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60];
  while (parts.length > 1 && parts.at(-1) === 0) parts.pop();
  return (offset < 0 ? '-' : '+') + parts.map((part) => String(part).padStart(2, '0')).join(':');
}

/** Named as PostgreSQL names it. Undefined for an offset of a day or more. */
export function fixedZone(offset: number): TimeZone | undefined {
  return findTimeZone(`<${formatOffset(offset)}>${formatOffset(-offset)}`);
}

/** POSIX's form, such as `UTC+3`. It counts hours west of Greenwich. */
const POSIX_ZONE = /^(?:[a-z]{3,6}|<[\w:+-]{1,12}>)?([+-]?)(\d\d?)(?::([0-5]?\d)(?::([0-5]?\d))?)?$/i;

/** Intl takes other names of three letters too, in senses of its own: its BST is in Bangladesh. */
const IANA_NAME = /^(?:[a-z][\w/+-]{3,40}|[cemw]et|[emh]st|prc|ro[ck]|gb|nz)$/i;

/** By their names in lower case. There are some 600. */
const namedZones = new Map<string, TimeZone>(
  ['utc', 'uct', 'gmt', 'etc/utc', 'etc/gmt', 'zulu'].map((name) => [name, UTC]),
);

/** By an IANA name in any case, or by a POSIX offset. */
export function findTimeZone(name: string): TimeZone | undefined {
  const key = name.toLowerCase();
  const known = namedZones.get(key);
  if (known) return known;
  const posix = POSIX_ZONE.exec(name);
  if (posix) {
    const west = offsetOf(posix);
    return Math.abs(west) < SECONDS_PER_DAY ? new TimeZone(name.toUpperCase(), () => 0 - west, true) : undefined;
  }
  const zone = IANA_NAME.test(name) ? ianaZone(name) : undefined;
  if (zone) namedZones.set(key, zone);
  return zone;
}

/** As `findTimeZone`, but throws 'data' for a name that is none. */
export function timeZone(name: string): TimeZone {
  return findTimeZone(name) ?? unknownZone(name);
}

export function unknownZone(name: string): never {
  const message = `time zone ${quoteForMessage(name)} is not known: use a name such as 'Europe/Paris'`;
  throw new BitloomError('data', message, { sqlState: '22023' });
}

/** The commonest of PostgreSQL's abbreviations, after their offset in hours. */
const ABBREVIATIONS =
  '-10 hst,-9 akst,-8 pst akdt,-7 mst pdt,-6 cst mdt,-5 est cdt,-4 ast edt,-3.5 nst,-3 adt brt,-2.5 ndt,0 z wet,' +
  '1 bst cet met wat,2 cest eet mest sast,3 eat eest,8 awst hkt,9 jst kst,9.5 acst,10 aest,10.5 acdt,11 aedt,12 nzst,13 nzdt';

let abbreviations: Map<string, number> | undefined;

/** A zone in a literal or after AT TIME ZONE. There an abbreviation comes first, and is one offset all year. */
export function findWrittenZone(name: string): TimeZone | undefined {
  abbreviations ??= new Map(
    ABBREVIATIONS.split(',').flatMap((entry) => {
      const [hours, ...names] = entry.split(' ');
      return names.map((each) => [each, Number(hours) * 3600] as const);
    }),
  );
  const offset = abbreviations.get(name.toLowerCase());
  return offset === undefined ? findTimeZone(name) : fixedZone(offset);
}

function offsetOf([, sign, hours = '0', minutes = '0', seconds = '0']: RegExpExecArray): number {
  const size = (Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds);
  return sign === '-' || sign === '−' ? -size : size;
}

const INTL_OFFSET = /GMT(?:([+\u2212-])(\d\d):(\d\d)(?::(\d\d))?)?$/;

function ianaZone(name: string): TimeZone | undefined {
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset', year: 'numeric' });
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
  const ask: Offsets = (seconds) => offsetOf(INTL_OFFSET.exec(format.format(seconds * 1000)) as RegExpExecArray);
  // Intl may answer with an older name, such as Asia/Calcutta for Asia/Kolkata.
  const { timeZone: resolved } = format.resolvedOptions();
  return new TimeZone(resolved.toLowerCase() === name.toLowerCase() ? resolved : name, remembered(ask));
}

/** No offset has lasted less than six days, so two samples this close have at most one change between them. */
const SAMPLE_SECONDS = 4 * SECONDS_PER_DAY;
const BLOCK_SECONDS = 64 * SAMPLE_SECONDS;

/** The calendar repeats every 400 years. No zone changes before 1800, and from 2100 each follows a yearly rule. */
const CYCLE_SECONDS = 146_097 * SECONDS_PER_DAY;
const FIRST_CHANGE = Date.UTC(1800, 0) / 1000;
const FIRST_CYCLE = Date.UTC(2100, 0) / 1000;

/** An offset, and the second from which it no longer holds. */
interface Period {
  readonly offset: number;
  readonly end: number;
}

/** Intl is slow and lists no changes, so they are searched for once, in each block of time that is asked about. */
function remembered(ask: Offsets): Offsets {
  const blocks = new Map<number, Period[]>();
  return (asked) => {
    const seconds =
      asked > FIRST_CYCLE ? FIRST_CYCLE + ((asked - FIRST_CYCLE) % CYCLE_SECONDS) : Math.max(asked, FIRST_CHANGE);
    const block = Math.floor(seconds / BLOCK_SECONDS);
    let periods = blocks.get(block);
    if (!periods) {
      periods = periodsFrom(block * BLOCK_SECONDS, ask);
      blocks.set(block, periods);
    }
    let at = 0;
    while (seconds >= periods[at].end) at++;
    return periods[at].offset;
  };
}

function periodsFrom(start: number, ask: Offsets): Period[] {
  const periods: Period[] = [];
  let offset = ask(start);
  for (let from = start; from < start + BLOCK_SECONDS; from += SAMPLE_SECONDS) {
    const next = ask(from + SAMPLE_SECONDS);
    if (next !== offset) periods.push({ offset, end: findChange(ask, from, from + SAMPLE_SECONDS) });
    offset = next;
  }
  return [...periods, { offset, end: Number.POSITIVE_INFINITY }];
}
