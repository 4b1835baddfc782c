import { BitloomError } from '../../../core/errors.js';
import { asDecimal, commonType, isTemporal } from '../../../core/values/cast.js';
import {
  DATE,
  DOUBLE,
  decimal,
  INT,
  isExact,
  isFloat,
  isInteger,
  isNumeric,
  MAX_DECIMAL_PRECISION,
  REAL,
  type SqlType,
  scaleOf,
  typeName,
} from '../../../core/values/types.js';
import type { ArithmeticExpr, ConstantExpr, Expr } from '../../expr/expr.js';
import { constant } from '../../expr/trees.js';
import { OF_OPERAND, type SignChange } from '../../functions/quotients.js';
import { callFunction } from './call-function.js';
import { cast, fold, isJson, meetEachOther, type Operand, toScale } from './coercion.js';
import { meet } from './literals.js';

export type ArithmeticOperator = ArithmeticExpr['operator'];

/** The operation on the operands as they are held, with no conversion. */
export function operation(left: Expr, operator: ArithmeticOperator, right: Expr, type: SqlType): Expr {
  return fold({ kind: 'arithmetic', type, args: [left, right], operator });
}

/** On numbers, and on dates counted in days. */
export function arithmetic(leftOperand: Operand, operator: ArithmeticOperator, rightOperand: Operand): Expr {
  if (operator === '-' && isJson(leftOperand)) return subtractFromJson(leftOperand, rightOperand);
  const bothUntyped = leftOperand.kind === 'untyped' && rightOperand.kind === 'untyped';
  const [left, right] = meetEachOther(bothUntyped ? meet(leftOperand, DOUBLE) : leftOperand, rightOperand);
  const [a, b] = [left.type, right.type];
  if (isTemporal(a) || isTemporal(b)) return dayArithmetic(left, operator, right);
  if (!isNumeric(a) || !isNumeric(b)) throw noOperator(typeName(a), operator, typeName(b));
  if (isInteger(a) && isInteger(b)) return operation(left, operator, right, commonType(a, b) as SqlType);
  if (isFloat(a) || isFloat(b)) {
    const type = a.kind === 'real' && b.kind === 'real' ? REAL : DOUBLE;
    return operation(cast(left, type), operator, cast(right, type), type);
  }
  return operator === '/' ? decimalQuotient(left, right) : decimalArithmetic(left, operator, right);
}

export function negate(operand: Operand): Expr {
  const expr = meet(operand, DOUBLE);
  const { type } = expr;
  if (!isNumeric(type)) throw new BitloomError('invalid', `cannot negate ${typeName(type)}`, { sqlState: '42883' });
  if (!isFloat(type)) return operation(constant(0, type), '-', expr, type);
  // Multiplying keeps the sign of a floating zero.
  return keepingRatio(operation(constant(-1, type), '*', expr, type), 'negate', expr);
}

export function noOperator(left: string, operator: string, right: string): BitloomError {
  return new BitloomError('invalid', `there is no operator ${left} ${operator} ${right}`, { sqlState: '42883' });
}

/** The dividend and the divisor of a DOUBLE. They are exact, and of one scale. */
export type Ratio = readonly [Expr, Expr];

/** A folded quotient keeps its operands, for a rounding or a cast around it. */
interface FoldedQuotient extends ConstantExpr {
  readonly ratio: Ratio;
}

export function ratio(dividend: Expr, divisor: Expr): Ratio {
  const scale = Math.max(scaleOf(dividend.type), scaleOf(divisor.type));
  return [toScale(dividend, scale), toScale(divisor, scale)];
}

function decimalQuotient(left: Expr, right: Expr): Expr | FoldedQuotient {
  const operands = ratio(left, right);
  const quotient = operation(operands[0], '/', operands[1], DOUBLE);
  return quotient.kind === 'constant' ? { ...quotient, ratio: operands } : quotient;
}

/** The operands of an expression that is a decimal `/`. */
export function ratioOfQuotient(expr: Expr): Ratio | undefined {
  if (expr.kind === 'constant') return (expr as Partial<FoldedQuotient>).ratio;
  return expr.kind === 'arithmetic' && isFloat(expr.type) && isExact(expr.args[0].type) ? expr.args : undefined;
}

/** The operands that give the quotient with its sign changed. */
export function changeSign([dividend, divisor]: Ratio, change: SignChange): Ratio {
  const changed = (operand: Expr): Expr => {
    const { precision, scale } = asDecimal(operand.type);
    // The least integer of a type has no opposite in it.
    const type = isInteger(operand.type) ? decimal(precision + 1, scale) : operand.type;
    return { kind: 'call', name: OF_OPERAND + change, type, args: [operand] };
  };
  return [changed(dividend), change === 'abs' ? changed(divisor) : divisor];
}

/**
 * Gives `result`, which is `operand` negated or made absolute. If `operand` is a folded division, the result keeps its
 * dividend and divisor, with the same change of sign.
 */
export function keepingRatio(result: Expr, change: SignChange, operand: Operand): Expr | FoldedQuotient {
  const operands = operand.kind === 'constant' && ratioOfQuotient(operand);
  if (!operands || result.kind !== 'constant') return result;
  const [dividend, divisor] = changeSign(operands, change);
  return { ...result, ratio: [fold(dividend), fold(divisor)] };
}

function decimalArithmetic(left: Expr, operator: ArithmeticOperator, right: Expr): Expr {
  const [a, b] = [asDecimal(left.type), asDecimal(right.type)];
  if (operator === '*') {
    const scale = a.scale + b.scale;
    if (scale > MAX_DECIMAL_PRECISION) {
      const message = `this product has ${scale} decimals, and a DECIMAL at most ${MAX_DECIMAL_PRECISION}: round or cast a factor`;
      throw new BitloomError('data', message, { sqlState: '22003' });
    }
    return operation(left, operator, right, cappedDecimal(a.precision + b.precision, scale));
  }
  const scale = Math.max(a.scale, b.scale);
  const wholeDigits = Math.max(a.precision - a.scale, b.precision - b.scale) + Number(operator !== '%');
  return operation(toScale(left, scale), operator, toScale(right, scale), cappedDecimal(wholeDigits + scale, scale));
}

function cappedDecimal(precision: number, scale: number): SqlType {
  return decimal(Math.min(precision, MAX_DECIMAL_PRECISION), scale);
}

function dayArithmetic(left: Expr, operator: ArithmeticOperator, right: Expr): Expr {
  const [a, b] = [left.type, right.type];
  if (a.kind === 'date' && b.kind === 'date' && operator === '-') return operation(left, operator, right, INT);
  if (a.kind === 'date' && isInteger(b) && (operator === '+' || operator === '-'))
    return operation(left, operator, right, DATE);
  if (isInteger(a) && b.kind === 'date' && operator === '+') return operation(right, operator, left, DATE);
  throw noOperator(typeName(a), operator, typeName(b));
}

/** `json - key`, `json - keys` or `json - position`. */
function subtractFromJson(json: Operand, operand: Operand): Expr {
  const part = meet(operand, undefined);
  if (isJson(part)) throw noOperator('JSON', '-', 'JSON');
  return callFunction('json.delete', [json, part]);
}
