// Aggregates of pairs (y, x), as formulas over means, variances and a covariance.

import { BIGINT, DOUBLE } from '../../../core/values/types.js';
import { setOfComparison } from '../../../core/values/value-set.js';
import type { Expr } from '../../expr/expr.js';
import { not, within } from '../../expr/predicates.js';
import { constant } from '../../expr/trees.js';
import { sideOfPair } from '../../logical/aggregate-calls.js';
import type { AggregateName } from '../../logical/plan.js';
import { unsupported } from '../../parse/errors.js';
import { callFunction } from '../scalar/call-function.js';
import { cast } from '../scalar/coercion.js';
import {
  type AggregateForm,
  type AggregateTable,
  bindNumber,
  compute,
  filtered,
  onlyIf,
  plainArguments,
} from './form.js';

type Axis = 'x' | 'y';

/** Figures of the rows where neither value is NULL. Variances and covariances are the population's by default. */
interface Pairs {
  count(): Expr;
  mean(side: Axis): Expr;
  variance(side: Axis): Expr;
  covariance(name?: AggregateName): Expr;
}

export function regressionForms(): AggregateTable {
  return {
    corr: ofPairs(correlation),
    covar_pop: ofPairs((pairs) => pairs.covariance()),
    covar_samp: ofPairs((pairs) => pairs.covariance('covar_samp')),
    regr_count: ofPairs((pairs) => pairs.count()),
    regr_avgx: ofPairs((pairs) => pairs.mean('x')),
    regr_avgy: ofPairs((pairs) => pairs.mean('y')),
    regr_sxx: ofPairs((pairs) => timesCount(pairs.variance('x'), pairs)),
    regr_syy: ofPairs((pairs) => timesCount(pairs.variance('y'), pairs)),
    regr_sxy: ofPairs((pairs) => timesCount(pairs.covariance(), pairs)),
    regr_slope: ofPairs(slope),
    regr_intercept: ofPairs((pairs) => compute(pairs.mean('y'), '-', compute(slope(pairs), '*', pairs.mean('x')))),
    regr_r2: ofPairs(determination),
  };
}

function ofPairs(formula: (pairs: Pairs) => Expr): AggregateForm {
  return (call, scope) => {
    if (call.distinct) throw unsupported(call, 'DISTINCT on several arguments of an aggregate');
    const [first, second] = plainArguments(call, 2).map((node) => bindNumber(node, call, scope));
    const [y, x] = [filtered(first, call, scope), second].map((value) => scope.reusable(cast(value, DOUBLE), 2));
    const sides = { x: sideOfPair(x, y), y: sideOfPair(y, x) };
    return (summarize) =>
      formula({
        count: () => summarize({ name: 'count', argument: sides.x, type: BIGINT }),
        mean: (side) => summarize({ name: 'avg', argument: sides[side], type: DOUBLE }),
        variance: (side) => summarize({ name: 'var_pop', argument: sides[side], type: DOUBLE }),
        covariance: (name = 'covar_pop') => summarize({ name, argument: y, paired: x, type: DOUBLE }),
      });
  };
}

function timesCount(value: Expr, pairs: Pairs): Expr {
  return compute(value, '*', cast(pairs.count(), DOUBLE));
}

function isNonZero(value: Expr): Expr {
  return not(within(value, setOfComparison('=', 0)));
}

function quotientOrNull(dividend: Expr, divisor: Expr): Expr {
  return compute(dividend, '/', onlyIf(isNonZero(divisor), divisor));
}

function slope(pairs: Pairs): Expr {
  return quotientOrNull(pairs.covariance(), pairs.variance('x'));
}

/** Computed from the slope, since the product of the two variances could overflow. */
function correlation(pairs: Pairs): Expr {
  const [x, y] = [pairs.variance('x'), pairs.variance('y')].map((variance) => callFunction('sqrt', [variance]));
  return compute(slope(pairs), '*', quotientOrNull(x, y));
}

/** R squared. It is 1 if y is constant, since a level line then fits perfectly. */
function determination(pairs: Pairs): Expr {
  const inverseSlope = quotientOrNull(pairs.covariance(), pairs.variance('y'));
  const level = onlyIf(isNonZero(pairs.variance('x')), constant(1, DOUBLE));
  return { kind: 'coalesce', type: DOUBLE, args: [compute(slope(pairs), '*', inverseSlope), level] };
}
