import { TEXT } from '../../core/types.js';
import type { BytesVector } from '../../core/vector.js';
import { withCapacity } from '../../core/vector-builder.js';
import type { LikeExpr } from '../expr/expr.js';
import { rememberLast } from '../functions/function.js';
import { perEntryFlags } from './entry-flags.js';
import { LikePattern } from './like-pattern.js';
import { anyOf, type BytesOperand, type Operand, type Source, span, unlessNull } from './operand.js';
import type { RowWriter } from './row-writer.js';

/** Searching a whole page costs about as much as matching this share of its rows one by one. */
const WHOLE_PAGE_SHARE = 1 / 5;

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
  const { entry } = text;
  if (entry?.isDictionary) return `${perEntryFlags(writer, entry.vector, pattern)}[${entry.index}] === 1`;
  const match = `${writer.argument('pattern', pattern)}.matches(${span(text)})`;
  if (!entry || !pattern.canSkip) return match;
  let pageFlags: Uint8Array = new Uint8Array(0);
  const searchPage = writer.argument('searchPage', (vector: BytesVector, count: number): Uint8Array | null => {
    if (count < vector.length * WHOLE_PAGE_SHARE) return null;
    pageFlags = withCapacity(pageFlags, vector.length);
    pattern.flagEntries(vector, pageFlags);
    return pageFlags;
  });
  const flags = writer.hoist('flags', `${searchPage}(${entry.vector}, count)`);
  return `${flags} !== null ? ${flags}[${entry.index}] === 1 : ${match}`;
}
