// Conversions between types, and the folding of constants that they and every operator rely on.

import { BitloomError } from '../../../core/errors.js';
import { sum } from '../../../core/sum.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import { attempt, CHARACTER_COST } from '../../../core/threads/work-meter.js';
import { NULL_ELEMENT } from '../../../core/values/array-values.js';
import { asDecimal, canCast, commonType } from '../../../core/values/cast.js';
import { fitText } from '../../../core/values/text-values.js';
import { UTC } from '../../../core/values/time-zones.js';
import {
  decimal,
  type Field,
  INT,
  isInteger,
  type SqlArrayType,
  type SqlType,
  sameType,
  scaleOf,
  TEXT,
  TIMESTAMP,
  typeName,
} from '../../../core/values/types.js';
import type { Value } from '../../../core/values/values.js';
import { evaluateConstant } from '../../compile/interpret.js';
import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { constant } from '../../expr/trees.js';
import { typeMismatch } from '../binding.js';
import { dependsOnZone, sessionZoneName } from '../session-zone.js';
import { reread } from './given-values.js';
import { meet, readAs, type UntypedLiteral } from './literals.js';

/** An expression, or a literal that has yet to meet a type. */
export type Operand = Expr | UntypedLiteral;

export function typeOf(operand: Operand): SqlType | undefined {
  return operand.kind === 'untyped' ? undefined : operand.type;
}

export function isArray(operand: Operand): boolean {
  return typeOf(operand)?.kind === 'array';
}

export function isJson(operand: Operand): boolean {
  return typeOf(operand)?.kind === 'json';
}

export function isFoldable(expr: Expr): boolean {
  return expr.args.length > 0 && expr.args.every((arg) => arg.kind === 'constant') && !isVolatile(expr);
}

// Binding holds the caller's thread, so folding a constant has a budget in nanoseconds: a base, an amount for each
// character of the arguments, and a cap.
const FOLD_ALLOWANCE = 1e6;
const ALLOWANCE_PER_CHARACTER = 5 * CHARACTER_COST;
const MAX_ALLOWANCE = 50e6;

/** The value of an expression that reads no column, where binding cannot go on without it. */
export function constantValue(expr: Expr): Value {
  const value = attempt(MAX_ALLOWANCE, () => evaluateConstant(expr));
  if (value !== undefined) return value;
  throw new BitloomError('limit', 'this value is needed to plan the statement, and takes too long to compute');
}

/** An expression that reads no column, as a constant. A costly one is left as it is, for a worker to compute. */
export function evaluateIfCheap(expr: Expr): Expr {
  const characters = sum<Expr>(expr.args, (arg) =>
    arg.kind === 'constant' && typeof arg.value === 'string' ? arg.value.length : 0,
  );
  const allowance = Math.min(FOLD_ALLOWANCE + characters * ALLOWANCE_PER_CHARACTER, MAX_ALLOWANCE);
  const value = attempt(allowance, () => evaluateConstant(expr));
  return value === undefined ? expr : constant(value, expr.type);
}

/** An operation on constants as a constant. One that fails is kept as it is, since a CASE may never reach it. */
export function fold(expr: Expr): Expr {
  if (!isFoldable(expr)) return expr;
  try {
    return evaluateIfCheap(expr);
  } catch (error) {
    if (error instanceof BitloomError && error.code === 'data') return expr;
    throw error;
  }
}

/** An explicit CAST. */
export function cast(operand: Operand, type: SqlType): Expr {
  if (operand.kind === 'untyped')
    return type.kind === 'text' ? cast(readAs(operand, TEXT), type) : readAs(operand, type);
  if (sameType(operand.type, type)) return operand;
  const given = reread(operand, type);
  if (given) return given;
  if (!canCast(operand.type, type)) {
    throw new BitloomError('invalid', `cannot cast ${typeName(operand.type)} to ${typeName(type)}`, {
      sqlState: '42846',
    });
  }
  if (!dependsOnZone(operand.type, type)) return fold({ kind: 'cast', type, args: [operand] });
  // These casts go by way of the local TIMESTAMP, since generated loops support each of the two steps.
  const isIndirect = operand.type.kind === 'date' || type.kind === 'date' || type.kind === 'time';
  if (isIndirect) return cast(cast(operand, TIMESTAMP), type);
  return castInZone(operand, type, sessionZoneName());
}

/** A cast to or from TIMESTAMPTZ, in the zone that an expression names. */
export function castInZone(value: Expr, type: SqlType, zone: Expr): Expr {
  if (zone.kind === 'constant' && zone.value === UTC.name) return fold({ kind: 'cast', type, args: [value] });
  return fold({ kind: 'call', name: 'cast_in_zone', type, args: [value, zone] });
}

