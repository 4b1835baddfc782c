// Kernels that spell strings and numbers as the elements of arrays (see `encodeElement`).
import { SAFE_DIGITS } from '../text/numbers.js';
import { ELEMENT_END, ELEMENT_START, ESCAPE, FLOAT_DIGITS, NO_DIGITS, NULL_ELEMENT } from '../values/array-values.js';
import { callKernel, filled } from '../wasm/arrays.js';
import { type ByteSpan, eachByte, writeCopy } from '../wasm/byte-kernels.js';
import { LANES, laneBits } from '../wasm/byte-search.js';
import { Kernel } from '../wasm/kernel.js';
import { byItems, callInStretches, INTS } from '../wasm/number-kernels.js';
import { i8x16, i64x2, swapBytes, v128 } from '../wasm/simd.js';
import { forRange, local, store, type Variable, when } from '../wasm/statements.js';
import { constant, type I32, type I64, int64, load, select } from '../wasm/values.js';
import { forEachByteStretch, isNullAt, spanAt } from './byte-stretches.js';
import type { BytesVector, NumberVector } from './vector.js';
import { checkVectorBytes } from './vector.js';
import { withCapacity } from './vector-builder.js';
import { allocateBytes } from './vector-ops.js';

export const [START, END, NULL_START, ESCAPE_BYTE, ZERO, NINE] = [
  ELEMENT_START,
  ELEMENT_END,
  NULL_ELEMENT,
  ESCAPE,
  '0',
  '9',
].map((text) => text.charCodeAt(0));

/** The marks around an element. */
export const MARK_BYTES = 2;

export type Elements = Pick<BytesVector, 'offsets' | 'bytes'>;

/** A kernel's parameters for its output, which starts at offset `first`. That lies at `to`. */
interface Output {
  readonly first: I32;
  readonly ends: I32;
  readonly to: Variable<I32>;
}

function put(to: Variable<I32>, byte: I32 | number): void {
  store.u8(to, byte);
  to.set(to.add(1));
}

/** Writes each element's marks and the offset at which it ends. `writeBody` advances `to`. */
function writeElements(count: I32, nulls: I32, { first, ends, to }: Output, writeBody: (item: I32) => void): void {
  const origin = local(to.sub(first));
  forRange(0, count, 1, (item) => {
    when(
      isNullAt(nulls, item),
      () => put(to, NULL_START),
      () => {
        put(to, START);
        writeBody(item);
      },
    );
    put(to, END);
    INTS.set(ends, item, to.sub(origin));
  });
}

/** How many of some text's bytes need an escape. */
export const countEscapes = new Kernel('countEscapes', ['i32', 'i32'], 'i32', (text, length) => {
  const escapes = local(0);
  forRange(0, length, LANES, (at) => {
    const bytes = local(load.v128(text.add(at)));
    const isMark = v128.andNot(i8x16.gtS(constant('v128', ESCAPE_BYTE + 1), bytes), bytes);
    escapes.set(escapes.add(laneBits(isMark, local(length.sub(at))).popcnt()));
  });
  return escapes;
});

/** Advances `to`. `escapes` may be 0 only if the value needs none. */
function writeStringBody(value: ByteSpan, escapes: I32, to: Variable<I32>): void {
  const copy = (): void => {
    writeCopy(value, to);
    to.set(to.add(value.length));
  };
  const copyEscaped = (): void =>
    forRange(0, value.length, 1, (at) => {
      const byte = local(load.u8(value.address.add(at)));
      when(byte.le(ESCAPE_BYTE), () => {
        put(to, ESCAPE_BYTE);
        byte.set(byte.add(ZERO));
      });
      put(to, byte);
    });
  when(escapes, copyEscaped, copy);
}

/** As `writeStringBody`, between its marks. */
export function writeStringElement(value: ByteSpan, escapes: I32, to: Variable<I32>): void {
  put(to, START);
  writeStringBody(value, escapes, to);
  put(to, END);
}

const stringKernel = new Kernel(
  'encodeStrings',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  null,
  (count, offsets, text, nulls, escapes, first, ends, to) =>
    writeElements(count, nulls, { first, ends, to }, (item) =>
      writeStringBody(spanAt(offsets, text, item), escapes, to),
    ),
);

export function encodeStrings(strings: BytesVector): Elements {
  const { length } = strings;
  const offsets = new Int32Array(length + 1);
  const plainSize = strings.offsets[length] - strings.offsets[0] + MARK_BYTES * length;
  let allEscapes = 0;
  let bytes = allocateBytes(plainSize);
  forEachByteStretch(strings, ({ start, rows, addresses }) => {
    const count = rows.length;
    const first = offsets[start];
    const textBytes = rows.offsets[count] - rows.offsets[0];
    const escapes = callKernel(countEscapes, addresses[1] + rows.offsets[0], textBytes);
    allEscapes += escapes;
    checkVectorBytes(plainSize + allEscapes);
    bytes = withCapacity(bytes, plainSize + allEscapes);
    const size = textBytes + escapes + MARK_BYTES * count;
    const output = [offsets.subarray(start + 1, start + count + 1), bytes.subarray(first, first + size)].map(filled);
    callKernel(stringKernel, count, ...addresses, escapes, first, ...output);
  });
  return { offsets, bytes };
}

