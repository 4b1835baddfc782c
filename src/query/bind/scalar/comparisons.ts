// Comparisons. One with a constant becomes a set of values of the other side's own type, so indexes can answer it.

import { BitloomError } from '../../../core/errors.js';
import { caster, commonType, isTemporal, rescale } from '../../../core/values/cast.js';
import { MIRRORED } from '../../../core/values/comparisons.js';
import { divideExact } from '../../../core/values/rounding.js';
import { findChange, wholeSeconds } from '../../../core/values/time-zones.js';
import {
  DOUBLE,
  elementType,
  isFloat,
  isInteger,
  isString,
  type SqlType,
  scaleOf,
  TIMESTAMP,
  typeName,
} from '../../../core/values/types.js';
import {
  ALL_VALUES,
  type Comparison,
  intersection,
  NO_VALUES,
  setOfComparison,
  setOfValues,
  union,
  type ValueSet,
} from '../../../core/values/value-set.js';
import {
  addExact,
  type Exact,
  MICROS_PER_DAY,
  MICROS_PER_SECOND,
  multiplyExact,
  type Scalar,
  SECONDS_PER_DAY,
  typeBounds,
} from '../../../core/values/values.js';
import type { CompareExpr, ConstantExpr, Expr } from '../../expr/expr.js';
import { compare } from '../../expr/predicates.js';
import { constant, UNKNOWN } from '../../expr/trees.js';
import { areHeldAlike } from '../../functions/arrays.js';
import { sessionZone } from '../session-zone.js';
import { cast, fold, isArray, meetArray, meetEachOther, type Operand, toScale } from './coercion.js';
import { comparedAs, isKeyWithin } from './compared-as.js';
import { meet, numberLiteral } from './literals.js';

/** Where a constant lies among the values of a type: on one, just after one, or beyond them all. */
type PlaceAmongValues = { readonly value: Scalar; readonly exact: boolean } | 'below' | 'above';

/** Doubles tell apart all decimals of up to 15 digits. */
const FAITHFUL_DOUBLE = 1e15;

export function comparison(leftOperand: Operand, operator: CompareExpr['operator'], rightOperand: Operand): Expr {
  const sides = arraysAlike(...meetEachOther(leftOperand, rightOperand));
  checkComparable(...sides);
  const [left, right] = sides.map(comparedAs);
  if (operator !== 'not distinct') {
    if (right.kind === 'constant') return compareToConstant(left, operator, right);
    if (left.kind === 'constant') return compareToConstant(right, MIRRORED[operator], left);
  }
  return fold(compare(comparable(left, right.type), operator, comparable(right, left.type)));
}

/** Sorts the items of an IN list into one test for all the constants, if there are any, and the other items. */
export function splitMembership(operand: Expr, items: readonly Operand[]): { tests: Expr[]; others: Expr[] } {
  const values: Scalar[] = [];
  const others: Expr[] = [];
  const subject = comparedAs(operand);
  let hasNull = false;
  for (const next of items) {
    const item = meet(next, operand.type);
    checkComparable(operand, item);
    if (item.kind === 'constant' && item.value === null) hasNull = true;
    else {
      const key = comparedAs(item);
      const place = key.kind === 'constant' && !isArray(key) ? placeOf(key, subject.type) : undefined;
      if (!place) others.push(item);
      else if (typeof place === 'object' && place.exact) values.push(place.value);
    }
  }
  const tests = others.length < items.length ? [isKeyWithin(subject, setOfValues(values))] : [];
  return { tests: hasNull ? [...tests, UNKNOWN] : tests, others };
}

function checkComparable(left: Expr, right: Expr): void {
  const [a, b] = [left.type, right.type];
  if ((a.kind === b.kind && a.kind !== 'array') || commonType(a, b)) return;
  throw new BitloomError('invalid', `cannot compare ${typeName(a)} with ${typeName(b)}`, { sqlState: '42883' });
}

/** The expression in a form that can be compared, as held, with that of one of type `other`. */
function comparable(expr: Expr, other: SqlType): Expr {
  const { type } = expr;
  if (isString(type) || isFloat(type)) return expr;
  if (isFloat(other)) return cast(expr, DOUBLE);
  if (isTemporal(type)) return cast(expr, commonType(type, other) as SqlType);
  return toScale(expr, Math.max(scaleOf(type), scaleOf(other)));
}

function compareToConstant(operand: Expr, operator: Comparison, bound: ConstantExpr): Expr {
  if (bound.value === null) return UNKNOWN;
  const place = placeOf(bound, operand.type);
  if (place) return isKeyWithin(operand, setAround(place, operator));
  if (bound.type.kind !== 'timestamptz') return compareToConstant(cast(operand, DOUBLE), operator, bound);
  return isKeyWithin(operand, setNearChange(bound.value as Exact, operator, operand.type));
}

