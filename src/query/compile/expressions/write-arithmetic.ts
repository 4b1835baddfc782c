import { divisionByZero } from '../../../core/errors.js';
import { outOfRange } from '../../../core/values/cast.js';
import { isFloat, type SqlType } from '../../../core/values/types.js';
import { type Bounds, typeBounds } from '../../../core/values/values.js';
import { local, when } from '../../../core/wasm/statements.js';
import { type F64, type I32, type I64, int64 } from '../../../core/wasm/values.js';
import type { ArithmeticExpr } from '../../expr/expr.js';
import { fitsInt64, isNarrow, isWithinInt64, layoutOfType } from '../layout.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { anyNull, asFloat, asInteger, type Flag, type LoopOperand, orIfNull, unlessNull } from '../loops/operand.js';
import type { LayoutScope } from '../scope.js';
import { writeQuotient } from './write-quotient.js';

const FLOAT_OPERATORS = { '+': 'add', '-': 'sub', '*': 'mul', '/': 'div' } as const;
const INTEGER_OPERATORS = { ...FLOAT_OPERATORS, '/': 'divS', '%': 'remS' } as const;

export function canWriteArithmetic(scope: LayoutScope, expr: ArithmeticExpr): boolean {
  const operands = expr.args.map((arg) => scope.layoutOf(arg));
  if (isFloat(expr.args[0].type)) return expr.operator !== '%';
  if (isFloat(expr.type)) return operands.every(fitsInt64);
  return operands.every(fitsInt64) && canCheck(scope.arithmeticBounds(expr), expr.type);
}

/** Whether a result with these bounds either fits 64 bits or is an error. */
export function canCheck(bounds: Bounds<number>, type: SqlType): boolean {
  return isWithinInt64(bounds) || fitsInt64(layoutOfType(type, false));
}

export function writeArithmetic(writer: LoopWriter, expr: ArithmeticExpr, [a, b]: readonly LoopOperand[]): LoopOperand {
  const { operator, type } = expr;
  const isNull = anyNull([a, b]);
  if (operator === '/' || operator === '%')
    writer.failIf(unlessNull(isNull, b.form === 'float' ? b.value.eq(0) : asInteger(b).eq(0)), divisionByZero);
  if (!isFloat(type)) {
    const calculation = { operator, type, bounds: writer.scope.arithmeticBounds(expr), isNull };
    return { form: 'integer', isNull, value: writeExact(writer, calculation, asInteger(a), asInteger(b)) };
  }
  if (a.form !== 'float') {
    const areNarrow = expr.args.every((arg) => isNarrow(writer.scope.layoutOf(arg)));
    return { form: 'float', isNull, value: writeQuotient(asInteger(a), asInteger(b), isNull, areNarrow) };
  }
  const exact = asFloat(a)[FLOAT_OPERATORS[operator as keyof typeof FLOAT_OPERATORS]](asFloat(b));
  const value = local(type.kind === 'real' ? exact.fround() : exact);
  checkFloat(writer, value, [asFloat(a), asFloat(b)], type, isNull);
  return { form: 'float', isNull, value };
}

/** A result may be infinite only if one of its operands is not finite. */
export function checkFloat(
  writer: LoopWriter,
  result: F64,
  operands: readonly F64[],
  type: SqlType,
  isNull: Flag,
): void {
  when(result.abs().eq(Infinity), () => {
    const areFinite = operands.map((operand) => operand.abs().lt(Infinity)).reduce((all, test) => all.and(test));
    writer.failIf(unlessNull(isNull, areFinite), () => outOfRange(type));
  });
}

export interface Calculation {
  readonly operator: ArithmeticExpr['operator'];
  readonly type: SqlType;
  /** The bounds of the result, before any check for overflow. */
  readonly bounds: Bounds<number>;
  readonly isNull: Flag;
}

/** Checks for overflow only where the bounds allow it. A divisor has been checked for zero. */
export function writeExact(writer: LoopWriter, calculation: Calculation, a: I64, b: I64): I64 {
  const { operator, type, bounds, isNull } = calculation;
  const failIf = (test: I32): void => writer.failIf(unlessNull(isNull, test), () => outOfRange(type));
  const mayWrap = !isWithinInt64(bounds);
  if (operator === '/' && mayWrap) failIf(a.eq(int64(1n << 63n)).and(b.eq(-1)));
  // A NULL divisor holds an arbitrary number, which must not make the division trap.
  const right = operator === '/' || operator === '%' ? orIfNull(isNull, 1, b) : b;
  const result = local(a[INTEGER_OPERATORS[operator]](right));
  if (mayWrap && operator === '+') failIf(a.xor(result).and(b.xor(result)).ltS(0));
  if (mayWrap && operator === '-') failIf(a.xor(b).and(a.xor(result)).ltS(0));
  // A product that has wrapped is off by a multiple of 2^64, which is far more than a double's error.
  if (mayWrap && operator === '*')
    failIf(
      a
        .toF64()
        .mul(b.toF64())
        .sub(result.toF64())
        .abs()
        .gt(2 ** 62),
    );
  checkRange(writer, result, bounds, type, isNull);
  return result;
}

/** Fails for a value that its type cannot hold, if the bounds allow one. */
export function checkRange(writer: LoopWriter, value: I64, bounds: Bounds<number>, type: SqlType, isNull: Flag): void {
  const { min, max } = typeBounds(type);
  if ((bounds.min >= min && bounds.max <= max) || !isWithinInt64({ min: Number(min), max: Number(max) })) return;
  const isOutside = value.ltS(writer.i64(min)).or(value.gtS(writer.i64(max)));
  writer.failIf(unlessNull(isNull, isOutside), () => outOfRange(type));
}

/** Rounds down. The divisor is positive. */
export function floorDivide(value: I64, divisor: I64 | number): I64 {
  const sign = local(value.shrS(63));
  return local(value.xor(sign).div(divisor).xor(sign));
}
