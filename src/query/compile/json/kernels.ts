// Kernels that read stored JSON in place, as core/json/scan.ts reads it from a string. They load many bytes at a time,
// and so read a little past either end.
import { BACKSLASH, CLOSE_BRACE, COMMA, OPEN_BRACE, OPEN_BRACKET, QUOTE } from '../../../core/json/scan.js';
import { writeEqualBytes } from '../../../core/wasm/byte-kernels.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { i8x16, v128 } from '../../../core/wasm/simd.js';
import {
  block,
  finish,
  forEachBit,
  forRange,
  local,
  loop,
  repeatWhile,
  store,
  type Variable,
  when,
} from '../../../core/wasm/statements.js';
import { constant, type I32, type I64, load, select, type V128 } from '../../../core/wasm/values.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import type { ByteSpan } from '../loops/operand.js';

/** Setting this bit makes a square bracket the brace that faces the same way. */
const AS_BRACE = 0x20;

/** `\u0041` spells one byte in six. */
const MAX_ESCAPE_GROWTH = 6;

function equalTo(bytes: V128, code: number): V128 {
  return i8x16.eq(bytes, constant('v128', code));
}

function brackets(bytes: V128, brace: number): V128 {
  return equalTo(v128.or(bytes, constant('v128', AS_BRACE)), brace);
}

function depthChange(bracket: I32): I32 {
  return select(bracket.or(AS_BRACE).eq(OPEN_BRACE), constant('i32', 1), -1);
}

/** Moves to the next byte that `marks` picks out. If there is none, it stops at `end` or a little past it. */
function seek(at: Variable<I32>, end: I32, marks: (bytes: V128) => V128): void {
  loop((leaveIf) => {
    const found = local(i8x16.bitmask(marks(local(load.v128(at)))));
    at.set(at.add(found.or(1 << 16).ctz()));
    leaveIf(found.or(at.ge(end)));
  });
}

function skipString(at: Variable<I32>, end: I32): void {
  at.set(at.add(1));
  loop((leaveIf) => {
    seek(at, end, (bytes) => v128.or(equalTo(bytes, QUOTE), equalTo(bytes, BACKSLASH)));
    leaveIf(load.u8(at).eq(QUOTE).or(at.ge(end)));
    at.set(at.add(2));
  });
  at.set(at.add(1));
}

function skipContainer(at: Variable<I32>, end: I32): void {
  const depth = local(0);
  loop((leaveIf) => {
    const code = local(load.u8(at));
    when(
      code.eq(QUOTE),
      () => skipString(at, end),
      () => {
        depth.set(depth.add(depthChange(code)));
        at.set(at.add(1));
      },
    );
    leaveIf(depth.eq(0).or(at.ge(end)));
    seek(at, end, (bytes) =>
      v128.or(equalTo(bytes, QUOTE), v128.or(brackets(bytes, OPEN_BRACE), brackets(bytes, CLOSE_BRACE))),
    );
  });
}

/** For a value inside a container. */
function skipValue(at: Variable<I32>, end: I32): void {
  const code = local(load.u8(at));
  when(
    code.eq(QUOTE),
    () => skipString(at, end),
    () =>
      when(
        code.or(AS_BRACE).eq(OPEN_BRACE),
        () => skipContainer(at, end),
        () => seek(at, end, (bytes) => v128.or(equalTo(bytes, COMMA), brackets(bytes, CLOSE_BRACE))),
      ),
  );
}

export function writeHasEscape({ address, length }: ByteSpan): I32 {
  const [at, end] = [local(address), local(address.add(length))];
  seek(at, end, (bytes) => equalTo(bytes, BACKSLASH));
  return at.lt(end);
}

function readHex(at: I32): I32 {
  const value = local(0);
  forRange(0, 4, 1, (i) => {
    const digit = local(load.u8(at.add(i)));
    // Letters have bit 6 set, and their low four bits count from 1.
    value.set(value.shl(4).add(digit.and(15)).add(digit.shr(6).mul(9)));
  });
  return value;
}

const [COLON, LETTER_U] = Buffer.from(':u');
const [HIGH_SURROGATE, LOW_SURROGATE, REPLACEMENT] = [0xd800, 0xdc00, 0xfffd];
const CONTROL_ESCAPES = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

/** Reads `\uXXXX`, and a second one if the two are a surrogate pair. */
function readCodePoint(at: Variable<I32>, end: I32): I32 {
  const point = local(readHex(at.add(2)));
  at.set(at.add(6));
  const isEscapeNext = at.lt(end).and(load.u16(at).eq(BACKSLASH | (LETTER_U << 8)));
  when(point.sub(HIGH_SURROGATE).lt(0x400).and(isEscapeNext), () => {
    const low = local(readHex(at.add(2)).sub(LOW_SURROGATE));
    when(low.lt(0x400), () => {
      point.set(point.sub(HIGH_SURROGATE).shl(10).add(low).add(0x10000));
      at.set(at.add(6));
    });
  });
  return local(select(point.sub(HIGH_SURROGATE).ge(0x800), point, REPLACEMENT));
}

