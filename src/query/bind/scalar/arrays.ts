// Expressions that make or read arrays and records.

import { canCast, commonType } from '../../../core/cast.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import { type Field, INT, isInteger, type SqlType, sameType, scaleOf, TEXT, typeName } from '../../../core/types.js';
import type { Expr } from '../../expr/expr.js';
import { constant } from '../../expr/trees.js';
import { formatArray, parseArray } from '../../functions/array-text.js';
import {
  arrayOf,
  type CompositeType,
  elementType,
  orderingArrays,
  recordFields,
  spell,
} from '../../functions/arrays.js';
import type { Cast, FieldSelection, List, Subscript } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { typeMismatch } from '../binding.js';
import type { Scope } from '../scope.js';
import { cast, fold, type Operand, typeOf, unify } from './coercion.js';
import { bindExpression, bindOperand } from './expressions.js';
import { callFunction } from './functions.js';
import { meet, readAs, type Untyped } from './literals.js';
import { resolveType } from './type-names.js';

/** The same text, known under another type. `cast` would see nothing to do. */
export function retyped(text: Expr, type: SqlType): Expr {
  return fold({ kind: 'cast', type, args: [text] });
}

export function isArray(operand: Operand): boolean {
  return elementType(typeOf(operand)) !== undefined;
}

/** An array and the type of its elements. A quoted literal is an array of text. */
export function asArray(operand: Operand): { array: Expr; element: SqlType } {
  if (operand.kind === 'untyped') return { array: meet(operand, TEXT), element: TEXT };
  const element = elementType(operand.type);
  if (!element) throw typeMismatch(`an array is needed here, not ${typeName(operand.type)}`);
  return { array: operand, element };
}

export function elementAt(operand: Operand, subscript: Operand): Expr {
  const { array, element } = asArray(operand);
  return cast(callFunction('array.at', [array, subscript]), element);
}

export function bindSubscript({ operand, index }: Subscript, scope: Scope): Expr {
  return elementAt(bindOperand(operand, scope), bindOperand(index, scope));
}

export function bindList(node: List, scope: Scope, stated?: SqlType): Expr {
  const operands = node.items.map((item) => bindOperand(item, scope));
  if (operands.some(isArray)) throw unsupported(node, 'arrays of arrays');
  return arrayOfValues(stated ? operands.map((operand) => cast(operand, stated)) : unify(operands, 'ARRAY'), stated);
}

function arrayOfValues(values: readonly Expr[], element = values[0]?.type ?? TEXT): Expr {
  return retyped(callFunction('array.of', values), arrayOf(element));
}

export function bindArrayCast(node: Cast, scope: Scope): Expr {
  const element = resolveType(node.type);
  if (node.operand.kind === 'list') return bindList(node.operand, scope, element);
  const operand = bindOperand(node.operand, scope);
  if (operand.kind === 'untyped') operand.onTyped?.({ ...element, array: true });
  return castArray(operand, element);
}

/** An array, or text that spells one, with its elements cast. Equal arrays of one type have one spelling. */
export function castArray(operand: Operand, element: SqlType): Expr {
  if (operand.kind === 'untyped') return arrayLiteral(operand, element);
  if (operand.type.kind !== 'text') throw typeMismatch(`cannot cast ${typeName(operand.type)} to an array`);
  const from = elementType(operand.type);
  if (from && sameType(from, element)) return operand;
  if (from && !canCast(from, element)) throw typeMismatch(`cannot cast ${typeName(from)}[] to ${typeName(element)}[]`);
  return fold({ kind: 'call', name: 'array.cast', type: arrayOf(element), args: [operand] });
}

function arrayLiteral(literal: Untyped, type: SqlType): Expr {
  const { isLocal } = literal;
  const text = readAs(literal, TEXT).value;
  if (text === null) return constant(null, arrayOf(type));
  const { lower, elements } = parseArray(text as string);
  const spelled = elements.map((value) => spell(readAs({ kind: 'untyped', value, isLocal }, type).value, type));
  return constant(formatArray({ lower, elements: spelled }), arrayOf(type));
}

/** For a comparison that has an array in it. Arrays of one type are equal when their texts are. */
export function checkArrayComparison(left: Expr, operator: string, right: Expr): void {
  if (operator[0] === '>' || (operator[0] === '<' && operator !== '<>')) throw orderingArrays();
  const [a, b] = [asArray(left).element, asArray(right).element];
  const isAlike = (isInteger(a) && isInteger(b)) || a.kind === b.kind;
  if (isAlike && scaleOf(a) === scaleOf(b)) return;
  throw typeMismatch(`cannot compare arrays of ${typeName(a)} and ${typeName(b)}`);
}

/** `||` where some operand is an array. The others are arrays too if they are quoted literals, and else elements. */
export function concatenateArrays(operands: readonly Operand[]): Expr {
  const arrays = operands.map((each) => (each.kind === 'untyped' || isArray(each) ? each : arrayOfValues([each])));
  const elements = arrays.flatMap((each) => elementType(typeOf(each)) ?? []);
  const element = elements.reduce((a, b) => sharedType(a, b, '||'));
  const alike = arrays.map((each) => castArray(each, element));
  return retyped(callFunction('array.concat', alike), arrayOf(element));
}

/** `value = ANY (array)`. */
export function arrayContains(operand: Operand, value: Operand): Expr {
  const { array, element } = asArray(operand);
  const sought = meet(value, element);
  const type = sharedType(sought.type, element, 'ANY');
  return callFunction('array.has', [array, cast(sought, type.kind === 'text' ? TEXT : type)]);
}

function sharedType(a: SqlType, b: SqlType, construct: string): SqlType {
  const type = commonType(a, b);
  if (!type) throw typeMismatch(`${construct} cannot mix ${typeName(a)} and ${typeName(b)}`);
  return type;
}

export function recordOf(fields: readonly (Pick<Field, 'name'> & { readonly expr: Expr })[]): Expr {
  const type: CompositeType = { kind: 'text', fields: fields.map(({ name, expr }) => ({ name, type: expr.type })) };
  return retyped(
    callFunction(
      'array.of',
      fields.map(({ expr }) => expr),
    ),
    type,
  );
}

export function bindField(node: FieldSelection, scope: Scope): Expr {
  const record = bindExpression(node.operand, scope);
  const fields = recordFields(record.type) ?? [];
  const place = fields.findIndex(({ name }) => name === node.name.toLowerCase());
  if (place < 0) throw errorAt(node, 'not_found', `this value has no field ${quoteForMessage(node.name)}`, '42703');
  return cast(callFunction('array.at', [record, constant(place + 1, INT)]), fields[place].type);
}
