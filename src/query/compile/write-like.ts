import { TEXT } from '../../core/types.js';
import type { LikeExpr } from '../expr/expr.js';
import { rememberLast } from '../functions/function.js';
import { LikePattern } from './like-pattern.js';
import { anyOf, type BytesOperand, type Operand, type Source, span, unlessNull } from './operand.js';
import { writeEntryTest } from './per-entry.js';
import type { RowWriter } from './row-writer.js';

export function writeLike(writer: RowWriter, { args, ignoreCase }: LikeExpr, operands: readonly Operand[]): Operand {
  const isNull = anyOf(operands.map((operand) => operand.isNull));
  const text = writer.asBytes(operands[0]);
  const pattern = args[1];
  if (pattern.kind === 'constant' && typeof pattern.value === 'string') {
    return {
      form: 'test',
      isNull,
      value: writer.constant('test', writeMatch(writer, text, new LikePattern(pattern.value, ignoreCase))),
    };
  }
  const patternOf = writer.argument(
    'patternOf',
    rememberLast((source: string) => new LikePattern(source, ignoreCase)),
  );
  const match = `${patternOf}(${writer.asScalar(operands[1], TEXT)}).matches(${span(text)})`;
  return { form: 'test', isNull, value: writer.constant('test', unlessNull(isNull, match)) };
}

function writeMatch(writer: RowWriter, text: BytesOperand, pattern: LikePattern): Source {
  return writeEntryTest(writer, text, pattern, `${writer.argument('pattern', pattern)}.matches(${span(text)})`);
}