/** The session's offsets a day before an instant and a day after it. */
function offsetsAround(instant: Exact): [before: number, after: number] {
  const { offsetAt } = sessionZone();
  return [offsetAt(wholeSeconds(instant) - SECONDS_PER_DAY), offsetAt(wholeSeconds(instant) + SECONDS_PER_DAY)];
}

function placeOfLocal(instant: Exact, offset: number, type: SqlType): PlaceAmongValues {
  return placeOf(constant(addExact(instant, offset * MICROS_PER_SECOND), TIMESTAMP), type) as PlaceAmongValues;
}

/** Near a change of offset, local times do not order as their instants do. Those on each side of it have their own bound. */
function setNearChange(instant: Exact, operator: Comparison, type: SqlType): ValueSet {
  const [before, after] = offsetsAround(instant);
  const seconds = wholeSeconds(instant);
  const change = findChange(sessionZone().offsetAt, seconds - SECONDS_PER_DAY, seconds + SECONDS_PER_DAY);
  const border = placeOfLocal(multiplyExact(change, MICROS_PER_SECOND), after, type);
  return union([
    intersection(setAround(border, '<'), setAround(placeOfLocal(instant, before, type), operator)),
    intersection(setAround(border, '>='), setAround(placeOfLocal(instant, after, type), operator)),
  ]);
}

function setAround(place: PlaceAmongValues, operator: Comparison): ValueSet {
  if (typeof place === 'object' && place.exact) return setOfComparison(operator, place.value);
  if (operator === '=') return NO_VALUES;
  if (operator === '<>') return ALL_VALUES;
  const wantsLower = operator[0] === '<';
  if (typeof place === 'object') return setOfComparison(wantsLower ? '<=' : '>', place.value);
  return wantsLower === (place === 'above') ? ALL_VALUES : NO_VALUES;
}

/**
 * Undefined for a float so large that it equals several values of an exact type, and for an instant near a change of
 * offset among local times. The constant is not NULL.
 */
function placeOf(bound: ConstantExpr, type: SqlType): PlaceAmongValues | undefined {
  const value = bound.value as Scalar;
  if (typeof value === 'string' || (bound.type.kind === type.kind && isInteger(type))) return { value, exact: true };
  if (isFloat(type)) return { value: (caster(bound.type, DOUBLE)(value) as number) + 0, exact: true };
  if (isFloat(bound.type)) return placeOfFloat(value as number, type);
  if (isTemporal(type) && type.kind !== bound.type.kind) {
    if (type.kind === 'timestamptz') {
      const local = caster(bound.type, TIMESTAMP)(value) as Exact;
      return { value: sessionZone().toInstant(local), exact: true };
    }
    if (bound.type.kind === 'timestamptz') {
      const [before, after] = offsetsAround(value);
      return before === after ? placeOfLocal(value, before, type) : undefined;
    }
    if (type.kind === 'timestamp') return { value: multiplyExact(value, MICROS_PER_DAY), exact: true };
    const day = divideExact(value, MICROS_PER_DAY, 'floor');
    return { value: day, exact: multiplyExact(day, MICROS_PER_DAY) === value };
  }
  const from = scaleOf(bound.type);
  const to = scaleOf(type);
  const floor: Exact = from === to ? value : rescale(value, from, to, 'floor');
  const { min, max } = typeBounds(type);
  if (floor < min) return 'below';
  return floor > max ? 'above' : { value: floor, exact: to >= from || rescale(floor, to, from) === value };
}

function placeOfFloat(value: number, type: SqlType): PlaceAmongValues | undefined {
  if (!Number.isFinite(value)) return value < 0 ? 'below' : 'above';
  if (Math.abs(value) * 10 ** scaleOf(type) >= FAITHFUL_DOUBLE) return undefined;
  const digits = numberLiteral(String(value));
  return isFloat(digits.type) ? undefined : placeOf(digits, type);
}

/** The two sides of a comparison, with their elements held alike. */
function arraysAlike(left: Expr, right: Expr): [Expr, Expr] {
  const [a, b] = [meetArray(left, right.type), meetArray(right, left.type)] as Expr[];
  const type = commonType(a.type, b.type);
  if (type?.kind !== 'array') return [a, b];
  const convert = (array: Expr): Expr =>
    areHeldAlike(elementType(array.type) as SqlType, type.element) ? array : cast(array, type);
  return [convert(a), convert(b)];
}
