import { decodeArray } from '../../core/values/array-values.js';
import { formatValue } from '../../core/values/text-values.js';
import { UTC } from '../../core/values/time-zones.js';
import { isFloat, isNumeric, type SqlType } from '../../core/values/types.js';
import type { Scalar, Value } from '../../core/values/values.js';

/** Numbers keep all their digits. NaN and the infinities, which JSON lacks, are strings. */
export function isBareInJson(value: Scalar, type: SqlType): boolean {
  return isFloat(type) ? Number.isFinite(value) : isNumeric(type) || type.kind === 'boolean' || type.kind === 'json';
}

export function jsonText(value: Value, type: SqlType, zone = UTC): string {
  if (value === null) return 'null';
  if (type.kind === 'array') {
    const elements = decodeArray(value as string, type.element);
    return `[${elements.map((element) => jsonText(element, type.element, zone)).join()}]`;
  }
  const text = formatValue(value, type, zone);
  return isBareInJson(value, type) ? text : JSON.stringify(text);
}
