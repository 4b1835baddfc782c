import { parseValue } from '../core/text-values.js';
import { decimal, isInteger, MAX_DECIMAL_PRECISION, type SqlType } from '../core/types.js';
import { resolveType } from '../query/bind/bind.js';
import { numberLiteral, TypedValue } from '../query/bind/scalar/literals.js';
import type { ConstantExpr } from '../query/expr/expr.js';
import { constant } from '../query/expr/trees.js';
import { Cursor } from '../query/parse/cursor.js';
import { parseTypeName } from '../query/parse/type-names.js';
import { checkText } from './arguments.js';

export type { TypedValue };

/** A parameter of just this SQL type. 'DECIMAL' with no precision keeps the digits that `text` has. */
export function typedValue(text: string | null, type: string): TypedValue {
  checkText(text ?? '', "a typed value's text");
  checkText(type, "a typed value's type");
  if (text !== null && type.toUpperCase() === 'DECIMAL') return new TypedValue(decimalLiteral(text));
  const sqlType = typeSpelled(type);
  return new TypedValue(constant(text === null ? null : parseValue(text, sqlType), sqlType));
}

export function typeSpelled(spelling: string): SqlType {
  const cursor = new Cursor(spelling);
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
