// Aggregates of one argument that keep a running state.

import {
  BIGINT,
  BOOLEAN,
  DOUBLE,
  decimal,
  INT,
  INTEGER_BITS,
  isInteger,
  isNumeric,
  LARGEINT,
  MAX_DECIMAL_PRECISION,
  type SqlType,
} from '../../../core/values/types.js';
import { exact } from '../../../core/values/values.js';
import type { Expr } from '../../expr/expr.js';
import { constant } from '../../expr/trees.js';
import type { AggregateName } from '../../logical/plan.js';
import type { Call } from '../../parse/ast.js';
import { unsupported } from '../../parse/errors.js';
import { callFunction } from '../scalar/call-function.js';
import { cast } from '../scalar/coercion.js';
import { checkHeldInOrder, checkHeldOneWay, comparedAs } from '../scalar/compared-as.js';
import { bindExpression } from '../scalar/expressions.js';
import { intervalSummary } from '../scalar/time/intervals.js';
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
  wrongArguments,
} from './form.js';

export function totalForms(): AggregateTable {
  return {
    count: bindCount,
    approx_count_distinct: (call, scope) =>
      bindCount({ ...call, args: plainArguments(call, 1), distinct: true }, scope),
    count_if: bindCountIf,
    sum: ofNumbers('sum'),
    avg: ofNumbers('avg'),
    stddev: ofNumbers('stddev_samp'),
    stddev_samp: ofNumbers('stddev_samp'),
    stddev_pop: ofNumbers('stddev_pop'),
    variance: ofNumbers('var_samp'),
    var_samp: ofNumbers('var_samp'),
    var_pop: ofNumbers('var_pop'),
    min: extreme('min'),
    max: extreme('max'),
    bool_and: ofBooleans('min'),
    every: ofBooleans('min'),
    bool_or: ofBooleans('max'),
    bit_and: ofBits('bit_and'),
    bit_or: ofBits('bit_or'),
    bit_xor: ofBits('bit_xor'),
  };
}

function bindArgument(call: Call, scope: Scope, wanted?: SqlType): Expr {
  if (call.distinct && call.args.length > 1) throw unsupported(call, 'DISTINCT on several arguments of an aggregate');
  return filtered(bindExpression(plainArguments(call, 1)[0], scope, wanted), call, scope);
}

function bindCount(call: Call, scope: Scope): AggregateRecipe {
  const { star, distinct } = call;
  if (!star && !distinct && call.args.length !== 1) throw wrongArguments(call, 'one argument, or *');
  const value = star && !call.orderBy ? filtered(constant(1, INT), call, scope) : bindArgument(call, scope);
  const countsRows = !distinct && value.kind === 'constant' && value.value !== null;
  const argument = distinct ? comparedAs(value) : value;
  return (summarize) => summarize({ name: 'count', argument: countsRows ? null : argument, distinct, type: BIGINT });
}

function bindCountIf(call: Call, scope: Scope): AggregateRecipe {
  const argument = onlyIf(bindCondition(call, scope), constant(1, INT));
  return (summarize) => summarize({ name: 'count', argument, distinct: call.distinct, type: BIGINT });
}

function bindCondition(call: Call, scope: Scope): Expr {
  const condition = bindArgument(call, scope, BOOLEAN);
  if (condition.type.kind !== 'boolean') throw noSuchAggregate(call, condition.type);
  return condition;
}

function ofNumbers(name: AggregateName): AggregateForm {
  return (call, scope) => {
    const { distinct } = call;
    const argument = bindArgument(call, scope, DOUBLE);
    if (distinct) checkHeldOneWay(`${name}(DISTINCT ...)`, argument.type);
    const ofIntervals = argument.type.kind === 'interval' && intervalSummary(name, argument, scope);
    if (ofIntervals) return ofIntervals;
    if (!isNumeric(argument.type)) throw noSuchAggregate(call, argument.type);
    const type = name === 'sum' ? sumType(argument.type) : DOUBLE;
    return (summarize) => summarize({ name, argument, distinct, type });
  };
}

function sumType(type: SqlType): SqlType {
  if (isInteger(type)) return INTEGER_BITS[type.kind] < INTEGER_BITS.bigint ? BIGINT : LARGEINT;
  return type.kind === 'decimal' ? decimal(MAX_DECIMAL_PRECISION, type.scale) : DOUBLE;
}

function extreme(name: 'min' | 'max'): AggregateForm {
  return (call, scope) => {
    const argument = bindArgument(call, scope);
    const { type } = argument;
    const ofIntervals = type.kind === 'interval' && intervalSummary(name, argument, scope);
    if (ofIntervals) return ofIntervals;
    checkHeldInOrder(name, type);
    return (summarize) => summarize({ name, argument, type });
  };
}

function ofBooleans(name: 'min' | 'max'): AggregateForm {
  return (call, scope) => {
    const argument = bindCondition(call, scope);
    return (summarize) => summarize({ name, argument, type: BOOLEAN });
  };
}

function ofBits(name: AggregateName): AggregateForm {
  return (call, scope) => {
    const argument = bindArgument(call, scope, INT);
    const { type } = argument;
    if (!isInteger(type)) throw noSuchAggregate(call, type);
    const distinct = call.distinct && name === 'bit_xor';
    if (type.kind !== 'largeint') return (summarize) => summarize({ name, argument, distinct, type });
    if (distinct) throw unsupported(call, 'bit_xor(DISTINCT ...) of LARGEINT');
    const value = scope.reusable(argument, LARGEINT_PARTS.length);
    return (summarize) =>
      LARGEINT_PARTS.map((part) => {
        const [mask, unit] = [part.mask, part.unit].map((number) => constant(exact(number), type));
        const bits = cast(compute(callFunction('bitand', [value, mask]), '/', unit), BIGINT);
        return compute(cast(summarize({ name, argument: bits, type: BIGINT }), type), '*', unit);
      }).reduce((sum, part) => compute(sum, '+', part));
  };
}

/** A state holds 64 bits with a sign, so a LARGEINT is taken in three parts. */
const LARGEINT_PARTS = [
  { mask: (1n << 32n) - 1n, unit: 1n },
  { mask: ((1n << 32n) - 1n) << 32n, unit: 1n << 32n },
  { mask: -1n << 64n, unit: 1n << 64n },
];
