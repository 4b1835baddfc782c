// Casts that are written out. Those that operators make for themselves are in coercion.ts.

import { BitloomError } from '../../../core/errors.js';
import { parseArray } from '../../../core/text/arrays.js';
import { parseNumeral } from '../../../core/text/numbers.js';
import { asDecimal, canCast } from '../../../core/values/cast.js';
import {
  arrayOf,
  catalogTypeName,
  decimal,
  elementType,
  INT,
  isExact,
  isNumeric,
  MAX_DECIMAL_PRECISION,
  type SqlType,
  sameType,
  scaleOf,
  TEXT,
} from '../../../core/values/types.js';
import type { Expr } from '../../expr/expr.js';
import type { Cast } from '../../parse/ast.js';
import { unsupported } from '../../parse/errors.js';
import type { Scope } from '../scope.js';
import { dependsOnZone, sessionZoneName } from '../session-zone.js';
import { bindList } from './arrays.js';
import { cast, constantValue, fold, type Operand } from './coercion.js';
import { bindOperand } from './expressions.js';
import { meet } from './literals.js';
import { castKeepingPlaces, mayLosePlaces, roundedNext } from './plain-numeric.js';
import { castQuotient } from './quotients.js';
import { bindIdentifierCast, bindShown, IDENTIFIER_TYPES, identifierList } from './sql-functions.js';
import { resolveCastType } from './type-names.js';

export function bindCast(node: Cast, scope: Scope): Expr {
  const expr = bindConversion(node, scope);
  if (IDENTIFIER_TYPES.has(node.type.name)) return expr;
  // A cast between INT and OID converts nothing, but decides which of them the result is shown as.
  const type = resolveCastType(node.type);
  return catalogTypeName(expr.type) === catalogTypeName(type) ? expr : fold({ kind: 'cast', type, args: [expr] });
}

function bindConversion(node: Cast, scope: Scope): Expr {
  if (IDENTIFIER_TYPES.has(node.type.name) && !node.type.array) {
    if (node.orNull) throw unsupported(node, `TRY_CAST to ${node.type.name}`);
    return bindIdentifierCast(node, scope);
  }
  if (IDENTIFIER_TYPES.has(node.type.name) && node.operand.kind === 'string' && !node.orNull)
    return bindList(identifierList(node, node.operand.value), scope, INT);
  const type = resolveCastType(node.type);
  if (type.kind === 'text') return cast(bindShown(node.operand, scope), type);
  const isPlainDecimal = (elementType(type) ?? type).kind === 'decimal' && node.type.modifiers.length === 0;
  if (type.kind === 'array' && node.operand.kind === 'list' && !node.orNull) {
    if (!isPlainDecimal || node.operand.items.length === 0) return bindList(node.operand, scope, type.element);
    const items = node.operand.items.map((operand) => ({ ...node, operand, type: { ...node.type, array: false } }));
    return bindList({ ...node.operand, items }, scope);
  }
  const operand = bindOperand(node.operand, scope);
  const exact = castQuotient(node.orNull ? 'try_cast' : 'cast', operand, type, scope);
  if (exact) return exact;
  const convert = node.orNull ? tryCast : cast;
  if (!isPlainDecimal)
    return convert(isNumeric(type) && isExact(type) ? roundedNext(operand, scaleOf(type)) : operand, type);
  const element = type.kind === 'array' && decimalForElements(operand);
  if (element) return convert(operand, arrayOf(element));
  // PostgreSQL's plain NUMERIC loses no digit, so what is exact already keeps its scale.
  const expr = meet(operand, node.orNull ? undefined : type);
  if (type.kind === 'decimal' && isNumeric(expr.type) && isExact(expr.type)) return convert(expr, asDecimal(expr.type));
  // Plain DECIMAL is Doris's, which rounds.
  const keepsPlaces = node.type.name === 'numeric' && mayLosePlaces(expr.type, type);
  return keepsPlaces ? castKeepingPlaces(expr, type, node.orNull === true) : convert(expr, type);
}

/** The DECIMAL that holds every digit of an array's elements, where that is known before any row is read. */
function decimalForElements(array: Operand): SqlType | undefined {
  const element = array.kind === 'untyped' ? undefined : elementType(array.type);
  if (element && isNumeric(element) && isExact(element)) return asDecimal(element);
  if (array.kind !== 'untyped' && array.kind !== 'constant') return undefined;
  const spelling = array.kind === 'untyped' ? array.value : constantValue(cast(array, TEXT));
  if (typeof spelling !== 'string') return undefined;
  try {
    const scales = parseArray(spelling).elements.map((text) => parseNumeral(text?.trim() ?? '')?.scale ?? 0);
    const scale = scales.reduce((a, b) => Math.max(a, b), 0);
    return decimal(MAX_DECIMAL_PRECISION, Math.min(scale, MAX_DECIMAL_PRECISION));
  } catch (error) {
    // The cast itself reports a malformed array, or for TRY_CAST gives NULL.
    if (error instanceof BitloomError && error.sqlState === '22P02') return undefined;
    throw error;
  }
}

function tryCast(operand: Operand, type: SqlType): Expr {
  const value = meet(operand, undefined);
  // A cast that does not exist is still an error.
  if (sameType(value.type, type) || !canCast(value.type, type)) return cast(value, type);
  const args = dependsOnZone(value.type, type) ? [value, sessionZoneName()] : [value];
  return fold({ kind: 'call', name: 'try_cast', type, args });
}