/** The same number with more decimals. Its precision may pass the cap, so that a step on the way cannot overflow. */
export function toScale(expr: Expr, scale: number): Expr {
  if (scaleOf(expr.type) === scale) return expr;
  const from = asDecimal(expr.type);
  const digits = from.precision + Number(expr.type.kind === 'largeint');
  return cast(expr, decimal(digits - from.scale + scale, scale));
}

/** The conversion for storing in a column: stricter than CAST, and text that is too long is an error. */
export function assign(operand: Operand, { name, type }: Field): Expr {
  const given = reread(operand, type, (element, to) => assign(element, { name, type: to }));
  if (given) return given;
  if (operand.kind === 'untyped') return readAs(operand, type);
  // A parameter that is a whole number or a boolean has a type already, though it is a JSON value as it stands.
  if (
    type.kind === 'json' &&
    operand.kind === 'constant' &&
    (isInteger(operand.type) || operand.type.kind === 'boolean')
  )
    return cast(cast(operand, TEXT), type);
  if (type.kind === 'array' && operand.type.kind === 'array')
    return assignElements(meetArray(operand, type) as Expr, name, type);
  if (type.kind !== 'text') {
    // Clients such as JDBC's and Spark's send JSON as text.
    if (type.kind === 'json' && operand.type.kind === 'text') return cast(operand, type);
    const isOfTime = (type.kind === 'time' || type.kind === 'interval') && operand.type.kind !== 'text';
    if (isOfTime ? canCast(operand.type, type) : commonType(operand.type, type)) return cast(operand, type);
    throw typeMismatch(
      `column ${quoteForMessage(name)} is ${typeName(type)}, but the value is ${typeName(operand.type)}`,
    );
  }
  const from = operand.type;
  const longest = (from.kind === 'text' ? from.maxLength : undefined) ?? Number.POSITIVE_INFINITY;
  if (type.maxLength === undefined || longest <= type.maxLength) return cast(operand, type);
  const text = cast(operand, TEXT);
  if (text.kind === 'constant') return constant(text.value === null ? null : fitText(text.value as string, type), type);
  return { kind: 'call', name: 'fit_text', type, args: [text, constant(type.maxLength, INT)] };
}

function assignElements(array: Expr, name: string, type: SqlArrayType): Expr {
  if (type.element.kind !== 'text' && !commonType(array.type, type))
    throw typeMismatch(
      `column ${quoteForMessage(name)} is ${typeName(type)}, but the value is ${typeName(array.type)}`,
    );
  // Reading an array's text refuses an element that is too long, where casting the array would cut it.
  const hasLimit = type.element.kind === 'text' && type.element.maxLength !== undefined;
  return cast(hasLimit && !sameType(array.type, type) ? cast(array, TEXT) : array, type);
}

/** The one type that the branches of a CASE, the columns of a UNION and their like all become. */
export function unifiedType(operands: readonly Operand[], construct: string): SqlType {
  let common: SqlType | undefined;
  const widen = ({ type }: Expr): void => {
    const wider = commonType(common ?? type, type);
    if (!wider) throw typeMismatch(`${construct} cannot mix ${typeName(common ?? type)} and ${typeName(type)}`);
    common = wider;
  };
  for (const operand of operands) if (operand.kind !== 'untyped') widen(operand);
  for (const operand of operands)
    if (operand.kind === 'untyped' && operand.value !== null) widen(meet(operand, common));
  return common ?? TEXT;
}

export function unify(operands: readonly Operand[], construct: string): Expr[] {
  const type = unifiedType(operands, construct);
  return operands.map((operand) => cast(operand, type));
}

/** Whether it reads no column, and so can be evaluated while binding. */
export function isClosed(expr: Expr): boolean {
  return expr.kind !== 'column' && expr.args.every(isClosed);
}

/**
 * An array constant that is empty or all NULLs has no element type of its own, so it takes the array type that it
 * meets.
 */
export function meetArray(operand: Operand, type: SqlType | undefined): Operand {
  const isBare =
    operand.kind === 'constant' && isArray(operand) && String(operand.value).replaceAll(NULL_ELEMENT, '') === '';
  return isBare && type?.kind === 'array' ? constant(operand.value, type) : operand;
}

export function meetEachOther(left: Operand, right: Operand): [Expr, Expr] {
  if (left.kind === 'untyped' && typeof left.value !== 'number') {
    const typed = meet(right, undefined);
    return [meet(left, typed.type), typed];
  }
  const typed = meet(left, typeOf(right));
  return [typed, meet(right, typed.type)];
}
