// What expressions mean, a value at a time. This folds constants, and evaluates whatever no generated loop can.

import { divisionByZero } from '../../core/errors.js';
import { CHARACTER_COST, spend } from '../../core/threads/work-meter.js';
import { caster, outOfRange, rangeCheck } from '../../core/values/cast.js';
import { divideExact, divideToDouble, remainderExact } from '../../core/values/rounding.js';
import { isFloat, isString } from '../../core/values/types.js';
import { type Comparison, contains } from '../../core/values/value-set.js';
import {
  addExact,
  compareScalars,
  type Exact,
  multiplyExact,
  type Scalar,
  subtractExact,
  type Value,
} from '../../core/values/values.js';
import type { ArithmeticExpr, CallExpr, CompareExpr, Expr, LikeExpr } from '../expr/expr.js';
import { scalarFunction } from '../functions/catalogue.js';
import { type Implementation, rememberLast } from '../functions/function.js';
import { LikePattern } from './like/pattern.js';

/** Gives an expression's value for a row. */
export type RowFunction = (row: number) => Value;

/** Nanoseconds to set up one node, and to evaluate it for one row. */
const SET_UP_COST = 1000;
export const NODE_COST = 20;

/** For an expression that reads no column. */
export function evaluateConstant(expr: Expr): Value {
  const functionOf = (node: Expr): RowFunction => interpret(node, functionOf);
  return functionOf(expr)(0);
}

/** `functionOf` supplies the operands. */
export function interpret(expr: Expr, functionOf: (operand: Expr) => RowFunction): RowFunction {
  spend(SET_UP_COST);
  const operands = (expr.args as readonly Expr[]).map(functionOf);
  const [first, second] = operands;
  switch (expr.kind) {
    case 'column':
      throw new Error(`column #${expr.id} has no values here`);
    case 'constant':
      return () => expr.value;
    case 'isNull':
      return (row) => Number(first(row) === null);
    case 'not':
      return strict(operands, (value) => 1 - (value as number));
    case 'within':
      return strict(operands, (value) => Number(contains(expr.set, value as Scalar)));
    case 'compare':
      return expr.operator === 'not distinct'
        ? (row) => Number(areAlike(first(row), second(row)))
        : strict(operands, comparer(expr));
    case 'like':
      return strict(operands, matcher(expr));
    case 'arithmetic':
      return strict(operands, calculator(expr) as Implementation);
    case 'cast':
      return strict(operands, caster(expr.args[0].type, expr.type) as Implementation);
    case 'call':
      return caller(expr, operands);
    case 'and':
    case 'or':
      return connective(operands, Number(expr.kind === 'or'));
    case 'coalesce':
      return (row) => operands.reduce<Value>((found, operand) => found ?? operand(row), null);
    case 'case':
      return (row) => {
        let at = 0;
        while (at < operands.length - 1 && operands[at](row) !== 1) at += 2;
        return operands[Math.min(at + 1, operands.length - 1)](row);
      };
  }
}

/** NULL if any operand is. */
function strict(operands: readonly RowFunction[], run: Implementation): RowFunction {
  const [first, second] = operands;
  if (operands.length === 1) {
    return (row) => {
      const value = first(row);
      return value === null ? null : run(value);
    };
  }
  if (operands.length === 2) {
    return (row) => {
      const a = first(row);
      const b = second(row);
      return a === null || b === null ? null : run(a, b);
    };
  }
  return (row) => {
    const values = operands.map((operand) => operand(row));
    return values.includes(null) ? null : run(...values);
  };
}

/** A term equal to `decisive` settles the result, and later terms are not evaluated. */
function connective(terms: readonly RowFunction[], decisive: number): RowFunction {
  return (row) => {
    let result: Value = 1 - decisive;
    for (const term of terms) {
      const value = term(row);
      if (value === decisive) return value;
      if (value === null) result = null;
    }
    return result;
  };
}

function areAlike(a: Value, b: Value): boolean {
  return a === null || b === null ? a === b : compareScalars(a, b) === 0;
}

/** Whether a comparison holds when its left side is the lesser, when they are equal, and when it is the greater. */
const OUTCOMES: Readonly<Record<Comparison, readonly [number, number, number]>> = {
  '=': [0, 1, 0],
  '<>': [1, 0, 1],
  '<': [1, 0, 0],
  '<=': [1, 1, 0],
  '>': [0, 0, 1],
  '>=': [0, 1, 1],
};

function comparer({ operator }: CompareExpr): Implementation {
  const outcomes = OUTCOMES[operator as Comparison];
  return (a, b) => outcomes[Math.sign(compareScalars(a as Scalar, b as Scalar)) + 1];
}

function matcher({ ignoreCase }: LikeExpr): Implementation {
  const patternOf = rememberLast((source: string) => new LikePattern(source, ignoreCase));
  return (text, pattern) => {
    const bytes = Buffer.from(text as string);
    return Number(patternOf(pattern as string).matches(bytes, 0, bytes.length));
  };
}

type Operations<T> = Readonly<Record<ArithmeticExpr['operator'], (a: T, b: T) => T>>;

const EXACT_OPERATIONS: Operations<Exact> = {
  '+': addExact,
  '-': subtractExact,
  '*': multiplyExact,
  '/': (a, b) => divideExact(a, b, 'truncate'),
  '%': remainderExact,
};

const FLOAT_OPERATIONS: Operations<number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
};

function calculator(expr: ArithmeticExpr): (a: number, b: number) => Exact {
  const calculate = uncheckedCalculator(expr);
  if (expr.operator !== '/' && expr.operator !== '%') return calculate;
  return (a, b) => {
    if (b === 0) throw divisionByZero();
    return calculate(a, b);
  };
}

function uncheckedCalculator({ operator, type, args }: ArithmeticExpr): (a: number, b: number) => Exact {
  if (!isFloat(type)) {
    const [calculate, check] = [EXACT_OPERATIONS[operator], rangeCheck(type)];
    return (a, b) => check(calculate(a, b));
  }
  if (!isFloat(args[0].type)) return divideToDouble;
  const calculate = FLOAT_OPERATIONS[operator];
  return (a, b) => {
    const result = type.kind === 'real' ? Math.fround(calculate(a, b)) : calculate(a, b);
    if (Math.abs(result) === Infinity && Number.isFinite(a) && Number.isFinite(b)) throw outOfRange(type);
    return result;
  };
}

function caller({ name, args, type }: CallExpr, operands: readonly RowFunction[]): RowFunction {
  const definition = scalarFunction(name);
  if (!definition) throw new Error(`function ${name} is not in the catalogue`);
  const types = args.map((arg) => arg.type);
  const run = definition.implement(types, type);
  const metered = operands.map((operand, i) => (isString(types[i]) ? meteredText(operand) : operand));
  return definition.acceptsNull ? (row) => run(...metered.map((operand) => operand(row))) : strict(metered, run);
}

function meteredText(operand: RowFunction): RowFunction {
  return (row) => {
    const text = operand(row) as string | null;
    if (text !== null) spend(text.length * CHARACTER_COST);
    return text;
  };
}
