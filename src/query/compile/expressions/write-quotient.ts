// The double nearest to a quotient of two whole numbers.
import { divideToDouble } from '../../../core/values/rounding.js';
import { exact } from '../../../core/values/values.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { currentMachine, type Machine } from '../../../core/wasm/machine.js';
import { local, when } from '../../../core/wasm/statements.js';
import type { F64, I64 } from '../../../core/wasm/values.js';
import { type Flag, unlessNull } from '../loops/operand.js';

const divideLarge = new Kernel('divideLarge', ['i64', 'i64'], 'f64');

class LargeDivision {
  constructor(machine: Machine) {
    machine.provide(divideLarge, (a, b) => divideToDouble(exact(BigInt(a)), exact(BigInt(b))));
  }
}

/**
 * A division of doubles rounds only once if they hold both operands exactly. Bounds often cannot promise that, though
 * nearly all values are that small, so unless `areNarrow` the loop tests each and passes the others to JavaScript.
 */
export function writeQuotient(a: I64, b: I64, isNull: Flag, areNarrow: boolean): F64 {
  const [dividend, divisor] = [a, b].map((value) => local(value.toF64()));
  // Adding zero turns -0 into 0.
  const quotient = local(dividend.div(divisor).add(0));
  if (areNarrow) return quotient;
  // The function must be there before the loop is linked.
  currentMachine().local(LargeDivision);
  const isLarge = dividend.abs().gt(Number.MAX_SAFE_INTEGER).or(divisor.abs().gt(Number.MAX_SAFE_INTEGER));
  when(unlessNull(isNull, isLarge), () => quotient.set(divideLarge.call(a, b)));
  return quotient;
}
