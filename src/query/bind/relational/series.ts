// generate_series(start, stop[, step]) and range, over exact numbers or timestamps.

import { BitloomError } from '../../../core/errors.js';
import { isTemporal, rangeCheck } from '../../../core/values/cast.js';
import { intervalLength, unpackInterval } from '../../../core/values/interval-values.js';
import { type TimeZone, UTC } from '../../../core/values/time-zones.js';
import {
  BIGINT,
  INT,
  INTERVAL,
  isExact,
  isInteger,
  isNumeric,
  LARGEINT,
  type SqlType,
  TIMESTAMP,
  TIMESTAMPTZ,
  typeName,
} from '../../../core/values/types.js';
import { addExact, type Exact, MICROS_PER_DAY, multiplyExact, type Value } from '../../../core/values/values.js';
import type { Expr } from '../../expr/expr.js';
import { constant } from '../../expr/trees.js';
import { addMonthsToTimestamp } from '../../functions/dates.js';
import { badArgument } from '../../functions/function.js';
import { filter, project } from '../../logical/nodes.js';
import type { Expression } from '../../parse/ast.js';
import { type Binding, type BoundQuery, typeMismatch } from '../binding.js';
import { operation } from '../scalar/arithmetic.js';
import { cast, constantValue, isClosed, typeOf, unifiedType } from '../scalar/coercion.js';
import { comparison } from '../scalar/comparisons.js';
import { bindOperand } from '../scalar/expressions.js';
import { isInterval } from '../scalar/time/time-arithmetic.js';
import type { Scope } from '../scope.js';
import { sessionZone } from '../session-zone.js';
import type { Expansion } from './set-functions.js';
import { readyRows } from './values.js';

const NAME = 'generate_series';

/** Ten thousand years of months, or three centuries of days. */
const MAX_CALENDAR_STEPS = 120_000;

/** DuckDB's series, which leaves out its stop. */
export function bindRange(args: readonly Expression[], scope: Scope): BoundQuery {
  if (args.length < 1 || args.length > 3)
    throw new BitloomError('invalid', 'range takes a stop, or a start, a stop and perhaps a step');
  const [start, stop, ...step] = args.length > 1 ? args : [{ kind: 'number', text: '0' } as const, ...args];
  // Its integers are BIGINT, so that arithmetic on them has room.
  const series = bindSeries([start, stop, ...step], scope, BIGINT);
  if (!('build' in series)) throw new BitloomError('unsupported', `range takes only constants; use ${NAME}`);
  const [value] = series.columns;
  const column = scope.binding.newColumn('range', value.type, true);
  const isBeforeStop = comparison(value, '<>', cast(bindOperand(stop, scope), value.type));
  return { columns: [column], build: () => project(filter(series.build(), [isBeforeStop]), [{ column, expr: value }]) };
}

export function bindSeries(
  args: readonly Expression[],
  scope: Scope,
  narrowest: SqlType = INT,
): BoundQuery | Expansion {
  if (args.length !== 2 && args.length !== 3)
    throw new BitloomError('invalid', `${NAME} takes a start, a stop and perhaps a step`);
  const ends = [bindOperand(args[0], scope), bindOperand(args[1], scope)];
  const step = args[2] ? bindOperand(args[2], scope) : constant(1, INT);
  if (!isInterval(step) && !ends.some((end) => end.kind !== 'untyped' && isTemporal(end.type))) {
    const type = unifiedType([...ends, step, constant(0, narrowest)], NAME);
    if (!isNumeric(type) || !isExact(type))
      throw typeMismatch(`${NAME} takes integers, decimals or timestamps, not ${typeName(type)}`);
    const operands = [...ends, step].map((operand) => cast(operand, type));
    if (!operands.every(isClosed)) return seriesPerRow(operands, operands[2], scope);
    const [start, stop, stride] = operands.map(argument);
    return evenSeries(start, stop, stride, type, scope.binding);
  }
  if (!isInterval(step) && step.kind !== 'untyped')
    throw typeMismatch(`${NAME} over dates takes an INTERVAL as its step`);
  const type = ends.some((end) => typeOf(end)?.kind === 'timestamptz') ? TIMESTAMPTZ : TIMESTAMP;
  const [start, stop] = ends.map((end) => argument(cast(end, type)));
  const interval = argument(cast(step, INTERVAL));
  const fields = [{ name: NAME, type }];
  if (start === null || stop === null || interval === null) return readyRows([], fields, scope.binding);
  const zone = type === TIMESTAMPTZ ? sessionZone() : UTC;
  const { months, days } = unpackInterval(interval);
  const length = intervalLength(interval);
  if (length === 0 || (months === 0 && (days === 0 || zone.isFixed)))
    return evenSeries(start, stop, length, type, scope.binding);
  return readyRows(calendarSeries(start, stop, interval, zone), fields, scope.binding);
}

