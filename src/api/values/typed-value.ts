import { parseArray } from '../../core/text/arrays.js';
import { encodeArray } from '../../core/values/array-values.js';
import { caster, commonType } from '../../core/values/cast.js';
import { parseLocalValue, parseValue } from '../../core/values/text-values.js';
import { arrayOf, decimal, isInteger, MAX_DECIMAL_PRECISION, type SqlType } from '../../core/values/types.js';
import { resolveType } from '../../query/bind/bind.js';
import { LocalText, numberLiteral, TypedValue } from '../../query/bind/scalar/literals.js';
import { sessionZone } from '../../query/bind/session-zone.js';
import type { ConstantExpr } from '../../query/expr/expr.js';
import { constant } from '../../query/expr/trees.js';
import { TokenCursor } from '../../query/parse/cursor.js';
import { parseTypeName } from '../../query/parse/expressions/type-names.js';
import { checkText } from '../arguments.js';

export type { LocalText, TypedValue };

/**
 * Text that is read as PostgreSQL reads a parameter: a TIMESTAMP is the time as written, whatever UTC offset follows.
 * It takes the type that it meets, unless it is given to `typedValue`.
 */
export function localText(text: string): LocalText {
  checkText(text, 'a local text');
  return new LocalText(text);
}

/**
 * A parameter of just this SQL type, such as 'INT', or 'INT[]' for text like `{1,2}`. 'DECIMAL' with no precision keeps
 * the digits that the text has.
 */
export function typedValue(value: string | LocalText | null, type: string): TypedValue {
  const [text, parse] = value instanceof LocalText ? [value.text, parseLocalValue] : [value, parseValue];
  if (text !== null) checkText(text, "a typed value's text");
  checkText(type, "a typed value's type");
  const stated = typeSpelled(type);
  const isArray = stated.kind === 'array';
  const sqlType = isArray ? stated.element : stated;
  const keepsDigits = sqlType.kind === 'decimal' && !type.includes('(');
  const read: Reader = (each) => {
    if (each === null) return constant(null, sqlType);
    return keepsDigits ? decimalLiteral(each) : constant(parse(each, sqlType, sessionZone()), sqlType);
  };
  const readAll = (): TypedValue => (isArray ? typedArray(text, sqlType, read) : typedScalar(read(text)));
  const typed = readAll();
  // A time that names no zone is in the session's, which is known only once a statement uses the value.
  return sqlType.kind === 'timestamptz'
    ? new TypedValue(() => readAll().toConstant(), isArray ? elementsInZone(text) : undefined)
    : typed;
}

type Reader = (text: string | null) => ConstantExpr;

function elementsInZone(array: string | null): TypedValue[] {
  return (array === null ? [null] : parseArray(array).elements).map((each) => typedValue(each, 'TIMESTAMPTZ'));
}

function typedScalar(value: ConstantExpr): TypedValue {
  return new TypedValue(() => value);
}

function typedArray(text: string | null, stated: SqlType, read: Reader): TypedValue {
  // ANY and ALL make of a NULL array what they make of one NULL element.
  if (text === null) return new TypedValue(() => constant(null, arrayOf(stated)), [typedScalar(read(null))]);
  const { lower, elements } = parseArray(text);
  const values = elements.map(read);
  return new TypedValue(() => arrayConstant(lower, values, stated), values.map(typedScalar));
}

function arrayConstant(lower: number, values: readonly ConstantExpr[], stated: SqlType): ConstantExpr {
  const types = values.filter(({ value }) => value !== null).map((each) => each.type);
  const type = types.reduce((a, b) => commonType(a, b) as SqlType, types[0] ?? stated);
  const elements = values.map(({ value, type: own }) => (value === null ? null : caster(own, type)(value)));
  return constant(encodeArray(elements, type, lower), arrayOf(type));
}

export function typeSpelled(spelling: string): SqlType {
  const cursor = new TokenCursor(spelling);
  const name = parseTypeName(cursor);
  if (cursor.token.kind !== 'end') throw cursor.unexpected('the end of the type');
  return resolveType(name);
}

/** Past 38 digits, it has the type that the same literal would have in SQL. */
function decimalLiteral(text: string): ConstantExpr {
  const literal = numberLiteral(text);
  const digits = String(literal.value).replace('-', '').length;
  return isInteger(literal.type) && digits <= MAX_DECIMAL_PRECISION
    ? constant(literal.value, decimal(digits, 0))
    : literal;
}
