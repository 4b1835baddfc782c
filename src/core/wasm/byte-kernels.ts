// Text and wide integers (see `writeWide`) where they lie. These read whole words, and so a little past their bytes.
import { WIDE_ZERO } from '../bytes.js';
import { Kernel } from './kernel.js';
import { swapBytes } from './simd.js';
import { copyMemory, finish, local, loop, repeatWhile, store, when } from './statements.js';
import { constant, type I32, type I64, int64, least, load, select } from './values.js';

export interface ByteSpan {
  readonly address: I32;
  readonly length: I32;
}

const EACH_BYTE = 0x0101_0101_0101_0101n;

/** Ones in the lowest `count` bytes of a word. `count` may be any unsigned number. */
export function lowBytes(count: I32): I64 {
  const some = constant('i64', 1).shl(count.shl(3).toI64()).sub(1);
  return select(count.lt(8), some, -1);
}

export function writeEqualBytes(a: ByteSpan, b: ByteSpan): I32 {
  const isEqual = local(a.length.eq(b.length));
  when(isEqual, () => {
    const at = local(0);
    const difference = local(constant('i64', 0));
    loop((leaveIf) => {
      difference.set(load.i64(a.address.add(at)).xor(load.i64(b.address.add(at))));
      leaveIf(a.length.sub(at).le(8).or(difference.ne(0)));
      at.set(at.add(8));
    });
    isEqual.set(difference.and(lowBytes(local(a.length.sub(at)))).eq(0));
  });
  return isEqual;
}

const compareBytes = new Kernel('compareBytes', ['i32', 'i32', 'i32', 'i32'], 'i32', (a, aLength, b, bLength) => {
  const left = local(least(aLength, bLength));
  repeatWhile(left.gtS(0), () => {
    const mask = local(lowBytes(left));
    const [first, second] = [a, b].map((address) => local(load.i64(address).and(mask)));
    when(first.ne(second), () => finish(select(swapBytes(first).gt(swapBytes(second)), constant('i32', 1), -1)));
    for (const address of [a, b]) address.set(address.add(8));
    left.set(left.sub(8));
  });
  return aLength.sub(bLength);
});

/** Negative, zero or positive, as `memcmp` would give, with a prefix first. */
export function writeOrderOfBytes(a: ByteSpan, b: ByteSpan): I32 {
  return local(compareBytes.call(a.address, a.length, b.address, b.length));
}

/** Past this length, V8's own copy makes up for the call to it. */
const MAX_WORD_COPY = 128;

/** May write up to 16 bytes past the copy. */
export function writeCopy({ address, length }: ByteSpan, to: I32): void {
  when(
    length.gt(MAX_WORD_COPY),
    () => copyMemory(to, address, length),
    () => {
      const at = local(0);
      loop((leaveIf) => {
        store.v128(to.add(at), load.v128(address.add(at)));
        at.set(at.add(16));
        leaveIf(at.ge(length));
      });
    },
  );
}

/** The low 64 bits of a wide integer. */
export function readInt64({ address, length }: ByteSpan): I64 {
  const mask = local(lowBytes(local(length.sub(1))));
  const digits = swapBytes(load.i64(address.add(length).sub(8))).and(mask);
  // A negative number's digits are its magnitude, inverted.
  return local(digits.sub(select(load.u8(address).lt(WIDE_ZERO), mask, 0)));
}

/** A wide integer of up to 128 bits, in two's complement. */
export function readInt128({ address, length }: ByteSpan): { low: I64; high: I64 } {
  const isNegative = local(load.u8(address).lt(WIDE_ZERO).toI64());
  const word = (count: I32): I64 => {
    const mask = local(lowBytes(count));
    const digits = swapBytes(load.i64(address.add(count).sub(7))).and(mask);
    return local(digits.or(mask.xor(-1).mul(isNegative)));
  };
  const digits = local(select(length.gt(0), length.sub(1), 0));
  // A negative number's digits are its magnitude, inverted, which is that number less one.
  const low = local(word(digits).add(isNegative));
  const high = word(local(select(digits.gt(8), digits.sub(8), 0)));
  return { low, high: local(high.add(low.eq(0).toI64().and(isNegative))) };
}

/** Writes a wide integer, and gives its length. It takes nine bytes of room, whatever the value. */
export const writeInt64 = new Kernel('writeInt64', ['i64', 'i32'], 'i32', (value, to) => {
  const sign = local(value.shrS(63));
  const magnitude = local(value.xor(sign).sub(sign));
  const spareBits = local(magnitude.clz().and(-8));
  const digits = local(constant('i32', 8).sub(spareBits.toI32().shr(3)));
  store.u8(to, digits.xor(sign.toI32()).sub(sign.toI32()).add(WIDE_ZERO));
  store.i64(to, swapBytes(magnitude.xor(sign).shl(spareBits)), 1);
  return digits.add(1);
});

/** The top bit of each of the first `count` bytes that starts a character of UTF-8. */
function characterStarts(address: I32, count: I32): I64 {
  const word = local(load.i64(address));
  return local(
    word
      .xor(-1)
      .or(word.shl(1))
      .and(int64(0x80n * EACH_BYTE))
      .and(lowBytes(count)),
  );
}

/** How many of a word's bytes have their top bit set, given that no other bit is. */
function countTopBits(bits: I64): I32 {
  return bits.shr(7).mul(int64(EACH_BYTE)).shr(56).toI32();
}

export const countCharacters = new Kernel('countCharacters', ['i32', 'i32'], 'i32', (address, length) => {
  const count = local(0);
  repeatWhile(length.gtS(0), () => {
    count.set(count.add(countTopBits(characterStarts(address, length))));
    address.set(address.add(8));
    length.set(length.sub(8));
  });
  return count;
});

/** How many bytes the first `count` characters take. All of them, if the text is shorter. */
export const skipCharacters = new Kernel('skipCharacters', ['i32', 'i32', 'i32'], 'i32', (address, length, count) => {
  const at = local(0);
  repeatWhile(at.lt(length), () => {
    const starts = local(characterStarts(address.add(at), local(length.sub(at))));
    const found = local(countTopBits(starts));
    when(found.gt(count), () => {
      repeatWhile(count.ne(0), () => {
        starts.set(starts.and(starts.sub(1)));
        count.set(count.sub(1));
      });
      finish(at.add(starts.ctz().toI32().shr(3)));
    });
    count.set(count.sub(found));
    at.set(at.add(8));
  });
  return length;
});
