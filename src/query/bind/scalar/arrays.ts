// Expressions that make or read arrays and records.

import { quoteForMessage } from '../../../core/text/characters.js';
import {
  arrayOf,
  type Field,
  INT,
  type SqlType,
  TEXT,
  type TextType,
  typeName,
  unmarked,
} from '../../../core/values/types.js';
import { typeBounds } from '../../../core/values/values.js';
import type { Expr } from '../../expr/expr.js';
import { constant } from '../../expr/trees.js';
import type { Expression, FieldSelection, List, Subscript } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { typeMismatch } from '../binding.js';
import type { Scope } from '../scope.js';
import { callFunction } from './call-function.js';
import { cast, fold, isArray, isJson, meetArray, type Operand, typeOf, unify } from './coercion.js';
import { bindExpression, bindOperand } from './expressions.js';
import { jsonSubscript } from './json.js';
import { meet } from './literals.js';

/** A quoted literal is an array of text. */
export function asArray(operand: Operand): Expr {
  const array = meet(operand, arrayOf(TEXT));
  if (!isArray(array)) throw typeMismatch(`an array is needed here, not ${typeName(array.type)}`);
  return array;
}

export function elementAt(operand: Operand, subscript: Operand): Expr {
  return callFunction('array.at', [asArray(operand), subscript]);
}

export function bindSubscript({ operand, index, slice }: Subscript, scope: Scope): Expr {
  const whole = bindOperand(operand, scope);
  if (isJson(whole) && index && !slice) return jsonSubscript(whole, bindOperand(index, scope));
  // A quoted literal is an array only if it is spelled as one.
  const isTextLiteral = operand.kind === 'string' && !/^\s*[[{]/.test(operand.value);
  if (isTextLiteral || typeOf(whole)?.kind === 'text')
    throw unsupported(operand, 'subscripts of text; use substring, left or right');
  const array = asArray(whole);
  const { min, max } = typeBounds(INT);
  const end = (node: Expression | undefined, unbounded: number | bigint): Operand =>
    node ? bindOperand(node, scope) : constant(unbounded, INT);
  return slice
    ? callFunction('array.slice', [array, end(index, min), end(slice.last, max)])
    : elementAt(array, end(index, min));
}

export function bindList(node: List, scope: Scope, stated?: SqlType): Expr {
  const operands = node.items.map((item) => bindOperand(item, scope));
  if (operands.some(isArray)) throw unsupported(node, 'arrays of arrays');
  return arrayOfValues(stated ? operands.map((operand) => cast(operand, stated)) : unify(operands, 'ARRAY'), stated);
}

/** The values have one type. */
export function arrayOfValues(values: readonly Expr[], element = values[0]?.type ?? TEXT): Expr {
  const type = arrayOf(element);
  return values.length > 0 ? fold({ kind: 'call', name: 'array.of', type, args: values }) : constant('', type);
}

/** `||` where some operand is an array. The others are arrays too if they are quoted literals, and else elements. */
export function concatenateArrays(operands: readonly Operand[]): Expr {
  const type = operands.map(typeOf).find((each) => each?.kind === 'array');
  const arrays = operands.map((each) =>
    each.kind === 'untyped' || isArray(each) ? meet(each, type) : arrayOfValues([each]),
  );
  return arrays.reduce((joined, next) => callOnArrays('array_cat', joined, next));
}

/** A function of two arrays, either of which may take the other's type. */
export function callOnArrays(name: string, left: Operand, right: Operand): Expr {
  return callFunction(name, [meetArray(left, typeOf(right)), meetArray(right, typeOf(left))]);
}

/** A record is held as the text of an array of its fields. Only the system catalog's functions give one. */
interface RecordType extends TextType {
  readonly fields?: readonly Field[];
}

export function recordOf(fields: readonly (Pick<Field, 'name'> & { readonly expr: Expr })[]): Expr {
  const type: RecordType = { kind: 'text', fields: fields.map(({ name, expr }) => ({ name, type: expr.type })) };
  return fold({ kind: 'cast', type, args: [arrayOfValues(fields.map(({ expr }) => cast(expr, TEXT)))] });
}

export function bindField(node: FieldSelection, scope: Scope): Expr {
  const record = bindExpression(node.operand, scope);
  const fields = (record.type as RecordType).fields ?? [];
  const place = fields.findIndex(({ name }) => name === node.name.toLowerCase());
  if (place < 0) throw errorAt(node, 'not_found', `this value has no field ${quoteForMessage(node.name)}`, '42703');
  return cast(elementAt(cast(record, arrayOf(TEXT)), constant(place + 1, INT)), fields[place].type);
}

/** A record is stored as its text, and a type of the catalog as the plain one. */
export function storedType(type: SqlType): SqlType {
  if ((type as RecordType).fields) return TEXT;
  return unmarked(type);
}
