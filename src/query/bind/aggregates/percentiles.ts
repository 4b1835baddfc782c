// Aggregates of the distribution of a group's values: percentiles and the mode.

import { decodeArray } from '../../../core/values/array-values.js';
import { arrayOf, BIGINT, DOUBLE, isNumeric, TIMESTAMP } from '../../../core/values/types.js';
import type { Expr } from '../../expr/expr.js';
import { compare, isNull, not } from '../../expr/predicates.js';
import { constant } from '../../expr/trees.js';
import type { Call, Expression } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { arrayOfValues } from '../scalar/arrays.js';
import { assign, cast, constantValue, isArray, isClosed } from '../scalar/coercion.js';
import { checkHeldInOrder, checkHeldOneWay, comparedAs } from '../scalar/compared-as.js';
import { bindExpression, bindOperand } from '../scalar/expressions.js';
import { elapsed, elapsedMicros } from '../scalar/time/interval-parts.js';
import type { Scope } from '../scope.js';
import {
  type AggregateForm,
  type AggregateRecipe,
  type AggregateTable,
  compute,
  filtered,
  noSuchAggregate,
  onlyIf,
  plainArguments,
  type Summarize,
  wrongArguments,
} from './form.js';

/** The values that a call ranks. */
interface Ranked {
  readonly argument: Expr;
  readonly descending?: boolean;
  readonly distinct?: boolean;
}

/** A way to find the value at a fraction of the way through. */
type PercentileMethod = (ranked: Ranked, call: Call) => (fraction: number, summarize: Summarize) => Expr;

export function percentileForms(): AggregateTable {
  return {
    median: bindMedian,
    percentile_cont: percentile(continuous, withinGroup),
    percentile_disc: percentile(discrete, withinGroup),
    quantile_cont: percentile(continuous, valueAndFraction),
    quantile_disc: percentile(discrete, valueAndFraction),
    quantile: percentile(discrete, valueAndFraction),
    mode: bindMode,
  };
}

interface PercentileArguments {
  readonly value: Expression;
  readonly descending?: boolean;
  readonly fractions: Expression;
}

function withinGroup(call: Call): PercentileArguments {
  const { args, orderBy } = call;
  if (args.length !== 1 || orderBy?.length !== 1)
    throw wrongArguments(call, 'a fraction, and WITHIN GROUP (ORDER BY a value)');
  return { value: orderBy[0].expression, descending: orderBy[0].descending, fractions: args[0] };
}

function valueAndFraction(call: Call): PercentileArguments {
  const [value, fractions] = plainArguments(call, 2);
  return { value, fractions };
}

function bindRanked(value: Expression, descending: boolean | undefined, call: Call, scope: Scope): Ranked {
  const argument = scope.reusable(filtered(bindExpression(value, scope), call, scope), 2);
  return { argument, descending, distinct: call.distinct };
}

function percentile(method: PercentileMethod, spelling: (call: Call) => PercentileArguments): AggregateForm {
  return (call, scope) => {
    const { value, descending, fractions } = spelling(call);
    const ranked = bindRanked(value, descending, call, scope);
    const find = method(ranked, call);
    const given = bindFractions(fractions, call, scope);
    return (summarize) => {
      const at = (fraction: number | null): Expr => {
        const found = find(fraction ?? 0, summarize);
        return fraction === null ? constant(null, found.type) : found;
      };
      if (!Array.isArray(given)) return at(given);
      const some = find(given.find((fraction) => fraction !== null) ?? 0, summarize);
      if (isArray(some)) throw unsupported(call, 'arrays of arrays');
      return onlyIf(not(isNull(some)), arrayOfValues(given.map(at), some.type));
    };
  };
}

function bindFractions(node: Expression, call: Call, scope: Scope): number | null | (number | null)[] {
  const operand = bindOperand(node, scope);
  const isList = operand.kind === 'untyped' ? String(operand.value).startsWith('{') : isArray(operand);
  const expr = assign(operand, { name: 'fraction', type: isList ? arrayOf(DOUBLE) : DOUBLE });
  if (!isClosed(expr)) throw unsupported(call, `a fraction of ${call.name} that is not a constant`);
  const checked = (fraction: unknown): number | null => {
    if (fraction === null || (typeof fraction === 'number' && fraction >= 0 && fraction <= 1)) return fraction;
    throw errorAt(call, 'data', `the fraction of ${call.name} must be between 0 and 1, not ${fraction}`, '22003');
  };
  const value = constantValue(expr);
  return isList && value !== null ? decodeArray(value as string, DOUBLE).map(checked) : checked(value);
}

function bindMedian(call: Call, scope: Scope): AggregateRecipe {
  const ranked = bindRanked(plainArguments(call, 1)[0], false, call, scope);
  const find = (hasMidpoints(ranked.argument) ? continuous : discrete)(ranked, call);
  return (summarize) => find(0.5, summarize);
}

function hasMidpoints({ type }: Expr): boolean {
  return isNumeric(type) || ['date', 'time', 'timestamp', 'timestamptz', 'interval'].includes(type.kind);
}

function discrete(ranked: Ranked, call: Call): ReturnType<PercentileMethod> {
  const { argument } = ranked;
  const micros = elapsedMicros(argument);
  if (micros) return asIntervals(discrete({ ...ranked, argument: micros }, call));
  (ranked.distinct ? checkHeldOneWay : checkHeldInOrder)(call.name, argument.type);
  return (fraction, summarize) => summarize({ ...ranked, name: 'percentile_disc', fraction, type: argument.type });
}

function asIntervals(find: ReturnType<PercentileMethod>): ReturnType<PercentileMethod> {
  return (fraction, summarize) => elapsed(cast(find(fraction, summarize), BIGINT));
}

function continuous(ranked: Ranked, call: Call): ReturnType<PercentileMethod> {
  const { argument } = ranked;
  const { type } = argument;
  if (!hasMidpoints(argument)) throw noSuchAggregate(call, type);
  if (type.kind === 'interval') return asIntervals(continuous({ ...ranked, argument: comparedAs(argument) }, call));
  const resultType = isNumeric(type) ? DOUBLE : type.kind === 'date' ? TIMESTAMP : type;
  return (fraction, summarize) => {
    const [before, after] = (['percentile_before', 'percentile_after'] as const).map((name) =>
      cast(summarize({ ...ranked, name, fraction, type }), resultType),
    );
    const share = summarize({ ...ranked, name: 'percentile_share', fraction, type: DOUBLE });
    const step = isNumeric(type)
      ? compute(share, '*', compute(after, '-', before))
      : cast(compute(share, '*', cast(compute(after, '-', before, BIGINT), DOUBLE)), BIGINT);
    // Equal ends may be infinite, and then have no difference.
    return { kind: 'case', type: resultType, args: [compare(before, '=', after), before, compute(before, '+', step)] };
  };
}

function bindMode(call: Call, scope: Scope): AggregateRecipe {
  const { args, orderBy = [] } = call;
  if (args.length + orderBy.length !== 1)
    throw wrongArguments(call, 'one argument, or WITHIN GROUP (ORDER BY a value)');
  const ranked = bindRanked(args[0] ?? orderBy[0].expression, orderBy[0]?.descending, call, scope);
  const micros = elapsedMicros(ranked.argument);
  const argument = micros ?? ranked.argument;
  checkHeldOneWay(call.name, argument.type);
  return (summarize) => {
    const commonest = summarize({ ...ranked, name: 'mode', argument, type: argument.type });
    return micros ? elapsed(commonest) : commonest;
  };
}
