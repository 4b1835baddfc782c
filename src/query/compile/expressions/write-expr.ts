import { isFloat, isString } from '../../../core/values/types.js';
import { vectorOf } from '../../../core/vectors/vector-builder.js';
import { block, declare, local, when } from '../../../core/wasm/statements.js';
import { blend, constant, type I32, type WasmValue } from '../../../core/wasm/values.js';
import type { ConstantExpr, Expr } from '../../expr/expr.js';
import { isPathCall } from '../../expr/json-paths.js';
import { isPatternSearch } from '../../expr/pattern-searches.js';
import { fitsInt64, heldBounds, spanOf } from '../layout.js';
import { writeLike } from '../like/varying.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { writeMetering } from '../loops/metering.js';
import {
  asFloat,
  asInteger,
  asTest,
  isTrue,
  type LoopOperand,
  orIfNull,
  unlessNull,
  valueOfFlag,
} from '../loops/operand.js';
import { countNodes, isHarmless } from '../placement.js';
import type { LayoutScope, Tabulation } from '../scope.js';
import { writeArithmetic } from './write-arithmetic.js';
import { writeCall } from './write-call.js';
import { writeCast } from './write-cast.js';
import { writeCompare } from './write-compare.js';
import { writeWithin } from './write-within.js';

/** Evaluating this much for every row costs less than a branch that is often mispredicted. */
const MAX_BRANCH_FREE_NODES = 16;

/** Writes the statements that evaluate `expr` for the current row. */
export function writeExpr(writer: LoopWriter, expr: Expr): LoopOperand {
  return writer.input(expr) ?? writer.once(expr, () => writeOperation(writer, expr));
}

/** A test that holds only when `expr` is true, as WHERE needs. */
export function writeCondition(writer: LoopWriter, expr: Expr): I32 {
  return isTrue(writeExpr(writer, expr));
}

/** As `writeExpr`, but gives the code in place of the value if the expression's layout has a dictionary. */
export function writeHeld(writer: LoopWriter, expr: Expr): LoopOperand {
  if (!writer.scope.layoutOf(expr).dictionary) return writeExpr(writer, expr);
  const coded = expr.kind === 'column' ? writer.entryOf(expr.id) : writeExpr(writer, expr);
  if (!('entry' in coded) || !coded.entry?.dictionary) throw new Error('the value has no code');
  return { form: 'integer', isNull: coded.isNull, value: coded.entry.index.toI64() };
}

function writeOperation(writer: LoopWriter, expr: Expr): LoopOperand {
  const tabulation = writer.scope.tabulationOf(expr);
  if (tabulation) return writeLookUp(writer, tabulation);
  const operands = (): LoopOperand[] => (expr.args as readonly Expr[]).map((arg) => writeExpr(writer, arg));
  const meteredOperands = (): LoopOperand[] => {
    const written = operands();
    writeMetering(expr, written);
    return written;
  };
  switch (expr.kind) {
    case 'column':
      throw new Error('the loop was not told of its column');
    case 'like':
      return writeLike(writer, expr, meteredOperands());
    case 'constant':
      return writeConstant(writer, expr);
    case 'compare':
      return writeCompare(writer, expr, operands());
    case 'within':
      return writeWithin(writer, expr, operands()[0]);
    case 'arithmetic':
      return writeArithmetic(writer, expr, operands());
    case 'cast':
      return writeCast(writer, expr, operands()[0]);
    case 'call':
      return writeCall(writer, expr, meteredOperands());
    case 'isNull':
      return { form: 'test', isNull: null, value: valueOfFlag(operands()[0].isNull) };
    case 'not': {
      const [operand] = operands();
      return { form: 'test', isNull: operand.isNull, value: asTest(operand).xor(1) };
    }
    case 'and':
    case 'or':
      return writeConnective(writer, expr);
    case 'case':
    case 'coalesce':
      return writeChoice(writer, expr);
  }
}

function writeLookUp(writer: LoopWriter, { key, results, layout }: Tabulation): LoopOperand {
  const keyLayout = writer.scope.layoutOf(key);
  const held = writeHeld(writer, key);
  const place = asInteger(held)
    .sub(writer.i64(heldBounds(keyLayout).min))
    .toI32();
  return writer.element(results, local(orIfNull(held.isNull, writer.i32(spanOf(keyLayout)), place)), layout);
}

