// Keys with few possible values, read as the digits of one number: their slot. NULL is a digit's last value.

import { perArrayKind } from '../../core/array-kernels.js';
import { arrayTypeFor, type NumberArray, type Vector } from '../../core/vector.js';
import type { Allocate } from '../../core/vector-ops.js';
import { heldBounds, type Layout, spanOf, vectorOfNumbers } from '../compile/layout.js';
import { orIfNull, type Source } from '../compile/operand.js';
import type { RowWriter } from '../compile/row-writer.js';
import { writeExpr } from '../compile/write-expr.js';
import type { Expr } from '../expr/expr.js';

function slotsOf(layout: Layout): number {
  return spanOf(layout) + (layout.nullable ? 1 : 0);
}

/** Infinite unless every key is a safe integer or a code. */
export function slotCount(layouts: readonly Layout[]): number {
  return layouts.reduce((product, layout) => product * slotsOf(layout), 1);
}

/** For keys with fewer than 2^31 slots. */
export function writeSlot(writer: RowWriter, keys: readonly Expr[]): Source {
  let slot: Source | undefined;
  for (const key of keys) {
    const [operand, layout] = [writeExpr(writer, key), writer.scope.layoutOf(key)];
    const own = orIfNull(
      operand.isNull,
      writer.argument('nullSlot', spanOf(layout)),
      `(${writer.asNumber(operand, layout)} - ${writer.argument('min', heldBounds(layout).min)})`,
    );
    const outer = slot ? `Math.imul(${slot}, ${writer.argument('slots', slotsOf(layout))}) + ` : '';
    slot = writer.constant('slot', `(${outer}${own}) | 0`);
  }
  return slot ?? '0';
}

/** Moves each slot's last digit to `values`, and says whether any is NULL. */
const takeDigits = perArrayKind(
  (values: NumberArray, nulls: Uint8Array, slots: Int32Array, base: number, span: number, min: number): boolean => {
    let anyNull = 0;
    for (let i = 0; i < slots.length; i++) {
      const rest = (slots[i] / base) | 0;
      const digit = (slots[i] - Math.imul(rest, base)) | 0;
      slots[i] = rest;
      nulls[i] = +(digit === span);
      anyNull |= nulls[i];
      values[i] = digit === span ? min : min + digit;
    }
    return anyNull !== 0;
  },
);

/** The reverse of `writeSlot`. It uses up `slots`. */
export function keysOfSlots(slots: Int32Array, layouts: readonly Layout[], allocate: Allocate): Vector[] {
  const { length } = slots;
  const lastFirst = layouts.toReversed().map((layout) => {
    const { min, max } = heldBounds(layout);
    const values = allocate(arrayTypeFor(min, max), length);
    const nulls = allocate(Uint8Array, length);
    const anyNull = takeDigits(values)(values, nulls, slots, slotsOf(layout), spanOf(layout), min);
    return vectorOfNumbers(values, anyNull ? nulls : null, layout);
  });
  return lastFirst.reverse();
}
