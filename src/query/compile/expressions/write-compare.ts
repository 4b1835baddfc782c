import type { Comparison } from '../../../core/values/value-set.js';
import { writeEqualBytes, writeOrderOfBytes } from '../../../core/wasm/byte-kernels.js';
import { local } from '../../../core/wasm/statements.js';
import { constant, type F64, type I32 } from '../../../core/wasm/values.js';
import type { CompareExpr } from '../../expr/expr.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { anyNull, asFloat, asInteger, type LoopOperand, unlessNull } from '../loops/operand.js';

const SIGNED_TESTS = { '=': 'eq', '<>': 'ne', '<': 'ltS', '<=': 'leS', '>': 'gtS', '>=': 'geS' } as const;

export function writeCompare(
  writer: LoopWriter,
  { operator }: CompareExpr,
  [a, b]: readonly LoopOperand[],
): LoopOperand {
  if (operator === 'not distinct') return { form: 'test', isNull: null, value: local(writeNotDistinct(writer, a, b)) };
  return { form: 'test', isNull: anyNull([a, b]), value: local(writeComparison(writer, operator, a, b)) };
}

/** Equality under which NULL equals NULL. */
export function writeNotDistinct(writer: LoopWriter, a: LoopOperand, b: LoopOperand): I32 {
  const isEqual = unlessNull(anyNull([a, b]), writeComparison(writer, '=', a, b));
  return a.isNull && b.isNull ? isEqual.or(a.isNull.and(b.isNull)) : isEqual;
}

/** Compares two values that are not NULL. */
export function writeComparison(writer: LoopWriter, comparison: Comparison, a: LoopOperand, b: LoopOperand): I32 {
  if (a.form === 'bytes' || b.form === 'bytes') {
    const [left, right] = [writer.spanOf(a), writer.spanOf(b)];
    if (comparison === '=' || comparison === '<>') return writeEqualBytes(left, right)[SIGNED_TESTS[comparison]](1);
    return writeOrderOfBytes(left, right)[SIGNED_TESTS[comparison]](constant('i32', 0));
  }
  if (a.form === 'float' || b.form === 'float') return compareFloats(comparison, asFloat(a), asFloat(b));
  return asInteger(a)[SIGNED_TESTS[comparison]](asInteger(b));
}

/** NaN equals itself, and follows every number. */
export function compareFloats(comparison: Comparison, a: F64, b: F64): I32 {
  switch (comparison) {
    case '=':
      return a.eq(b).or(a.ne(a).and(b.ne(b)));
    case '<>':
      return compareFloats('=', a, b).xor(1);
    case '<=':
      return a.le(b).or(b.ne(b));
    case '>=':
      return compareFloats('<=', b, a);
    case '<':
      return compareFloats('<=', b, a).xor(1);
    case '>':
      return compareFloats('<=', a, b).xor(1);
  }
}