/** The digits of a number below 10^8, one to a byte, the highest place first. Each step halves every part at once. */
export function eightDigits(value: I64): I64 {
  const parts = local(value);
  // Multiplying by `factor` and shifting divides by `divisor`, exactly for parts of this size.
  const halve = (divisor: number, factor: number, shift: number, mask: bigint, bits: number): void => {
    const highs = local(parts.mul(factor).shr(shift).and(int64(mask)));
    parts.set(highs.or(parts.sub(highs.mul(divisor)).shl(bits)));
  };
  halve(10_000, 109_951_163, 40, 0x3fffn, 32);
  halve(100, 10_486, 20, 0x7f_0000_007fn, 16);
  halve(10, 103, 10, 0x000f_000f_000f_000fn, 8);
  return parts;
}

/** Writes eight bytes at a time, and so a little past its last element. */
const integerKernel = byItems(
  (items) =>
    new Kernel(
      `encodeIntegers_${items.name}`,
      ['i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
      null,
      (count, values, nulls, first, ends, to) =>
        writeElements(count, nulls, { first, ends, to }, (item) => {
          const value = local(items.getFloat(values, item));
          const isNegative = local(value.lt(0));
          const magnitude = local(value.abs().toI64());
          // A negative number's digits are each taken from nine.
          const spelled = (digits: I64): I64 =>
            select(isNegative, eachByte(NINE).sub(digits), digits.add(eachByte(ZERO)));
          const putLeading = (part: I64, later: number): void => {
            const digits = local(eightDigits(part));
            const zeroBits = local(
              digits
                .or(int64(1n << 56n))
                .ctz()
                .and(-8),
            );
            const count = local(constant('i32', 8).sub(zeroBits.toI32().shr(3)));
            put(to, select(isNegative, count.add(later).mul(-1), count.add(later)).add(NO_DIGITS));
            store.i64(to, spelled(digits).shr(zeroBits));
            to.set(to.add(count));
          };
          const putBoth = (): void => {
            putLeading(local(magnitude.div(1e8)), 8);
            store.i64(to, spelled(local(eightDigits(local(magnitude.rem(1e8))))));
            to.set(to.add(8));
          };
          when(magnitude.lt(1e8), () => putLeading(magnitude, 0), putBoth);
        }),
    ),
);

/** See `encodeFloat`. */
const floatKernel = byItems(
  (items) =>
    new Kernel(
      `encodeFloats_${items.name}`,
      ['i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
      null,
      (count, values, nulls, first, ends, to) => {
        const [early, late] = ['01234567', '89abcdef'].map((text) => int64(Buffer.from(text).readBigInt64LE()));
        const digits = local(i64x2.of(early, late));
        const interleaved = Array.from({ length: LANES }, (_, lane) => (lane >> 1) + LANES * (lane & 1));
        writeElements(count, nulls, { first, ends, to }, (item) => {
          const value = local(items.getFloat(values, item).add(0));
          const flipped = value.bits().xor(
            value
              .bits()
              .shrS(63)
              .or(int64(1n << 63n)),
          );
          const bytes = local(i64x2.splat(swapBytes(select(value.eq(value), flipped, -1))));
          const halves = i8x16.shuffle(i8x16.shrU(bytes, 4), v128.and(bytes, constant('v128', 0x0f)), interleaved);
          store.v128(to, i8x16.swizzle(digits, halves));
          to.set(to.add(FLOAT_DIGITS));
        });
      },
    ),
);

export function encodeFloatElements(numbers: NumberVector): Elements {
  return encodeNumbers(numbers, floatKernel(numbers.values), FLOAT_DIGITS);
}

export function encodeIntegerElements(numbers: NumberVector): Elements {
  const mostDigits = numbers.values instanceof Float64Array ? SAFE_DIGITS + 1 : String(2 ** 31).length;
  return encodeNumbers(numbers, integerKernel(numbers.values), 1 + mostDigits);
}

function encodeNumbers({ length, nulls, values }: NumberVector, kernel: Kernel, longestBody: number): Elements {
  const offsets = new Int32Array(length + 1);
  const mostBytes = MARK_BYTES + longestBody;
  const bytes = allocateBytes(length * mostBytes);
  callInStretches(kernel, length, [], (start, end) => [
    values.subarray(start, end),
    nulls?.subarray(start, end) ?? null,
    offsets[start],
    filled(offsets.subarray(start + 1, end + 1)),
    filled(bytes.subarray(offsets[start], offsets[start] + (end - start) * mostBytes)),
  ]);
  return { offsets, bytes };
}
