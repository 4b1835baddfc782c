import type { SqlType } from '../../core/values/types.js';
import type { Vector } from '../../core/vectors/vector.js';

/** The way in which a column's values become text. */
export enum Kind {
  exact,
  long,
  date,
  timestamp,
  timestamptz,
  double,
  boolean,
  text,
  /** Copied as it is. */
  json,
  /** By way of a string. */
  other,
  /** Each of its few values has been written once, with the prefix, and is copied from there. */
  table,
}

/** The most digits that always fit 64 bits. */
export const LONG_PRECISION = 18;

/** These have no writer of their own, or no longest spelling. */
export const SPELLED_AS_STRINGS: readonly SqlType['kind'][] = ['array', 'bytea', 'interval', 'time', 'uuid'];

/** `plain` says that a value other than text may be written just as its writer spells it. */
export function kindOf(vector: Vector, type: SqlType, plain: boolean): Kind {
  if (type.kind === 'text' || type.kind === 'json') return Kind[type.kind];
  if (!plain || type.kind === 'real' || SPELLED_AS_STRINGS.includes(type.kind)) return Kind.other;
  if (vector.kind !== 'number') {
    return type.kind === 'bigint' || (type.kind === 'decimal' && type.precision <= LONG_PRECISION)
      ? Kind.long
      : Kind.other;
  }
  return type.kind in Kind ? Kind[type.kind as keyof typeof Kind] : Kind.exact;
}

/** In place of the arrays that a kind does not use, so that each field of a column keeps one type. */
export const NO_NUMBERS = new Float64Array(0);
export const NO_WORDS = new Int32Array(0);
export const NO_TEXT = new DataView(new ArrayBuffer(0));
