// INTERVAL is no column type. It exists only while binding, and ends up as arithmetic on dates and timestamps.

import { isTemporal, rangeCheck } from '../../../core/cast.js';
import { BIGINT, DOUBLE, decimal, INT, isInteger, isNumeric, TEXT, TIMESTAMP, typeName } from '../../../core/types.js';
import type { Expr } from '../../expr/expr.js';
import { constant } from '../../expr/trees.js';
import type * as ast from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import type { Scope } from '../scope.js';
import { arithmetic, negate, noOperator, type Operator, operation } from './arithmetic.js';
import { cast, type Operand, typeOf } from './coercion.js';
import { bindOperand } from './expressions.js';
import { callFunction } from './functions.js';
import { type Duration, MICROS_PER_MONTH, parseDuration, UNITS } from './interval-text.js';
import { meet, type Untyped } from './literals.js';

/** Both parts are BIGINT. */
export interface Interval {
  readonly kind: 'interval';
  readonly months: Expr;
  readonly micros: Expr;
}

/** Whatever an expression can be. */
export type Term = Operand | Interval;

const ZERO = constant(0, BIGINT);
const validPart = rangeCheck(BIGINT);

function interval(months: Expr, micros: Expr): Interval {
  return { kind: 'interval', months, micros };
}

function isZero(part: Expr): boolean {
  return part.kind === 'constant' && part.value === 0;
}

function constantInterval({ months, micros }: Duration): Interval {
  return interval(constant(validPart(months), BIGINT), constant(validPart(micros), BIGINT));
}

export function bindInterval(node: ast.Interval, scope: Scope): Interval {
  const amount = bindOperand(node.amount, scope);
  if (amount.kind === 'untyped' && typeof amount.value !== 'number') return readInterval(amount, node.unit);
  if (amount.kind === 'constant' && amount.type.kind === 'text') {
    return readInterval({ kind: 'untyped', value: amount.value as string | null }, node.unit);
  }
  const unit = UNITS.get(node.unit ?? '');
  if (!unit) throw unsupported(node, "casting a column to INTERVAL; write n * INTERVAL '1 day'");
  return scale(constantInterval(unit), '*', amount, scope);
}

export function readInterval({ value, onTyped }: Untyped, unit?: string): Interval {
  onTyped?.(TEXT);
  return value === null ? interval(ZERO, constant(null, BIGINT)) : constantInterval(parseDuration(String(value), unit));
}

/** Any of `+ - * / %`: this settles which literals are intervals, and leaves numbers and days to `arithmetic`. */
export function termArithmetic(left: Term, operator: Operator, right: Term, scope: Scope): Term {
  if (operator === '+' || operator === '-') {
    if (operator === '+' && (left.kind === 'interval' || left.kind === 'untyped') && isMoment(right)) {
      return termArithmetic(right, operator, left, scope);
    }
    if (isMoment(left)) return momentArithmetic(left, operator, right);
    if (left.kind === 'untyped' && isMoment(right)) return momentArithmetic(meet(left, right.type), operator, right);
    if (left.kind === 'untyped' && right.kind === 'interval') return shift(meet(left, TIMESTAMP), operator, right);
    if (left.kind === 'interval' && (right.kind === 'interval' || right.kind === 'untyped')) {
      const other = right.kind === 'interval' ? right : readInterval(right);
      return interval(arithmetic(left.months, operator, other.months), arithmetic(left.micros, operator, other.micros));
    }
  }
  if (left.kind !== 'interval' && right.kind !== 'interval') return arithmetic(left, operator, right);
  if (left.kind === 'interval' && right.kind !== 'interval' && (operator === '*' || operator === '/')) {
    return scale(left, operator, right, scope);
  }
  if (left.kind !== 'interval' && right.kind === 'interval' && operator === '*')
    return scale(right, operator, left, scope);
  throw noOperator(termTypeName(left), operator, termTypeName(right));
}

export function negateInterval({ months, micros }: Interval): Interval {
  return interval(negate(months), negate(micros));
}

