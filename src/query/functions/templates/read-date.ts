import { quoteForMessage } from '../../../core/text/characters.js';
import type { Moment } from '../../../core/text/dates.js';
import { daysFromCivil, isValidDate, yearOf } from '../../../core/values/calendar.js';
import { MICROS_PER_SECOND } from '../../../core/values/values.js';
import type { Language } from './languages.js';
import {
  type NamePiece,
  type NumberPiece,
  type OffsetPiece,
  PARTS,
  type PartName,
  type TemplatePiece,
} from './pieces.js';

/** Why a text is not a date. It is no Error, since a caller that gives NULL for it should not pay for a stack. */
export interface Mismatch {
  readonly reason: string;
  readonly sqlState: '22007' | '22008';
}

type Found = Partial<Record<PartName, number>>;

const SPACES = /\s*/y;
const SEPARATOR = /[^\p{L}\p{N}]/u;
const OFFSET = /Z|([+-])(\d\d?)(?::?([0-5]\d))?/y;
const OFFSET_HOURS = /([+-]?)(\d\d?)/y;
const OFFSET_MINUTES = /[0-5]\d/y;
const MAX_OFFSET_HOURS = 15;

/** Takes a template's pieces from a text, in turn. Each method says whether its piece was there. */
class Scanner {
  readonly found: Found = {};
  offsetMinutes: number | undefined;
  at = 0;
  private isWest = false;

  constructor(
    private readonly text: string,
    private readonly language: Language,
  ) {}

  /** Says whether any text is left. */
  skipSpaces(): boolean {
    if (this.text.charCodeAt(this.at) <= 0x20) this.match(SPACES);
    return this.at < this.text.length;
  }

  take(piece: TemplatePiece, next: TemplatePiece | undefined): boolean {
    if (piece.kind === 'text') return this.takeText(piece.text, next);
    this.skipSpaces();
    if (piece.kind === 'number') return this.takeNumber(piece, next);
    return piece.kind === 'name' ? this.takeName(piece) : this.takeOffset(piece);
  }

  private match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text);
    if (match) this.at = pattern.lastIndex;
    return match;
  }

  private takeText(wanted: string, next: TemplatePiece | undefined): boolean {
    for (const character of wanted) {
      if (this.language.isLenient && character !== ' ' && SEPARATOR.test(character)) this.skipSpaces();
      const given = this.text[this.at] ?? '';
      if (character === ' ' && !this.language.isLenient) {
        if (!this.match(SPACES)?.[0] && wanted.length === 1) return false;
      } else if (this.text.startsWith(character, this.at)) this.at += character.length;
      else if (!this.language.isLenient) return false;
      else if (next?.kind === 'offset' && '+-'.includes(given)) break;
      else if (SEPARATOR.test(given) || !SEPARATOR.test(character)) this.at++;
    }
    return true;
  }

  private takeNumber({ part, digits }: NumberPiece, next: TemplatePiece | undefined): boolean {
    const start = this.at;
    // A lenient reading ignores what is left over, so it must not leave a number's last digits.
    const end = this.language.isLenient && next?.kind !== 'number' ? this.text.length : start + digits;
    let value = 0;
    for (; this.at < end; this.at++) {
      const digit = this.text.charCodeAt(this.at) - 0x30;
      if (!(digit >= 0 && digit <= 9)) break;
      value = value * 10 + digit;
    }
    const isFraction = part === 'millisecond' || part === 'microsecond';
    this.found[part] = isFraction ? value * 10 ** Math.max(digits - (this.at - start), 0) : value;
    return this.at > start;
  }

  private takeName({ part, names }: NamePiece): boolean {
    return names.some((padded, place) => {
      const name = padded.trimEnd().toLowerCase();
      if (this.text.slice(this.at, this.at + name.length).toLowerCase() !== name) return false;
      this.found[part] = place + 1;
      this.at += name.length;
      return true;
    });
  }

  private takeOffset({ shows }: OffsetPiece): boolean {
    const match = this.match(shows === 'all' ? OFFSET : shows === 'hours' ? OFFSET_HOURS : OFFSET_MINUTES);
    if (!match) return false;
    const [whole, sign, hours = 0, minutes = shows === 'minutes' ? whole : 0] = match;
    this.isWest ||= sign === '-';
    this.offsetMinutes = (this.offsetMinutes ?? 0) + (this.isWest ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
    return Number(hours) <= MAX_OFFSET_HOURS;
  }
}

