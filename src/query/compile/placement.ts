// Which parts of an expression a loop evaluates itself, and which are computed ahead of it, for a whole frame.

import { sum } from '../../core/sum.js';
import { isFloat, isString } from '../../core/values/types.js';
import { expandsText } from '../expr/effects.js';
import { isLosslessCast } from '../expr/exact-casts.js';
import type { Expr } from '../expr/expr.js';
import { isConstantPathCall } from '../expr/json-paths.js';
import { isPatternSearch } from '../expr/pattern-searches.js';
import { canWriteArithmetic } from './expressions/write-arithmetic.js';
import { inlinedCall } from './expressions/write-call.js';
import { canWriteCast } from './expressions/write-cast.js';
import { fitsInt64 } from './layout.js';
import type { LayoutScope } from './scope.js';

/** By the loop; by a kernel that flags the text that matches a pattern; or by TypeScript, a row at a time. */
export type Placement = 'loop' | 'flags' | 'rows';

/** V8 takes time that grows faster than their length to compile longer functions. */
const MAX_LOOP_NODES = 512;

export function placeOf(scope: LayoutScope, expr: Expr): Placement {
  if (expr.kind === 'column' || expr.kind === 'constant') return 'loop';
  let place = scope.places.get(expr);
  if (!place) {
    place = choosePlace(scope, expr);
    scope.places.set(expr, place);
  }
  return place;
}

function choosePlace(scope: LayoutScope, expr: Expr): Placement {
  if (scope.tabulationOf(expr)) return 'loop';
  const args: readonly Expr[] = expr.args;
  if (countNodes(expr, MAX_LOOP_NODES) > MAX_LOOP_NODES) return 'rows';
  // Text that may be far longer than its inputs is made a row at a time, so that a whole frame of it is never held.
  if (args.some((arg) => expandsText(arg) && placeOf(scope, arg) === 'rows')) return 'rows';
  if (expr.kind === 'like' && hasFixedPattern(expr)) return expandsText(args[0]) ? 'rows' : 'flags';
  if (isConditional(expr) && args.slice(1).some((arg) => mayFailAhead(scope, arg))) return 'rows';
  return canWrite(scope, expr) ? 'loop' : 'rows';
}

function canWrite(scope: LayoutScope, expr: Expr): boolean {
  switch (expr.kind) {
    case 'arithmetic':
      return canWriteArithmetic(scope, expr);
    case 'cast':
      return canWriteCast(scope, expr);
    case 'call':
      return inlinedCall(scope, expr) !== undefined;
    case 'case':
    case 'coalesce':
      return canWriteChoice(scope, expr);
    default:
      return true;
  }
}

function canWriteChoice(scope: LayoutScope, expr: Expr): boolean {
  return isString(expr.type) || isFloat(expr.type) || fitsInt64(scope.layoutOf(expr));
}

/** Whether a loop can evaluate the whole expression, with no part computed ahead of it. */
export function isAllInLoop(scope: LayoutScope, expr: Expr): boolean {
  return placeOf(scope, expr) === 'loop' && operandsInLoop(scope, expr).every((arg) => isAllInLoop(scope, arg));
}

/** What a loop reads to evaluate an expression that is placed there. */
export function operandsInLoop(scope: LayoutScope, expr: Expr): readonly Expr[] {
  const tabulation = scope.tabulationOf(expr);
  return tabulation ? [tabulation.key] : expr.args;
}

/** Whether some rows may never reach its later operands. */
export function isConditional({ kind }: Expr): boolean {
  return kind === 'and' || kind === 'or' || kind === 'case' || kind === 'coalesce';
}

/**
 * Whether a part that is computed ahead of the loop, for every row, could fail on a row for which the loop would skip
 * it.
 */
function mayFailAhead(scope: LayoutScope, expr: Expr): boolean {
  if (placeOf(scope, expr) !== 'loop') return !isHarmless(scope, expr);
  return operandsInLoop(scope, expr).some((arg) => mayFailAhead(scope, arg));
}

/** Whether it may be evaluated for rows that do not need it: it cannot fail, and has no other effect. */
export function isHarmless(scope: LayoutScope, expr: Expr): boolean {
  const tabulation = scope.tabulationOf(expr);
  if (tabulation) return isHarmless(scope, tabulation.key);
  if (isConstantPathCall(expr)) return placeOf(scope, expr) === 'loop';
  if (isPatternSearch(expr)) return inlinedCall(scope, expr) !== undefined && isHarmless(scope, expr.args[0]);
  if (expr.kind === 'arithmetic' || expr.kind === 'call') return false;
  if (expr.kind === 'cast' && !isLosslessCast(expr)) return false;
  if (expr.kind === 'like' && !hasFixedPattern(expr)) return false;
  return (expr.args as readonly Expr[]).every((arg) => isHarmless(scope, arg));
}

/** A pattern that ends in its escape character is an error only if some row reaches it. */
function hasFixedPattern({ args: [, pattern] }: Expr): boolean {
  return pattern?.kind === 'constant' && typeof pattern.value === 'string' && !pattern.value.endsWith('\\');
}

/** Stops counting soon after `most`. */
export function countNodes({ args }: Expr, most: number): number {
  if (args.length > most) return args.length;
  let left = most - 1;
  return (
    1 +
    sum<Expr>(args, (arg) => {
      const nodes = left < 0 ? 0 : countNodes(arg, left);
      left -= nodes;
      return nodes;
    })
  );
}
