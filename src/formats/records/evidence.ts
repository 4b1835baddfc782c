// What a column's values have shown about its type and spelling. Evidence only ever grows, and merges in any order.
import { instantOf, parseMoment } from '../../core/text/dates.js';
import { type Numeral, parseNumeral, SAFE_DIGITS, scaleNumeral } from '../../core/text/numbers.js';
import { BIGINT, LARGEINT, type SqlType, TIMESTAMP } from '../../core/values/types.js';
import { type Exact, fitsType } from '../../core/values/values.js';
import { plainNumber, splitUnit } from './spellings.js';

/** Ways to read a field, as bits. */
export const Reading = { boolean: 1, point: 2, comma: 4, mdy: 8, dmy: 16 } as const;
export const NUMBER_READINGS = Reading.point | Reading.comma;
export const DATE_READINGS = Reading.mdy | Reading.dmy;
export const ALL_READINGS = Reading.boolean | NUMBER_READINGS | DATE_READINGS;

/** Things that at least one value had, as bits. */
export const Trait = {
  value: 1,
  saidTrue: 2,
  saidFalse: 4,
  /** A boolean other than 'true' or 'false'. */
  shortBoolean: 8,
  time: 16,
  /** An offset from UTC other than zero. */
  zoneOffset: 32,
  /** An exponent with a point or a sign, NaN or an infinity. */
  floating: 64,
  nonFinite: 128,
  pastDouble: 256,
  pastBigint: 512,
  pastLargeint: 1024,
  /** An exponent as in 7E2, which is as likely part of a code. */
  bareExponent: 2048,
  /** The pair of words that a boolean is from. */
  trueOrFalse: 4096,
  yesOrNo: 8192,
  /** A trait of the whole column: most of its first values have fractions, so they are numbers and not codes. */
  mostlyFractions: 16384,
  /** Any offset, or a name for UTC. */
  zone: 32768,
} as const;

/** The digits that the column's numbers need, if they are read with one decimal mark. */
export interface NumberShape {
  readonly wholeDigits: number;
  readonly scale: number;
}

/** A value to show the user, and its line. */
export interface Example {
  readonly text: string;
  readonly line: number;
  readonly file?: string;
}

export interface Evidence {
  /** Those that every value so far allows. */
  readonly readings: number;
  readonly traits: number;
  /** Bits of `Shape`. Gathered only where the type is inferred. */
  readonly shapes: number;
  readonly point: NumberShape;
  readonly comma: NumberShape;
  /** The first value that two readings give different meanings. */
  readonly doubt?: Example;
  /** The first number such as 1.500 that its file gives too little reason to read with a decimal point. */
  readonly pointDoubt?: Example;
  /** The same for a decimal comma. */
  readonly commaDoubt?: Example;
  /** The first number with a currency or percent sign. One with another sign is no number. */
  readonly unit?: Example & { readonly sign: string };
  /** The value that ruled out the last reading, after others had fitted it. */
  readonly stray?: Example;
}

const NO_DIGITS: NumberShape = { wholeDigits: 0, scale: 0 };

export function noEvidence(readings: number): Evidence {
  return { readings, traits: 0, shapes: 0, point: NO_DIGITS, comma: NO_DIGITS };
}

/** Returns `a` itself if `b` adds nothing to it. */
export function mergeEvidence(a: Evidence, b: Evidence): Evidence {
  const shapes = a.shapes | b.shapes;
  if (a.readings === 0) return shapes === a.shapes ? a : { ...a, shapes };
  if (unitsDiffer(a, b)) return { ...a, shapes, readings: 0, stray: b.unit };
  const readings = a.readings & b.readings;
  const traits = a.traits | b.traits;
  const point = mergeShapes(a.point, b.point);
  const comma = mergeShapes(a.comma, b.comma);
  const doubt = a.doubt ?? b.doubt;
  const pointDoubt = a.pointDoubt ?? b.pointDoubt;
  const commaDoubt = a.commaDoubt ?? b.commaDoubt;
  const unit = a.unit ?? b.unit;
  const same = readings === a.readings && traits === a.traits && point === a.point && comma === a.comma;
  const sameDoubts = doubt === a.doubt && pointDoubt === a.pointDoubt && commaDoubt === a.commaDoubt;
  return same && sameDoubts && unit === a.unit && shapes === a.shapes
    ? a
    : { readings, traits, shapes, point, comma, doubt, pointDoubt, commaDoubt, unit, stray: b.stray };
}

/** Whether the one value that was examined has decimals, or is written as only a float is. */
export function showsFraction({ traits, point, comma }: Evidence): boolean {
  return (traits & Trait.floating) !== 0 || point.scale > 0 || comma.scale > 0;
}

export function unitsDiffer(a: Evidence, b: Evidence): boolean {
  return a.unit !== undefined && b.unit !== undefined && a.unit.sign !== b.unit.sign;
}

function mergeShapes(a: NumberShape, b: NumberShape): NumberShape {
  if (b.wholeDigits <= a.wholeDigits && b.scale <= a.scale) return a;
  return { wholeDigits: Math.max(a.wholeDigits, b.wholeDigits), scale: Math.max(a.scale, b.scale) };
}

/**
 * What one trimmed value shows, trying only `readings`. With `lossless`, a reading is ruled out if it would drop
 * part of what was written, as a number would the zeros of 00501.
 */
