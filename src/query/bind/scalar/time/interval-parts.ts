// An interval as three whole numbers. Loops compute with those, but not with the 128 bits that hold them. So an interval
// that is taken apart again, as in `b - a > '1 day'`, is never put together.

import { DAYS_PER_MONTH } from '../../../../core/values/interval-values.js';
import { BIGINT, INTERVAL } from '../../../../core/values/types.js';
import { MICROS_PER_DAY } from '../../../../core/values/values.js';
import type { Expr } from '../../../expr/expr.js';
import { constant } from '../../../expr/trees.js';
import type { Scope } from '../../scope.js';
import { operation } from '../arithmetic.js';
import { callFunction } from '../call-function.js';
import { cast, fold } from '../coercion.js';
import { comparedAs } from '../compared-as.js';

/** Each is a BIGINT. */
export type Parts = readonly [months: Expr, days: Expr, micros: Expr];

export const ZERO = constant(0, BIGINT);

const PART_FUNCTIONS = ['interval_months', 'interval_days', 'interval_micros'];

export function isZero(part: Expr): boolean {
  return part.kind === 'constant' && part.value === 0;
}

export function mapParts([months, days, micros]: Parts, change: (part: Expr, place: number) => Expr): Parts {
  return [change(months, 0), change(days, 1), change(micros, 2)];
}

export function intervalOf(parts: Parts): Expr {
  return fold({ kind: 'call', name: 'interval_of', type: INTERVAL, args: parts });
}

/** The interval between two timestamps that are this many microseconds apart. */
export function elapsed(micros: Expr): Expr {
  return callFunction('elapsed', [micros]);
}

/** The argument of `elapsed`, if the interval comes from there. */
export function elapsedMicros(interval: Expr): Expr | undefined {
  return interval.kind === 'call' && interval.name === 'elapsed' ? interval.args[0] : undefined;
}

function givenParts(interval: Expr): Parts | undefined {
  return interval.kind === 'call' && interval.name === 'interval_of' ? (interval.args as Parts) : undefined;
}

/**
 * An interval's months, days and microseconds. The caller must use all three, since a NULL interval may make only one
 * of them NULL.
 */
export function partsOf(interval: Expr, scope: Scope): Parts {
  return givenParts(interval) ?? separateParts(interval, scope);
}

/** Where the interval is NULL, so is each part but one that is always zero. */
export function separateParts(interval: Expr, scope: Scope): Parts {
  const micros = elapsedMicros(interval);
  if (!micros) return unpacked(scope.reusable(interval, PART_FUNCTIONS.length));
  const total = scope.reusable(micros, 2);
  return [ZERO, byNumber(total, '/', MICROS_PER_DAY), byNumber(total, '%', MICROS_PER_DAY)];
}

function unpacked(interval: Expr): Parts {
  return mapParts([interval, interval, interval], (_, i) => cast(callFunction(PART_FUNCTIONS[i], [interval]), BIGINT));
}

/** The microseconds by which intervals compare, if they are known with no interval being made. */
export function knownLength(interval: Expr): Expr | undefined {
  const parts = givenParts(interval);
  if (!parts) return elapsedMicros(interval);
  const [months, days, micros] = parts;
  return withDays(combine(byNumber(months, '*', DAYS_PER_MONTH), '+', days), micros);
}

/** Each part that the functions above may take from `interval`, paired with the same part as read from `holder`. */
export function exposedValues(interval: Expr, holder: Expr): [inner: Expr, outer: Expr][] {
  const micros = elapsedMicros(interval);
  if (micros) return [[micros, comparedAs(holder)]];
  const parts = givenParts(interval) ?? [];
  return parts.flatMap((part, i) => (part.kind === 'constant' ? [] : [[part, unpacked(holder)[i]]]));
}

/** In microseconds, with 24 hours to a day. */
export function withDays(days: Expr, micros: Expr): Expr {
  return combine(byNumber(days, '*', MICROS_PER_DAY), '+', micros);
}

export function combine(a: Expr, operator: '+' | '-', b: Expr): Expr {
  if (isZero(b)) return a;
  return isZero(a) && operator === '+' ? b : operation(a, operator, b, BIGINT);
}

export function byNumber(part: Expr, operator: '*' | '/' | '%', number: number): Expr {
  return operation(part, operator, constant(number, BIGINT), BIGINT);
}
