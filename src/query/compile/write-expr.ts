import { dataViewOf } from '../../core/bytes.js';
import { BitloomError } from '../../core/errors.js';
import { BOOLEAN, isFloat } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import type { Vector } from '../../core/vector.js';
import { vectorOf } from '../../core/vector-builder.js';
import { isVolatile } from '../expr/effects.js';
import type { ColumnId, ConstantExpr, Expr } from '../expr/expr.js';
import { constant, readsOnly } from '../expr/trees.js';
import { frameOf } from './frame.js';
import { Kernel } from './kernel.js';
import { heldBounds, isNarrow, spanOf } from './layout.js';
import { NEVER, type Operand, orIfNull, type Source, unlessNull } from './operand.js';
import { regroupIfLong } from './regroup.js';
import type { RowWriter } from './row-writer.js';
import { writeArithmetic, writeCast } from './write-arithmetic.js';
import { operandOfScalar, writeCall } from './write-call.js';
import { writeCompare } from './write-compare.js';
import { writeLike } from './write-like.js';
import { writeWithin } from './write-within.js';

/** Writes the statements that evaluate `expr` for the current row. */
export function writeExpr(writer: RowWriter, expr: Expr): Operand {
  const isFixed = (expr.kind === 'call' || expr.kind === 'like') && readsOnly(expr, NO_COLUMNS) && !isVolatile(expr);
  return isFixed ? writeFixed(writer, expr) : writeForEachRow(writer, expr);
}

const NO_COLUMNS = new Map<ColumnId, Vector>();

/** What the binder found too costly to fold is computed here, once. If it fails, so does any row that reaches it. */
function writeFixed(writer: RowWriter, expr: Expr): Operand {
  let result: Source;
  try {
    const value = rowKernel(writer, expr, writeForEachRow).run(frameOf(NO_COLUMNS, 1), 0) as Value;
    if (typeof value === 'string') return writeConstant(writer, constant(value, expr.type));
    result = writer.argument('fixed', value);
  } catch (error) {
    if (!(error instanceof BitloomError) || error.code === 'cancelled') throw error;
    const fail = (): never => {
      throw error;
    };
    result = writer.constant('result', `${writer.argument('fail', fail)}()`);
  }
  return operandOfScalar(writer, expr, result, `(${result} === null)`);
}

function writeForEachRow(writer: RowWriter, expr: Expr): Operand {
  const tabulation = writer.scope.tabulationOf(expr);
  if (tabulation) return writeLookUp(writer, tabulation.column, tabulation.results);
  const regrouped = regroupIfLong(expr);
  const { args } = regrouped ?? expr;
  const writeArg = regrouped ? writeCallTo : writeExpr;
  const operands = (): Operand[] => (args as readonly Expr[]).map((arg) => writeExpr(writer, arg));
  switch (expr.kind) {
    case 'column':
      return writer.column(expr.id);
    case 'constant':
      return writeConstant(writer, expr);
    case 'compare':
      return writeCompare(writer, expr, operands());
    case 'within':
      return writeWithin(writer, expr, operands()[0]);
    case 'like':
      return writeLike(writer, expr, operands());
    case 'arithmetic':
      return writeArithmetic(writer, expr, operands());
    case 'cast':
      return writeCast(writer, expr, operands()[0]);
    case 'call':
      return writeCall(writer, expr, operands());
    case 'isNull':
      return { form: 'test', isNull: NEVER, value: operands()[0].isNull };
    case 'not': {
      const [operand] = operands();
      return { form: 'test', isNull: operand.isNull, value: `(!${writer.asTest(operand, BOOLEAN)})` };
    }
    case 'and':
    case 'or':
      return writeConnective(writer, args, expr.kind === 'or', writeArg);
    case 'case':
    case 'coalesce':
      return writeChoice(writer, expr, args, writeArg);
  }
}

/** A test that holds only when `expr` is true, as WHERE needs. */
export function writeCondition(writer: RowWriter, expr: Expr, write = writeExpr): Source {
  const operand = write(writer, expr);
  return unlessNull(operand.isNull, writer.asTest(operand, BOOLEAN));
}

function rowKernel({ scope }: RowWriter, expr: Expr, write: typeof writeExpr): Kernel {
  return new Kernel(scope, [expr], ['evaluateRow', 'i'], (inner) => {
    const operand = write(inner, expr);
    inner.line(`return ${orIfNull(operand.isNull, 'null', inner.asScalar(operand, expr.type))};`);
  });
}