export function examine(text: string, line: number, readings: number, lossless: boolean): Evidence {
  const found =
    (readings & NUMBER_READINGS ? examineNumber(text, line, readings, lossless) : undefined) ??
    (readings & DATE_READINGS ? examineDate(text, line, readings, lossless) : undefined) ??
    (readings & Reading.boolean ? examineBoolean(text) : undefined);
  return found ?? { ...noEvidence(0), traits: Trait.value };
}

function examineBoolean(text: string): Evidence | undefined {
  const match = /^(?:(true|yes|t|y)|false|no|f|n)$/i.exec(text);
  if (!match) return undefined;
  const pair = /^[tf]/i.test(text) ? Trait.trueOrFalse : Trait.yesOrNo;
  const traits = Trait.value | pair | (match[1] ? Trait.saidTrue : Trait.saidFalse);
  return { ...noEvidence(Reading.boolean), traits: traits | (text.length < 4 ? Trait.shortBoolean : 0) };
}

/** Leading zeros, or a telephone number's plus. */
const CODE = /^(?:[+-]?0\d|\+\d{7,}$)/;

/** Without decimals, (212) and 1999- are seldom negative numbers. */
const LABEL = /^\(?\d+[)-]$/;

/** An IPv4 address whose parts could pass for groups of thousands. */
const ADDRESS = /^\d{1,3}(?:\.(?:1\d\d|2[0-4]\d|25[0-5])){3}$/;

function examineNumber(text: string, line: number, readings: number, lossless: boolean): Evidence | undefined {
  const { number, unit } = splitUnit(text);
  const point = readings & Reading.point ? plainNumber(number, '.') : undefined;
  const comma = readings & Reading.comma ? plainNumber(number, ',') : undefined;
  const plain = point ?? comma;
  if (plain === undefined || (lossless && (CODE.test(plain) || LABEL.test(text) || ADDRESS.test(text))))
    return undefined;
  const numeral = parseNumeral(plain);
  const shape = shapeOf(numeral);
  const differs = comma !== undefined && comma !== plain;
  return {
    readings: (point === undefined ? 0 : Reading.point) | (comma === undefined ? 0 : Reading.comma),
    traits: Trait.value | numberTraits(plain, numeral),
    shapes: 0,
    point: shape,
    comma: differs ? shapeOf(parseNumeral(comma)) : shape,
    doubt: differs ? { text, line } : undefined,
    unit: unit === undefined ? undefined : { text, line, sign: unit },
  };
}

function shapeOf(numeral: Numeral | undefined): NumberShape {
  return numeral ? { wholeDigits: numeral.digits.length - numeral.scale, scale: numeral.scale } : NO_DIGITS;
}

function numberTraits(plain: string, numeral: Numeral | undefined): number {
  if (!numeral) return Trait.floating | Trait.nonFinite;
  let traits = /^\d+e\d+$/i.test(plain) ? Trait.bareExponent : /e/i.test(plain) ? Trait.floating : 0;
  if (traits === 0 && numeral.digits.length <= SAFE_DIGITS && numeral.scale <= SAFE_DIGITS) return 0;
  const whole = scaleNumeral(numeral, 0);
  if (!holds(BIGINT, whole)) traits |= Trait.pastBigint;
  if (!holds(LARGEINT, whole)) traits |= Trait.pastLargeint;
  return survivesDouble(Math.abs(Number(plain)), numeral) ? traits : traits | Trait.pastDouble;
}

function holds(type: SqlType, value: Exact | undefined): boolean {
  return value !== undefined && fitsType(value, type);
}

/** The most that `toPrecision` gives. */
const MAX_PRINTED_DIGITS = 100;

/** Whether the double, printed in its shortest form or to as many digits as were written, gives them back. */
function survivesDouble(value: number, numeral: Numeral): boolean {
  const digits = numeral.digits.replace(/(?<!0)0+$/, '');
  if (digits === '') return true;
  if (!Number.isFinite(value) || digits.length > MAX_PRINTED_DIGITS) return false;
  const printed = (decimals?: number): string => value.toExponential(decimals).replace(/\.|e.*/g, '');
  return printed() === digits || printed(digits.length - 1) === digits;
}

/** A version such as 1.2.10, a run of digits, or a fraction of a microsecond. */
const DOUBTFUL_DATE = /^\d\d?([.-])\d\d?\1\d\d(?!\d)|^\d{8}$|[.,]\d{6}0*[1-9]/;

function examineDate(text: string, line: number, readings: number, lossless: boolean): Evidence | undefined {
  const mdy = readings & Reading.mdy ? parseMoment(text, 'mdy') : undefined;
  const dmy = readings & Reading.dmy ? parseMoment(text, 'dmy') : undefined;
  const moment = mdy ?? dmy;
  if (!moment || (lossless && (DOUBTFUL_DATE.test(text) || !holds(TIMESTAMP, instantOf(moment))))) return undefined;
  const zone = (moment.offsetMinutes === undefined ? 0 : Trait.zone) | (moment.offsetMinutes ? Trait.zoneOffset : 0);
  return {
    ...noEvidence((mdy ? Reading.mdy : 0) | (dmy ? Reading.dmy : 0)),
    traits: Trait.value | (moment.micros === undefined ? 0 : Trait.time) | zone,
    doubt: mdy && dmy && mdy.days !== dmy.days ? { text, line } : undefined,
  };
}
