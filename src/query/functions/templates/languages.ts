// The three languages of date templates: PostgreSQL's, C's as DuckDB has it, and MySQL's as Doris has it.
import { BitloomError } from '../../../core/errors.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import type { Value } from '../../../core/values/values.js';
import { abbreviated, HALF, MONTH, number, respelled, type TemplatePiece, WEEKDAY } from './pieces.js';

export interface Language {
  pieces(template: string): TemplatePiece[];
  /** In reading, any separator stands for any other, and the text may end early or go on. */
  readonly isLenient: boolean;
  /** A year of two digits is read as the first from this one on that ends in them. */
  readonly firstShortYear: number;
  /** The year of a date that is read with none. */
  readonly defaultYear: number;
  /** How the 12 of a 12-hour clock is read with no AM or PM. */
  readonly twelveIsNoon?: boolean;
}

/** Undefined unless the template is a constant with no fault. A fault is reported when a row reaches it. */
export function knownPieces(language: Language, template: Value | undefined): TemplatePiece[] | undefined {
  try {
    return typeof template === 'string' ? language.pieces(template) : undefined;
  } catch (error) {
    if (error instanceof BitloomError) return undefined;
    throw error;
  }
}

const MAX_TEMPLATE_LENGTH = 10_000;

export function checkTemplateLength(template: string): void {
  if (template.length > MAX_TEMPLATE_LENGTH)
    throw new BitloomError('limit', `a template can have at most ${MAX_TEMPLATE_LENGTH} characters`);
}

export function unsupportedPattern(pattern: string): BitloomError {
  return new BitloomError('unsupported', `the pattern ${quoteForMessage(pattern)} is not supported in a template`);
}

function tokensOf(template: string, token: RegExp): RegExpMatchArray[] {
  checkTemplateLength(template);
  return [...template.matchAll(token)];
}

const POSTGRES_PATTERNS: Readonly<Record<string, TemplatePiece>> = {
  YYYY: number('year', 4),
  YY: number('shortYear', 2),
  IYYY: number('isoYear', 4),
  Q: number('quarter', 1),
  MM: number('month', 2),
  IW: number('isoWeek', 2),
  WW: number('weekOfYear', 2),
  DDD: number('dayOfYear', 3),
  DD: number('day', 2),
  ID: number('isoWeekday', 1),
  D: number('weekdayFrom1', 1),
  HH24: number('hour', 2),
  HH12: number('hour12', 2),
  HH: number('hour12', 2),
  MI: number('minute', 2),
  SS: number('second', 2),
  MS: number('millisecond', 3),
  US: number('microsecond', 6),
  MONTH,
  MON: abbreviated(MONTH),
  DAY: WEEKDAY,
  DY: abbreviated(WEEKDAY),
  AM: HALF,
  PM: HALF,
  OF: { kind: 'offset', shows: 'all' },
  TZH: { kind: 'offset', shows: 'hours' },
  TZM: { kind: 'offset', shows: 'minutes' },
};

/** PostgreSQL's other patterns. They are refused, since copying them out as text would be a wrong answer. */
const UNSUPPORTED = 'SSSS IDDD YYY IYY IY Y,YYY Y I W CC J RM BC AD TZ TH TM FX FF'.split(' ');

const LONGEST_FIRST = [...Object.keys(POSTGRES_PATTERNS), ...UNSUPPORTED].sort((a, b) => b.length - a.length);
const POSTGRES_TOKEN = new RegExp(`"([^"]*)"?|(FM)?(${LONGEST_FIRST.join('|')})|.`, 'gis');

function postgresPiece([token, quoted, unpadded, spelling]: RegExpMatchArray): TemplatePiece {
  if (spelling === undefined) return { kind: 'text', text: quoted ?? token };
  const pattern = spelling.toUpperCase();
  const piece = POSTGRES_PATTERNS[pattern];
  if (!piece || (piece.kind === 'offset' && unpadded)) throw unsupportedPattern(pattern);
  if (piece.kind === 'number' && unpadded) return { ...piece, fill: '' };
  if (piece.kind !== 'name') return piece;
  const width = unpadded ? 0 : Math.max(...piece.names.map((name) => name.length));
  return respelled(piece, (name) =>
    (spelling === pattern ? name.toUpperCase() : spelling[0] === pattern[0] ? name : name.toLowerCase()).padEnd(width),
  );
}

