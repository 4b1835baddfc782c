// Text and wide integers (see `writeWide`) where they lie. These read whole words, and so a little past their bytes.
import { WIDE_ZERO } from '../values/wide-integers.js';
import { Kernel } from './kernel.js';
import { i8x16, swapBytes } from './simd.js';
import { copyMemory, finish, local, loop, repeatWhile, store, when } from './statements.js';
import { blend, constant, type I32, type I64, int64, load, select } from './values.js';

export interface ByteSpan {
  readonly address: I32;
  readonly length: I32;
}

export const EACH_BYTE = 0x0101_0101_0101_0101n;

export function eachByte(byte: number): I64 {
  return int64(BigInt(byte) * EACH_BYTE);
}

/** Ones in the lowest `count` bytes of a word. `count` may be any unsigned number. */
export function lowBytes(count: I32): I64 {
  const some = constant('i64', 1).shl(count.shl(3).toI64()).sub(1);
  return some.or(count.ge(8).toI64().mul(-1));
}

/** Stops at the first word that differs, or else at the last of `length` bytes. Gives its place, and the bits that differ. */
function writeWordScan(a: I32, b: I32, length: I32): { at: I32; difference: I64 } {
  const at = local(0);
  const difference = local(constant('i64', 0));
  loop((leaveIf) => {
    difference.set(load.i64(a.add(at)).xor(load.i64(b.add(at))));
    leaveIf(length.sub(at).le(8).or(difference.ne(0)));
    at.set(at.add(8));
  });
  return { at, difference };
}

export function writeEqualBytes(a: ByteSpan, b: ByteSpan): I32 {
  const isEqual = local(a.length.eq(b.length));
  when(isEqual, () => {
    const { at, difference } = writeWordScan(a.address, b.address, a.length);
    isEqual.set(difference.and(lowBytes(local(a.length.sub(at)))).eq(0));
  });
  return isEqual;
}

/** Negative, zero or positive, as `memcmp` would give, with a prefix first. */
export function writeOrderOfBytes(a: ByteSpan, b: ByteSpan): I32 {
  const shared = local(blend(a.length.lt(b.length), a.length, b.length));
  const { at, difference } = writeWordScan(a.address, b.address, shared);
  const place = local(at.add(difference.ctz().toI32().shr(3)));
  const order = local(a.length.sub(b.length));
  when(place.lt(shared), () => order.set(load.u8(a.address.add(place)).sub(load.u8(b.address.add(place)))));
  return order;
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
  return local(digits.sub(mask.mul(load.u8(address).lt(WIDE_ZERO).toI64())));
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

/** Whether a byte of UTF-8 is not the first of its character. */
export function continuesCharacter(byte: I32): I32 {
  return byte.and(0xc0).eq(0x80);
}

/** The top bit of each of the first `count` bytes that starts a character of UTF-8. */
function characterStarts(address: I32, count: I32): I64 {
  const word = local(load.i64(address));
  return local(word.xor(-1).or(word.shl(1)).and(eachByte(0x80)).and(lowBytes(count)));
}

/** How many of a word's bytes have their top bit set, given that no other bit is. */
function countTopBits(bits: I64): I32 {
  return bits.shr(7).mul(int64(EACH_BYTE)).shr(56).toI32();
}

/** As a signed byte, the greatest of those that continue a character. */
const LAST_CONTINUATION = 0xbf;

export function writeCharacterCount({ address, length }: ByteSpan): I32 {
  const [count, at] = [local(0), local(0)];
  // Most values end within one step, which spares a mispredicted branch.
  loop((leaveIf) => {
    const vectors = [0, 16, 32].map((offset) => load.v128(address.add(at), offset));
    const starts = vectors
      .map(
        (vector, i): I64 =>
          i8x16
            .bitmask(i8x16.gtS(vector, constant('v128', LAST_CONTINUATION)))
            .toI64()
            .shl(16 * i),
      )
      .reduce((all, some) => all.or(some));
    const left = local(length.sub(at));
    const wanted = constant('i64', 1)
      .shl(blend(left.lt(48), left, 48).toI64())
      .sub(1);
    count.set(count.add(starts.and(wanted).popcnt().toI32()));
    leaveIf(left.le(48));
    at.set(at.add(48));
  });
  return count;
}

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
