// Holds values from a typed file to the type of the column that they go to. No such file is trusted to keep to its own.

import { isAscii, isUtf8 } from 'node:buffer';
import { isContinuation } from '../core/bytes.js';
import { BitloomError } from '../core/errors.js';
import { canCast, caster, outOfRange } from '../core/values/cast.js';
import { fitText, formatValue } from '../core/values/text-values.js';
import { type TimeZone, UTC } from '../core/values/time-zones.js';
import { isExact, isNumeric, type SqlType, sameType, scaleOf, typeName } from '../core/values/types.js';
import { type Exact, fitsType, type Scalar, typeBounds } from '../core/values/values.js';
import { arraysFromLists, type Lists, listsFromArrays } from '../core/vectors/array-vectors.js';
import { numberRange } from '../core/vectors/number-range.js';
import { type BytesVector, type Vector, valueAt } from '../core/vectors/vector.js';
import { VectorBuilder } from '../core/vectors/vector-builder.js';
import { bytesBounds } from '../segment/zone-maps.js';

/** Told of a row whose value cannot be read, and which becomes NULL. */
export type OnBadValue = (row: number, error: BitloomError) => void;

/** The SQLSTATE for bytes that are not UTF-8. */
export const NOT_UTF8_STATE = '22021';

/**
 * Converts as an INSERT would. A value that does not fit throws, unless `onBad` is given: then it is reported
 * and becomes NULL. Arrays, JSON and BYTEA are built by the readers, and so already keep to their own types.
 */
export function convertVector(vector: Vector, from: SqlType, to: SqlType, onBad?: OnBadValue, zone = UTC): Vector {
  if (from.kind === 'array' && to.kind === 'array') {
    return sameType(from, to)
      ? vector
      : convertLists(listsFromArrays(vector, from.element), from.element, to.element, onBad, zone);
  }
  if (sameRepresentation(from, to) && allFit(vector, to)) return vector;
  const convert = converter(from, to, zone);
  const builder = new VectorBuilder(to, vector.length);
  // Every value of a binary column may fail, and an error is slow to make.
  let notText: BitloomError | undefined;
  for (let row = 0; row < vector.length; row++) {
    try {
      const value = valueAt(vector, row, from);
      if (typeof value === 'string' && value.includes('\ufffd') && !isUtf8At(vector, row)) {
        notText ??= new BitloomError('data', 'the value is not UTF-8 text; a BYTEA column can hold it', {
          sqlState: NOT_UTF8_STATE,
        });
        throw notText;
      }
      builder.push(value === null ? null : convert(value));
    } catch (error) {
      if (!onBad || !(error instanceof BitloomError)) throw error;
      onBad(row, error);
      builder.push(null);
    }
  }
  return builder.finish();
}

/** Makes arrays of lists whose items are of the type `from`. One bad item makes its row bad. */
export function convertLists(lists: Lists, from: SqlType, to: SqlType, onBad?: OnBadValue, zone = UTC): Vector {
  const { offsets, length } = lists;
  let { nulls } = lists;
  let row = 0;
  const onBadItem: OnBadValue = (item, error) => {
    while (offsets[row + 1] <= item) row++;
    if (nulls?.[row]) return;
    if (!onBad) throw error;
    onBad(row, error);
    if (!nulls || nulls === lists.nulls) nulls = nulls ? Uint8Array.from(nulls) : new Uint8Array(length);
    nulls[row] = 1;
  };
  const items = convertVector(lists.items, from, to, onBadItem, zone);
  return arraysFromLists({ length, nulls, offsets, items }, to);
}

export function requireConvertible(from: SqlType, to: SqlType, column: string, file: string): void {
  if (canCast(from, to)) return;
  const message = `${file}: column ${column} is ${typeName(from)} there, which cannot become ${typeName(to)}`;
  throw new BitloomError('invalid', message, { file, column });
}

function sameRepresentation(from: SqlType, to: SqlType): boolean {
  if (isNumeric(from) && isNumeric(to) && isExact(from) && isExact(to)) return scaleOf(from) === scaleOf(to);
  return from.kind === to.kind || (from.kind === 'real' && to.kind === 'double');
}

function converter(from: SqlType, to: SqlType, zone: TimeZone): (value: Scalar) => Scalar {
  const convert = fittingCaster(from, to, zone);
  // Out of their range, these have no meaning to carry over to another type.
  if (from.kind !== 'time' && from.kind !== 'interval') return convert;
  return (value) => {
    if (!fitsType(value as Exact, from)) throw outOfRange(from);
    return convert(value);
  };
}

function fittingCaster(from: SqlType, to: SqlType, zone: TimeZone): (value: Scalar) => Scalar {
  if (to.kind === 'text') return (value) => fitText(formatValue(value, from), to);
  const cast = caster(from, to, zone);
  if (!isExact(to)) return cast;
  const { min, max } = typeBounds(to);
  return (value) => {
    const result = withValue(cast, value, from) as Exact;
    if (result >= min && result <= max) return result;
    const shown = isNumeric(from) ? formatValue(value, from) : 'the value';
    throw new BitloomError('data', `${shown} is out of range for ${typeName(to)}`, { sqlState: '22003' });
  };
}

/** A failed cast of a number does not say which. */
function withValue(cast: (value: Scalar) => Scalar, value: Scalar, from: SqlType): Scalar {
  try {
    return cast(value);
  } catch (error) {
    if (!(error instanceof BitloomError) || !isNumeric(from)) throw error;
    throw new BitloomError(error.code, `${formatValue(value, from)}: ${error.message}`, error.details);
  }
}

/** May say no when they do: text is measured in bytes, and a NULL row's leftover text counts. */
function allFit(vector: Vector, type: SqlType): boolean {
  if (type.kind === 'text') {
    const values = vector.kind === 'dictionary' ? vector.dictionary : (vector as BytesVector);
    return allTextFits(values, type.maxLength ?? Number.POSITIVE_INFINITY);
  }
  if (!isExact(type)) return true;
  const { min, max } = typeBounds(type);
  if (vector.kind === 'bytes') {
    const bounds = bytesBounds(vector, type);
    return !bounds || ((bounds.min as Exact) >= min && (bounds.max as Exact) <= max);
  }
  if (vector.kind !== 'number') return false;
  if (!(vector.values instanceof Float64Array) && max >= 0x7fff_ffff) return true;
  const range = numberRange([vector]);
  return range.min >= min && range.max <= max;
}

function allTextFits(vector: BytesVector, maxBytes: number): boolean {
  const { bytes, offsets, length } = vector;
  const text = bytes.subarray(offsets[0], offsets[length]);
  if (text.length > maxBytes && hasLonger(vector, maxBytes)) return false;
  // Valid as a whole, the values are each valid if none starts in the middle of a character.
  return isAscii(text) || (isUtf8(text) && !splitsCharacter(vector));
}

function hasLonger({ offsets, length }: BytesVector, maxBytes: number): boolean {
  for (let row = 0; row < length; row++) if (offsets[row + 1] - offsets[row] > maxBytes) return true;
  return false;
}

function splitsCharacter({ bytes, offsets, length }: BytesVector): boolean {
  const end = offsets[length];
  for (let row = 0; row < length; row++) if (offsets[row] < end && isContinuation(bytes[offsets[row]])) return true;
  return false;
}

function isUtf8At(vector: Vector, row: number): boolean {
  if (vector.kind === 'dictionary') return isUtf8At(vector.dictionary, vector.codes[row]);
  return vector.kind !== 'bytes' || isUtf8(vector.bytes.subarray(vector.offsets[row], vector.offsets[row + 1]));
}