export const POSTGRES: Language = {
  pieces: (template) => tokensOf(template, POSTGRES_TOKEN).map(postgresPiece),
  isLenient: true,
  firstShortYear: 1970,
  defaultYear: 1,
};

/** By what follows the `%`. A string is a template that the specifier is short for. */
type Specifiers = Readonly<Record<string, TemplatePiece | string>>;

function percentPieces(template: string, specifiers: Specifiers): TemplatePiece[] {
  return tokensOf(template, /%(-?.?)|[^%]+/gs).flatMap(([text, name]): TemplatePiece | TemplatePiece[] => {
    if (name === undefined) return { kind: 'text', text };
    const meaning = specifiers[name];
    if (!meaning) throw unsupportedPattern(text);
    return typeof meaning === 'string' ? percentPieces(meaning, specifiers) : meaning;
  });
}

const SHARED_SPECIFIERS: Specifiers = {
  '%': { kind: 'text', text: '%' },
  a: abbreviated(WEEKDAY),
  b: abbreviated(MONTH),
  d: number('day', 2),
  f: number('microsecond', 6),
  H: number('hour', 2),
  I: number('hour12', 2),
  j: number('dayOfYear', 3),
  m: number('month', 2),
  p: HALF,
  S: number('second', 2),
  U: number('sundayWeek', 2),
  w: number('weekdayFrom0', 1),
  Y: number('year', 4),
  y: number('shortYear', 2),
};

const PADDED_C_SPECIFIERS: Specifiers = {
  ...SHARED_SPECIFIERS,
  A: WEEKDAY,
  B: MONTH,
  c: '%x %X',
  e: number('day', 2, ' '),
  F: '%x',
  G: number('isoYear', 4),
  g: number('millisecond', 3),
  h: '%b',
  M: number('minute', 2),
  T: '%X',
  u: number('isoWeekday', 1),
  V: number('isoWeek', 2),
  W: number('mondayWeek', 2),
  X: '%H:%M:%S',
  x: '%Y-%m-%d',
  z: { kind: 'offset', shows: 'all' },
};

const C_SPECIFIERS: Specifiers = Object.fromEntries(
  Object.entries(PADDED_C_SPECIFIERS).flatMap(([name, meaning]) => {
    const isNumber = typeof meaning !== 'string' && meaning.kind === 'number';
    return [[name, meaning], ...(isNumber ? [[`-${name}`, { ...meaning, fill: '' }]] : [])];
  }),
);

export const C: Language = {
  pieces: (template) => percentPieces(template, C_SPECIFIERS),
  isLenient: false,
  firstShortYear: 1969,
  defaultYear: 1900,
  twelveIsNoon: true,
};

const MYSQL_SPECIFIERS: Specifiers = {
  ...SHARED_SPECIFIERS,
  c: number('month', 2, ''),
  e: number('day', 2, ''),
  h: '%I',
  i: number('minute', 2),
  k: number('hour', 2, ''),
  l: number('hour12', 2, ''),
  M: MONTH,
  r: '%I:%i:%S %p',
  s: '%S',
  T: '%H:%i:%S',
  v: number('isoWeek', 2),
  W: WEEKDAY,
  x: number('isoYear', 4),
};

/** Doris also takes these three of Java's templates. */
const JAVA_TEMPLATES = new Map([
  ['yyyyMMdd', '%Y%m%d'],
  ['yyyy-MM-dd', '%Y-%m-%d'],
  ['yyyy-MM-dd HH:mm:ss', '%Y-%m-%d %T'],
]);

export const MYSQL: Language = {
  pieces: (template) => percentPieces(JAVA_TEMPLATES.get(template) ?? template, MYSQL_SPECIFIERS),
  isLenient: false,
  firstShortYear: 1970,
  defaultYear: 1,
};
