// From the engine's values to those that users see.

import { isAscii } from 'node:buffer';
import { decodeAscii } from '../../core/bytes.js';
import { fromJsonText, type JsonValue } from '../../core/json/objects.js';
import { bytesOfBytea } from '../../core/text/binary.js';
import { formatTimestamp } from '../../core/text/dates.js';
import { decodeArray } from '../../core/values/array-values.js';
import { formatValue } from '../../core/values/text-values.js';
import type { TimeZone } from '../../core/values/time-zones.js';
import { isString, type SqlType } from '../../core/values/types.js';
import type { Exact, Scalar } from '../../core/values/values.js';
import { type BytesVector, type Vector, valueAt } from '../../core/vectors/vector.js';

/** Any value in a row. JSON's values already cover every type but BYTEA and arrays of it. */
export type RowValue = JsonValue | Uint8Array | RowValue[];

/** Chooses, once for a column, how its values are presented. */
export type Presenter<T> = (type: SqlType) => (value: Scalar) => T;

export function asText(type: SqlType, zone?: TimeZone): (value: Scalar) => string {
  return type.kind === 'date' || type.kind === 'decimal' ? speller(type) : (value) => formatValue(value, type, zone);
}

export const asRowValue: Presenter<RowValue> = (type) => {
  switch (type.kind) {
    case 'boolean':
      return Boolean;
    case 'bigint':
    case 'largeint':
      return BigInt;
    case 'decimal':
    case 'date':
    case 'timestamp':
    case 'time':
    case 'interval':
    case 'uuid':
      return asText(type);
    case 'timestamptz':
      return (value) => `${formatTimestamp(value as Exact).replace(' ', 'T')}Z`;
    case 'json':
      return (value) => fromJsonText(value as string);
    case 'bytea':
      // A copy, since a small Buffer shares its memory with others.
      return (value) => new Uint8Array(bytesOfBytea(value as string));
    case 'array':
      return asList(type.element, asRowValue);
    default:
      return unchanged;
  }
};

/** JSON has no bigint, bytes, NaN or infinity, and its readers round long numbers, so all those become text. */
export const asJsonValue: Presenter<RowValue> = (type) => {
  if (type.kind === 'array') return asList(type.element, asJsonValue);
  if (type.kind === 'json') return (value) => fromJsonText(value as string, String);
  if (type.kind === 'bytea') return asText(type);
  const present = asRowValue(type);
  return (value) => {
    const shown = present(value);
    const lossy = typeof shown === 'bigint' || (typeof shown === 'number' && !Number.isFinite(shown));
    return lossy ? String(shown) : shown;
  };
};

function asList(element: SqlType, presenter: Presenter<RowValue>): (array: Scalar) => RowValue {
  const present = presenter(element);
  return (array) => decodeArray(array as string, element).map((value) => (value === null ? null : present(value)));
}

function unchanged(value: Scalar): Scalar {
  return value;
}

export function presentVector<T>(vector: Vector, type: SqlType, presenter: Presenter<T>): (T | null)[] {
  const present = presenter(type);
  const { length, nulls } = vector;
  const shown = new Array<T | null>(length);
  if (vector.kind === 'dictionary' && vector.dictionary.length <= length && !mayBecomeObjects(type)) {
    const entries = presentVector(vector.dictionary, type, presenter);
    for (let row = 0; row < length; row++) shown[row] = nulls?.[row] ? null : entries[vector.codes[row]];
  } else if (vector.kind === 'bytes' && isString(type) && isAscii(textOf(vector))) {
    // One decoding, cut up, is much quicker than one for each value.
    const { offsets } = vector;
    const text = decodeAscii(vector.bytes, offsets[0], offsets[length]);
    for (let row = 0; row < length; row++) {
      shown[row] = nulls?.[row] ? null : present(text.slice(offsets[row] - offsets[0], offsets[row + 1] - offsets[0]));
    }
  } else if (vector.kind === 'number') {
    for (let row = 0; row < length; row++) shown[row] = nulls?.[row] ? null : present(vector.values[row]);
  } else {
    for (let row = 0; row < length; row++) {
      const value = valueAt(vector, row, type);
      shown[row] = value === null ? null : present(value);
    }
  }
  return shown;
}

/** Rows must not share an object, since its user may change it. */
function mayBecomeObjects(type: SqlType): boolean {
  return isString(type) && type.kind !== 'text';
}

function textOf({ bytes, offsets, length }: BytesVector): Uint8Array {
  return bytes.subarray(offsets[0], offsets[length]);
}

/** Eleven years of dates. */
const SPELLINGS_KEPT = 4096;

/** By a decimal's scale, or 'date'. */
const spellers = new Map<number | string, (value: Scalar) => string>();

/** Dates and prices repeat, and spelling one costs far more than looking it up. */
function speller(type: SqlType): (value: Scalar) => string {
  const key = type.kind === 'decimal' ? type.scale : type.kind;
  let spell = spellers.get(key);
  if (spell) return spell;
  const values = new Float64Array(SPELLINGS_KEPT).fill(Number.NaN);
  const texts = new Array<string>(SPELLINGS_KEPT).fill('');
  spell = (value) => {
    if (typeof value !== 'number') return formatValue(value, type);
    const slot = value & (SPELLINGS_KEPT - 1);
    if (values[slot] !== value) {
      values[slot] = value;
      texts[slot] = formatValue(value, type);
    }
    return texts[slot];
  };
  spellers.set(key, spell);
  return spell;
}
