// Functions of dates and times that depend on the clock, on a time zone, or on their argument's type.

import { BitloomError } from '../../../../core/errors.js';
import { didYouMean } from '../../../../core/suggest.js';
import { quoteForMessage } from '../../../../core/text/characters.js';
import { isTemporal } from '../../../../core/values/cast.js';
import {
  arrayOf,
  BIGINT,
  DATE,
  DOUBLE,
  decimal,
  elementType,
  isInteger,
  type SqlType,
  scaleOf,
  TEXT,
  TIME,
  TIMESTAMP,
  TIMESTAMPTZ,
  typeName,
} from '../../../../core/values/types.js';
import { MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND } from '../../../../core/values/values.js';
import type { Expr } from '../../../expr/expr.js';
import { constant } from '../../../expr/trees.js';
import { DATE_FIELDS, dateField, isDaily } from '../../../functions/date-fields.js';
import type { Expression } from '../../../parse/ast.js';
import { errorAt, unsupported } from '../../../parse/errors.js';
import type { Scope } from '../../scope.js';
import { sessionZoneName } from '../../session-zone.js';
import { operation } from '../arithmetic.js';
import { callFunction } from '../call-function.js';
import { cast, castInZone, fold, type Operand, typeOf } from '../coercion.js';
import { comparison } from '../comparisons.js';
import { choose } from '../conditionals.js';
import { bindExpression, bindOperand } from '../expressions.js';
import type { SpecialForm } from '../functions.js';
import { dateLiteral } from '../given-values.js';
import { meet } from '../literals.js';
import { byNumber, ZERO } from './interval-parts.js';
import { bindMakeInterval, extractFromInterval } from './intervals.js';
import { bindDateBin, bindTimeBucket } from './time-bins.js';
import { bindDateAdd, bindDateDiff, bindDateSub } from './time-differences.js';
import { templateForms } from './time-templates.js';

function now({ binding }: Scope): Expr {
  binding.startTime ??= new Date();
  return dateLiteral(binding.startTime);
}

function clock(name: string, type: SqlType): [string, SpecialForm] {
  return [name, { fewest: 0, bind: (_, scope) => cast(now(scope), type) }];
}

/** A date or a timestamp. A literal is read as `expected`. */
export function bindMoment(node: Expression, scope: Scope, expected: SqlType = TIMESTAMP): Expr {
  const moment = bindExpression(node, scope, expected);
  if (isTemporal(moment.type)) return moment;
  throw errorAt(node, 'invalid', `a date or a timestamp is needed here, not ${typeName(moment.type)}`, '42883');
}

function bindZone(node: Expression, scope: Scope): Expr {
  return callFunction('zone_name', [bindOperand(node, scope)]);
}

/** `x AT TIME ZONE zone`: the instant of a TIMESTAMP there, or else the local time there of an instant. */
function bindAtTimeZone([zone, node]: readonly Expression[], scope: Scope): Expr {
  const value = bindExpression(node, scope, TIMESTAMPTZ);
  const { kind } = value.type;
  if (kind === 'timestamp') return castInZone(value, TIMESTAMPTZ, bindZone(zone, scope));
  if (kind === 'timestamptz' || kind === 'date')
    return castInZone(cast(value, TIMESTAMPTZ), TIMESTAMP, bindZone(zone, scope));
  throw new BitloomError('invalid', `AT TIME ZONE takes a timestamp, not ${typeName(value.type)}`, {
    sqlState: '42883',
  });
}

/** The parts of a zone's offset, from its microseconds. */
const OFFSET_FIELDS = new Map<string, (offset: Expr) => Expr>([
  ['timezone', (offset) => byNumber(offset, '/', MICROS_PER_SECOND)],
  ['timezone_hour', (offset) => byNumber(offset, '/', MICROS_PER_HOUR)],
  ['timezone_minute', (offset) => byNumber(byNumber(offset, '%', MICROS_PER_HOUR), '/', MICROS_PER_MINUTE)],
]);

function bindExtract([fieldNode, sourceNode]: readonly Expression[], scope: Scope): Expr {
  const spelling = fieldNode.kind === 'string' ? fieldNode.value : '';
  const field = OFFSET_FIELDS.has(spelling.toLowerCase()) ? spelling.toLowerCase() : dateField(spelling);
  if (field) return extract(field, bindOperand(sourceNode, scope), scope);
  const hint = didYouMean(spelling, [...DATE_FIELDS.keys()]);
  throw errorAt(fieldNode, 'invalid', `${quoteForMessage(spelling)} is not a part of a date${hint}`, '22023');
}

