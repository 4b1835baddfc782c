// `date_diff`, `datediff`, `date_sub` and `date_add`, as arithmetic.

import { quoteForMessage } from '../../../../core/text/characters.js';
import { commonType } from '../../../../core/values/cast.js';
import { BIGINT, DATE, INT, INTERVAL, isNumeric, TEXT, TIMESTAMP, typeName } from '../../../../core/values/types.js';
import { MICROS_PER_DAY } from '../../../../core/values/values.js';
import type { Expr } from '../../../expr/expr.js';
import { constant } from '../../../expr/trees.js';
import { DATE_FIELDS, dateField } from '../../../functions/date-fields.js';
import type { Expression } from '../../../parse/ast.js';
import { errorAt, unsupported } from '../../../parse/errors.js';
import { typeMismatch } from '../../binding.js';
import type { Scope } from '../../scope.js';
import { operation } from '../arithmetic.js';
import { callFunction } from '../call-function.js';
import { cast, constantValue, isClosed, typeOf } from '../coercion.js';
import { bindExpression, bindOperand } from '../expressions.js';
import { meet } from '../literals.js';
import { byNumber, combine, isZero, partsOf } from './interval-parts.js';
import { scaleInterval } from './intervals.js';
import { timeArithmetic, withTime } from './time-arithmetic.js';
import { asHeld, bindMoment, truncateInstant } from './time-functions.js';

const MONTHS_IN = new Map(
  Object.entries({ month: 1, quarter: 3, year: 12, isoyear: 12, decade: 120, century: 1200, millennium: 12_000 }),
);
const DAYS_IN = new Map(Object.entries({ day: 1, week: 7 }));

function microsIn(unit: string): number | undefined {
  return DATE_FIELDS.get(unit)?.clock?.unit;
}

/** Counts units from `start` to `end`, which have one type. A TIME has become a TIMESTAMP. */
type Counter = (unit: string, start: Expr, end: Expr, scope: Scope) => Expr;

/** `(unit, start, end)`. */
function bindCount([unitNode, ...nodes]: readonly Expression[], scope: Scope, count: Counter): Expr {
  const given = bindExpression(unitNode, scope);
  if (!isClosed(given)) throw unsupported(unitNode, 'a unit that varies in a difference of dates');
  const spelling = constantValue(cast(given, TEXT)) as string | null;
  if (spelling === null) return constant(null, BIGINT);
  const unit = dateField(spelling) ?? '';
  if (!MONTHS_IN.has(unit) && !DAYS_IN.has(unit) && !microsIn(unit))
    throw errorAt(unitNode, 'invalid', `${quoteForMessage(spelling)} is not a unit of time`, '22023');
  const operands = nodes.map((node) => bindOperand(node, scope));
  const known = operands.map(typeOf).find((type) => type && type.kind !== 'date');
  const [start, end] = operands.map((operand) => meet(operand, known ?? TIMESTAMP));
  const type = commonType(start.type, end.type);
  if (type?.kind === 'time' && microsIn(unit)) return count(unit, asHeld(start), asHeld(end), scope);
  if (!type || !commonType(type, TIMESTAMP))
    throw typeMismatch(`${unit}s cannot be counted from ${typeName(start.type)} to ${typeName(end.type)}`);
  return count(unit, cast(start, type), cast(end, type), scope);
}

function difference(start: Expr, end: Expr, measure: (moment: Expr) => Expr): Expr {
  return operation(measure(end), '-', measure(start), BIGINT);
}

function inUnitsOf(size: number, count: Expr): Expr {
  return size === 1 ? count : byNumber(count, '/', size);
}

/** How many times a unit begins. As in DuckDB, weeks are whole sevens of days, and a century begins in 2000. */
const countBoundaries: Counter = (unit, start, end, scope) => {
  const [micros, days, months = 1] = [microsIn(unit), DAYS_IN.get(unit), MONTHS_IN.get(unit)];
  const name = constant(unit, TEXT);
  const field = (part: string, moment: Expr): Expr => cast(callFunction(`extract_${part}`, [moment]), BIGINT);
  const measure = (moment: Expr): Expr => {
    if (days) return cast(moment, DATE);
    if (micros && moment.type.kind === 'timestamptz') return truncateInstant(name, moment, scope);
    if (micros) return callFunction('date_trunc', [name, moment]);
    if (months >= 12) return inUnitsOf(months / 12, field(unit === 'isoyear' ? unit : 'year', moment));
    const day = scope.reusable(moment, 2);
    return combine(byNumber(field('year', day), '*', 12 / months), '+', field(unit, day));
  };
  return inUnitsOf(micros ?? days ?? 1, difference(start, end, measure));
};

/** How many whole units fit. Days and months are those of the session's zone. */
const countWhole: Counter = (unit, start, end) => {
  const [micros, days, months = 1] = [microsIn(unit), DAYS_IN.get(unit), MONTHS_IN.get(unit)];
  if (micros) return inUnitsOf(micros, difference(start, end, withTime));
  const local = (moment: Expr): Expr => cast(moment, TIMESTAMP);
  if (days) return inUnitsOf(days * MICROS_PER_DAY, difference(start, end, local));
  return inUnitsOf(months, callFunction('whole_months', [start, end]));
};

/** DuckDB's `(unit, start, end)`, or Doris's `(end, start)`, which counts days. */
export function bindDateDiff(args: readonly Expression[], scope: Scope): Expr {
  if (args.length === 3) return bindCount(args, scope, countBoundaries);
  const [end, start] = args.map((node) => cast(bindMoment(node, scope), DATE));
  return operation(end, '-', start, INT);
}

/** Moves by an interval, or by a number of days. As in Doris, a DATE stays one unless the step has a time. */
function bindMove([momentNode, stepNode]: readonly Expression[], sign: '+' | '-', scope: Scope): Expr {
  const [moment, given] = [bindMoment(momentNode, scope), bindOperand(stepNode, scope)];
  const isDays = given.kind === 'untyped' ? /^[+-]?\d+$/.test(String(given.value)) : isNumeric(given.type);
  const days = isDays && cast(given, INT);
  const step = days ? scaleInterval(cast(constant('1 day', TEXT), INTERVAL), '*', days, scope) : cast(given, INTERVAL);
  const moved = timeArithmetic(moment, sign, step, scope) as Expr;
  return moment.type.kind === 'date' && isZero(partsOf(step, scope)[2]) ? cast(moved, DATE) : moved;
}

export function bindDateAdd(args: readonly Expression[], scope: Scope): Expr {
  return bindMove(args, '+', scope);
}

/** Doris's `(moment, step)`, or DuckDB's `(unit, start, end)`. */
export function bindDateSub(args: readonly Expression[], scope: Scope): Expr {
  return args.length === 3 ? bindCount(args, scope, countWhole) : bindMove(args, '-', scope);
}
