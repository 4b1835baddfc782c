import { BIGINT, INTEGER_BITS, type SqlType } from './types.js';

/** A whole number in canonical form: a number when it is a safe integer, else a bigint. So `===` and `<` both work. */
export type Exact = number | bigint;

/**
 * A value as the engine holds it. Floats are numbers. Text, JSON, BYTEA and arrays are strings. Every other type is an
 * `Exact`: BOOLEAN is 0 or 1, DECIMAL is unscaled, and a UUID is its 128 bits. DATE counts days and TIMESTAMP
 * microseconds from 1970-01-01, TIMESTAMPTZ the same in UTC, and TIME from midnight. For INTERVAL, see `packInterval`.
 */
export type Scalar = Exact | string;
export type Value = Scalar | null;

export const SECONDS_PER_DAY = 86_400;
export const MICROS_PER_SECOND = 1_000_000;
export const MICROS_PER_MINUTE = 60_000_000;
export const MICROS_PER_HOUR = 3_600_000_000;
export const MICROS_PER_DAY = 86_400_000_000;

/** 0001-01-01 and 9999-12-31. */
const FIRST_DAY = -719_162;
const LAST_DAY = 2_932_896;

const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);
const MIN_SAFE = -MAX_SAFE;

export function exact(value: bigint): Exact {
  return value <= MAX_SAFE && value >= MIN_SAFE ? Number(value) : value;
}

export function addExact(a: Exact, b: Exact): Exact {
  if (typeof a === 'number' && typeof b === 'number' && Math.abs(a + b) <= Number.MAX_SAFE_INTEGER) return a + b;
  return exact(BigInt(a) + BigInt(b));
}

export function subtractExact(a: Exact, b: Exact): Exact {
  return addExact(a, -b);
}

export function multiplyExact(a: Exact, b: Exact): Exact {
  // Adding zero turns -0 into 0.
  if (typeof a === 'number' && typeof b === 'number' && Math.abs(a * b) <= Number.MAX_SAFE_INTEGER) return a * b + 0;
  return exact(BigInt(a) * BigInt(b));
}

const POWERS_OF_TEN: Exact[] = [];

export function powerOfTen(exponent: number): Exact {
  POWERS_OF_TEN[exponent] ??= exact(10n ** BigInt(exponent));
  return POWERS_OF_TEN[exponent];
}

/** Inclusive. */
export interface Bounds<T extends Scalar = Scalar> {
  readonly min: T;
  readonly max: T;
}

function integerBounds(bits: number): Bounds<Exact> {
  const half = 1n << BigInt(bits - 1);
  return { min: exact(-half), max: exact(half - 1n) };
}

const TIMESTAMP_BOUNDS: Bounds<Exact> = {
  min: multiplyExact(FIRST_DAY, MICROS_PER_DAY),
  max: addExact(multiplyExact(LAST_DAY + 1, MICROS_PER_DAY), -1),
};

const FIXED_BOUNDS: Partial<Record<SqlType['kind'], Bounds<Exact>>> = {
  ...Object.fromEntries(Object.entries(INTEGER_BITS).map(([kind, bits]) => [kind, integerBounds(bits)])),
  boolean: { min: 0, max: 1 },
  date: { min: FIRST_DAY, max: LAST_DAY },
  timestamp: TIMESTAMP_BOUNDS,
  timestamptz: TIMESTAMP_BOUNDS,
  time: { min: 0, max: MICROS_PER_DAY },
  interval: integerBounds(128),
  uuid: { min: 0, max: (1n << 128n) - 1n },
};

/** The values that an exact type can hold. */
export function typeBounds(type: SqlType): Bounds<Exact> {
  if (type.kind === 'decimal') {
    const max = addExact(powerOfTen(type.precision), -1);
    return { min: -max, max };
  }
  const bounds = FIXED_BOUNDS[type.kind];
  if (!bounds) throw new Error(`${type.kind} is not an exact type`);
  return bounds;
}

export function fitsType(value: Exact, type: SqlType): boolean {
  const { min, max } = typeBounds(type);
  return value >= min && value <= max;
}

/** The one ordering of values of a type. Text goes by UTF-8 bytes; NaN equals itself and follows every number. */
export function compareScalars(a: Scalar, b: Scalar): number {
  if (typeof a === 'string') return compareText(a, b as string);
  if (a < (b as Exact)) return -1;
  if (a > (b as Exact)) return 1;
  return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

/** In the order of `compareScalars`. Numbers that a typed array can hold are sorted there, with no calls to compare. */
export function sortScalars(values: readonly Scalar[] | BigInt64Array): Scalar[] {
  if (values instanceof BigInt64Array) {
    const sorted = values.toSorted();
    const scalars = new Array<Scalar>(sorted.length);
    for (let i = 0; i < sorted.length; i++) scalars[i] = exact(sorted[i]);
    return scalars;
  }
  if (typeof values[0] === 'string') return values.toSorted(compareScalars);
  if (values.every((value) => typeof value === 'number')) return Array.from(new Float64Array(values).sort());
  const { min, max } = typeBounds(BIGINT);
  if (!(values as Exact[]).every((value) => value >= min && value <= max)) return values.toSorted(compareScalars);
  return sortScalars(new BigInt64Array(values.map(BigInt)));
}

function compareText(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return utf8Rank(a.charCodeAt(i)) - utf8Rank(b.charCodeAt(i));
  }
  return a.length - b.length;
}

/** Surrogates stand for the highest code points, yet UTF-16 puts them below U+E000. */
function utf8Rank(unit: number): number {
  return unit >= 0xd800 && unit < 0xe000 ? unit + 0x10000 : unit;
}
