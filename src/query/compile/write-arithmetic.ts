import { caster } from '../../core/cast.js';
import { BIGINT, isFloat, isNumeric, scaleOf } from '../../core/types.js';
import { MICROS_PER_DAY, typeBounds } from '../../core/values.js';
import { castFactor } from '../expr/exact-casts.js';
import type { ArithmeticExpr, Expr } from '../expr/expr.js';
import { constant } from '../expr/trees.js';
import { isNarrow, layoutOfType } from './layout.js';
import { anyOf, NEVER, type Operand, orIfNull, type Source, unlessNull } from './operand.js';
import { writeTextRead } from './read-text.js';
import type { RowWriter } from './row-writer.js';
import { operandOfScalar } from './write-call.js';

const EXACT_HELPERS = {
  '+': 'addExact',
  '-': 'subtractExact',
  '*': 'multiplyExact',
  '/': 'quotientExact',
  '%': 'remainderExact',
};

export function writeArithmetic(writer: RowWriter, expr: ArithmeticExpr, operands: readonly Operand[]): Operand {
  const isNull = anyOf(operands.map((operand) => operand.isNull));
  const [a, b] = operands.map((operand, i) => writer.asScalar(operand, expr.args[i].type));
  if (expr.operator === '/' || expr.operator === '%')
    writer.line(`if (${unlessNull(isNull, `${b} === 0`)}) throw divisionByZero();`);
  if (!isFloat(expr.type)) return writeExactArithmetic(writer, expr, a, b, isNull);
  return (isFloat(expr.args[0].type) ? writeFloatArithmetic : writeQuotient)(writer, expr, a, b, isNull);
}

/** Exact operands and a DOUBLE result, which is rounded once and cannot overflow. */
function writeQuotient(writer: RowWriter, { args }: ArithmeticExpr, a: Source, b: Source, isNull: Source): Operand {
  const inDoubles = args.every((arg) => isNarrow(writer.scope.layoutOf(arg)));
  const quotient = inDoubles ? `${a} / ${b} + 0` : orIfNull(isNull, '0', `divideToDouble(${a}, ${b})`);
  return { form: 'number', isNull, value: writer.constant('result', quotient) };
}

function writeFloatArithmetic(
  writer: RowWriter,
  { operator, type }: ArithmeticExpr,
  a: Source,
  b: Source,
  isNull: Source,
): Operand {
  const value = writer.constant('result', `${type.kind === 'real' ? 'Math.fround' : ''}(${a} ${operator} ${b})`);
  const overflowed = `Math.abs(${value}) === Infinity && Number.isFinite(${a}) && Number.isFinite(${b})`;
  writer.line(`if (${unlessNull(isNull, overflowed)}) throw outOfRange(${writer.argument('type', type)});`);
  return { form: 'number', isNull, value };
}

/** Doubles where the bounds prove them exact, and no overflow check where the bounds rule one out. */
function writeExactArithmetic(writer: RowWriter, expr: ArithmeticExpr, a: Source, b: Source, isNull: Source): Operand {
  const { operator, type, args } = expr;
  const { scope } = writer;
  const { min, max } = scope.arithmeticBounds(expr);
  const inDoubles = [...args.map((arg) => scope.layoutOf(arg)), { ...layoutOfType(type, false), min, max }].every(
    isNarrow,
  );
  const helperCall = `${EXACT_HELPERS[operator]}(${a}, ${b})`;
  const mayBeNegative = args.some((arg) => scope.layoutOf(arg).min < 0);
  const value = writer.constant(
    'result',
    inDoubles ? inlineExact(operator, a, b, mayBeNegative) : orIfNull(isNull, '0', helperCall),
  );
  const limits = typeBounds(type);
  if (min <= limits.min || max >= limits.max) {
    const outside = `(${value} < ${writer.argument('min', limits.min)} || ${value} > ${writer.argument('max', limits.max)})`;
    writer.line(`if (${unlessNull(isNull, outside)}) throw outOfRange(${writer.argument('type', type)});`);
  }
  return { form: isNarrow(scope.layoutOf(expr)) ? 'number' : 'scalar', isNull, value };
}

function inlineExact(operator: ArithmeticExpr['operator'], a: Source, b: Source, mayBeNegative: boolean): Source {
  if (operator === '+' || operator === '-') return `${a} ${operator} ${b}`;
  const result = operator === '/' ? `Math.trunc(${a} / ${b})` : `${a} ${operator} ${b}`;
  // Adding zero turns -0 into 0.
  return mayBeNegative ? `${result} + 0` : result;
}

/** The largest power of ten that a double holds exactly. */
const MAX_EXACT_POWER = 22;

export function writeCast(writer: RowWriter, expr: Expr & { kind: 'cast' }, operand: Operand): Operand {
  const [arg] = expr.args;
  const { type: from } = arg;
  const { type: to } = expr;
  const { isNull } = operand;
  const source = writer.scope.layoutOf(arg);
  const factor = castFactor(expr);
  if (factor !== undefined) {
    const limits = typeBounds(to);
    if (factor === 1 && source.min > limits.min && source.max < limits.max) return operand;
    const product: ArithmeticExpr = {
      kind: 'arithmetic',
      operator: '*',
      type: to,
      args: [arg, constant(factor, BIGINT)],
    };
    return writeArithmetic(writer, product, [
      operand,
      { form: 'number', isNull: NEVER, value: writer.argument('factor', factor) },
    ]);
  }
  if (from.kind === 'text' && to.kind === 'text' && (to.maxLength ?? Infinity) >= (from.maxLength ?? Infinity))
    return operand;
  if (from.kind === 'real' && to.kind === 'double') return operand;
  const read = from.kind === 'text' && operand.form === 'bytes' && writeTextRead(writer, operand, to, false);
  if (read) return operandOfScalar(writer, expr, read, isNull);
  const value = writer.asScalar(operand, from);
  if (from.kind === 'timestamp' && to.kind === 'date' && isNarrow(source)) {
    return { form: 'number', isNull, value: writer.constant('day', `Math.floor(${value} / ${MICROS_PER_DAY}) | 0`) };
  }
  if (to.kind === 'double' && isNumeric(from) && isNarrow(source) && scaleOf(from) <= MAX_EXACT_POWER) {
    const divisor = writer.argument('divisor', Number(`1e${scaleOf(from)}`));
    return {
      form: 'number',
      isNull,
      value: scaleOf(from) === 0 ? value : writer.constant('result', `${value} / ${divisor}`),
    };
  }
  const cast = writer.argument(`cast_${from.kind}_${to.kind}`, caster(from, to));
  return operandOfScalar(writer, expr, `${cast}(${value})`, isNull);
}