/** Evaluates `expr` in a function of its own. */
function writeCallTo(writer: RowWriter, expr: Expr): Operand {
  const helper = rowKernel(writer, expr, writeExpr);
  writer.helpers.push(helper);
  const result = writer.constant('result', `${writer.argument('helper', helper)}.runOnRow(count, i)`);
  return operandOfScalar(writer, expr, result, `(${result} === null)`);
}

function writeLookUp(writer: RowWriter, column: number, results: Vector): Operand {
  const layout = writer.scope.column(column);
  const operand = writer.column(column);
  const place = `${writer.asNumber(operand, layout)} - ${writer.argument('min', heldBounds(layout).min)}`;
  return writer.element(
    results,
    writer.constant('place', orIfNull(operand.isNull, writer.argument('last', spanOf(layout)), place)),
  );
}

function writeConstant(writer: RowWriter, { value, type }: ConstantExpr): Operand {
  if (value === null)
    return type.kind === 'text'
      ? { form: 'scalar', isNull: 'true', value: "''" }
      : { form: 'number', isNull: 'true', value: '0' };
  if (typeof value === 'string') return writer.element(vectorOf([value], type), '0');
  return {
    form: typeof value === 'number' ? 'number' : 'scalar',
    isNull: NEVER,
    value: writer.argument('literal', value),
  };
}

/** Three-valued AND and OR. A term equal to `decisive` settles the result, and later terms are not evaluated. */
function writeConnective(
  writer: RowWriter,
  terms: readonly Expr[],
  decisive: boolean,
  writeTerm: typeof writeExpr,
): Operand {
  const nullable = terms.some((term) => writer.scope.layoutOf(term).nullable);
  const value = writer.variable('result', `${decisive}`);
  const unknown = nullable ? writer.variable('unknown', 'false') : NEVER;
  const label = writer.name('settled');
  writer.block(`${label}:`, () => {
    for (const term of terms) {
      const operand = writeTerm(writer, term);
      const test = writer.asTest(operand, BOOLEAN);
      writer.line(`if (${unlessNull(operand.isNull, decisive ? test : `!${test}`)}) break ${label};`);
      if (nullable && operand.isNull !== NEVER) writer.line(`${unknown} ||= ${operand.isNull};`);
    }
    writer.line(`${value} = ${!decisive};`);
  });
  return { form: 'test', value, isNull: nullable ? `(${unknown} && ${value} !== ${decisive})` : NEVER };
}

/** CASE and COALESCE: the first branch that applies sets the result and leaves the block. */
function writeChoice(writer: RowWriter, expr: Expr, args: readonly Expr[], writeArg: typeof writeExpr): Operand {
  const { result, assign } = declareResult(writer, expr);
  const label = writer.name('chosen');
  const choose = (test: Source, branch: () => Operand): void =>
    writer.block(`if (${test})`, () => {
      assign(branch());
      writer.line(`break ${label};`);
    });
  writer.block(`${label}:`, () => {
    for (let i = 0; i < args.length - 1; i += expr.kind === 'case' ? 2 : 1) {
      if (expr.kind === 'case') choose(writeCondition(writer, args[i], writeArg), () => writeArg(writer, args[i + 1]));
      else {
        const operand = writeArg(writer, args[i]);
        choose(`!${operand.isNull}`, () => operand);
      }
    }
    assign(writeArg(writer, args[args.length - 1]));
  });
  return result;
}

const NO_BYTES = new Uint8Array(0);

function declareResult(writer: RowWriter, expr: Expr): { result: Operand; assign(operand: Operand): void } {
  const layout = writer.scope.layoutOf(expr);
  const isNull = layout.nullable ? writer.variable('isNull', 'false') : NEVER;
  const assignNull = (operand: Operand): void => {
    if (layout.nullable) writer.line(`${isNull} = ${operand.isNull};`);
  };
  if (expr.type.kind !== 'text') {
    const value = writer.variable('result', '0');
    return {
      result: { form: isNarrow(layout) || isFloat(expr.type) ? 'number' : 'scalar', isNull, value },
      assign(operand) {
        writer.line(`${value} = ${writer.asScalar(operand, expr.type)};`);
        assignNull(operand);
      },
    };
  }
  const bytes = writer.variable('bytes', writer.argument('empty', NO_BYTES));
  const view = writer.variable('view', writer.argument('empty', dataViewOf(NO_BYTES)));
  const start = writer.variable('start', '0');
  const end = writer.variable('end', '0');
  return {
    result: { form: 'bytes', isNull, bytes, view: () => view, start, end },
    assign(operand) {
      const text = writer.asBytes(operand);
      writer.line(
        `${bytes} = ${text.bytes}; ${view} = ${text.view()}; ${start} = ${text.start}; ${end} = ${text.end};`,
      );
      assignNull(operand);
    },
  };
}
