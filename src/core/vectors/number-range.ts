import { Kernel, threadField } from '../wasm/kernel.js';
import { currentMachine } from '../wasm/machine.js';
import { BYTES, byItems, callInStretches } from '../wasm/number-kernels.js';
import { block, forRange, local, store, when } from '../wasm/statements.js';
import { load } from '../wasm/values.js';
import type { NumberVector } from './vector.js';

export interface NumberRange {
  /** NaN is left out. With no other value, `min` is Infinity and `max` is -Infinity. */
  min: number;
  max: number;
  /** Whether no value has a fraction or is NaN. */
  whole: boolean;
}

/** Two doubles: the least and the greatest so far. */
const BOUNDS = threadField(16);

/** Returns whether any value is not whole. */
const extendRange = byItems(
  (items) =>
    new Kernel(`extendRange_${items.name}`, ['i32', 'i32', 'i32'], 'i32', (count, values, nulls) => {
      const [min, max] = [local(load.f64(BOUNDS.address)), local(load.f64(BOUNDS.address, 8))];
      const hasFraction = local(0);
      forRange(0, count, 1, (row) =>
        block((skip) => {
          when(nulls, () => skip(BYTES.get(nulls, row)));
          const value = local(items.getFloat(values, row));
          when(value.lt(min), () => min.set(value));
          when(value.gt(max), () => max.set(value));
          if (items.isFloat) hasFraction.set(hasFraction.or(value.floor().ne(value)));
        }),
      );
      store.f64(BOUNDS.address, min);
      store.f64(BOUNDS.address, max, 8);
      return hasFraction;
    }),
);

/** The range of the values that are not NULL. */
export function numberRange(vectors: readonly NumberVector[]): NumberRange {
  const { doubles, base } = currentMachine();
  const at = (base + BOUNDS.offset) / 8;
  doubles[at] = Infinity;
  doubles[at + 1] = -Infinity;
  let hasFraction = 0;
  for (const { values, nulls, length } of vectors) {
    hasFraction |= callInStretches(extendRange(values), length, [], (start, end) => [
      values.subarray(start, end),
      nulls?.subarray(start, end) ?? null,
    ]);
  }
  return { min: doubles[at], max: doubles[at + 1], whole: !hasFraction };
}

/** Whether the values are whole numbers that all lie less than `span` above the least. */
export function isCompact({ min, max, whole }: NumberRange, span: number): boolean {
  return whole && min <= max && max - min < span;
}
