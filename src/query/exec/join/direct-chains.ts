// A join's table for one integer key in a modest range. A key's chain is found in an array, with no search.

import { BIGINT } from '../../../core/values/types.js';
import type { Bounds } from '../../../core/values/values.js';
import { numberRange } from '../../../core/vectors/number-range.js';
import type { NumberVector } from '../../../core/vectors/vector.js';
import type { Allocate } from '../../../core/vectors/vector-ops.js';
import { callKernel, filled } from '../../../core/wasm/arrays.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { forRange, local, store } from '../../../core/wasm/statements.js';
import { constant, type I32, type I64, load } from '../../../core/wasm/values.js';
import { writeOffset } from '../../compile/expressions/write-bits.js';
import { frameOfRows } from '../../compile/frame.js';
import { layoutOfType } from '../../compile/layout.js';
import { Loop } from '../../compile/loops/loop.js';
import { type LoopWriter, wordAt } from '../../compile/loops/loop-writer.js';
import { asInteger, type Flag, orIfNull, unlessNull, valueOfFlag } from '../../compile/loops/operand.js';
import { LayoutScope } from '../../compile/scope.js';
import type { KeyBits } from '../key-bits.js';

/** An array of slots, or of ranks, is worth filling if it has at most this many for each row, beyond the first few. */
const ITEMS_PER_ROW = 4;
const FREE_ITEMS = 1 << 14;

/** Keys are ranked by words of 64 bits. */
const WORD_SHIFT = 6;

export interface DirectChains {
  readonly kind: 'direct';
  readonly bits: KeyBits;
  /**
   * Null if `heads` has a slot for every number in the keys' range. Else it has one for each key, in order, and this
   * says how many keys come before each word of their bits.
   */
  readonly ranks: Int32Array | null;
  readonly heads: Int32Array;
  readonly next: Int32Array | null;
}

/** Null if the keys span more than `affordable` numbers. They lie within `known`, which may be loose. */
export function keyBitsOf(
  vector: NumberVector,
  known: Bounds<number>,
  affordable: number,
  allocate: Allocate,
): KeyBits | null {
  const isTight = known.max - known.min < Math.min(2 * vector.length, affordable);
  const range = isTight ? known : numberRange([vector]);
  const { min, max } = range.min <= range.max ? range : { min: 0, max: 0 };
  if (max - min >= affordable) return null;
  const words = allocate(Int32Array, ((max - min) >>> 5) + 1).fill(0);
  const count = forEachKey('setBuildBits', vector, min, (writer, _, distance, isNull) => {
    const byte = local(writer.array(words).add(distance.shr(3)));
    const [held, bit] = [local(load.u8(byte)), local(valueOfFlag(isNull).xor(1).shl(distance.and(7)))];
    writer.total.set(writer.total.add(held.and(bit).ne(bit)));
    store.u8(byte, held.or(bit));
  });
  return { min, max, words, count };
}

/** Undefined if the keys lie too far apart. */
export function directChains(vector: NumberVector, bits: KeyBits, allocate: Allocate): DirectChains | undefined {
  const { min, max, count } = bits;
  const affordable = FREE_ITEMS + ITEMS_PER_ROW * vector.length;
  const wordCount = ((max - min) >>> WORD_SHIFT) + 1;
  if (wordCount > affordable) return undefined;
  const ranks = max - min < affordable ? null : allocate<Int32Array>(Int32Array, wordCount);
  if (ranks) callKernel(rankWords, bits.words, wordCount, filled(ranks));
  const heads = allocate(Int32Array, ranks ? count : max - min + 1).fill(0);
  const next = count === vector.length ? null : allocate(Int32Array, vector.length);
  const chains = { kind: 'direct', bits, ranks, heads, next } as const;
  // Going backwards leaves each chain in row order.
  forEachKey('linkDirect', vector, min, (writer, row, distance, isNull) => {
    const { head } = writeSlot(writer, chains, distance);
    const first = local(load.i32(head));
    if (next) store.i32(wordAt(writer.array(next), row), first);
    store.i32(head, orIfNull(isNull, first, row.add(1)));
  });
  return chains;
}

/** The first entry of a key's chain, or 0. */
export function writeDirectLookUp(writer: LoopWriter, chains: DirectChains, key: I64, isNull: Flag): I32 {
  const { isInside, offset } = writeOffset(writer, key, chains.bits.min, chains.bits.max);
  const { head, isOwn } = writeSlot(writer, chains, offset);
  return load.i32(head).mul(unlessNull(isNull, isOwn ? isInside.and(isOwn) : isInside));
}

/** The address of the slot for the number `distance` past the least key. Among ranks, one that is no key gets the next key's. */
function writeSlot(
  writer: LoopWriter,
  { bits, ranks, heads }: DirectChains,
  distance: I32,
): { head: I32; isOwn: Flag } {
  if (!ranks) return { head: local(wordAt(writer.array(heads), distance)), isOwn: null };
  const place = local(distance.shr(WORD_SHIFT));
  const word = local(load.i64(writer.array(bits.words).add(place.shl(3))));
  // A shift counts modulo 64.
  const bit = local(constant('i64', 1).shl(distance.toI64()));
  const rank = load.i32(wordAt(writer.array(ranks), place)).add(word.and(bit.sub(1)).popcnt().toI32());
  return { head: local(wordAt(writer.array(heads), rank)), isOwn: word.and(bit).ne(0) };
}

const rankWords = new Kernel('rankWords', ['i32', 'i32', 'i32'], null, (words, count, ranks) => {
  const before = local(0);
  forRange(0, count, 1, (place) => {
    store.i32(wordAt(ranks, place), before);
    const word = load.i64(words.add(place.shl(3)));
    before.set(before.add(word.popcnt().toI32()));
  });
});

/**
 * Runs `write` for each row, last row first, with its distance from `min`, which is 0 for a NULL. Returns the loop's total.
 * A branch on NULLs would often be mispredicted.
 */
function forEachKey(
  name: string,
  vector: NumberVector,
  min: number,
  write: (writer: LoopWriter, row: I32, distance: I32, isNull: Flag) => void,
): number {
  const loop = new Loop(name, new LayoutScope(), [], (writer) =>
    writer.forEachRow((turn) => {
      const row = local(writer.i32(vector.length - 1).sub(turn));
      const key = writer.element(vector, row, layoutOfType(BIGINT, true));
      write(writer, row, local(orIfNull(key.isNull, 0, asInteger(key).sub(writer.i64(min)).toI32())), key.isNull);
    }),
  );
  return loop.run(frameOfRows(vector.length));
}
