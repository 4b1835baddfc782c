// PostgreSQL's plain NUMERIC keeps every digit, but a column here has one scale, which is chosen before any row is read.
// So a cast of text, JSON or a float to plain NUMERIC refuses a value that its scale would round.
import { BitloomError } from '../../core/errors.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { type Numeral, parseNumeral, scaleNumeral } from '../../core/text/numbers.js';
import { type Caster, caster, elementsCaster, rangeCheck } from '../../core/values/cast.js';
import { formatValue } from '../../core/values/text-values.js';
import { arrayOf, isFloat, type SqlType, scaleOf, TEXT } from '../../core/values/types.js';
import type { Exact, Scalar, Value } from '../../core/values/values.js';
import { type FunctionTable, type Implementation, nullIfBadData, type ScalarFunction } from './function.js';

/** The significant digits that PostgreSQL takes from a float. Any after those are the error of binary arithmetic. */
const TRUSTED_DIGITS = { real: 6, double: 15 };

/** The digits that a cast to plain NUMERIC must keep, without trailing zeros. Undefined if the value is no number. */
export function significantDigits(value: Scalar, from: SqlType): Numeral | undefined {
  const text = isFloat(from)
    ? (value as number).toPrecision(TRUSTED_DIGITS[from.kind as 'real' | 'double'])
    : (value as string).trim();
  const numeral = parseNumeral(text);
  if (!numeral) return undefined;
  let length = numeral.digits.length;
  while (numeral.digits[length - 1] === '0') length--;
  const scale = length === 0 ? 0 : numeral.scale - (numeral.digits.length - length);
  return { ...numeral, digits: numeral.digits.slice(0, length), scale };
}

/**
 * Cuts a number to `scale` places, so that rounding the result to fewer places gives what rounding the whole number would.
 * For that, the cut number must look neither exact nor like a tie, so a last digit of 0 or 5 is raised by one.
 */
function cutForRounding({ negative, digits, scale: places }: Numeral, scale: number): Exact {
  const kept = digits.slice(0, Math.max(digits.length - (places - scale), 0)) || '0';
  const inexact = kept.replace(/[05]$/, (last) => (last === '0' ? '1' : '6'));
  return scaleNumeral({ negative, digits: inexact, scale }, scale) as Exact;
}

/** A cast to plain NUMERIC, or to an array of it. With `isRoundedNext`, its result is only rounded to fewer places. */
function numericCaster(from: SqlType, to: SqlType, isRoundedNext: boolean): Caster {
  if (to.kind === 'array') {
    const source = from.kind === 'array' ? from : arrayOf(TEXT);
    const asArray = caster(from, source);
    const castElements = elementsCaster(source.element, to.element, numericCaster(source.element, to.element, false));
    return (value) => castElements(asArray(value));
  }
  const [cast, checked, scale] = [caster(from, to), rangeCheck(to), scaleOf(to)];
  const unit = 10 ** scale;
  return (value) => {
    const rounded = cast(value);
    // Arithmetic shows that most floats fit, far sooner than spelling their digits would.
    if (typeof value === 'number' && Math.round(value * unit) / unit === value) return rounded;
    const numeral = significantDigits(value, from);
    if (!numeral || numeral.scale <= scale) return rounded;
    if (isRoundedNext) return checked(cutForRounding(numeral, scale));
    const message =
      `${quoteForMessage(formatValue(value, from))} has more than the ${scale} decimal places that a cast to plain ` +
      `NUMERIC can keep here; cast to DECIMAL(38,s) with the places that you want, or to DOUBLE`;
    throw new BitloomError('limit', message, { sqlState: '22003' });
  };
}

/** Takes the value, and a constant for `isRoundedNext`. The binder states the result's type. */
function castToNumeric(orNull: boolean): ScalarFunction {
  return {
    resolve: () => undefined,
    acceptsNull: true,
    implement([from], to): Implementation {
      const casters = [numericCaster(from, to, false), numericCaster(from, to, true)];
      const cast = (value: Value, isRoundedNext: Value): Value =>
        value === null ? null : casters[isRoundedNext as number](value);
      return orNull ? nullIfBadData(cast) : cast;
    },
  };
}

export const NUMERIC_CASTS: FunctionTable = {
  'numeric.cast': castToNumeric(false),
  'numeric.try_cast': castToNumeric(true),
};

export function isNumericCast(name: string): boolean {
  return Object.hasOwn(NUMERIC_CASTS, name);
}
