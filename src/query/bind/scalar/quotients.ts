// A decimal `/` or `avg` is a DOUBLE, but a rounding or an exact cast directly around one works from its exact operands.
// A minus or an `abs` may stand between.

import { asDecimal } from '../../../core/values/cast.js';
import {
  BIGINT,
  DOUBLE,
  decimal,
  INT,
  isExact,
  isNumeric,
  MAX_DECIMAL_PRECISION,
  type SqlType,
} from '../../../core/values/types.js';
import { isVolatile } from '../../expr/effects.js';
import type { ColumnExpr, ConstantExpr, Expr } from '../../expr/expr.js';
import { converts } from '../../functions/function.js';
import { OF_OPERAND, OF_QUOTIENT, ROUNDINGS } from '../../functions/quotients.js';
import type { Scope } from '../scope.js';
import { attachWindow } from '../windows/windows.js';
import { changeSign, negate, operation, type Ratio, ratio, ratioOfQuotient } from './arithmetic.js';
import { cast, fold, type Operand, typeOf } from './coercion.js';

/** The most digits that a count can have. */
const COUNT_DIGITS = 19;

/** A folded rounding keeps its call, for a cast around it. */
interface FoldedRounding extends ConstantExpr {
  readonly rounding: Expr;
}

/** Undefined unless the call is a rounding of a quotient. */
export function roundedQuotient(
  name: string,
  [operand, ...places]: readonly Operand[],
  scope: Scope,
): Expr | undefined {
  const takesPlaces = name === 'round' || name === 'trunc';
  if (!Object.hasOwn(ROUNDINGS, name) || !operand || places.length > Number(takesPlaces)) return undefined;
  const operands = places.every((each) => converts(typeOf(each), INT)) && ratioOf(operand, scope);
  if (!operands) return undefined;
  const rounding = onQuotient(name, [...operands, ...places.map((each) => cast(each, INT))], DOUBLE);
  const folded = fold(rounding);
  return folded.kind === 'constant' ? ({ ...folded, rounding } as FoldedRounding) : folded;
}

/** Undefined unless it is a cast of a quotient, rounded or not, to a decimal or an integer. */
export function castQuotient(
  name: 'cast' | 'try_cast',
  operand: Operand,
  type: SqlType,
  scope: Scope,
): Expr | undefined {
  if (!isNumeric(type) || !isExact(type)) return undefined;
  const inner = (operand as Partial<FoldedRounding>).rounding ?? operand;
  if (inner.kind === 'call' && inner.name.startsWith(OF_QUOTIENT) && inner.type.kind === 'double')
    return fold({ ...inner, name: `${inner.name}.${name}`, type });
  const operands = ratioOf(operand, scope);
  return operands && fold(onQuotient(name, operands, type));
}

/**
 * For grouping by a quotient. A rounding or cast of the quotient works from its operands, which the groups no longer
 * have. If `columnOf` has a column for the quotient, or for its rounding, this applies the remaining steps to that
 * column.
 */
export function onQuotientColumn(expr: Expr, columnOf: (quotient: Expr) => Expr | undefined): Expr | undefined {
  if (expr.kind !== 'call' || !expr.name.startsWith(OF_QUOTIENT)) return undefined;
  const [dividend, divisor, ...places] = expr.args;
  const [first, last] = expr.name.slice(OF_QUOTIENT.length).split('.');
  const apply = (name: string, args: readonly Expr[]): Expr =>
    name === 'cast' ? cast(args[0], expr.type) : { ...expr, name, args };
  if (last) {
    const rounding = onQuotient(first, expr.args, DOUBLE);
    const rounded = columnOf(rounding) ?? onQuotientColumn(rounding, columnOf);
    return rounded && apply(last, [rounded]);
  }
  const { onColumn } = writtenQuotient([dividend, divisor], columnOf);
  return onColumn && apply(first, [onColumn, ...places]);
}

/** The quotient with its changes of sign around it again, and the same in terms of a column, if any part has one. */
function writtenQuotient(
  [dividend, divisor]: Ratio,
  columnOf: (quotient: Expr) => Expr | undefined,
): { readonly written: Expr; readonly onColumn: Expr | undefined } {
  if (dividend.kind !== 'call' || !dividend.name.startsWith(OF_OPERAND)) {
    const written = operation(dividend, '/', divisor, DOUBLE);
    return { written, onColumn: columnOf(written) };
  }
  const isAbs = dividend.name === `${OF_OPERAND}abs`;
  const change = (expr: Expr): Expr =>
    isAbs ? { kind: 'call', name: 'abs', type: DOUBLE, args: [expr] } : negate(expr);
  const inner = writtenQuotient([dividend.args[0], isAbs ? (divisor.args[0] as Expr) : divisor], columnOf);
  const written = change(inner.written);
  return { written, onColumn: columnOf(written) ?? (inner.onColumn && change(inner.onColumn)) };
}

function onQuotient(name: string, args: readonly Expr[], type: SqlType): Expr {
  return { kind: 'call', name: OF_QUOTIENT + name, type, args };
}

function ratioOf(operand: Operand, scope: Scope): Ratio | undefined {
  if (operand.kind === 'untyped') return undefined;
  if (operand.kind === 'column') return ratioOfAverage(operand, scope);
  const change = operand.kind === 'call' && operand.name === 'abs' ? 'abs' : isNegatedDouble(operand) && 'negate';
  if (!change) return ratioOfQuotient(operand);
  const inner = ratioOf(operand.args[operand.args.length - 1], scope);
  return inner && changeSign(inner, change);
}

function isNegatedDouble(expr: Expr): boolean {
  if (expr.kind !== 'arithmetic' || expr.operator !== '*' || expr.type.kind !== 'double') return false;
  const [factor] = expr.args;
  return factor.kind === 'constant' && factor.value === -1;
}

/** Adds a sum and a count beside the `avg` that the column holds. The planner drops the `avg` if nothing else reads it. */
function ratioOfAverage({ id }: ColumnExpr, scope: Scope): Ratio | undefined {
  const { aggregation, attachments, binding } = scope;
  const call = aggregation?.calls.find(({ column }) => column.id === id);
  if (aggregation && call?.name === 'avg') {
    return sumAndCount(call.argument as Expr, (name, type) => aggregation.addCall({ ...call, name, type }));
  }
  const window = attachments.filter((each) => each.kind === 'window').find(({ column }) => column.id === id);
  if (window?.name !== 'avg') return undefined;
  return sumAndCount(window.args[0], (name, type) =>
    attachWindow({ ...window, name, column: binding.newColumn(name, type, name === 'count') }, scope),
  );
}

function sumAndCount(argument: Expr, add: (name: 'sum' | 'count', type: SqlType) => Expr): Ratio | undefined {
  if (!isExact(argument.type) || isVolatile(argument)) return undefined;
  const { precision, scale } = asDecimal(argument.type);
  // Its precision may pass the cap, since an average cannot overflow.
  const total = decimal(Math.max(precision + COUNT_DIGITS, MAX_DECIMAL_PRECISION), scale);
  return ratio(add('sum', total), add('count', BIGINT));
}