/** A series whose ends are columns. */
function seriesPerRow([start, stop]: readonly Expr[], step: Expr, scope: Scope): Expansion {
  const { type } = step;
  const stride = argument(step);
  if (stride === 0) throw badArgument(`the step of ${NAME} must not be zero`);
  if (!isInteger(type)) throw new BitloomError('unsupported', `${NAME} takes columns only if they are integers`);
  const first = scope.reusable(start, 2);
  // One step is added before dividing, so that a stop just short of the start truncates to no rows.
  const span = operation(operation(stop, '-', first, LARGEINT), '+', step, LARGEINT);
  return {
    over: operation(span, '/', step, LARGEINT),
    columnsAt: (index) => [{ name: NAME, expr: operation(first, '+', operation(index, '*', step, LARGEINT), type) }],
  };
}

function argument(expr: Expr): Exact | null {
  if (isClosed(expr)) return constantValue(expr) as Exact | null;
  throw new BitloomError(
    'unsupported',
    `Bitloom does not support a column or subquery as the step of ${NAME}, or as a date in it`,
  );
}

function evenSeries(
  start: Exact | null,
  stop: Exact | null,
  step: Exact | null,
  type: SqlType,
  binding: Binding,
): BoundQuery {
  if (step === 0) throw badArgument(`the step of ${NAME} must not be zero`);
  if (start === null || stop === null || step === null || (step > 0 ? start > stop : start < stop)) {
    return readyRows([], [{ name: NAME, type }], binding);
  }
  const count = Number((BigInt(stop) - BigInt(start)) / BigInt(step)) + 1;
  if (!Number.isSafeInteger(count)) throw new BitloomError('limit', `${NAME} gives at most 2^53 rows`);
  const index = binding.newColumn('index', BIGINT, true);
  const offset = step === 1 ? index : operation(index, '*', constant(step, LARGEINT), LARGEINT);
  const column = binding.newColumn(NAME, type, true);
  const expr = operation(constant(start, type), '+', offset, type);
  return {
    columns: [column],
    build: () => project({ kind: 'series', inputs: [], column: index, count }, [{ column, expr }]),
  };
}

/** Months differ in length, as do a zone's days, so each value comes from the one before it. */
function calendarSeries(start: Exact, stop: Exact, step: Exact, zone: TimeZone): Value[][] {
  const { months, days, micros } = unpackInterval(step);
  const checked = rangeCheck(TIMESTAMP);
  const next = (from: Exact): Exact => {
    let at = from;
    if (months !== 0) at = zone.toInstant(addMonthsToTimestamp(zone.toLocal(at), months));
    if (days !== 0) at = zone.toInstant(addExact(zone.toLocal(at), multiplyExact(days, MICROS_PER_DAY)));
    return checked(addExact(at, micros));
  };
  const rows: Value[][] = [];
  for (let at = start; step > 0 ? at <= stop : at >= stop; at = next(at)) {
    if (rows.push([at]) > MAX_CALENDAR_STEPS)
      throw new BitloomError(
        'limit',
        `${NAME} takes at most ${MAX_CALENDAR_STEPS} steps of months or of a zone's days`,
      );
  }
  return rows;
}