function writeUtf8(point: I32, put: (byte: I32) => void): void {
  const following = local(point.ge(0x80).add(point.ge(0x800)).add(point.ge(0x10000)));
  const lead = select(following, constant('i32', 0xff80).shr(following), 0);
  put(lead.or(point.shr(following.mul(6))));
  repeatWhile(following, () => {
    following.set(following.sub(1));
    put(point.shr(following.mul(6)).and(0x3f).or(0x80));
  });
}

/** Writes what the bytes between a string's quotes stand for, and gives its length, which is no greater. */
export const unescapeJson = new Kernel('unescapeJson', ['i32', 'i32', 'i32'], 'i32', (at, length, start) => {
  const [end, to] = [local(at.add(length)), local(start)];
  const put = (byte: I32): void => {
    store.u8(to, byte);
    to.set(to.add(1));
  };
  const putEscaped = (): void => {
    const code = local(load.u8(at, 1));
    when(
      code.eq(LETTER_U),
      () => writeUtf8(readCodePoint(at, end), put),
      () => {
        for (const [letter, control] of Object.entries(CONTROL_ESCAPES))
          code.set(select(code.ne(letter.charCodeAt(0)), code, control.charCodeAt(0)));
        put(code);
        at.set(at.add(2));
      },
    );
  };
  repeatWhile(at.lt(end), () =>
    when(load.u8(at).eq(BACKSLASH), putEscaped, () => {
      put(load.u8(at));
      at.set(at.add(1));
    }),
  );
  return to.sub(start);
});

/** A name that is looked for, and room for `MAX_ESCAPE_GROWTH` times its length. */
interface Sought extends ByteSpan {
  readonly room: I32;
}

/** Calls `then` if the quoted string from `start` to `end` stands for the name. */
function whenSpells(start: I32, end: I32, name: Sought, then: () => void): void {
  const [address, length] = [local(start.add(1)), local(end.sub(start).sub(2))];
  const first = local(load.u8(address));
  const startsAlike = first.eq(load.u8(name.address)).or(first.eq(BACKSLASH)).or(length.eq(0));
  when(startsAlike.and(length.ge(name.length)).and(length.le(name.length.mul(MAX_ESCAPE_GROWTH))), () => {
    when(writeHasEscape({ address, length }), () => {
      length.set(unescapeJson.call(address, length, name.room));
      address.set(name.room);
    });
    when(writeEqualBytes({ address, length }, name), then);
  });
}

/** Packs a span's address and length in one number. 0 stands for no value, since no value is empty. */
function packed(start: I32, end: I32): I64 {
  return end.sub(start).toI64().shl(32).or(start.toI64());
}

export function unpackSpan(span: I64): ByteSpan {
  return { address: span.toI32(), length: span.shr(32).toI32() };
}

export function forEachElement(array: ByteSpan, visit: (start: I32, end: I32) => void): void {
  const [at, last] = [local(array.address.add(1)), local(array.address.add(array.length).sub(1))];
  repeatWhile(at.lt(last), () => {
    const start = local(at);
    skipValue(at, last);
    visit(start, at);
    at.set(at.add(1));
  });
}

const BY_NAME = ['i32', 'i32', 'i32', 'i32', 'i32'] as const;

/** The last arguments of `findMember` and `hasName`. */
export function nameArguments(writer: LoopWriter, name: string): [address: I32, length: I32, room: I32] {
  const bytes = Buffer.from(name);
  return [writer.array(bytes), writer.i32(bytes.length), writer.buffer(bytes.length * MAX_ESCAPE_GROWTH)];
}

/** An object is read in blocks of this many bytes, with a bit of a mask for each. */
const BLOCK_BYTES = 32;

function maskOf([low, high]: readonly V128[]): I32 {
  return i8x16.bitmask(low).or(i8x16.bitmask(high).shl(16));
}

function clearBits(bits: Variable<I32>, unwanted: I32): void {
  bits.set(bits.and(unwanted.xor(-1)));
}

/** Marks the bytes that a backslash escapes. `carry` says whether the first of the next block is one. */
function markEscaped(backslashes: Variable<I32>, escaped: Variable<I32>, carry: Variable<I32>): void {
  clearBits(backslashes, escaped);
  repeatWhile(backslashes, () => {
    const lowest = local(backslashes.and(backslashes.mul(-1)));
    escaped.set(escaped.or(lowest.shl(1)));
    carry.set(lowest.shr(BLOCK_BYTES - 1));
    clearBits(backslashes, lowest.mul(3));
  });
}

