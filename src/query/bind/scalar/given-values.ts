// JavaScript values as literals. A Date or an array has a type of its own, but adapts to what it meets: beside JSON it
// is a JSON value, and an array's elements take the element type of the other array.

import { BitloomError } from '../../../core/errors.js';
import { isPlainObject, JsonNumber, toJsonText } from '../../../core/json/objects.js';
import { formatArray } from '../../../core/text/arrays.js';
import { byteaOf } from '../../../core/text/binary.js';
import { encodeArray } from '../../../core/values/array-values.js';
import { rangeCheck } from '../../../core/values/cast.js';
import { arrayOf, BYTEA, DOUBLE, JSON_TYPE, type SqlType, TIMESTAMPTZ } from '../../../core/values/types.js';
import { multiplyExact } from '../../../core/values/values.js';
import type { ConstantExpr, Expr } from '../../expr/expr.js';
import { constant } from '../../expr/trees.js';
import { cast, constantValue, type Operand, unifiedType } from './coercion.js';
import { type Literal, numberLiteral, type UntypedLiteral, valueLiteral } from './literals.js';

/** The values that such literals were made from. */
const origins = new WeakMap<Operand, Date | readonly unknown[]>();

/** Undefined if the object is no SQL value. */
export function objectLiteral(
  value: unknown,
  position?: number,
  onTyped?: UntypedLiteral['onTyped'],
): Literal | undefined {
  if (value instanceof Uint8Array) return constant(byteaOf(value), BYTEA);
  if (isPlainObject(value)) return jsonLiteral(value);
  if (value instanceof JsonNumber)
    return /[.e]/i.test(value.text) ? numberLiteral(value.text) : valueLiteral(Number(value.text), position, onTyped);
  const origin = value instanceof Date ? value : listOf(value);
  if (!origin) return undefined;
  const literal = origin instanceof Date ? dateLiteral(origin) : arrayLiteral(origin, position, onTyped);
  origins.set(literal, origin);
  return literal;
}

/** The elements of an array or a typed array. Holes become undefined, which is no SQL value. */
export function listOf(value: unknown): readonly unknown[] | undefined {
  const isList = Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView));
  return isList ? Array.from(value as ArrayLike<unknown>) : undefined;
}

export function jsonLiteral(value: unknown): ConstantExpr {
  return constant(value === null ? null : toJsonText(value), JSON_TYPE);
}

export function dateLiteral(date: Date): ConstantExpr {
  if (Number.isNaN(date.getTime())) throw new BitloomError('data', 'an invalid Date is no SQL value');
  return constant(rangeCheck(TIMESTAMPTZ)(multiplyExact(date.getTime(), 1000)), TIMESTAMPTZ);
}

/** An array of strings takes the type that it meets, as a string does. One that no SQL array could hold is JSON. */
function arrayLiteral(values: readonly unknown[], position?: number, onTyped?: UntypedLiteral['onTyped']): Literal {
  const kinds = new Set(values.filter((value) => value !== null).map(kindOf));
  if (kinds.size > 1 || kinds.has('json')) return jsonLiteral(values);
  const items = values.map((value) => valueLiteral(value, position));
  const hasFloat = items.some((item) => item.kind === 'untyped' && typeof item.value === 'number');
  const type = hasFloat ? DOUBLE : unifiedType(items, 'an array');
  const elements = items.map((item) => (cast(item, type) as ConstantExpr).value);
  if (type.kind !== 'text') return constant(encodeArray(elements, type), arrayOf(type));
  const value = formatArray({ lower: 1, elements: elements as (string | null)[] });
  return { kind: 'untyped', value, isArray: true, position, onTyped };
}

function kindOf(value: unknown): string {
  if (Array.isArray(value) || isPlainObject(value)) return 'json';
  return typeof value === 'bigint' || value instanceof JsonNumber ? 'number' : typeof value;
}

/** Reads an operand's JavaScript value afresh as a `type`. Undefined if it has none, or that makes no difference. */
export function reread(
  operand: Operand,
  type: SqlType,
  convert: (element: Operand, type: SqlType) => Expr = cast,
): ConstantExpr | undefined {
  if (type.kind !== 'array' && type.kind !== 'json') return undefined;
  const origin = origins.get(operand);
  if (!origin) return undefined;
  if (type.kind === 'json') return jsonLiteral(origin);
  if (origin instanceof Date || type.kind !== 'array') return undefined;
  const { element } = type;
  const values = origin.map((value) => {
    if (element.kind === 'json') return jsonLiteral(value).value;
    if (Array.isArray(value)) throw new BitloomError('unsupported', 'Bitloom does not support arrays of arrays');
    return constantValue(convert(valueLiteral(value), element));
  });
  return constant(encodeArray(values, element), type);
}

/** As `reread`, for a value that is compared with one of `type`, and so must not be rounded or cut to fit it. */
export function rereadBeside(operand: Operand, type: SqlType): ConstantExpr | undefined {
  const { kind } = type.kind === 'array' ? type.element : type;
  return kind === 'json' ? reread(operand, type) : undefined;
}
