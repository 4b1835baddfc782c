// Kernels that spell strings and whole numbers as the elements of arrays (see `encodeElement`).
import { SAFE_DIGITS } from '../text/numbers.js';
import { ELEMENT_END, ELEMENT_START, ESCAPE, NO_DIGITS, NULL_ELEMENT } from '../values/array-values.js';
import { callKernel, filled } from '../wasm/arrays.js';
import { type ByteSpan, writeCopy } from '../wasm/byte-kernels.js';
import { LANES, laneBits } from '../wasm/byte-search.js';
import { Kernel } from '../wasm/kernel.js';
import { byItems, callInStretches, INTS } from '../wasm/number-kernels.js';
import { i8x16, v128 } from '../wasm/simd.js';
import { forRange, local, repeatWhile, store, type Variable, when } from '../wasm/statements.js';
import { constant, type I32, load, select } from '../wasm/values.js';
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
          const rest = local(value.abs().toI64());
          const [digits, limit] = [local(1), local(constant('i64', 10))];
          repeatWhile(rest.ge(limit), () => {
            digits.set(digits.add(1));
            limit.set(limit.mul(10));
          });
          put(to, select(isNegative, digits.mul(-1), digits).add(NO_DIGITS));
          to.set(to.add(digits));
          forRange(0, digits, 1, (place) => {
            const tens = local(rest.div(10));
            const digit = local(rest.sub(tens.mul(10)).toI32());
            store.u8(to.sub(place).sub(1), select(isNegative, constant('i32', NINE).sub(digit), digit.add(ZERO)));
            rest.set(tens);
          });
        }),
    ),
);

export function encodeIntegerElements({ length, nulls, values }: NumberVector): Elements {
  const offsets = new Int32Array(length + 1);
  const mostDigits = values instanceof Float64Array ? SAFE_DIGITS + 1 : String(2 ** 31).length;
  const mostBytes = MARK_BYTES + 1 + mostDigits;
  const bytes = allocateBytes(length * mostBytes);
  callInStretches(integerKernel(values), length, [], (start, end) => [
    values.subarray(start, end),
    nulls?.subarray(start, end) ?? null,
    offsets[start],
    filled(offsets.subarray(start + 1, end + 1)),
    filled(bytes.subarray(offsets[start], offsets[start] + (end - start) * mostBytes)),
  ]);
  return { offsets, bytes };
}
