import { BitloomError } from '../errors.js';
import { jsonKind } from '../json/scan.js';
import { truncateText } from '../text/characters.js';
import { type Numeral, parseNumeral, SAFE_DIGITS, scaleNumeral, shortestReal } from '../text/numbers.js';
import { decodeArray, encodeArray, lowerBound } from './array-values.js';
import { splitTimestamp } from './calendar.js';
import { packInterval, unpackInterval } from './interval-values.js';
import { divideExact, type Rounding } from './rounding.js';
import { formatValue, parseValue } from './text-values.js';
import { type TimeZone, UTC } from './time-zones.js';
import {
  arrayOf,
  catalogTypeName,
  type DecimalType,
  DOUBLE,
  decimal,
  INTEGER_BITS,
  type IntegerKind,
  isFloat,
  isInteger,
  isNumeric,
  MAX_DECIMAL_PRECISION,
  REAL,
  type SqlType,
  sameType,
  scaleOf,
  TEXT,
  TIMESTAMP,
  typeName,
  unmarked,
} from './types.js';
import { type Exact, exact, MICROS_PER_DAY, multiplyExact, powerOfTen, type Scalar, typeBounds } from './values.js';

export type Caster = (value: Scalar) => Scalar;

const INTEGER_DIGITS: Readonly<Record<IntegerKind, number>> = {
  tinyint: 3,
  smallint: 5,
  int: 10,
  bigint: 19,
  largeint: MAX_DECIMAL_PRECISION,
};

/** The DECIMAL that an integer or decimal type becomes when it meets one. */
export function asDecimal(type: SqlType): DecimalType {
  return isInteger(type) ? decimal(INTEGER_DIGITS[type.kind], 0) : (type as DecimalType);
}

/** Whether its values are points in time. */
export function isTemporal({ kind }: SqlType): boolean {
  return kind === 'date' || kind === 'timestamp' || kind === 'timestamptz';
}

/** The type that values of both become in CASE, COALESCE or UNION, if there is one. */
export function commonType(a: SqlType, b: SqlType): SqlType | undefined {
  if (sameType(a, b)) return catalogTypeName(a) === catalogTypeName(b) ? a : unmarked(a);
  if (a.kind === 'text' && b.kind === 'text') return TEXT;
  if (a.kind === 'array' && b.kind === 'array') {
    const element = commonType(a.element, b.element);
    return element && arrayOf(element);
  }
  if (isTemporal(a) && isTemporal(b)) return a.kind === 'timestamptz' || b.kind === 'date' ? a : b;
  if (!isNumeric(a) || !isNumeric(b)) return undefined;
  if (isFloat(a) || isFloat(b)) return a.kind === 'double' || b.kind === 'double' ? DOUBLE : REAL;
  if (isInteger(a) && isInteger(b)) return INTEGER_BITS[a.kind] > INTEGER_BITS[b.kind] ? unmarked(a) : unmarked(b);
  const [x, y] = [asDecimal(a), asDecimal(b)];
  const scale = Math.max(x.scale, y.scale);
  const wholeDigits = Math.max(x.precision - x.scale, y.precision - y.scale);
  return decimal(Math.min(wholeDigits + scale, MAX_DECIMAL_PRECISION), scale);
}

/** Whether an explicit CAST exists. */
export function canCast(from: SqlType, to: SqlType): boolean {
  if (from.kind === 'text' || to.kind === 'text' || commonType(from, to)) return true;
  if (from.kind === 'array' && to.kind === 'array') return canCast(from.element, to.element);
  if (from.kind === 'json') return to.kind === 'boolean' || isNumeric(to);
  if (to.kind === 'time') return from.kind === 'interval' || from.kind.startsWith('timestamp');
  if (to.kind === 'interval') return from.kind === 'time';
  return (from.kind === 'boolean' && isInteger(to)) || (isInteger(from) && to.kind === 'boolean');
}

/**
 * PostgreSQL's explicit CAST, so text is cut to the length of its target. A value that does not fit throws 'data'.
 * A TIMESTAMPTZ is read and shown in `zone`.
 */
export function caster(from: SqlType, to: SqlType, zone = UTC): Caster {
  if (!canCast(from, to)) throw new BitloomError('invalid', `cannot cast ${typeName(from)} to ${typeName(to)}`);
  if (sameType(from, to)) return (value) => value;
  if (to.kind === 'text') {
    const { maxLength = Number.POSITIVE_INFINITY } = to;
    return (value) => truncateText(formatValue(value, from, zone), maxLength);
  }
  if (from.kind === 'text') return (value) => parseValue(value as string, to, zone);
  if (from.kind === 'array' && to.kind === 'array')
    return elementsCaster(from.element, to.element, caster(from.element, to.element, zone));
  if (from.kind === 'json') return fromJson(to);
  if (to.kind === 'boolean') return (value) => Number(value !== 0);
  if (isTemporal(to) || to.kind === 'time' || to.kind === 'interval') return timeCaster(from, to, zone) as Caster;
  if (isFloat(to)) return toFloat(from, to);
  const checked = rangeCheck(to);
  if (!isFloat(from)) return (value) => checked(rescale(value as Exact, scaleOf(from), scaleOf(to)));
  return (value) => {
    if (!Number.isFinite(value)) throw outOfRange(to);
    return isInteger(to)
      ? checked(exact(BigInt(roundToEven(value as number))))
      : floatToDecimal(value as number, from, to);
  };
}

