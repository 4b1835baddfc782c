// `greatest` and `least`, of numbers and of text.
import { isFloat } from '../../../core/values/types.js';
import type { Bounds } from '../../../core/values/values.js';
import { local } from '../../../core/wasm/statements.js';
import { blend, type I32, select } from '../../../core/wasm/values.js';
import { writeComparison } from '../expressions/write-compare.js';
import { fitsInt64 } from '../layout.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { asFloat, asInteger, type Flag, type LoopOperand, unlessNull, valueOfFlag } from '../loops/operand.js';
import { type CallInliner, floatResult, type Inliners, integerResult, textResult } from './inlined.js';

/** `taken` if the test holds, and else `kept`. */
function writePick(writer: LoopWriter, test: I32, taken: LoopOperand, kept: LoopOperand, isNull: Flag): LoopOperand {
  if (kept.form === 'float') return floatResult(isNull, select(test, asFloat(taken), kept.value));
  if (kept.form !== 'bytes') return integerResult(isNull, select(test, asInteger(taken), asInteger(kept)));
  const [a, b] = [writer.spanOf(taken), writer.spanOf(kept)];
  const [address, length] = [local(blend(test, a.address, b.address)), local(blend(test, a.length, b.length))];
  return textResult(isNull, { address, length });
}

/** The result is one of the operands. Of equal ones, it is the first. */
function extreme(comparison: '<' | '>'): CallInliner {
  return ({ type }, layouts) => {
    const isText = type.kind === 'text';
    if (!isText && !isFloat(type) && !layouts.every(fitsInt64)) return undefined;
    const bounds = layouts.reduce<Bounds<number>>(
      (a, b) => ({ min: Math.min(a.min, b.min), max: Math.max(a.max, b.max) }),
      layouts[0],
    );
    return {
      skipsNulls: true,
      bounds: isText ? undefined : bounds,
      write: (writer, operands) =>
        operands.reduce((best, next): LoopOperand => {
          const beats = writeComparison(writer, comparison, next, best).or(valueOfFlag(best.isNull));
          const isNull = best.isNull && next.isNull && local(best.isNull.and(next.isNull));
          return writePick(writer, local(unlessNull(next.isNull, beats)), next, best, isNull);
        }),
    };
  };
}

export const EXTREME_INLINERS: Inliners = {
  greatest: extreme('>'),
  least: extreme('<'),
};