function writeConstant(writer: LoopWriter, expr: ConstantExpr): LoopOperand {
  const { value, type } = expr;
  const layout = writer.scope.layoutOf(expr);
  const isNull = value === null ? constant('i32', 1) : null;
  if (isFloat(type)) return { form: 'float', isNull, value: writer.f64((value ?? 0) as number) };
  if (fitsInt64(layout)) return { form: 'integer', isNull, value: writer.i64((value ?? 0) as number) };
  return writer.element(vectorOf([value], type), constant('i32', 0), layout);
}

function needsNoBranch(scope: LayoutScope, expr: Expr): boolean {
  const isQuick = (node: Expr): boolean =>
    !isPathCall(node) &&
    !isPatternSearch(node) &&
    !(node.kind === 'compare' && isString(node.args[0].type)) &&
    (node.args as readonly Expr[]).every(isQuick);
  return countNodes(expr, MAX_BRANCH_FREE_NODES) <= MAX_BRANCH_FREE_NODES && isQuick(expr) && isHarmless(scope, expr);
}

/** Three-valued AND and OR. Once a term has settled the result, no later one can fail. */
function writeConnective(writer: LoopWriter, expr: Expr): LoopOperand {
  const decisive = Number(expr.kind === 'or');
  const branches = !needsNoBranch(writer.scope, expr);
  const isSettled = local(0);
  const isUnknown = writer.scope.layoutOf(expr).nullable ? local(0) : null;
  block((leaveIf) => {
    for (const term of expr.args) {
      const operand = writeExpr(writer, term);
      isSettled.set(isSettled.or(unlessNull(operand.isNull, asTest(operand).eq(decisive))));
      if (operand.isNull) isUnknown?.set(isUnknown.or(operand.isNull));
      if (branches) leaveIf(isSettled);
    }
  });
  return { form: 'test', value: isSettled.eq(decisive), isNull: isUnknown && local(isUnknown.gt(isSettled)) };
}

/** CASE and COALESCE: the first branch that applies gives the result. */
function writeChoice(writer: LoopWriter, expr: Expr): LoopOperand {
  const args: readonly Expr[] = expr.args;
  const { result, assign } = declareResult(writer, expr);
  const step = expr.kind === 'case' ? 2 : 1;
  const applies = (at: number): I32 =>
    expr.kind === 'case' ? writeCondition(writer, args[at]) : valueOfFlag(writeExpr(writer, args[at]).isNull).xor(1);
  const last = args.length - 1;
  if (needsNoBranch(writer.scope, expr)) {
    assign(writeExpr(writer, args[last]));
    for (let at = last - step; at >= 0; at -= step) assign(writeExpr(writer, args[at + step - 1]), local(applies(at)));
    return result;
  }
  block((leave) => {
    for (let at = 0; at < last; at += step) {
      when(applies(at), () => {
        assign(writeExpr(writer, args[at + step - 1]));
        leave();
      });
    }
    assign(writeExpr(writer, args[last]));
  });
  return result;
}

interface BranchResult {
  readonly result: LoopOperand;
  /** With a test, the result is left as it is unless that holds. */
  assign(operand: LoopOperand, test?: I32): void;
}

function declareResult(writer: LoopWriter, expr: Expr): BranchResult {
  const isNull = writer.scope.layoutOf(expr).nullable ? declare('i32') : null;
  const resultOf = (
    result: LoopOperand,
    variables: readonly Settable[],
    partsOf: (operand: LoopOperand) => WasmValue[],
  ): BranchResult => ({
    result,
    assign(operand, test) {
      const set = (variable: Settable, value: WasmValue): void =>
        variable.set((test ? blend(test, value, variable) : value) as never);
      for (const [i, part] of partsOf(operand).entries()) set(variables[i], part);
      if (isNull) set(isNull, valueOfFlag(operand.isNull));
    },
  });
  if (isString(expr.type)) {
    const span = { address: declare('i32'), length: declare('i32') };
    return resultOf({ form: 'bytes', isNull, span: () => span }, [span.address, span.length], (operand) => {
      const { address, length } = writer.spanOf(operand);
      return [address, length];
    });
  }
  if (isFloat(expr.type)) {
    const value = declare('f64');
    return resultOf({ form: 'float', isNull, value }, [value], (operand) => [asFloat(operand)]);
  }
  const value = declare('i64');
  return resultOf({ form: 'integer', isNull, value }, [value], (operand) => [asInteger(operand)]);
}

interface Settable extends WasmValue {
  set(value: never): void;
}
