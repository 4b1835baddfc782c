// LIKE with a pattern that may differ from row to row, as in `title LIKE '%' || word || '%'`. Encoding each pattern
// would cost far more than matching it, so the loop follows the pattern's own bytes, and leaves hard rows to `LikePattern`.
import { continuesCharacter } from '../../../core/wasm/byte-kernels.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { currentMachine, type Machine } from '../../../core/wasm/machine.js';
import { block, finish, local, loop, repeatWhile, type Variable, when } from '../../../core/wasm/statements.js';
import { constant, type I32, load } from '../../../core/wasm/values.js';
import type { LikeExpr } from '../../expr/expr.js';
import { rememberLast } from '../../functions/function.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { anyNull, type LoopOperand, valueOfFlag } from '../loops/operand.js';
import { LikePattern } from './pattern.js';

const [ANY_RUN, ANY_CHARACTER, ESCAPE, LETTER_A] = Buffer.from('%_\\a');
const CASE_BIT = 0x20;
const LETTERS = 26;
const ASCII = 0x80;
/** The meter is told only of a text's length, so it may be gone over only this often. `LikePattern` meters the rest. */
const MAX_PASSES = 8;

/** Takes the address and length of a text, those of a pattern, and whether to ignore case. So does `matchQuickly`. */
const matchSlowly = new Kernel('matchSlowly', ['i32', 'i32', 'i32', 'i32', 'i32'], 'i32');

class SlowMatcher {
  constructor(machine: Machine) {
    const patternsOf = [false, true].map((ignoreCase) =>
      rememberLast((source: string) => new LikePattern(source, ignoreCase)),
    );
    machine.provide(matchSlowly, (text, length, pattern, patternLength, ignoreCase) => {
      const source = machine.textAt(pattern, patternLength);
      return Number(patternsOf[ignoreCase](source).matches(machine.bytesAt(text, length), 0, length));
    });
  }
}

/** Passes over ASCII that cannot match `wanted`, a byte of a pattern, in either case. */
function skipToCandidate(at: Variable<I32>, end: I32, wanted: I32): void {
  const found = load.u8(at);
  const cannotMatch = found.lt(ASCII).and(found.or(CASE_BIT).ne(wanted.or(CASE_BIT)));
  when(wanted.lt(ASCII).and(wanted.ne(ANY_CHARACTER)).and(wanted.ne(ESCAPE)), () =>
    repeatWhile(at.ne(end).and(cannotMatch), () => at.set(at.add(1))),
  );
}

const matchQuickly = new Kernel(
  'matchQuickly',
  ['i32', 'i32', 'i32', 'i32', 'i32'],
  'i32',
  (text, length, pattern, patternLength, ignoreCase) => {
    const handOverIf = (test: I32): void =>
      when(test, () => finish(matchSlowly.call(text, length, pattern, patternLength, ignoreCase)));
    const [at, end] = [local(text), local(text.add(length))];
    const [step, lastStep] = [local(pattern), local(pattern.add(patternLength))];
    // A pattern that ends in its escape character is an error, whatever the text.
    when(patternLength, () => handOverIf(load.u8(lastStep.sub(1)).eq(ESCAPE)));
    // On a mismatch, only the latest % needs to consume more text.
    const [hasRun, afterRun, retryAt] = [local(0), local(0), local(0)];
    const allowance = local(length.add(1).mul(MAX_PASSES));
    loop(() =>
      block((goOnIf) => {
        block((retryIf) => {
          when(step.eq(lastStep), () => {
            when(at.eq(end).or(hasRun.and(afterRun.eq(lastStep))), () => finish(constant('i32', 1)));
            retryIf();
          });
          const wanted = local(load.u8(step));
          step.set(step.add(1));
          when(wanted.eq(ANY_RUN), () => {
            hasRun.set(1);
            afterRun.set(step);
            retryAt.set(at);
            goOnIf();
          });
          when(at.eq(end), () => finish(constant('i32', 0)));
          const found = local(load.u8(at));
          at.set(at.add(1));
          when(wanted.eq(ANY_CHARACTER), () => {
            repeatWhile(at.ne(end).and(continuesCharacter(load.u8(at))), () => at.set(at.add(1)));
            goOnIf();
          });
          handOverIf(wanted.eq(ESCAPE));
          goOnIf(found.eq(wanted));
          retryIf(ignoreCase.eq(0));
          handOverIf(found.or(wanted).ge(ASCII));
          goOnIf(found.xor(wanted).eq(CASE_BIT).and(found.or(CASE_BIT).sub(LETTER_A).lt(LETTERS)));
        });
        when(hasRun.eq(0), () => finish(constant('i32', 0)));
        allowance.set(allowance.sub(step.sub(afterRun)));
        handOverIf(allowance.ltS(0));
        retryAt.set(retryAt.add(1));
        skipToCandidate(retryAt, end, local(load.u8(afterRun)));
        at.set(retryAt);
        step.set(afterRun);
      }),
    );
    return constant('i32', 0);
  },
);

export function writeLike(writer: LoopWriter, { ignoreCase }: LikeExpr, operands: readonly LoopOperand[]): LoopOperand {
  // The function must be there before the loop is linked.
  currentMachine().local(SlowMatcher);
  const [text, pattern] = operands.map((operand) => writer.spanOf(operand));
  const [isNull, value] = [anyNull(operands), local(0)];
  when(valueOfFlag(isNull).eq(0), () =>
    value.set(matchQuickly.call(text.address, text.length, pattern.address, pattern.length, Number(ignoreCase))),
  );
  return { form: 'test', isNull, value };
}
