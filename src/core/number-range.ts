import { perArrayKind } from './array-kernels.js';
import type { NumberArray, NumberVector } from './vector.js';

export interface NumberRange {
  /** NaN is left out. With no other value, `min` is Infinity and `max` is -Infinity. */
  min: number;
  max: number;
  /** Whether no value has a fraction or is NaN. */
  whole: boolean;
}

const extendRange = perArrayKind(
  (values: NumberArray, nulls: Uint8Array | null, length: number, range: NumberRange): void => {
    let { min, max, whole } = range;
    for (let row = 0; row < length; row++) {
      if (nulls !== null && nulls[row] !== 0) continue;
      const value = values[row];
      if (value < min) min = value;
      if (value > max) max = value;
      if (Math.floor(value) !== value) whole = false;
    }
    range.min = min;
    range.max = max;
    range.whole = whole;
  },
);

/** The range of the values that are not NULL. */
export function numberRange(vectors: readonly NumberVector[]): NumberRange {
  const range = { min: Infinity, max: -Infinity, whole: true };
  for (const { values, nulls, length } of vectors) extendRange(values)(values, nulls, length, range);
  return range;
}

/** Whether the values are whole numbers that all lie less than `span` above the least. */
export function isCompact({ min, max, whole }: NumberRange, span: number): boolean {
  return whole && min <= max && max - min < span;
}
