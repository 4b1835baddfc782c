import { commonType, isTemporal } from '../../../core/values/cast.js';
import {
  BIGINT,
  DOUBLE,
  INTERVAL,
  isFloat,
  isInteger,
  isNumeric,
  LARGEINT,
  type SqlType,
  TIMESTAMP,
  typeName,
} from '../../../core/values/types.js';
import type { Expr } from '../../expr/expr.js';
import type { SortKey, WindowCall } from '../../logical/plan.js';
import type { Expression, FrameBound, FrameSpec } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { arithmetic, operation } from '../scalar/arithmetic.js';
import { cast, constantValue, isClosed } from '../scalar/coercion.js';
import { comparedAs } from '../scalar/compared-as.js';
import { bindExpression } from '../scalar/expressions.js';
import { isZero, partsOf } from '../scalar/time/interval-parts.js';
import { timeArithmetic } from '../scalar/time/time-arithmetic.js';
import type { Scope } from '../scope.js';

export type BoundFrame = Required<Pick<WindowCall, 'frame'>> & Pick<WindowCall, 'limits'>;

/** With no ORDER BY all rows are peers, so this is then the whole partition. */
const DEFAULT_FRAME: BoundFrame = { frame: { unit: 'range', start: -Infinity, end: 0 } };

/** `sorted` is what the first of `order` was written as. */
export function bindFrame(
  spec: FrameSpec | undefined,
  order: readonly SortKey[],
  sorted: Expr | undefined,
  scope: Scope,
): BoundFrame {
  if (!spec) return DEFAULT_FRAME;
  const { unit } = spec;
  if (unit === 'groups' && !sorted) throw errorAt(spec, 'invalid', 'a GROUPS frame needs ORDER BY', '42P20');
  const distanceOf = ({ side, offset }: FrameBound): number => {
    if (!offset) return side && side * Infinity;
    return unit === 'range' ? side : side * bindCount(offset, scope) || 0;
  };
  const frame = { unit, start: distanceOf(spec.start), end: distanceOf(spec.end) };
  const bounds = [spec.start, spec.end].filter(({ offset }) => offset);
  if (unit !== 'range' || bounds.length === 0) return { frame };
  if (!sorted || order.length > 1)
    throw errorAt(spec, 'invalid', 'a RANGE frame with an offset needs exactly one ORDER BY key', '42P20');
  const key = scope.reusable(sorted, 1 + 2 * bounds.length);
  if (key !== sorted) throw unsupported(spec, 'a RANGE offset from a volatile key');
  const limits = bounds.map(({ side, offset }) =>
    bindLimit(key, side > 0 === order[0].descending ? '-' : '+', offset as Expression, scope),
  );
  return { frame, limits };
}

function bindOffset(node: Expression, expected: SqlType, suits: (type: SqlType) => boolean, scope: Scope): Expr {
  const offset = bindExpression(node, scope, expected);
  if (!isClosed(offset)) throw unsupported(node, 'a frame offset that is not a constant');
  if (!suits(offset.type))
    throw errorAt(
      node,
      'invalid',
      `this frame takes an offset of ${typeName(expected)}, not ${typeName(offset.type)}`,
      '42804',
    );
  const size = constantValue(comparedAs(offset));
  if (size === null || !(Number(size) >= 0))
    throw errorAt(node, 'data', 'a frame offset must not be negative or NULL', '22013');
  return offset;
}

function bindCount(node: Expression, scope: Scope): number {
  return Number(constantValue(bindOffset(node, BIGINT, isInteger, scope)));
}

/** The key, and the value of it that the frame reaches. They are held alike, and in a type that has room for both. */
function bindLimit(key: Expr, sign: '+' | '-', node: Expression, scope: Scope): [Expr, Expr] {
  const { type } = key;
  if (isNumeric(type)) {
    const offset = bindOffset(node, type, isNumeric, scope);
    const wide = isInteger(type) ? cast(key, LARGEINT) : isFloat(type) ? cast(key, DOUBLE) : key;
    const limit = arithmetic(wide, sign, offset);
    return [isInteger(limit.type) ? key : cast(key, commonType(type, limit.type) as SqlType), limit];
  }
  if (!isTemporal(type) && type.kind !== 'time' && type.kind !== 'interval')
    throw errorAt(node, 'invalid', `a RANGE frame takes no offset from ${typeName(type)}`, '42804');
  const isDate = type.kind === 'date';
  const offset = bindOffset(node, INTERVAL, (each) => each.kind === 'interval' || (isDate && isInteger(each)), scope);
  if (isInteger(offset.type)) return [key, operation(key, sign, offset, LARGEINT)];
  const moment = isDate ? cast(key, TIMESTAMP) : comparedAs(key);
  const [months, days] = partsOf(offset, scope);
  const lengthVaries = isTemporal(type) && !(isZero(months) && (type.kind !== 'timestamptz' || isZero(days)));
  // As plain microseconds, a limit may pass midnight or the last year that there is.
  if (!lengthVaries) return [moment, operation(moment, sign, comparedAs(offset), LARGEINT)];
  return [moment, timeArithmetic(moment, sign, offset, scope) as Expr];
}