/** The length by which intervals compare. */
export function intervalMicros(term: Term): Expr {
  if (term.kind === 'untyped') return intervalMicros(readInterval(term));
  if (term.kind !== 'interval') throw noOperator('INTERVAL', 'compared with', typeName(term.type));
  return addParts(arithmetic(term.months, '*', constant(MICROS_PER_MONTH, BIGINT)), term.micros);
}

export function extractFromInterval(field: string, span: Interval, place: ast.Located): Expr {
  if (field !== 'epoch' || !isZero(span.months)) {
    throw unsupported(place, 'extracting from an interval, other than the epoch of one with no months');
  }
  return operation(span.micros, '*', constant(1, decimal(6, 6)), decimal(25, 6));
}

export function misplacedInterval(place: ast.Located): Error {
  const message = 'Bitloom does not support INTERVAL as a value: add it to a date, compare it, or extract its epoch';
  return errorAt(place, 'unsupported', message);
}

/** Months first, then the rest. The result is a TIMESTAMP even for a DATE, as in PostgreSQL. */
export function shift(moment: Expr, operator: '+' | '-', { months, micros }: Interval): Expr {
  const steps = cast(operator === '+' ? months : negate(months), INT);
  const moved = cast(isZero(months) ? moment : callFunction('add_months', [moment, steps]), TIMESTAMP);
  return isZero(micros) ? moved : operation(moved, operator, micros, TIMESTAMP);
}

function isMoment(term: Term): term is Expr {
  return term.kind !== 'interval' && term.kind !== 'untyped' && isTemporal(term.type);
}

function momentArithmetic(moment: Expr, operator: '+' | '-', term: Term): Term {
  const other = term.kind === 'untyped' ? literalBeside(moment, operator, term) : term;
  if (other.kind === 'interval') return shift(moment, operator, other);
  if (operator === '+' || !isMoment(other) || (moment.type.kind === 'date' && other.type.kind === 'date')) {
    return arithmetic(moment, operator, other);
  }
  return interval(ZERO, operation(cast(moment, TIMESTAMP), '-', cast(other, TIMESTAMP), BIGINT));
}

/** A few digits beside a DATE are days. Otherwise what is subtracted is a moment, and what is added an interval. */
function literalBeside({ type }: Expr, operator: '+' | '-', literal: Untyped): Expr | Interval {
  const { value } = literal;
  if (typeof value === 'number') return meet(literal, undefined);
  if (type.kind === 'date' && (value === null || /^[+-]?\d{1,7}$/.test(value))) return meet(literal, INT);
  return operator === '-' ? meet(literal, type) : readInterval(literal);
}

function scale(span: Interval, operator: '*' | '/', operand: Operand, scope: Scope): Interval {
  const factor = meet(operand, DOUBLE);
  if (!isNumeric(factor.type)) throw noOperator('INTERVAL', operator, typeName(factor.type));
  const isWhole = operator === '*' && isInteger(factor.type);
  const by = isZero(span.months) ? factor : scope.reusable(factor, 3);
  const scaled = (part: Expr): Expr => arithmetic(isWhole ? part : cast(part, DOUBLE), operator, by);
  if (isZero(span.months)) return interval(ZERO, cast(scaled(span.micros), BIGINT));
  const micros = isZero(span.micros) ? ZERO : cast(scaled(span.micros), BIGINT);
  if (isWhole) return interval(cast(scaled(span.months), BIGINT), micros);
  const months = scope.reusable(scaled(span.months), 3);
  const wholeMonths = callFunction('trunc', [months]);
  const rest = arithmetic(arithmetic(months, '-', wholeMonths), '*', constant(MICROS_PER_MONTH, DOUBLE));
  return interval(cast(wholeMonths, BIGINT), addParts(cast(rest, BIGINT), micros));
}

function addParts(a: Expr, b: Expr): Expr {
  if (isZero(a)) return b;
  return isZero(b) ? a : arithmetic(a, '+', b);
}

function termTypeName(term: Term): string {
  return term.kind === 'interval' ? 'INTERVAL' : typeName(typeOf(term) ?? TEXT);
}