export function extract(field: string, operand: Operand, scope: Scope): Expr {
  const source = meet(operand, TIMESTAMP);
  const result = extractIfAny(field, source, scope);
  if (result) return result;
  throw new BitloomError('unsupported', `${typeName(source.type)} has no part ${quoteForMessage(field)}`);
}

function extractIfAny(field: string, source: Expr, scope: Scope): Expr | undefined {
  const { kind } = source.type;
  const ofOffset = OFFSET_FIELDS.get(field);
  if (ofOffset) {
    if (kind !== 'timestamptz') return undefined;
    const instant = scope.reusable(source, 2);
    return cast(ofOffset(operation(cast(instant, TIMESTAMP), '-', instant, BIGINT)), decimal(5, 0));
  }
  if (kind === 'interval') return extractFromInterval(field, source, scope);
  if (kind === 'time' && isDaily(field)) return undefined;
  // A TIME may be 24:00:00, which no timestamp's hour is.
  if (kind === 'time' && field === 'hour') return cast(byNumber(source, '/', MICROS_PER_HOUR), decimal(4, 0));
  const isZoneless = kind === 'time' || (kind === 'timestamptz' && field === 'epoch');
  return callFunction(`extract_${field}`, [isZoneless ? asHeld(source) : source]);
}

/** The TIMESTAMP that is held as the same number: an instant in UTC, or a time on 1970-01-01. */
export function asHeld(value: Expr): Expr {
  if (value.type.kind === 'time') return operation(value, '+', ZERO, TIMESTAMP);
  return fold({ kind: 'cast', type: TIMESTAMP, args: [value] });
}

function bindDatePart([unitNode, sourceNode]: readonly Expression[], scope: Scope): Expr {
  const [unit, source] = [bindExpression(unitNode, scope), bindOperand(sourceNode, scope)];
  const type = typeOf(source) ?? TIMESTAMP;
  if (!['timestamptz', 'time', 'interval'].includes(type.kind)) return callFunction('date_part', [unit, source]);
  if (unit.kind === 'constant') {
    if (unit.value === null) return constant(null, DOUBLE);
    const spelling = String(unit.value).toLowerCase();
    const field = OFFSET_FIELDS.has(spelling) ? spelling : dateField(spelling);
    // The function itself refuses a unit that is none.
    return field
      ? cast(extract(field, source, scope), DOUBLE)
      : callFunction('date_part', [unit, constant(0, TIMESTAMP)]);
  }
  if (type.kind !== 'timestamptz') throw unsupported(unitNode, `a unit that varies in date_part of ${typeName(type)}`);
  const [name, instant] = [scope.reusable(unit, 2), scope.reusable(source as Expr, 2)];
  const isEpoch = comparison(callFunction('lower', [name]), '=', constant('epoch', TEXT));
  return callFunction('date_part', [name, choose([isEpoch], [asHeld(instant), cast(instant, TIMESTAMP)])]);
}

function bindDateTrunc([unitNode, sourceNode, zoneNode]: readonly Expression[], scope: Scope): Expr {
  const given = bindExpression(unitNode, scope);
  const source = bindExpression(sourceNode, scope, zoneNode ? TIMESTAMPTZ : TIMESTAMP);
  if (!zoneNode && source.type.kind !== 'timestamptz') return callFunction('date_trunc', [given, source]);
  const zone = zoneNode ? scope.reusable(bindZone(zoneNode, scope), 4) : undefined;
  return truncateInstant(given, source, scope, zone);
}

export function truncateInstant(given: Expr, source: Expr, scope: Scope, zone = sessionZoneName()): Expr {
  const [unit, instant] = [scope.reusable(given, 3), scope.reusable(cast(source, TIMESTAMPTZ), 4)];
  const local = castInZone(instant, TIMESTAMP, zone);
  const truncated = callFunction('date_trunc', [unit, local]);
  const start = castInZone(truncated, TIMESTAMPTZ, zone);
  if (start.kind === 'cast') return start;
  // Within a day the instant keeps its offset, so that an hour that is repeated stays two hours.
  const sameOffset = operation(instant, '-', operation(local, '-', truncated, BIGINT), TIMESTAMPTZ);
  return choose([callFunction('is_daily_unit', [unit])], [start, sameOffset]);
}

/** With one argument, it counts to the start of today. */
function bindAge(args: readonly Expression[], scope: Scope): Expr {
  const operands = args.map((arg) => bindOperand(arg, scope));
  return callFunction('age', args.length === 1 ? [cast(now(scope), DATE), ...operands] : operands);
}

function bindAddMonths(args: readonly Expression[], scope: Scope): Expr {
  const operands = args.map((arg) => bindOperand(arg, scope));
  const moved = callFunction('add_months', operands);
  return typeOf(operands[0])?.kind === 'timestamptz' ? cast(moved, TIMESTAMPTZ) : moved;
}

