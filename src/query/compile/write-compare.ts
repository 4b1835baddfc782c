import { isFloat, type SqlType } from '../../core/types.js';
import type { Comparison } from '../../core/value-set.js';
import type { CompareExpr } from '../expr/expr.js';
import { anyOf, NEVER, type Operand, type Source, unlessNull, viewSpan } from './operand.js';
import type { RowWriter } from './row-writer.js';

const OPERATORS: Readonly<Record<Comparison, Source>> = {
  '=': '===',
  '<>': '!==',
  '<': '<',
  '<=': '<=',
  '>': '>',
  '>=': '>=',
};

export function writeCompare(writer: RowWriter, { operator, args }: CompareExpr, [a, b]: readonly Operand[]): Operand {
  const { type } = args[0];
  if (operator === 'not distinct') return { form: 'test', isNull: NEVER, value: writeNotDistinct(writer, a, b, type) };
  const value = writer.constant('test', writeComparison(writer, operator, a, b, type));
  return { form: 'test', isNull: anyOf([a.isNull, b.isNull]), value };
}

/** Equality under which NULL equals NULL. */
export function writeNotDistinct(writer: RowWriter, a: Operand, b: Operand, type: SqlType): Source {
  const eitherNull = anyOf([a.isNull, b.isNull]);
  const equal = unlessNull(eitherNull, writeComparison(writer, '=', a, b, type));
  return a.isNull === NEVER || b.isNull === NEVER ? equal : `(${a.isNull} && ${b.isNull} || ${equal})`;
}

/** Compares two values that are not NULL. */
export function writeComparison(
  writer: RowWriter,
  comparison: Comparison,
  a: Operand,
  b: Operand,
  type: SqlType,
): Source {
  const operator = OPERATORS[comparison];
  if (a.form === 'bytes' && b.form === 'bytes') {
    if (comparison === '=' || comparison === '<>')
      return `(equalViews(${viewSpan(a)}, ${viewSpan(b)}) ${operator} true)`;
    return `(compareViews(${viewSpan(a)}, ${viewSpan(b)}) ${operator} 0)`;
  }
  const left = writer.asScalar(a, type);
  const right = writer.asScalar(b, type);
  if (type.kind === 'text') return `(compareScalars(${left}, ${right}) ${operator} 0)`;
  if (!isFloat(type)) return `(${left} ${operator} ${right})`;
  // Only NaN makes JavaScript's order differ from SQL's.
  return `(${left} === ${left} && ${right} === ${right} ? ${left} ${operator} ${right} : compareScalars(${left}, ${right}) ${operator} 0)`;
}
