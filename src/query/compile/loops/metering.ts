// A frame's size does not bound the text that a loop goes over, since a join can give every row the same long value.
import { CHARACTER_COST, spend } from '../../../core/threads/work-meter.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { currentMachine } from '../../../core/wasm/machine.js';
import { hoist, when } from '../../../core/wasm/statements.js';
import { constant } from '../../../core/wasm/values.js';
import type { Expr } from '../../expr/expr.js';
import type { LoopOperand } from './operand.js';

/** A loop tells the meter of a function's work each time that it has covered this much text. */
const METERED_BYTES = 1 << 16;

const meterText = new Kernel('meterText', ['i32'], null);

function spendOnText(bytes: number): number {
  spend((bytes >>> 0) * CHARACTER_COST);
  return 0;
}

/** Counts the text that a function is about to work on, so that its loop can be stopped. */
export function writeMetering({ args }: Expr, operands: readonly LoopOperand[]): void {
  const texts = operands.flatMap((operand, i) =>
    operand.form === 'bytes' && args[i]?.type.kind === 'text' ? [operand] : [],
  );
  if (texts.length === 0) return;
  currentMachine().provide(meterText, spendOnText);
  const unmetered = hoist(constant('i32', 0));
  for (const text of texts) unmetered.set(unmetered.add(text.span().length));
  when(unmetered.gt(METERED_BYTES), () => {
    meterText.call(unmetered);
    unmetered.set(0);
  });
}
