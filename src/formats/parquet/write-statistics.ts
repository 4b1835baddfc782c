import { formatValue } from '../../core/values/text-values.js';
import { isFloat, type SqlType } from '../../core/values/types.js';
import type { Bounds, Scalar } from '../../core/values/values.js';
import { numberRange } from '../../core/vectors/number-range.js';
import type { DictionaryVector, Vector } from '../../core/vectors/vector.js';
import { boundsAt, bytesBounds, zoneMap } from '../../segment/zone-maps.js';
import type { WrittenColumn, WrittenElement } from './hyparquet/writer.js';

type Statistics = NonNullable<WrittenColumn['statistics']>;

/** The footer cuts longer text to this, and says so. It is less than a zone map keeps, so no cut goes unmarked. */
export const MAX_BOUND_BYTES = 48;

/** The format gives intervals no order, and the other two are not held here as the file holds or compares them. */
const WITHOUT_BOUNDS: ReadonlySet<SqlType['kind']> = new Set(['interval', 'json', 'bytea']);

/** `values` holds each value of the column at least once, and no NULL. */
export function statisticsOf(values: Vector, nullCount: number, type: SqlType, element: WrittenElement): Statistics {
  const null_count = BigInt(nullCount);
  const bounds = values.length > 0 && !WITHOUT_BOUNDS.has(type.kind) && boundsOf(values, type);
  if (!bounds) return { null_count };
  const stored = (value: Scalar): Scalar | boolean => {
    if (type.kind === 'uuid') return formatValue(value, type);
    if (element.type === 'BOOLEAN') return Boolean(value);
    if (element.type === 'INT32') return Number(value);
    return isFloat(type) || typeof value === 'string' ? value : BigInt(value);
  };
  return { null_count, min_value: stored(bounds.min), max_value: stored(bounds.max) };
}

/** Codes order as their values do. */
function codedBounds({ codes, length, dictionary }: DictionaryVector, type: SqlType): Bounds {
  const { min, max } = numberRange([{ kind: 'number', length, nulls: null, values: codes }]);
  return boundsAt(dictionary, min, max, type);
}

function boundsOf(values: Vector, type: SqlType): Bounds | null {
  if (values.kind === 'bytes') return zoneMap(bytesBounds(values, type), 0).bounds;
  if (values.kind === 'dictionary') return zoneMap(codedBounds(values, type), 0).bounds;
  const { min, max } = numberRange([values]);
  if (!isFloat(type)) return { min, max };
  // Bounds may not be NaN, and a reader that takes NaN for the greatest value would prune wrongly by the others.
  if (values.values.subarray(0, values.length).includes(Number.NaN)) return null;
  // The format wants either zero to lie within the bounds if one does.
  return { min: min === 0 ? -0 : min, max: max === 0 ? 0 : max };
}
