import { type Exact, exact } from '../values/values.js';

/** A number as written: `digits` times ten to the power of `-scale`. */
export interface Numeral {
  readonly negative: boolean;
  /** Without leading zeros, so empty for zero. */
  readonly digits: string;
  readonly scale: number;
}

const NUMERAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;
const NON_FINITE = /^(?:nan|([+-]?)inf(?:inity)?)$/i;

/** Up to this many digits, a whole number is a safe integer. */
export const SAFE_DIGITS = 15;

/** No type holds more digits than a 128-bit integer has. */
const MAX_DIGITS = 39;

export function parseNumeral(text: string): Numeral | undefined {
  const match = NUMERAL.exec(text);
  if (!match) return undefined;
  const [, sign, whole, fraction = '', exponent = '0'] = match;
  const digits = (whole + fraction).replace(/^0+/, '');
  return { negative: sign === '-', digits, scale: fraction.length - Number(exponent) };
}

/** The unscaled value at `scale`, rounded half away from zero. Undefined if it is too large for every type. */
export function scaleNumeral(numeral: Numeral, scale: number): Exact | undefined {
  const { digits } = numeral;
  const length = digits.length + scale - numeral.scale;
  if (digits === '' || length < 0) return 0;
  if (length > MAX_DIGITS) return undefined;
  const kept = digits.slice(0, length).padEnd(length, '0');
  const carry = length < digits.length && digits[length] >= '5' ? 1 : 0;
  const magnitude = length <= SAFE_DIGITS ? Number(kept) + carry : exact(BigInt(kept) + BigInt(carry));
  return numeral.negative && magnitude !== 0 ? -magnitude : magnitude;
}

/** NaN or an infinity, in any of PostgreSQL's spellings. */
export function parseNonFinite(text: string): number | undefined {
  const match = NON_FINITE.exec(text);
  if (!match) return undefined;
  if (match[1] === undefined) return Number.NaN;
  return match[1] === '-' ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
}

export function formatDecimal(unscaled: Exact, scale: number): string {
  if (scale === 0) return String(unscaled);
  const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** The double with the fewest digits that stands for a 32-bit float: 0.1, not 0.10000000149011612. */
export function shortestReal(value: number): number {
  if (value === 0) return value;
  for (let precision = 6; precision < 9; precision++) {
    const candidate = Number(value.toPrecision(precision));
    if (Math.fround(candidate) === value) return candidate;
  }
  return Number(value.toPrecision(9));
}

/** The fewest digits that read back exactly. As in PostgreSQL, values from `plainBelow` on take an exponent. */
export function formatFloat(value: number, plainBelow: number): string {
  const magnitude = Math.abs(value);
  if (magnitude === 0) return Object.is(value, -0) ? '-0' : '0';
  if (magnitude >= 1e-4 && magnitude < plainBelow) return String(value);
  return value.toExponential().replace(/(?<=e[+-])(?=\d$)/, '0');
}
