// Parts of the time of day. What depends on the calendar is tabulated by day instead.
import { local } from '../../../core/wasm/statements.js';
import type { I64 } from '../../../core/wasm/values.js';
import type { Expr } from '../../expr/expr.js';
import { type Clock, DATE_FIELDS, type DateField, dateField } from '../../functions/date-fields.js';
import { floorDivide } from '../expressions/write-arithmetic.js';
import { enclose } from '../layout.js';
import { asInteger, type LoopOperand } from '../loops/operand.js';
import { type CallInliner, floatResult, type Inliners, integerResult, numberIn } from './inlined.js';

function fieldNamedBy(unit: Expr): DateField | undefined {
  return unit.kind === 'constant' ? DATE_FIELDS.get(dateField(String(unit.value)) ?? '') : undefined;
}

function writeTruncated(timestamp: LoopOperand, unit: number): I64 {
  return floorDivide(asInteger(timestamp), unit).mul(unit);
}

function writeField(timestamp: LoopOperand, { step, cycle }: Clock): I64 {
  return local(asInteger(timestamp).sub(writeTruncated(timestamp, cycle)).div(step));
}

function extractor(clock: Clock): CallInliner {
  return (_, [{ type }]) => {
    if (type.kind !== 'timestamp') return undefined;
    return {
      bounds: { min: 0, max: clock.cycle / clock.step - 1 },
      write: (_, [timestamp], isNull) => integerResult(isNull, writeField(timestamp, clock)),
    };
  };
}

export const CLOCK_INLINERS: Inliners = {
  ...Object.fromEntries(
    [...DATE_FIELDS].flatMap(([name, { clock }]) => (clock ? [[`extract_${name}`, extractor(clock)]] : [])),
  ),
  extract_epoch: (_, [layout]) =>
    layout.type.kind === 'timestamp'
      ? { bounds: layout, write: (_, [timestamp], isNull) => integerResult(isNull, asInteger(timestamp)) }
      : undefined,
  date_part({ args: [unit] }) {
    const field = fieldNamedBy(unit);
    if (!field?.clock) return undefined;
    const { clock, type } = field;
    return {
      write: (_, [, timestamp], isNull) =>
        floatResult(
          isNull,
          writeField(timestamp, clock)
            .toF64()
            .div(10 ** type.scale),
        ),
    };
  },
  bin_number({ args: [widthArg] }, [, origins, { min, max }]) {
    const width = numberIn(widthArg);
    if (width === undefined) return undefined;
    const distances = enclose(min - origins.max, max - origins.min);
    return {
      bounds: enclose(Math.floor(distances.min / width) - 1, Math.ceil(distances.max / width)),
      write: (_, [step, origin, timestamp], isNull) =>
        integerResult(isNull, floorDivide(local(asInteger(timestamp).sub(asInteger(origin))), asInteger(step))),
    };
  },
  date_trunc({ args: [unit] }, [, { min, max }]) {
    const clock = fieldNamedBy(unit)?.clock;
    return (
      clock && {
        bounds: enclose(min - clock.unit, max),
        write: (_, [, timestamp], isNull) => integerResult(isNull, writeTruncated(timestamp, clock.unit)),
      }
    );
  },
};
