import { local, store } from '../../../core/wasm/statements.js';
import { constant, type I32, type I64, load, select } from '../../../core/wasm/values.js';
import type { LoopWriter } from '../loops/loop-writer.js';

/** Bit `n` stands for the number `min + n`. */
export interface BitTable {
  readonly min: number;
  readonly max: number;
  readonly words: Int32Array;
}

export function writeBitAt(bits: I32, place: I32): I32 {
  return load
    .u8(bits.add(place.shr(3)))
    .shr(place.and(7))
    .and(1);
}

export function setBit(bits: I32, place: I32): void {
  const byte = local(bits.add(place.shr(3)));
  store.u8(byte, load.u8(byte).or(constant('i32', 1).shl(place.and(7))));
}

/** Whether a value lies from `min` to `max`, and how far past `min` it is. That is 0 for a value outside. */
export function writeOffset(writer: LoopWriter, value: I64, min: number, max: number): { isInside: I32; offset: I32 } {
  const distance = local(value.sub(writer.i64(min)));
  const isInside = local(distance.le(writer.i64(max - min)));
  return { isInside, offset: local(select(isInside, distance.toI32(), 0)) };
}

export function writeBitTest(writer: LoopWriter, { min, max, words }: BitTable, value: I64): I32 {
  const { isInside, offset } = writeOffset(writer, value, min, max);
  return writeBitAt(writer.array(words), offset).and(isInside);
}
