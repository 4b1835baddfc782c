// generate_series(start, stop[, step]), over exact numbers or timestamps.

import { isTemporal, rangeCheck } from '../../../core/cast.js';
import { BitloomError } from '../../../core/errors.js';
import {
  BIGINT,
  INT,
  isExact,
  isInteger,
  isNumeric,
  LARGEINT,
  type SqlType,
  TIMESTAMP,
  typeName,
} from '../../../core/types.js';
import { addExact, type Exact, type Value } from '../../../core/values.js';
import type { Expr } from '../../expr/expr.js';
import { constant } from '../../expr/trees.js';
import { addMonthsToTimestamp } from '../../functions/dates.js';
import { badArgument } from '../../functions/function.js';
import { project } from '../../logical/nodes.js';
import type { Expression } from '../../parse/ast.js';
import { type Binding, type BoundQuery, typeMismatch } from '../binding.js';
import { operation } from '../scalar/arithmetic.js';
import { cast, evaluate, isClosed, unifiedType } from '../scalar/coercion.js';
import { bindOperand, bindTerm } from '../scalar/expressions.js';
import { readInterval } from '../scalar/intervals.js';
import type { Scope } from '../scope.js';
import type { Expansion } from './set-functions.js';
import { readyRows } from './values.js';

const NAME = 'generate_series';

/** Ten thousand years of months. */
const MAX_MONTHLY_STEPS = 120_000;

export function bindSeries(args: readonly Expression[], scope: Scope): BoundQuery | Expansion {
  if (args.length !== 2 && args.length !== 3)
    throw new BitloomError('invalid', `${NAME} takes a start, a stop and perhaps a step`);
  const ends = [bindOperand(args[0], scope), bindOperand(args[1], scope)];
  const step = args[2] ? bindTerm(args[2], scope) : constant(1, INT);
  if (step.kind !== 'interval' && !ends.some((end) => end.kind !== 'untyped' && isTemporal(end.type))) {
    const type = unifiedType([...ends, step, constant(0, INT)], NAME);
    if (!isNumeric(type) || !isExact(type))
      throw typeMismatch(`${NAME} takes integers, decimals or timestamps, not ${typeName(type)}`);
    const operands = [...ends, step].map((operand) => cast(operand, type));
    if (!operands.every(isClosed)) return seriesPerRow(operands, operands[2], scope);
    const [start, stop, stride] = operands.map(argument);
    return evenSeries(start, stop, stride, type, scope.binding);
  }
  if (step.kind !== 'interval' && step.kind !== 'untyped')
    throw typeMismatch(`${NAME} over dates takes an INTERVAL as its step`);
  const interval = step.kind === 'interval' ? step : readInterval(step);
  const [start, stop] = ends.map((end) => argument(cast(end, TIMESTAMP)));
  const [months, micros] = [argument(interval.months), argument(interval.micros)];
  if (months === 0) return evenSeries(start, stop, micros, TIMESTAMP, scope.binding);
  const rows =
    start === null || stop === null || months === null || micros === null
      ? []
      : monthlySeries(start, stop, Number(months), micros);
  return readyRows(rows, [{ name: NAME, type: TIMESTAMP }], scope.binding);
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
    count: operation(span, '/', step, LARGEINT),
    columnsAt: (index) => [{ name: NAME, expr: operation(first, '+', operation(index, '*', step, LARGEINT), type) }],
  };
}

function argument(expr: Expr): Exact | null {
  if (isClosed(expr)) return evaluate(expr) as Exact | null;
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

/** Months differ in length, so each value comes from the one before it. */
function monthlySeries(start: Exact, stop: Exact, months: number, micros: Exact): Value[][] {
  const rows: Value[][] = [];
  const checked = rangeCheck(TIMESTAMP);
  const next = (at: Exact): Exact => checked(addExact(addMonthsToTimestamp(at, months), micros));
  for (let at = start; months > 0 ? at <= stop : at >= stop; at = next(at)) {
    if (rows.push([at]) > MAX_MONTHLY_STEPS) throw badArgument(`the step of ${NAME} does not move toward its stop`);
  }
  return rows;
}
