import { bytesOf } from '../../core/bytes.js';
import { isExact, isString, type SqlType } from '../../core/values/types.js';
import { type Bounds, typeBounds, type Value } from '../../core/values/values.js';
import { numberRange } from '../../core/vectors/number-range.js';
import {
  type BytesVector,
  type CodeArray,
  type NumberArray,
  type Vector,
  valuesOf,
} from '../../core/vectors/vector.js';

/** What is known of every value of a column or an expression before a pipeline runs. Code is generated to fit it. */
export interface Layout {
  readonly type: SqlType;
  readonly nullable: boolean;
  /**
   * Bounds on the column's exact values, or on its dictionary codes. They are infinite for floats and for text with no
   * codes.
   */
  readonly min: number;
  readonly max: number;
  /** For text or wide integers. If present, all vectors are coded with this dictionary, so that codes can stand for values. */
  readonly dictionary: BytesVector | null;
}

export function layoutOfType(type: SqlType, nullable: boolean): Layout {
  return boundedLayout(type, nullable, -Infinity, Infinity);
}

/** More than the error of two roundings to a double, as a share of the result. */
const ROUNDING_MARGIN = 2 ** -50;

/** Whole numbers that enclose two bounds, each of which may have been rounded on its way to a double past 2^53. */
export function enclose(min: number, max: number): Bounds<number> {
  const margin = (bound: number): number =>
    Number.isFinite(bound) && Math.abs(bound) > Number.MAX_SAFE_INTEGER ? Math.abs(bound) * ROUNDING_MARGIN : 0;
  // Adding zero turns -0 into 0.
  return { min: Math.floor(min - margin(min)) + 0, max: Math.ceil(max + margin(max)) + 0 };
}

/** The bounds may be rounded. They are cut to the type's own. */
export function boundedLayout(type: SqlType, nullable: boolean, min: number, max: number): Layout {
  if (!isExact(type)) return { type, nullable, min: -Infinity, max: Infinity, dictionary: null };
  const limits = typeBounds(type);
  const { min: low, max: high } = enclose(Math.max(min, Number(limits.min)), Math.min(max, Number(limits.max)));
  // A column with no values gets the bounds 0 to 0, so that every span is positive.
  return { type, nullable, min: low <= high ? low : 0, max: low <= high ? high : 0, dictionary: null };
}

export function dictionaryLayout(type: SqlType, nullable: boolean, dictionary: BytesVector): Layout {
  return { type, nullable, min: 0, max: Math.max(dictionary.length - 1, 0), dictionary };
}

export function layoutOfValue(value: Value, type: SqlType): Layout {
  const number = typeof value === 'string' ? 0 : Number(value);
  return boundedLayout(type, value === null, number, number);
}

export function layoutOfVector(vector: Vector, type: SqlType): Layout {
  const { length, nulls } = vector;
  if (vector.kind === 'dictionary' && isString(type)) return dictionaryLayout(type, nulls !== null, vector.dictionary);
  if (!isExact(type)) return layoutOfType(type, nulls !== null);
  const values = vector.kind === 'number' ? vector.values : new Float64Array(valuesOf(vector, type).map(Number));
  const { min, max } = numberRange([{ kind: 'number', length, nulls, values }]);
  return boundedLayout(type, nulls !== null, min, max);
}

/** A vector of the layout's numbers, or of its codes if it has a dictionary. */
export function vectorOfNumbers(values: NumberArray, nulls: Uint8Array | null, layout?: Layout): Vector {
  const { length } = values;
  if (!layout?.dictionary) return { kind: 'number', length, nulls, values };
  return { kind: 'dictionary', length, nulls, codes: values as CodeArray, dictionary: layout.dictionary };
}

export function mergeLayouts(a: Layout, b: Layout): Layout {
  const nullable = a.nullable || b.nullable;
  if (a.dictionary && b.dictionary && sameDictionary(a.dictionary, b.dictionary)) return { ...a, nullable };
  return boundedLayout(a.type, nullable, Math.min(a.min, b.min), Math.max(a.max, b.max));
}

/** Compares whole arrays, since a dictionary that crosses threads loses its identity. */
export function sameDictionary(a: BytesVector, b: BytesVector): boolean {
  const parts = ({ offsets, bytes, length }: BytesVector): Uint8Array[] => [
    bytesOf(offsets.subarray(0, length + 1)),
    bytes.subarray(offsets[0], offsets[length]),
  ];
  return a === b || parts(a).every((part, i) => Buffer.compare(part, parts(b)[i]) === 0);
}

/** Whether every value is, or is coded as, a whole number that a double holds exactly. */
export function isNarrow({ min, max }: Bounds<number>): boolean {
  return min >= Number.MIN_SAFE_INTEGER && max <= Number.MAX_SAFE_INTEGER;
}

/** Whether some values may need a bigint. */
export function isWide(layout: Layout): boolean {
  return isExact(layout.type) && !isNarrow(layout);
}

export function isWithinInt64({ min, max }: Bounds<number>): boolean {
  return min > -(2 ** 63) && max < 2 ** 63;
}

/** Whether the values are whole numbers that a loop can hold in 64 bits. */
export function fitsInt64(layout: Layout): boolean {
  return isExact(layout.type) && (layout.type.kind === 'bigint' || isWithinInt64(layout));
}

export function fitsInt32({ min, max }: Bounds<number>): boolean {
  return min >= -0x8000_0000 && max <= 0x7fff_ffff;
}

/** The bounds of the numbers that a vector holds, which are codes if there is a dictionary. */
export function heldBounds(layout: Layout): Bounds<number> {
  return layout.dictionary ? { min: 0, max: Math.max(layout.dictionary.length - 1, 0) } : layout;
}

/** How many whole numbers, or codes, lie within the bounds. */
export function spanOf(layout: Layout): number {
  const held = heldBounds(layout);
  return isNarrow(held) ? held.max - held.min + 1 : Infinity;
}