function timeCaster(from: SqlType, to: SqlType, zone: TimeZone): (value: Exact) => Exact {
  const checked = rangeCheck(TIMESTAMP);
  if (from.kind === 'timestamptz') {
    const fromLocal = timeCaster(TIMESTAMP, to, zone);
    return (instant) => fromLocal(checked(zone.toLocal(instant)));
  }
  if (to.kind === 'timestamptz') {
    const toLocal = timeCaster(from, TIMESTAMP, zone);
    return (value) => checked(zone.toInstant(toLocal(value)));
  }
  if (to.kind === 'interval') return (micros) => packInterval({ months: 0, days: 0, micros });
  if (from.kind === 'interval') return (interval) => splitTimestamp(unpackInterval(interval).micros).micros;
  if (from.kind === 'date') return (days) => multiplyExact(days, MICROS_PER_DAY);
  if (to.kind === 'date') return (micros) => divideExact(micros, MICROS_PER_DAY, 'floor');
  return to.kind === 'time' ? (micros) => splitTimestamp(micros).micros : (micros) => micros;
}

/** Only a JSON number becomes a number, and only a JSON boolean a boolean. */
function fromJson(to: SqlType): Caster {
  const kind = to.kind === 'boolean' ? 'boolean' : 'number';
  const checked = isInteger(to) ? rangeCheck(to) : undefined;
  return (value) => {
    const json = value as string;
    if (jsonKind(json) !== kind)
      throw new BitloomError('data', `cannot cast a JSON ${jsonKind(json)} to ${typeName(to)}`, { sqlState: '22023' });
    if (!checked) return parseValue(json, to);
    return checked(scaleNumeral(parseNumeral(json) as Numeral, 0) ?? Number.POSITIVE_INFINITY);
  };
}

/** Casts an array, by casting each of its elements with `cast`. */
export function elementsCaster(from: SqlType, to: SqlType, cast: Caster): Caster {
  return (array) => {
    const elements = decodeArray(array as string, from).map((value) => (value === null ? null : cast(value)));
    return encodeArray(elements, to, lowerBound(array as string));
  };
}

export function outOfRange(type: SqlType): BitloomError {
  return new BitloomError('data', `value is out of range for ${typeName(type)}`, { sqlState: '22003' });
}

/** A step of a sum of floats, which is infinite only if one of its terms is. */
export function addFloats(a: number, b: number): number {
  const sum = a + b;
  if (Math.abs(sum) === Infinity && Number.isFinite(a) && Number.isFinite(b)) throw outOfRange(DOUBLE);
  return sum;
}

/** Passes on the values that an exact type can hold, and throws for the rest. */
export function rangeCheck(type: SqlType): (value: Exact) => Exact {
  const { min, max } = typeBounds(type);
  return (value) => {
    if (!(value >= min && value <= max)) throw outOfRange(type);
    return value;
  };
}

/** Moves an unscaled decimal from one scale to another. */
export function rescale(value: Exact, from: number, to: number, rounding: Rounding = 'nearest'): Exact {
  if (to >= from) return multiplyExact(value, powerOfTen(to - from));
  return divideExact(value, powerOfTen(from - to), rounding);
}

/** How PostgreSQL rounds floats: halves go to the even neighbour. */
export function roundToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

function toFloat(from: SqlType, to: SqlType): Caster {
  const scale = scaleOf(from);
  const divisor = Number(powerOfTen(scale));
  // Dividing rounds once only while both sides are held exactly.
  const toDouble = (value: Scalar): number =>
    typeof value === 'number' && scale <= SAFE_DIGITS ? value / divisor : Number(`${value}e-${scale}`);
  if (to.kind === 'double') return toDouble;
  return (value) => {
    const double = toDouble(value);
    const real = Math.fround(double);
    if (Number.isFinite(double) && (!Number.isFinite(real) || (real === 0 && double !== 0))) throw outOfRange(to);
    return real;
  };
}

function floatToDecimal(value: number, from: SqlType, to: SqlType): Exact {
  return rangeCheck(to)(roundAsPrinted(from.kind === 'real' ? shortestReal(value) : value, scaleOf(to), 'nearest'));
}

/** A decimal of up to 15 digits is the printed form of the double nearest to it. This leaves room for a final 5. */
const MAX_SHORT_ROUNDING = 1e14;

/**
 * A finite double as an unscaled decimal with that many places. It goes by the digits that the double is printed with,
 * so 2.675 rounds up although it is held as 2.67499...
 */
export function roundAsPrinted(value: number, places: number, rounding: Rounding): Exact {
  const size = Math.abs(value);
  const unit = places >= 0 && places <= SAFE_DIGITS ? (powerOfTen(places) as number) : Number.NaN;
  if (size * unit < MAX_SHORT_ROUNDING && (rounding === 'nearest' || rounding === 'truncate')) {
    // One division gives the double nearest to a short decimal. Comparing with that spares spelling any digits.
    const near = Math.round(size * unit);
    const whole = near / unit > size ? near - 1 : near;
    const rounded = rounding === 'nearest' && size >= (whole + 0.5) / unit ? whole + 1 : whole;
    return value < 0 ? 0 - rounded : rounded;
  }
  const { digits, scale } = printedDigits(value);
  return rescale(digits, scale, places, rounding);
}

/** The shortest decimal that stands for a finite double. Its scale may be negative. */
export function printedDigits(value: number): { digits: Exact; scale: number } {
  const [mantissa, exponent] = value.toExponential().split('e');
  const [whole, fraction = ''] = mantissa.split('.');
  return { digits: exact(BigInt(whole + fraction)), scale: fraction.length - Number(exponent) };
}
