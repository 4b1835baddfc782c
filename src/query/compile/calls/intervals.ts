// The parts of stored intervals. See core/values/interval-values.ts for how they are held.
import { DAYS_PER_MONTH, MAX_INTERVAL_MONTHS } from '../../../core/values/interval-values.js';
import { type Bounds, MICROS_PER_DAY } from '../../../core/values/values.js';
import { readInt128 } from '../../../core/wasm/byte-kernels.js';
import { local } from '../../../core/wasm/statements.js';
import { constant, type I64 } from '../../../core/wasm/values.js';
import { enclose, type Layout } from '../layout.js';
import { asInteger, type LoopOperand } from '../loops/operand.js';
import { type CallInliner, type Inliners, integerResult } from './inlined.js';

interface Held {
  readonly length: I64;
  readonly months: I64;
  readonly days: I64;
}

function readInterval(operand: LoopOperand): Held {
  const wide = operand.form === 'bytes' ? readInt128(operand.span()) : undefined;
  const low = wide?.low ?? asInteger(operand);
  const days = local(low.shl(32).shrS(32));
  // The low word is signed. If it is negative, it has borrowed one from the length in the high word.
  const length = wide ? wide.high.add(low.shr(63)) : constant('i64', 0);
  return { length, months: low.sub(days).shrS(32), days };
}

function part(read: (held: Held) => I64, boundsOf?: (layout: Layout) => Bounds<number>): CallInliner {
  return (_, [layout]) =>
    layout.type.kind === 'interval'
      ? {
          bounds: boundsOf?.(layout),
          write: (_, [interval], isNull) => integerResult(isNull, read(readInterval(interval))),
        }
      : undefined;
}

export const INTERVAL_INLINERS: Inliners = {
  comparison_key: part(
    ({ length }) => length,
    ({ min, max }) => enclose(min / 2 ** 64, max / 2 ** 64),
  ),
  interval_months: part(
    ({ months }) => months,
    () => ({ min: -MAX_INTERVAL_MONTHS, max: MAX_INTERVAL_MONTHS }),
  ),
  interval_days: part(({ days }) => days),
  interval_micros: part(({ length, months, days }) =>
    length.sub(months.mul(DAYS_PER_MONTH).add(days).mul(MICROS_PER_DAY)),
  ),
};