/** The first day from `days` on that is this weekday, where Sunday is 0 or 7. */
function nextWeekday(days: number, weekday: number): number {
  return days + ((weekday + 7 - PARTS.weekdayFrom0.read(days, 0)) % 7);
}

function yearIn({ year, isoYear, shortYear }: Found, { firstShortYear, defaultYear }: Language): number {
  if (shortYear === undefined) return year ?? isoYear ?? defaultYear;
  return shortYear >= 100 ? shortYear : firstShortYear + ((shortYear + 100 - (firstShortYear % 100)) % 100);
}

/** A day of the month counts before a day of the year, and that before a week. */
function dayIn(found: Found, language: Language): number | undefined {
  const year = yearIn(found, language);
  const { month = 1, day, dayOfYear, weekOfYear, isoWeek, sundayWeek, mondayWeek } = found;
  if (!isValidDate(year, month, day ?? 1)) return undefined;
  if (day !== undefined) return daysFromCivil(year, month, day);
  const newYear = daysFromCivil(year, 1, 1);
  const inYear = (days: number): number | undefined => (yearOf(days) === year ? days : undefined);
  if (dayOfYear !== undefined) return inYear(newYear + dayOfYear - 1);
  if (weekOfYear !== undefined) return inYear(newYear + (weekOfYear - 1) * 7);
  const week = isoWeek ?? sundayWeek ?? mondayWeek ?? (found.isoYear === undefined ? undefined : 1);
  if (week === undefined) return daysFromCivil(year, month, 1);
  const isIso = sundayWeek === undefined && mondayWeek === undefined;
  const firstWeekday = sundayWeek === undefined ? 1 : 0;
  const weekday = found.isoWeekday ?? found.weekdayFrom0 ?? (found.weekdayFrom1 ?? firstWeekday + 1) - 1;
  if (week > 53 || week < Number(isIso) || weekday > 7) return undefined;
  // ISO's first week is the one that has the 4th of January.
  return nextWeekday(nextWeekday(isIso ? newYear - 3 : newYear, firstWeekday) + (week - 1) * 7, weekday);
}

function timeIn(
  { hour, hour12, half, minute = 0, second = 0, ...fraction }: Found,
  { twelveIsNoon }: Language,
): number | undefined {
  const onDial = hour12 ?? (half === undefined ? undefined : hour);
  if (onDial !== undefined && (onDial < 1 || onDial > 12)) return undefined;
  const isAfterNoon = half === undefined ? twelveIsNoon && onDial === 12 : half === 2;
  const hours = onDial === undefined ? (hour ?? 0) : (onDial % 12) + (isAfterNoon ? 12 : 0);
  const micros = (fraction.millisecond ?? 0) * 1000 + (fraction.microsecond ?? 0);
  if (hours > 23 || minute > 59 || second > 59 || micros >= MICROS_PER_SECOND) return undefined;
  return ((hours * 60 + minute) * 60 + second) * MICROS_PER_SECOND + micros;
}

export function readDate(text: string, pieces: readonly TemplatePiece[], language: Language): Moment | Mismatch {
  const scanner = new Scanner(text, language);
  const mismatchAt = (at: number): Mismatch => ({
    reason: at < text.length ? `${quoteForMessage(text.slice(at))} does not fit` : 'it ends too soon',
    sqlState: '22007',
  });
  if (!scanner.skipSpaces()) return mismatchAt(text.length);
  for (const [place, piece] of pieces.entries()) {
    const { at } = scanner;
    if (language.isLenient && at >= text.length) break;
    if (!scanner.take(piece, pieces[place + 1])) return mismatchAt(at);
  }
  if (!language.isLenient && scanner.skipSpaces()) return mismatchAt(scanner.at);
  const [days, micros] = [dayIn(scanner.found, language), timeIn(scanner.found, language)];
  if (days !== undefined && micros !== undefined && isValidDate(yearOf(days), 1, 1))
    return { days, micros, offsetMinutes: scanner.offsetMinutes };
  return { reason: `there is no such ${micros === undefined ? 'time' : 'date'}`, sqlState: '22008' };
}
