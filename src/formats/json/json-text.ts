import { isTemporal } from '../../core/cast.js';
import { formatValue } from '../../core/text-values.js';
import { isFloat, type SqlType } from '../../core/types.js';
import type { Scalar, Value } from '../../core/values.js';

/** Numbers keep all their digits. NaN and the infinities, which JSON lacks, are strings. */
export function isBareInJson(value: Scalar, type: SqlType): boolean {
  return isFloat(type) ? Number.isFinite(value) : type.kind !== 'text' && !isTemporal(type);
}

export function jsonText(value: Value, type: SqlType): string {
  if (value === null) return 'null';
  const text = formatValue(value, type);
  return isBareInJson(value, type) ? text : JSON.stringify(text);
}
