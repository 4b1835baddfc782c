// `+ - * /` on dates, timestamps, times and intervals.

import { commonType, isTemporal } from '../../../../core/values/cast.js';
import {
  BIGINT,
  INT,
  INTERVAL,
  type SqlType,
  TEXT,
  TIME,
  TIMESTAMP,
  TIMESTAMPTZ,
  typeName,
} from '../../../../core/values/types.js';
import { MICROS_PER_DAY } from '../../../../core/values/values.js';
import type { Expr } from '../../../expr/expr.js';
import { constant } from '../../../expr/trees.js';
import type { Scope } from '../../scope.js';
import { sessionZone } from '../../session-zone.js';
import { type ArithmeticOperator, arithmetic, noOperator, operation } from '../arithmetic.js';
import { callFunction } from '../call-function.js';
import { cast, type Operand, typeOf } from '../coercion.js';
import { comparison } from '../comparisons.js';
import { choose } from '../conditionals.js';
import { meet, type UntypedLiteral } from '../literals.js';
import {
  byNumber,
  combine,
  elapsed,
  elapsedMicros,
  intervalOf,
  isZero,
  partsOf,
  withDays,
  ZERO,
} from './interval-parts.js';
import { addIntervals, scaleInterval } from './intervals.js';

type Sign = '+' | '-';

/** In a sum such as `date + interval`, the term that is moved has the higher rank. */
const RANKS: Partial<Record<SqlType['kind'], number>> = { interval: 1, time: 2, date: 3, timestamp: 3, timestamptz: 3 };

function rankOf(operand: Operand): number {
  return operand.kind === 'untyped' ? 0 : (RANKS[operand.type.kind] ?? 0);
}

export function isInterval(operand: Operand): operand is Expr & { readonly type: { readonly kind: 'interval' } } {
  return typeOf(operand)?.kind === 'interval';
}

/** Undefined if neither operand has to do with time. */
export function timeArithmetic(
  left: Operand,
  operator: ArithmeticOperator,
  right: Operand,
  scope: Scope,
): Expr | undefined {
  if (rankOf(left) === 0 && rankOf(right) === 0) return undefined;
  if (operator === '+' || operator === '-') {
    if (left.kind === 'untyped' && isInterval(right)) return shift(meet(left, TIMESTAMP), operator, right, scope);
    const [first, second] = operator === '+' && rankOf(right) > rankOf(left) ? [right, left] : [left, right];
    const moved = meet(first, typeOf(second));
    return add(moved, operator, second.kind === 'untyped' ? literalBeside(moved, operator, second) : second, scope);
  }
  if (isInterval(left) && operator !== '%') return scaleInterval(left, operator, right, scope);
  if (isInterval(right) && operator === '*') return scaleInterval(right, operator, left, scope);
  throw noOperator(typeName(typeOf(left) ?? TEXT), operator, typeName(typeOf(right) ?? TEXT));
}

/**
 * The type of a quoted literal in date arithmetic. A few digits beside a DATE are days. Otherwise a subtracted literal
 * has the other side's type, and an added one is an interval.
 */
function literalBeside({ type }: Expr, operator: Sign, literal: UntypedLiteral): Expr {
  const { value } = literal;
  if (typeof value === 'number') return meet(literal, undefined);
  if (type.kind === 'date' && (value === null || /^[+-]?\d{1,7}$/.test(value))) return meet(literal, INT);
  return meet(literal, operator === '-' ? type : INTERVAL);
}

function add(left: Expr, operator: Sign, right: Expr, scope: Scope): Expr {
  const [a, b] = [left.type, right.type];
  if (b.kind === 'interval') {
    if (a.kind === 'interval') return addIntervals(left, operator, right, scope);
    if (a.kind === 'time') return shiftTime(left, operator, right, scope);
    if (isTemporal(a)) return shift(left, operator, right, scope);
  }
  if (b.kind === 'time' && isTemporal(a)) {
    const moment = withTime(left);
    return operation(moment, operator, right, moment.type);
  }
  if (operator === '-' && a.kind === 'time' && b.kind === 'time')
    return intervalOf([ZERO, ZERO, operation(left, '-', right, BIGINT)]);
  const common = operator === '-' && isTemporal(a) ? commonType(a, b) : undefined;
  if (!common || common.kind === 'date') return arithmetic(left, operator, right);
  return elapsed(operation(cast(left, common), '-', cast(right, common), BIGINT));
}

export function withTime(moment: Expr): Expr {
  return moment.type.kind === 'date' ? cast(moment, TIMESTAMP) : moment;
}

/** Months first, then days, then time. The result is a TIMESTAMP even for a DATE, as in PostgreSQL. */
function shift(start: Expr, operator: Sign, interval: Expr, scope: Scope): Expr {
  const by = (moment: Expr, micros: Expr): Expr =>
    isZero(micros) ? withTime(moment) : operation(withTime(moment), operator, micros, withTime(moment).type);
  const byMonths = (moment: Expr, count: Expr): Expr =>
    callFunction('add_months', [moment, cast(combine(ZERO, operator, count), INT)]);
  const daysVary = start.type.kind === 'timestamptz' && !sessionZone().isFixed;
  const length = elapsedMicros(interval);
  if (length && !daysVary) return by(start, length);
  const [months, days, micros] = partsOf(interval, scope);
  const moved = onCalendar(start, months, byMonths, scope);
  if (!daysVary) return by(moved, withDays(days, micros));
  return by(
    onCalendar(moved, days, (local, count) => by(local, withDays(count, ZERO)), scope),
    micros,
  );
}

/** Moves by so many months or days. An instant keeps its local time of day. */
function onCalendar(moment: Expr, steps: Expr, move: (local: Expr, count: Expr) => Expr, scope: Scope): Expr {
  if (isZero(steps)) return moment;
  if (moment.type.kind !== 'timestamptz') return move(moment, steps);
  const moved = (instant: Expr, count: Expr): Expr => cast(move(cast(instant, TIMESTAMP), count), TIMESTAMPTZ);
  if (steps.kind === 'constant' || sessionZone().isFixed) return moved(moment, steps);
  // A count of zero must leave the instant as it is. Going through local time could move it, in an hour that clocks
  // repeat.
  const [instant, count] = [scope.reusable(moment, 2), scope.reusable(steps, 2)];
  return choose([comparison(count, '=', ZERO)], [instant, moved(instant, count)]);
}

/** Goes round the clock, so months and days change nothing. */
function shiftTime(time: Expr, operator: Sign, interval: Expr, scope: Scope): Expr {
  const [months, days, micros] = partsOf(interval, scope);
  // The months and days are still read, since a NULL in them must make the result NULL.
  const step = combine(byNumber(combine(months, '+', days), '*', 0), '+', byNumber(micros, '%', MICROS_PER_DAY));
  const day = constant(MICROS_PER_DAY, BIGINT);
  return operation(operation(time, '+', combine(day, operator, step), BIGINT), '%', day, TIME);
}
