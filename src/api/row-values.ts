// From the engine's values to those that users see.
import { formatValue } from '../core/text-values.js';
import type { SqlType } from '../core/types.js';
import type { Scalar } from '../core/values.js';
import { type Vector, valueAt } from '../core/vector.js';

export type RowValue = boolean | number | bigint | string | null;

/** Chooses, once for a column, how its values are presented. */
export type Presenter<T> = (type: SqlType) => (value: Scalar) => T;

export const asText: Presenter<string> = (type) => (value) => formatValue(value, type);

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
      return asText(type);
    default:
      return unchanged;
  }
};

/** JSON has no bigint, NaN or infinity, so those become text. */
export const asJsonValue: Presenter<RowValue> = (type) => {
  const present = asRowValue(type);
  return (value) => {
    const shown = present(value);
    const lossy = typeof shown === 'bigint' || (typeof shown === 'number' && !Number.isFinite(shown));
    return lossy ? String(shown) : shown;
  };
};

function unchanged(value: Scalar): Scalar {
  return value;
}

export function presentVector<T>(vector: Vector, type: SqlType, presenter: Presenter<T>): (T | null)[] {
  const present = presenter(type);
  const { length, nulls } = vector;
  const shown = new Array<T | null>(length);
  if (vector.kind === 'dictionary' && vector.dictionary.length <= length) {
    const entries = presentVector(vector.dictionary, type, presenter);
    for (let row = 0; row < length; row++) shown[row] = nulls?.[row] ? null : entries[vector.codes[row]];
  } else if (vector.kind === 'number' && length > MEMO_SLOTS && isSpelled(type)) {
    const remembered = memoized(present);
    for (let row = 0; row < length; row++) shown[row] = nulls?.[row] ? null : remembered(vector.values[row]);
  } else {
    for (let row = 0; row < length; row++) {
      const value = valueAt(vector, row, type);
      shown[row] = value === null ? null : present(value);
    }
  }
  return shown;
}

/** Eleven years of dates. */
const MEMO_SLOTS = 4096;

function isSpelled({ kind }: SqlType): boolean {
  return kind === 'date' || kind === 'decimal';
}

/** Dates and prices repeat, and spelling one costs far more than looking it up. */
function memoized<T>(present: (value: Scalar) => T): (value: number) => T {
  const keys = new Float64Array(MEMO_SLOTS).fill(Number.NaN);
  const results = new Array<T>(MEMO_SLOTS);
  return (value) => {
    const slot = value & (MEMO_SLOTS - 1);
    if (keys[slot] !== value) {
      keys[slot] = value;
      results[slot] = present(value);
    }
    return results[slot];
  };
}