/**
 * Visits, in order, an object's brackets that are outside strings, and each colon that may end a key whose last byte is
 * `lastByte`. Masks say which bytes are inside strings, so most bytes cost no branch. It may run on past the object.
 */
function forEachLandmark(object: ByteSpan, lastByte: I32, visit: (at: I32) => void): void {
  const ending = local(i8x16.splat(lastByte));
  const [inStrings, carry] = [local(0), local(0)];
  // Once there has been an escape, a key's last byte may be spelled in any way.
  const anyEnding = local(constant('v128', 0));
  forRange(object.address, object.address.add(object.length), BLOCK_BYTES, (start) => {
    const halves = [0, 16].map((offset) => local(load.v128(start, offset)));
    const backslashes = halves.map((bytes) => local(equalTo(bytes, BACKSLASH)));
    const escaped = local(carry);
    carry.set(0);
    when(v128.anyTrue(v128.or(backslashes[0], backslashes[1])), () => {
      anyEnding.set(0xff);
      markEscaped(local(maskOf(backslashes)), escaped, carry);
    });
    const inside = local(maskOf(halves.map((bytes) => equalTo(bytes, QUOTE))));
    clearBits(inside, escaped);
    // A byte is inside a string if an odd number of quotes lie at or before it.
    for (let shift = 1; shift < BLOCK_BYTES; shift *= 2) inside.set(inside.xor(inside.shl(shift)));
    inStrings.set(inside.xor(inStrings.shrS(BLOCK_BYTES - 1)));
    const marks = halves.map((bytes, half) => {
      const endsAlike = v128.or(i8x16.eq(load.v128(start.add(16 * half - 2)), ending), anyEnding);
      const colons = v128.and(equalTo(bytes, COLON), endsAlike);
      return v128.or(colons, v128.or(brackets(bytes, OPEN_BRACE), brackets(bytes, CLOSE_BRACE)));
    });
    forEachBit(maskOf(marks).and(inStrings.xor(-1)).toI64(), (place) => visit(local(start.add(place))));
  });
}

/** The opening quote of the key before a colon. Any quote inside the key follows a backslash. */
function keyStart(colon: I32): I32 {
  const at = local(colon.sub(2));
  repeatWhile(
    load
      .u8(at)
      .ne(QUOTE)
      .or(load.u8(at.sub(1)).eq(BACKSLASH)),
    () => at.set(at.sub(1)),
  );
  return at;
}

/** The whole object is read, since of repeated keys the last counts. */
export const findMember = new Kernel('findMember', BY_NAME, 'i64', (object, size, address, length, room) => {
  const [depth, start] = [local(0), local(0)];
  // The empty key ends with its opening quote.
  const lastByte = select(length, load.u8(address.add(length).sub(1)), QUOTE);
  block((leaveIf) => {
    leaveIf(load.u8(object).ne(OPEN_BRACE));
    forEachLandmark({ address: object, length: size }, lastByte, (at) => {
      const code = local(load.u8(at));
      when(
        code.eq(COLON),
        () =>
          when(depth.eq(1), () => whenSpells(keyStart(at), at, { address, length, room }, () => start.set(at.add(1)))),
        () => {
          depth.set(depth.add(depthChange(code)));
          leaveIf(depth.eq(0));
        },
      );
    });
  });
  when(start.eq(0), () => finish(constant('i64', 0)));
  const end = local(start);
  skipValue(end, object.add(size));
  return packed(start, end);
});

export const findElement = new Kernel('findElement', ['i32', 'i32', 'i32'], 'i64', (address, length, position) => {
  when(load.u8(address).eq(OPEN_BRACKET), () => {
    when(position.ltS(0), () => forEachElement({ address, length }, () => position.set(position.add(1))));
    forEachElement({ address, length }, (start, end) => {
      when(position.eq(0), () => finish(packed(start, end)));
      position.set(position.sub(1));
    });
  });
  return constant('i64', 0);
});

/** `?`: whether an object has the name as a key, an array as a string, or a string is it. */
export const hasName = new Kernel('hasName', BY_NAME, 'i32', (json, size, address, length, room) => {
  const test = (start: I32, end: I32): void =>
    when(load.u8(start).eq(QUOTE), () =>
      whenSpells(start, end, { address, length, room }, () => finish(constant('i32', 1))),
    );
  test(json, json.add(size));
  when(load.u8(json).eq(OPEN_BRACKET), () => forEachElement({ address: json, length: size }, test));
  return findMember.call(json, size, address, length, room).ne(0);
});