/** Instants are spelled by a cast, which knows the zone. */
function bindArrayToString(args: readonly Expression[], scope: Scope): Expr {
  const [array, ...others] = args.map((arg) => bindOperand(arg, scope));
  const hasInstants = elementType(typeOf(array))?.kind === 'timestamptz';
  return callFunction('array_to_string', [hasInstants ? cast(array, arrayOf(TEXT)) : array, ...others]);
}

/** `make_timestamptz(year, month, day, hour, min, sec[, zone])`. */
function bindMakeInstant(args: readonly Expression[], scope: Scope): Expr {
  const fields = args.slice(0, 6).map((arg) => bindOperand(arg, scope));
  const zone = args[6] ? bindZone(args[6], scope) : sessionZoneName();
  return castInZone(callFunction('make_timestamp', fields), TIMESTAMPTZ, zone);
}

/** `year(d)` and its like. */
function datePart(name: string, field = name): [string, SpecialForm] {
  return ofOperand(name, (source, scope) => extract(field, source, scope));
}

/** A field of seconds, cut to a whole number of 10^-`places`. */
function wholeSeconds(field: string, source: Operand, places: number, scope: Scope): Expr {
  const seconds = extract(field, source, scope);
  const gained = places - scaleOf(seconds.type);
  return operation(seconds, gained < 0 ? '/' : '*', constant(10 ** Math.abs(gained), BIGINT), BIGINT);
}

/** The milliseconds since 1970 of a moment, or the TIMESTAMP of so many. */
function bindEpochMillis([node]: readonly Expression[], scope: Scope): Expr {
  const source = bindOperand(node, scope);
  const isCount = source.kind === 'untyped' ? typeof source.value === 'number' : isInteger(source.type);
  if (!isCount) return wholeSeconds('epoch', source, 3, scope);
  return operation(cast(source, BIGINT), '*', constant(1000, BIGINT), TIMESTAMP);
}

function ofOperand(name: string, make: (source: Operand, scope: Scope) => Expr): [string, SpecialForm] {
  return [name, { fewest: 1, bind: ([node], scope) => make(bindOperand(node, scope), scope) }];
}

/** A function, since this module and the one that lists all forms import each other. */
export function timeForms(): [string, SpecialForm][] {
  return [
    clock('now', TIMESTAMPTZ),
    clock('current_timestamp', TIMESTAMPTZ),
    clock('localtimestamp', TIMESTAMP),
    clock('current_date', DATE),
    clock('today', DATE),
    clock('localtime', TIME),
    ['timezone', { fewest: 2, bind: bindAtTimeZone }],
    ['extract', { fewest: 2, bind: bindExtract }],
    ...['year', 'quarter', 'month', 'day', 'hour', 'minute', 'week', 'isodow', 'isoyear'].map((name) => datePart(name)),
    datePart('dayofweek', 'dow'),
    datePart('dayofmonth', 'day'),
    datePart('dayofyear', 'doy'),
    datePart('weekofyear', 'week'),
    ofOperand('second', (source, scope) => wholeSeconds('second', source, 0, scope)),
    ofOperand('epoch', (source, scope) => cast(extract('epoch', source, scope), DOUBLE)),
    ofOperand('epoch_us', (source, scope) => wholeSeconds('epoch', source, 6, scope)),
    ['epoch_ms', { fewest: 1, bind: bindEpochMillis }],
    ['date', { fewest: 1, bind: ([arg], scope) => cast(bindOperand(arg, scope), DATE) }],
    ['date_part', { fewest: 2, bind: bindDatePart }],
    ['date_trunc', { fewest: 2, most: 3, bind: bindDateTrunc }],
    ['add_months', { fewest: 2, bind: bindAddMonths }],
    ['array_to_string', { fewest: 2, most: 3, bind: bindArrayToString }],
    ...templateForms(),
    ['date_bin', { fewest: 3, bind: bindDateBin }],
    ['time_bucket', { fewest: 2, most: 3, bind: bindTimeBucket }],
    ['date_diff', { fewest: 3, bind: bindDateDiff }],
    ['datediff', { fewest: 2, most: 3, bind: bindDateDiff }],
    ['date_add', { fewest: 2, bind: bindDateAdd }],
    ['date_sub', { fewest: 2, most: 3, bind: bindDateSub }],
    ['age', { fewest: 1, most: 2, bind: bindAge }],
    ['make_interval', { fewest: 0, most: 7, bind: bindMakeInterval }],
    ['make_timestamptz', { fewest: 6, most: 7, bind: bindMakeInstant }],
  ];
}
