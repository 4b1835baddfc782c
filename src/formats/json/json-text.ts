import { formatValue } from '../../core/text-values.js';
import { isNumeric, type SqlType } from '../../core/types.js';
import type { Value } from '../../core/values.js';

/** A value as JSON. Numbers keep all their digits; NaN and the infinities, which JSON lacks, are strings. */
export function jsonText(value: Value, type: SqlType): string {
  if (value === null) return 'null';
  const text = formatValue(value, type);
  const bare = type.kind === 'boolean' || (isNumeric(type) && Number.isFinite(Number(value)));
  return bare ? text : JSON.stringify(text);
}
