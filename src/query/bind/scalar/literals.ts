// Literals and parameters, and the types that they take.

import { BitloomError } from '../../../core/errors.js';
import { parseArray } from '../../../core/text/arrays.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import { parseNumeral, SAFE_DIGITS, scaleNumeral } from '../../../core/text/numbers.js';
import { caster } from '../../../core/values/cast.js';
import { invalidText, parseLocalValue, parseValue } from '../../../core/values/text-values.js';
import {
  arrayOf,
  BIGINT,
  DOUBLE,
  decimal,
  INT,
  isFloat,
  isInteger,
  isNumeric,
  LARGEINT,
  MAX_DECIMAL_PRECISION,
  type SqlType,
  TEXT,
} from '../../../core/values/types.js';
import { type Exact, exact, fitsType, typeBounds } from '../../../core/values/values.js';
import type { ConstantExpr, Expr } from '../../expr/expr.js';
import { constant, FALSE, TRUE } from '../../expr/trees.js';
import type { Located, Parameter } from '../../parse/ast.js';
import { errorAt, placed } from '../../parse/errors.js';
import type { BindContext } from '../context.js';
import { sessionZone } from '../session-zone.js';
import { listOf, objectLiteral, reread, rereadBeside } from './given-values.js';

/** A quoted literal, a NULL, or a JavaScript number that is no safe integer. It takes the type that it meets. */
export interface UntypedLiteral extends Located {
  readonly kind: 'untyped';
  readonly value: string | number | null;
  /** It spells a JavaScript array, and so is an array of text unless it meets another type. */
  readonly isArray?: boolean;
  /** It comes from a `LocalText`. */
  readonly isLocal?: boolean;
  /** For a parameter whose type was asked for. */
  readonly onTyped?: (type: SqlType) => void;
}

/** A parameter whose type its caller has stated. */
export class TypedValue {
  /** Put off, since ANY and ALL need only an array's elements, and decimals may not all fit one type. */
  readonly toConstant: () => ConstantExpr;
  /** If it is an array. */
  readonly elements: readonly TypedValue[] | undefined;

  constructor(toConstant: () => ConstantExpr, elements?: readonly TypedValue[]) {
    this.toConstant = toConstant;
    this.elements = elements;
  }
}

