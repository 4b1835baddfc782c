// `date_bin` and `time_bucket`.

import { daysFromCivil, joinTimestamp } from '../../../../core/values/calendar.js';
import { isTemporal } from '../../../../core/values/cast.js';
import { intervalLength, unpackInterval } from '../../../../core/values/interval-values.js';
import { BIGINT, DATE, INT, INTERVAL, type SqlType, TIMESTAMP, TIMESTAMPTZ } from '../../../../core/values/types.js';
import type { Exact } from '../../../../core/values/values.js';
import type { Expr } from '../../../expr/expr.js';
import { constant } from '../../../expr/trees.js';
import type { Expression } from '../../../parse/ast.js';
import { errorAt, unsupported } from '../../../parse/errors.js';
import type { Scope } from '../../scope.js';
import { sessionZoneName } from '../../session-zone.js';
import { operation } from '../arithmetic.js';
import { callFunction } from '../call-function.js';
import { cast, castInZone, constantValue, isClosed, type Operand, typeOf } from '../coercion.js';
import { bindOperand } from '../expressions.js';
import { meet } from '../literals.js';
import { isInterval, timeArithmetic, withTime } from './time-arithmetic.js';
import { asHeld, bindMoment } from './time-functions.js';

/** Either a number of months or a length. */
interface Width {
  readonly months: number;
  readonly micros: Exact;
  /** Whether it is whole months or days, whose length varies with a zone's offset. */
  readonly isOnCalendar: boolean;
}

/** Undefined for NULL. */
function bindWidth(node: Expression, scope: Scope): Width | undefined {
  const width = cast(bindOperand(node, scope), INTERVAL);
  if (!isClosed(width)) throw unsupported(node, 'a bin whose width varies');
  const value = constantValue(width) as Exact | null;
  if (value === null) return undefined;
  const { months, days, micros } = unpackInterval(value);
  if (months !== 0 && (days !== 0 || micros !== 0))
    throw errorAt(node, 'data', "a bin's width cannot mix months with days or time", '22023');
  if (intervalLength(value) <= 0) throw errorAt(node, 'data', "a bin's width must be more than zero", '22023');
  return { months, micros: intervalLength(value), isOnCalendar: micros === 0 };
}

/** The origin is read twice. The result has this `type`, which for instants is held as a TIMESTAMP in UTC is. */
function binStart({ months, micros }: Width, origin: Expr, moment: Expr, type: SqlType = TIMESTAMP): Expr {
  if (months !== 0) return callFunction('bin_months', [constant(months, INT), origin, moment]);
  const [step, first] = [constant(micros, BIGINT), cast(origin, TIMESTAMP)];
  return operation(operation(callFunction('bin_number', [step, first, moment]), '*', step, BIGINT), '+', first, type);
}

function binInstants(width: Width, origin: Expr, instant: Expr): Expr {
  return binStart(width, asHeld(origin), asHeld(instant), TIMESTAMPTZ);
}

/** `date_bin(width, moment, origin)`. As in PostgreSQL, a day is 24 hours in any zone. */
export function bindDateBin([widthNode, momentNode, originNode]: readonly Expression[], scope: Scope): Expr {
  const width = bindWidth(widthNode, scope);
  if (width?.months) throw unsupported(widthNode, 'months and years in date_bin, which time_bucket takes');
  const moment = bindMoment(momentNode, scope);
  const origin = scope.reusable(bindMoment(originNode, scope, withTime(moment).type), 2);
  const hasInstant = [moment, origin].some(({ type }) => type.kind === 'timestamptz');
  if (!width) return constant(null, hasInstant ? TIMESTAMPTZ : TIMESTAMP);
  if (!hasInstant) return binStart(width, origin, moment);
  return binInstants(width, cast(origin, TIMESTAMPTZ), cast(moment, TIMESTAMPTZ));
}

/** Monday, 3 January 2000, so that weekly buckets start on Mondays. Buckets of months start from 1 January 2000. */
function defaultOrigin({ months }: Width): Expr {
  return constant(joinTimestamp(daysFromCivil(2000, 1, months === 0 ? 3 : 1), 0), TIMESTAMP);
}

/** The buckets of instants start at local times. */
function bucket(width: Width, moment: Expr, origin: Expr | undefined, zone = sessionZoneName()): Expr {
  if (moment.type.kind !== 'timestamptz') return binStart(width, origin ?? defaultOrigin(width), moment);
  const instant = origin ? cast(origin, TIMESTAMPTZ) : castInZone(defaultOrigin(width), TIMESTAMPTZ, zone);
  if (!width.isOnCalendar) return binInstants(width, instant, moment);
  const start = binStart(width, castInZone(instant, TIMESTAMP, zone), castInZone(moment, TIMESTAMP, zone));
  return castInZone(start, TIMESTAMPTZ, zone);
}

function namesZone(operand: Operand): boolean {
  return operand.kind === 'untyped' ? /^[a-z]/i.test(String(operand.value ?? '')) : operand.type.kind === 'text';
}

/** `time_bucket(width, moment [, origin | offset | zone])`. */
export function bindTimeBucket([widthNode, momentNode, lastNode]: readonly Expression[], scope: Scope): Expr {
  const [width, moment] = [bindWidth(widthNode, scope), bindMoment(momentNode, scope)];
  if (!width) return constant(null, moment.type);
  const last = lastNode && bindOperand(lastNode, scope);
  const asGiven = (start: Expr): Expr => (moment.type.kind === 'date' ? cast(start, DATE) : start);
  if (!last) return asGiven(bucket(width, moment, undefined));
  if (namesZone(last))
    return bucket(width, cast(moment, TIMESTAMPTZ), undefined, scope.reusable(callFunction('zone_name', [last]), 4));
  if (isInterval(last)) {
    const offset = scope.reusable(last, 2);
    const moved = (from: Expr, sign: '+' | '-'): Expr => timeArithmetic(from, sign, offset, scope) as Expr;
    return asGiven(moved(bucket(width, moved(moment, '-'), undefined), '+'));
  }
  if (!isTemporal(typeOf(last) ?? moment.type))
    throw errorAt(lastNode, 'invalid', 'time_bucket takes an origin, an offset or a time zone here', '42883');
  return asGiven(bucket(width, moment, scope.reusable(meet(last, moment.type), 2)));
}
