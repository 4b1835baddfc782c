// Keys with few possible values, read as the digits of one number: their slot. NULL is a digit's last value.
import type { Vector } from '../../core/vectors/vector.js';
import type { Allocate } from '../../core/vectors/vector-ops.js';
import { local } from '../../core/wasm/statements.js';
import { constant, type I64 } from '../../core/wasm/values.js';
import { writeHeld } from '../compile/expressions/write-expr.js';
import type { Frame } from '../compile/frame.js';
import { heldBounds, type Layout, spanOf } from '../compile/layout.js';
import type { LoopWriter } from '../compile/loops/loop-writer.js';
import { asInteger, orIfNull } from '../compile/loops/operand.js';
import { VectorLoop } from '../compile/loops/vector-loop.js';
import { LayoutScope } from '../compile/scope.js';
import type { Expr } from '../expr/expr.js';

function slotsOf(layout: Layout): number {
  return spanOf(layout) + (layout.nullable ? 1 : 0);
}

/** Infinite unless every key is a safe integer or a code. */
export function slotCount(layouts: readonly Layout[]): number {
  return layouts.reduce((product, layout) => product * slotsOf(layout), 1);
}

/** For keys whose slots number a safe integer. */
export function writeSlot(writer: LoopWriter, keys: readonly Expr[]): I64 {
  let slot: I64 | undefined;
  for (const key of keys) {
    const [operand, layout] = [writeHeld(writer, key), writer.scope.layoutOf(key)];
    const distance = asInteger(operand).sub(writer.i64(heldBounds(layout).min));
    const digit = operand.isNull ? orIfNull(operand.isNull, writer.i64(spanOf(layout)), distance) : distance;
    slot = local(slot ? slot.mul(writer.i64(slotsOf(layout))).add(digit) : digit);
  }
  return slot ?? constant('i64', 0);
}

/** The reverse of `writeSlot`, for the slot that `slotOfRow` gives each row of a frame. */
export function keysOfSlots(
  frame: Frame,
  slotOfRow: (writer: LoopWriter) => I64,
  layouts: readonly Layout[],
  allocate: Allocate,
): Vector[] {
  return layouts.map((layout, place) => {
    const loop = new VectorLoop('keysOfSlots', new LayoutScope(), [], layout, (writer) => {
      const slot = slotOfRow(writer);
      const leading = place < layouts.length - 1 ? slot.div(writer.i64(slotCount(layouts.slice(place + 1)))) : slot;
      const digit = local(place > 0 ? leading.rem(writer.i64(slotsOf(layout))) : leading);
      const isNull = layout.nullable ? local(digit.eq(writer.i64(spanOf(layout)))) : null;
      return { form: 'integer', isNull, value: digit.add(writer.i64(heldBounds(layout).min)) };
    });
    return loop.apply(frame, allocate);
  });
}
