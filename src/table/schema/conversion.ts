// Changes of a column's type that read each value afresh, and so may fail. Those that cannot are in widening.ts.

import { jsonAsText, jsonElements } from '../../core/json/scan.js';
import { parseJson } from '../../core/text/json.js';
import { encodeArray } from '../../core/values/array-values.js';
import { type Caster, caster } from '../../core/values/cast.js';
import { parseValue } from '../../core/values/text-values.js';
import type { TimeZone } from '../../core/values/time-zones.js';
import type { SqlArrayType, SqlType } from '../../core/values/types.js';

/** The types that a text column can be converted to by parsing each value. */
const SPELLED: readonly SqlType['kind'][] = ['array', 'json', 'timestamptz', 'time', 'interval', 'uuid', 'bytea'];

export function canConvertColumn(from: SqlType, to: SqlType): boolean {
  if (from.kind === 'text') return SPELLED.includes(to.kind);
  if (to.kind !== 'array') return to.kind === 'timestamptz' && (from.kind === 'timestamp' || from.kind === 'date');
  return from.kind === 'json' || (from.kind === 'array' && canConvertColumn(from.element, to.element));
}

/** For a widening or a conversion. It is a CAST, except that an array may also be spelled as a JSON list. */
export function converter(from: SqlType, to: SqlType, zone: TimeZone): Caster {
  if (to.kind !== 'array' || from.kind === 'array') return caster(from, to, zone);
  return (value) => {
    const list = (value as string).trimStart().startsWith('[') && parseJson(value as string);
    return list ? arrayOfList(list, to, zone) : parseValue(value as string, to, zone);
  };
}

function arrayOfList(list: string, { element }: SqlArrayType, zone: TimeZone): string {
  const values = jsonElements(list).map((json) => {
    const text = element.kind === 'json' ? json : jsonAsText(json);
    return text === null ? null : parseValue(text, element, zone);
  });
  return encodeArray(values, element);
}
