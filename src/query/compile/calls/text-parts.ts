// Searching text for a constant, and cutting it at each place where that lies.
import { findBytes, LANES } from '../../../core/wasm/byte-search.js';
import { i8x16 } from '../../../core/wasm/simd.js';
import { forRange, local, loop, repeatWhile } from '../../../core/wasm/statements.js';
import { constant, type I32, type I64, least, load, select, type V128 } from '../../../core/wasm/values.js';
import type { Expr } from '../../expr/expr.js';
import { constantText } from '../../expr/json-paths.js';
import type { ByteSpan } from '../loops/operand.js';

/** At worst a search takes the product of the two lengths, and the meter is told only of the text's. */
export const MAX_SEPARATOR_LENGTH = 64;

/** Whether a loop may search for it. */
export function isSeparator(expr: Expr): boolean {
  const { length } = constantText(expr) ?? '';
  return length > 0 && length <= MAX_SEPARATOR_LENGTH;
}

/** The offset of the first place where it lies, or else the text's length. */
export function writeFind(text: ByteSpan, sought: ByteSpan): I32 {
  return local(findBytes.call(text.address, text.length, sought.address, sought.length));
}

export interface Separator extends ByteSpan {
  readonly isOneByte: boolean;
}

/** `span` holds the value of `expr`, for which `isSeparator` holds. */
export function separatorOf(expr: Expr, { address, length }: ByteSpan): Separator {
  return { address, length, isOneByte: Buffer.byteLength(constantText(expr) as string) === 1 };
}

/** One byte is sought in this many at a time. Most parts then need no search, and no branch to mispredict. */
const BLOCK_BYTES = 3 * LANES;

/** A bit for each place in the block at offset `at` that has the byte, of which `sought` has one in each lane. */
function placesInBlock(text: ByteSpan, at: I32, sought: V128): I64 {
  const block = local(text.address.add(at));
  const places = [0, LANES, 2 * LANES]
    .map(
      (offset): I64 =>
        i8x16
          .bitmask(i8x16.eq(load.v128(block, offset), sought))
          .toI64()
          .shl(offset),
    )
    .reduce((all, some) => all.or(some));
  return places.and(
    constant('i64', 1)
      .shl(least(local(text.length.sub(at)), BLOCK_BYTES).toI64())
      .sub(1),
  );
}

/** Gives a function that writes the search for the next separator, which starts at `from` or later. It gives an offset. */
function separatorFinder(text: ByteSpan, separator: Separator): (from: I32) => I32 {
  if (!separator.isOneByte)
    return (from) => from.add(writeFind({ address: text.address.add(from), length: text.length.sub(from) }, separator));
  const sought = local(i8x16.splat(load.u8(separator.address)));
  const at = local(0);
  const places = local(placesInBlock(text, at, sought));
  return () => {
    repeatWhile(places.eq(0).and(at.add(BLOCK_BYTES).lt(text.length)), () => {
      at.set(at.add(BLOCK_BYTES));
      places.set(placesInBlock(text, at, sought));
    });
    const found = local(select(places.ne(0), at.add(places.ctz().toI32()), text.length));
    places.set(places.and(places.sub(1)));
    return found;
  };
}

/** Visits the text before each separator, and then the rest. */
export function forEachPart(
  text: ByteSpan,
  separator: Separator,
  visit: (part: ByteSpan, leaveIf: (test: I32) => void, isLast: I32) => void,
): void {
  const findFrom = separatorFinder(text, separator);
  const start = local(0);
  loop((leaveIf) => {
    const end = local(findFrom(start));
    const isLast = end.eq(text.length);
    visit({ address: local(text.address.add(start)), length: local(end.sub(start)) }, leaveIf, isLast);
    leaveIf(isLast);
    start.set(end.add(separator.length));
  });
}

export function countParts(text: ByteSpan, separator: Separator): I32 {
  const count = local(Number(separator.isOneByte));
  if (separator.isOneByte) {
    const sought = local(i8x16.splat(load.u8(separator.address)));
    forRange(0, text.length, BLOCK_BYTES, (at) =>
      count.set(count.add(placesInBlock(text, at, sought).popcnt().toI32())),
    );
  } else forEachPart(text, separator, () => count.set(count.add(1)));
  return count;
}
