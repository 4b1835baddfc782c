import { isPlainObject } from '../../core/json/objects.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { encodeArray } from '../../core/values/array-values.js';
import { type Field, typeName } from '../../core/values/types.js';
import type { Value } from '../../core/values/values.js';
import { assign, constantValue } from '../../query/bind/scalar/coercion.js';
import { jsonLiteral } from '../../query/bind/scalar/given-values.js';
import { LocalText, TypedValue, valueLiteral } from '../../query/bind/scalar/literals.js';
import { invalid } from '../arguments.js';

/**
 * A JavaScript value as a column would store it, had it been given as a parameter. But a string for a JSON column is a
 * JSON string, as it is in `rows`, where a parameter would be JSON's text.
 */
export function engineValue(value: unknown, column: Field): Value {
  const { name, type } = column;
  if (type.kind === 'json' && !(value instanceof TypedValue || value instanceof LocalText))
    return jsonLiteral(value).value;
  if (type.kind === 'array' && Array.isArray(value)) {
    const element = { name, type: type.element };
    return encodeArray(
      Array.from(value, (each) => engineValue(each, element)),
      type.element,
    );
  }
  const what = isPlainObject(value) ? 'an object' : Array.isArray(value) ? 'an array' : undefined;
  if (what || (value instanceof Uint8Array && type.kind === 'text'))
    throw invalid(`${what ?? 'a Uint8Array'} is no ${typeName(type)} for column ${quoteForMessage(name)}`);
  return constantValue(assign(valueLiteral(value), column));
}
