import { formatValue } from '../../core/values/text-values.js';
import { type TimeZone, UTC } from '../../core/values/time-zones.js';
import { JSON_TYPE, type SqlType, TEXT } from '../../core/values/types.js';
import { type BytesVector, type Vector, valueAt } from '../../core/vectors/vector.js';
import { VectorBuilder } from '../../core/vectors/vector-builder.js';
import { jsonText } from '../json/json-text.js';
import { SPELLED_AS_STRINGS } from './value-kinds.js';

/** A column as the row writer takes it. JSON is left only in a JSON file, where it is copied as it is. */
export function writable(vector: Vector, type: SqlType, asJson: boolean, zone: TimeZone): readonly [Vector, SqlType] {
  const spelledType = asJson ? JSON_TYPE : TEXT;
  if (type.kind === 'json') return [vector, spelledType];
  // The writer of TIMESTAMPTZ knows only UTC.
  const spelled = SPELLED_AS_STRINGS.includes(type.kind) || (type.kind === 'timestamptz' && zone !== UTC);
  return spelled ? [spell(vector, type, asJson, zone), spelledType] : [vector, type];
}

function spell(vector: Vector, type: SqlType, asJson: boolean, zone: TimeZone): Vector {
  if (vector.kind === 'dictionary' && vector.dictionary.length <= vector.length)
    return { ...vector, dictionary: spell(vector.dictionary, type, asJson, zone) as BytesVector };
  const builder = new VectorBuilder(TEXT, vector.length);
  for (let row = 0; row < vector.length; row++) {
    const value = valueAt(vector, row, type);
    builder.push(value === null ? null : asJson ? jsonText(value, type, zone) : formatValue(value, type, zone));
  }
  return builder.finish();
}