/** A parameter that is read as a string is, except that a UTC offset in it is ignored. */
export class LocalText {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type Literal = ConstantExpr | UntypedLiteral;

const PLAIN_INTEGER = /^-?\d{1,38}$/;
const INTEGER = /^\s*[+-]?\d+\s*$/;
const INTEGER_TYPES = [INT, BIGINT, LARGEINT].map((type) => ({ type, ...typeBounds(type) }));

/** The narrowest of INT, BIGINT and LARGEINT for digits alone, else a DECIMAL just wide enough, else DOUBLE. */
export function numberLiteral(text: string): ConstantExpr {
  // Adding zero turns -0 into 0.
  if (PLAIN_INTEGER.test(text))
    return integerLiteral(text.length <= SAFE_DIGITS ? Number(text) + 0 : exact(BigInt(text)));
  const numeral = parseNumeral(text.trim());
  if (!numeral) throw invalidText(text, decimal(MAX_DECIMAL_PRECISION, 0));
  const scale = Math.max(numeral.scale, 0);
  const value = scaleNumeral(numeral, scale);
  if (value !== undefined && INTEGER.test(text)) return integerLiteral(value);
  const precision = Math.max(numeral.digits === '' ? 0 : numeral.digits.length + scale - numeral.scale, scale, 1);
  if (value !== undefined && precision <= MAX_DECIMAL_PRECISION) return constant(value, decimal(precision, scale));
  return constant(parseValue(text, DOUBLE), DOUBLE);
}

function integerLiteral(value: Exact): ConstantExpr {
  for (const { type, min, max } of INTEGER_TYPES) if (value >= min && value <= max) return constant(value, type);
  return constant(parseValue(String(value), DOUBLE), DOUBLE);
}

export function valueLiteral(value: unknown, position?: number, onTyped?: UntypedLiteral['onTyped']): Literal {
  if (typeof value === 'number' && Number.isSafeInteger(value)) return integerLiteral(value + 0);
  if (typeof value === 'string' && !value.isWellFormed()) {
    throw new BitloomError('data', `${quoteForMessage(value)} is not valid Unicode`, { sqlState: '22021' });
  }
  if (typeof value === 'string' || typeof value === 'number' || value === null) {
    return { kind: 'untyped', value, position, onTyped };
  }
  if (typeof value === 'bigint')
    return fitsType(value, BIGINT) ? constant(exact(value), BIGINT) : integerLiteral(value);
  if (typeof value === 'boolean') return value ? TRUE : FALSE;
  if (value instanceof TypedValue) return value.toConstant();
  if (value instanceof LocalText) return { kind: 'untyped', value: value.text, isLocal: true, position, onTyped };
  const literal = objectLiteral(value, position, onTyped);
  if (literal) return literal;
  const what = value === undefined ? 'undefined' : `a value of type ${typeof value}`;
  const kinds = 'a string, number, bigint, boolean, Date, array, plain object, Uint8Array or null';
  throw new BitloomError('invalid', `${what} is no SQL value: use ${kinds}`);
}

export function parameterValue(parameter: Parameter, { parameters, standIns }: BindContext): unknown {
  if (!parameters) return standIns?.[parameter.index] ?? null;
  if (parameter.index < parameters.length) return parameters[parameter.index];
  throw errorAt(parameter, 'invalid', `no value was given for parameter $${parameter.index + 1}`, '42P02');
}

export function parameterListener({ index }: Parameter, { parameterTypes }: BindContext): UntypedLiteral['onTyped'] {
  if (!parameterTypes) return undefined;
  return (type) => {
    parameterTypes[index] ??= type;
  };
}

/** The literal as a value of just this type, as when it is cast or stored. */
export function readAs(literal: UntypedLiteral, type: SqlType): ConstantExpr {
  const { value } = literal;
  literal.onTyped?.(type);
  try {
    if (value === null) return constant(null, type);
    const given = reread(literal, type);
    if (given) return given;
    if (typeof value === 'string')
      return constant((literal.isLocal ? parseLocalValue : parseValue)(value, type, sessionZone()), type);
    if (!isFloat(type) && type.kind !== 'json') refuseUnsafeInteger(value);
    const asText = type.kind === 'text' || type.kind === 'decimal' || !isNumeric(type);
    return constant(asText ? parseValue(String(value), type) : caster(DOUBLE, type)(value), type);
  } catch (error) {
    throw placed(error, literal);
  }
}

/** The operand beside one of `type`. A literal takes that kind of type, but is never cut or rounded to fit it. */
export function meet(operand: Expr | UntypedLiteral, type: SqlType | undefined): Expr {
  if (operand.kind !== 'untyped') return (type && rereadBeside(operand, type)) ?? operand;
  const { value } = operand;
  if (typeof value === 'number' && (!type || !isNumeric(type))) return constant(value, DOUBLE);
  if (type?.kind === 'array') return readAs(operand, type.element.kind === 'text' ? arrayOf(TEXT) : type);
  if (!type || type.kind === 'text') return readAs(operand, operand.isArray ? arrayOf(TEXT) : TEXT);
  if (value === null || isFloat(type) || !isNumeric(type)) return readAs(operand, type);
  operand.onTyped?.(type);
  try {
    return exactLiteral(value, type);
  } catch (error) {
    throw placed(error, operand);
  }
}

function exactLiteral(value: string | number, type: SqlType): ConstantExpr {
  if (typeof value === 'number') {
    refuseUnsafeInteger(value);
    return Number.isFinite(value) ? numberLiteral(String(value)) : constant(value, DOUBLE);
  }
  if (isInteger(type) ? !INTEGER.test(value) : !parseNumeral(value.trim())) throw invalidText(value, type);
  const literal = numberLiteral(value);
  if (!isInteger(literal.type)) return literal;
  if (isInteger(type) && fitsType(literal.value as Exact, type)) return constant(literal.value, type);
  return literal;
}

function refuseUnsafeInteger(value: number): void {
  if (!Number.isInteger(value)) return;
  throw new BitloomError(
    'invalid',
    `${value} is not a safe integer and may have lost digits: use a bigint or a string`,
  );
}

/** The elements of a JavaScript array, or of PostgreSQL's spelling of one: `{1,"a b",NULL}`. */
export function arrayElements(array: unknown): readonly unknown[] {
  const list = listOf(array);
  if (list) return list;
  if (array instanceof TypedValue && array.elements) return array.elements;
  if (array instanceof LocalText) {
    return parseArray(array.text).elements.map((element) => (element === null ? null : new LocalText(element)));
  }
  if (typeof array !== 'string') throw new BitloomError('invalid', 'ANY and ALL take an array or a subquery');
  return parseArray(array).elements;
}
