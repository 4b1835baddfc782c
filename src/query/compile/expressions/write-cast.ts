import { SAFE_DIGITS } from '../../../core/text/numbers.js';
import { outOfRange } from '../../../core/values/cast.js';
import { isExact, isFloat, isInteger, isNumeric, isString, scaleOf } from '../../../core/values/types.js';
import { MICROS_PER_DAY } from '../../../core/values/values.js';
import { local } from '../../../core/wasm/statements.js';
import { castFactor } from '../../expr/exact-casts.js';
import type { Expr } from '../../expr/expr.js';
import { enclose, fitsInt64, isNarrow, type Layout, layoutOfType } from '../layout.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { asFloat, asInteger, asTest, type LoopOperand, unlessNull } from '../loops/operand.js';
import type { LayoutScope } from '../scope.js';
import { canCheck, checkRange, floorDivide, writeExact } from './write-arithmetic.js';
import { writeQuotient } from './write-quotient.js';
import { spellingWriter } from './write-spelling.js';

type CastExpr = Expr & { kind: 'cast' };
type CastWriter = (writer: LoopWriter, operand: LoopOperand) => LoopOperand;

const ANY_INT64 = { min: -(2 ** 63), max: 2 ** 63 };

export function canWriteCast(scope: LayoutScope, expr: CastExpr): boolean {
  return castWriter(expr, scope.layoutOf(expr.args[0])) !== undefined;
}

export function writeCast(writer: LoopWriter, expr: CastExpr, operand: LoopOperand): LoopOperand {
  return (castWriter(expr, writer.scope.layoutOf(expr.args[0])) as CastWriter)(writer, operand);
}

/** Undefined for the casts that are left to `caster`. */
function castWriter(expr: CastExpr, source: Layout): CastWriter | undefined {
  const [from, to] = [source.type, expr.type];
  const unchanged: CastWriter = (_, operand) => operand;
  if (!isString(from) && to.kind === 'text' && to.maxLength === undefined) return spellingWriter(source);
  if (isString(from) || isString(to)) {
    const fits =
      from.kind === 'text' && to.kind === 'text' && (to.maxLength ?? Infinity) >= (from.maxLength ?? Infinity);
    return fits ? unchanged : undefined;
  }
  if (!isFloat(from)) return fitsInt64(source) ? exactCastWriter(expr, source) : undefined;
  if (to.kind === 'double') return unchanged;
  if (!isInteger(to) || !fitsInt64(layoutOfType(to, false))) return undefined;
  return (writer, operand) => {
    const { isNull } = operand;
    const whole = local(asFloat(operand).nearest());
    const fits = whole.ge(ANY_INT64.min).and(whole.lt(ANY_INT64.max));
    writer.failIf(unlessNull(isNull, fits.xor(1)), () => outOfRange(to));
    const value = local(whole.toI64());
    checkRange(writer, value, ANY_INT64, to, isNull);
    return { form: 'integer', isNull, value };
  };
}

function exactCastWriter(expr: CastExpr, source: Layout): CastWriter | undefined {
  const [from, to] = [source.type, expr.type];
  const factor = from.kind === 'boolean' ? 1 : castFactor(expr);
  if (factor !== undefined) {
    const bounds = enclose(source.min * factor, source.max * factor);
    if (factor !== 1 && !canCheck(bounds, to)) return undefined;
    return (writer, operand) => {
      const { isNull } = operand;
      if (factor === 1) {
        checkRange(writer, asInteger(operand), bounds, to, isNull);
        return operand;
      }
      const calculation = { operator: '*', type: to, bounds, isNull } as const;
      return {
        form: 'integer',
        isNull,
        value: writeExact(writer, calculation, asInteger(operand), writer.i64(factor)),
      };
    };
  }
  if (to.kind === 'boolean') return (_, operand) => ({ form: 'test', isNull: operand.isNull, value: asTest(operand) });
  if (from.kind.startsWith('timestamp') && to.kind === 'date')
    return (_, operand) => ({
      form: 'integer',
      isNull: operand.isNull,
      value: floorDivide(asInteger(operand), MICROS_PER_DAY),
    });
  const digits = scaleOf(from) - scaleOf(to);
  if (!isNumeric(from) || digits < 0 || digits > SAFE_DIGITS) return undefined;
  if (to.kind === 'double') {
    return (writer, operand) => {
      const { isNull } = operand;
      if (digits === 0) return { form: 'float', isNull, value: local(asFloat(operand)) };
      const value = writeQuotient(asInteger(operand), writer.i64(10 ** digits), isNull, isNarrow(source));
      return { form: 'float', isNull, value };
    };
  }
  if (!isExact(to) || !isNarrow(source)) return undefined;
  return (writer, operand) => {
    const [held, divisor] = [asInteger(operand), writer.i64(10 ** digits)];
    const sign = local(held.shrS(63));
    // Halves go away from zero.
    const value = local(held.add(divisor.shr(1).xor(sign).sub(sign)).divS(divisor));
    checkRange(writer, value, source, to, operand.isNull);
    return { form: 'integer', isNull: operand.isNull, value };
  };
}
