// Making intervals, and computing with them alone. What they do to dates and times is in time-arithmetic.ts.

import { INTERVAL_UNITS, parseInterval } from '../../../../core/text/intervals.js';
import { parseValue } from '../../../../core/values/text-values.js';
import {
  BIGINT,
  DOUBLE,
  decimal,
  INT,
  INTERVAL,
  isInteger,
  isNumeric,
  LARGEINT,
  TEXT,
  typeName,
} from '../../../../core/values/types.js';
import { MICROS_PER_DAY, MICROS_PER_HOUR } from '../../../../core/values/values.js';
import type { Expr } from '../../../expr/expr.js';
import { constant } from '../../../expr/trees.js';
import { DATE_FIELDS, type DateField } from '../../../functions/date-fields.js';
import type { AggregateName } from '../../../logical/plan.js';
import type { Expression, Interval } from '../../../parse/ast.js';
import type { Summarize } from '../../aggregates/form.js';
import type { Scope } from '../../scope.js';
import { arithmetic, noOperator, operation } from '../arithmetic.js';
import { callFunction } from '../call-function.js';
import { assign, cast, type Operand } from '../coercion.js';
import { comparedAs } from '../compared-as.js';
import { bindOperand } from '../expressions.js';
import { meet } from '../literals.js';
import {
  byNumber,
  combine,
  elapsed,
  elapsedMicros,
  intervalOf,
  isZero,
  mapParts,
  partsOf,
  separateParts,
  withDays,
  ZERO,
} from './interval-parts.js';

export function bindInterval({ amount: node, unit }: Interval, scope: Scope): Expr {
  const amount = bindOperand(node, scope);
  if (unit === undefined) return cast(amount, INTERVAL);
  const isText = amount.kind === 'untyped' ? typeof amount.value !== 'number' : amount.type.kind === 'text';
  const text = isText ? meet(amount, TEXT) : undefined;
  if (text?.kind !== 'constant') return scaleInterval(one(unit), '*', amount, scope);
  if (text.value === null) return constant(null, INTERVAL);
  const spelling = text.value as string;
  return constant(parseInterval(spelling, unit) ?? parseValue(`${spelling} ${unit}`, INTERVAL), INTERVAL);
}

function one(unit: string): Expr {
  return constant(parseValue(`1 ${unit}`, INTERVAL), INTERVAL);
}

/** `make_interval(years, months, weeks, days, hours, mins, secs)`. */
export function bindMakeInterval(args: readonly Expression[], scope: Scope): Expr {
  const units = ['year', 'month', 'week', 'day', 'hour', 'minute', 'second'];
  return args.reduce<Expr>(
    (total, arg, i) => {
      const amount = assign(bindOperand(arg, scope), {
        name: `${units[i]}s`,
        type: units[i] === 'second' ? DOUBLE : INT,
      });
      return addIntervals(total, '+', scaleInterval(one(units[i]), '*', amount, scope), scope);
    },
    constant(0, INTERVAL),
  );
}

export function addIntervals(left: Expr, operator: '+' | '-', right: Expr, scope: Scope): Expr {
  const others = partsOf(right, scope);
  return intervalOf(mapParts(partsOf(left, scope), (part, i) => combine(part, operator, others[i])));
}

export function negateInterval(interval: Expr, scope: Scope): Expr {
  const micros = elapsedMicros(interval);
  return micros ? elapsed(combine(ZERO, '-', micros)) : addIntervals(constant(0, INTERVAL), '-', interval, scope);
}

export function scaleInterval(interval: Expr, operator: '*' | '/', operand: Operand, scope: Scope): Expr {
  const factor = meet(operand, DOUBLE);
  if (!isNumeric(factor.type)) throw noOperator('INTERVAL', operator, typeName(factor.type));
  const parts = partsOf(interval, scope);
  const [months, days, micros] = parts;
  const isWhole = operator === '*' && isInteger(factor.type);
  if (isZero(months) && isZero(days)) {
    const time = arithmetic(isWhole ? micros : cast(micros, DOUBLE), operator, factor);
    return intervalOf([ZERO, ZERO, cast(time, BIGINT)]);
  }
  if (!isWhole) return callFunction(operator === '*' ? 'interval_times' : 'interval_over', [interval, factor]);
  const times = scope.reusable(factor, parts.filter((part) => !isZero(part)).length);
  return intervalOf(mapParts(parts, (part) => (isZero(part) ? ZERO : operation(part, '*', times, BIGINT))));
}

/** Undefined for a field that intervals lack. */
export function extractFromInterval(field: string, interval: Expr, scope: Scope): Expr | undefined {
  if (field === 'epoch') return inUnits(epochMicros(interval, scope), 6);
  const [givenMonths, days, micros] = separateParts(interval, scope);
  // Zero months are still NULL where the interval is.
  const months = isZero(givenMonths) ? byNumber(days, '*', 0) : givenMonths;
  if (field === 'day') return inUnits(days, 0);
  if (field === 'month') return inUnits(byNumber(months, '%', 12), 0);
  if (field === 'quarter')
    return inUnits(combine(byNumber(byNumber(months, '%', 12), '/', 3), '+', constant(1, BIGINT)), 0);
  const [part, count] = INTERVAL_UNITS.get(field) ?? [];
  if (part === 'months') return inUnits(byNumber(months, '/', count as number), 0);
  if (field === 'hour') return inUnits(byNumber(micros, '/', MICROS_PER_HOUR), 0);
  const { clock, type } = DATE_FIELDS.get(field) as DateField;
  return clock && inUnits(byNumber(byNumber(micros, '%', clock.cycle), '/', clock.step), type.scale);
}

/** Here a whole year is 365.25 days long, though it compares as 360. */
function epochMicros(interval: Expr, scope: Scope): Expr {
  const micros = elapsedMicros(interval);
  if (micros) return micros;
  const [months, days, time] = partsOf(interval, scope);
  if (isZero(months)) return withDays(days, time);
  const years = byNumber(byNumber(scope.reusable(months, 2), '/', 12), '*', 5.25 * MICROS_PER_DAY);
  return combine(comparedAs(interval), '+', years);
}

/** A whole number of 10^-`scale`, as a decimal. */
function inUnits(count: Expr, scale: number): Expr {
  return operation(count, '*', constant(1, decimal(Math.max(scale, 1), scale)), decimal(19 + scale, scale));
}

/** How to compute an aggregate of intervals from aggregates of numbers. Undefined if it takes them as they are. */
export function intervalSummary(
  name: AggregateName,
  interval: Expr,
  scope: Scope,
): ((summarize: Summarize) => Expr) | undefined {
  const length = elapsedMicros(interval);
  if (length && (name === 'min' || name === 'max'))
    return (summarize) => elapsed(summarize({ name, argument: length, type: BIGINT }));
  if (name !== 'sum' && name !== 'avg') return undefined;
  const parts = separateParts(interval, scope);
  return (summarize) => {
    // The time is summed even if it is zero, so that no rows give NULL.
    const sums = mapParts(parts, (part, i) =>
      isZero(part) && i < 2 ? ZERO : summarize({ name: 'sum', argument: part, type: LARGEINT }),
    );
    if (name === 'sum') return intervalOf(mapParts(sums, (sum) => cast(sum, BIGINT)));
    return callFunction('interval_mean', [...sums, summarize({ name: 'count', argument: parts[2], type: BIGINT })]);
  };
}
