import { formatValue } from '../../core/values/text-values.js';
import { type TimeZone, UTC } from '../../core/values/time-zones.js';
import { JSON_TYPE, type SqlType, TEXT } from '../../core/values/types.js';
import { type BytesVector, type Vector, valueAt } from '../../core/vectors/vector.js';
import { VectorBuilder } from '../../core/vectors/vector-builder.js';
import { jsonText } from '../json/json-text.js';

/** These have no writer of their own, or no longest spelling. That of TIMESTAMPTZ knows only UTC. */
const SPELLED_FIRST: readonly SqlType['kind'][] = ['array', 'bytea', 'interval', 'time', 'uuid'];

/** A column as the row writer takes it. JSON is left only in a JSON file, where it is copied as it is. */
export function writable(vector: Vector, type: SqlType, asJson: boolean, zone: TimeZone): readonly [Vector, SqlType] {
  const spelledType = asJson ? JSON_TYPE : TEXT;
  if (type.kind === 'json') return [vector, spelledType];
  const spelled = SPELLED_FIRST.includes(type.kind) || (type.kind === 'timestamptz' && zone !== UTC);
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
