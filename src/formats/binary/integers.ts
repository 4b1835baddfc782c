// Arrow and Parquet both hold integers as little-endian two's complement, of one or more 32-bit words.
import { bytesOf, dataViewOf } from '../../core/bytes.js';
import { BIGINT } from '../../core/values/types.js';
import type { Exact } from '../../core/values/values.js';
import { multiplyExact } from '../../core/values/values.js';
import { readWideIntoWords, WIDE_INT64_BYTES, WIDE_ZERO, writeWideFromWords } from '../../core/values/wide-integers.js';
import { isNullAt } from '../../core/vectors/byte-stretches.js';
import { type BytesVector, type NumberArray, type Vector, valueAt } from '../../core/vectors/vector.js';
import { VectorBuilder } from '../../core/vectors/vector-builder.js';
import { type Allocate, allocateNew, copyNumbers, plainBytes } from '../../core/vectors/vector-ops.js';
import { filled } from '../../core/wasm/arrays.js';
import { writeInt64 } from '../../core/wasm/byte-kernels.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { BYTES, byItems, byWidth, callInStretches, INTS } from '../../core/wasm/number-kernels.js';
import { finish, forRange, local, store, when } from '../../core/wasm/statements.js';
import { constant, type F64, type I32, int64, load } from '../../core/wasm/values.js';

const WORD = 2 ** 32;

/** `length` items of a typed array at the start of `bytes`, copied only if they are not aligned. */
export function arrayOver<A>(
  type: { new (buffer: ArrayBufferLike, offset: number, length: number): A; readonly BYTES_PER_ELEMENT: number },
  bytes: ArrayBufferView,
  length: number,
): A {
  const size = length * type.BYTES_PER_ELEMENT;
  if (size > bytes.byteLength) throw new RangeError('a buffer is shorter than its values');
  if (bytes.byteOffset % type.BYTES_PER_ELEMENT === 0) return new type(bytes.buffer, bytes.byteOffset, length);
  return new type(bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + size), 0, length);
}

/** The narrowest vector for signed integers of `width` words each, which must be two or more. */
export function integersFromWords(
  words: Int32Array,
  width: number,
  nulls: Uint8Array | null,
  allocate = allocateNew,
): Vector {
  const length = words.length / width;
  const values =
    narrowed(words, width, nulls, allocate<Int32Array>(Int32Array, length)) ??
    narrowed(words, width, nulls, allocate<Float64Array>(Float64Array, length));
  if (values) return { kind: 'number', length, nulls, values };
  const offsets = new Int32Array(length + 1);
  const bytes = new Uint8Array(length * (4 * width + 1));
  writeWideIntegers(words, width, nulls, offsets, bytes);
  return { kind: 'bytes', length, nulls, offsets, bytes };
}

/** Writes 64-bit integers from offset `at` on, which lies at `to`, and the offset at which each ends. */
const wideKernel = new Kernel(
  'writeWideIntegers',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  null,
  (count, from, nulls, at, ends, to) => {
    to.set(to.sub(at));
    forRange(0, count, 1, (row) => {
      when(isNullAt(nulls, row).eq(0), () =>
        at.set(at.add(writeInt64.call(load.i64(from.add(row.shl(3))), to.add(at)))),
      );
      INTS.set(ends, row, at);
    });
  },
);

function writeWideIntegers(
  words: Int32Array,
  width: number,
  nulls: Uint8Array | null,
  offsets: Int32Array,
  bytes: Uint8Array,
): void {
  if (width === 2) {
    callInStretches(wideKernel, offsets.length - 1, [], (start, end) => [
      words.subarray(2 * start, 2 * end),
      nulls?.subarray(start, end) ?? null,
      offsets[start],
      filled(offsets.subarray(start + 1, end + 1)),
      filled(bytes.subarray(offsets[start], offsets[start] + WIDE_INT64_BYTES * (end - start))),
    ]);
    return;
  }
  for (let row = 0, at = 0; row + 1 < offsets.length; offsets[++row] = at) {
    if (nulls !== null && nulls[row] !== 0) continue;
    at = writeWideFromWords(words, row * width, width, bytes, at);
  }
}

/** Returns 1 at the first integer that an item cannot hold exactly. A NULL row gives 0. */
const narrowKernel = byItems(
  (items) =>
    new Kernel(`narrow_${items.name}`, ['i32', 'i32', 'i32', 'i32', 'i32'], 'i32', (count, size, from, nulls, to) => {
      const [least, most] = items.isFloat
        ? [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER]
        : [-(2 ** 31), 2 ** 31 - 1];
      const giveUpIf = (test: I32): void => when(test, () => finish(constant('i32', 1)));
      forRange(0, count, 1, (row) => {
        const isNull = local(0);
        when(nulls, () => isNull.set(BYTES.get(nulls, row)));
        const narrow = (): void => {
          const value = local(load.i64(from));
          giveUpIf(value.ltS(int64(BigInt(least))).or(value.gtS(int64(BigInt(most)))));
          forRange(8, size, 4, (at) => giveUpIf(load.i32(from.add(at)).ne(value.shrS(63).toI32())));
          items.set(to, row, items.isFloat ? value.toF64() : value.toI32());
        };
        when(isNull, () => items.set(to, row, 0), narrow);
        from.set(from.add(size));
      });
      return constant('i32', 0);
    }),
);

/** Fills `values` and returns it, if all the integers fit. */
function narrowed<A extends NumberArray>(
  words: Int32Array,
  width: number,
  nulls: Uint8Array | null,
  values: A,
): A | undefined {
  const tooWide = callInStretches(narrowKernel(values), values.length, [4 * width], (start, end) => [
    words.subarray(start * width, end * width),
    nulls?.subarray(start, end) ?? null,
    filled(values.subarray(start, end)),
  ]);
  return tooWide ? undefined : values;
}

/** For unsigned integers of one or two words. */
export function unsignedFromWords(words: Int32Array, width: number, nulls: Uint8Array | null): Vector {
  const signed = new Int32Array((words.length / width) * (width + 1));
  for (let i = 0; i < words.length; i++) signed[i + Math.floor(i / width)] = words[i];
  return integersFromWords(signed, width + 1, nulls);
}

/** Each width has its own kernel, so that a value's words are written with no loop. */
const spreadKernel = byItems((items) =>
  byWidth(
    (width) =>
      new Kernel(`spread${width}_${items.name}`, ['i32', 'i32', 'i32'], null, (count, values, to) =>
        forRange(0, count, 1, (row) => {
          const item = items.get(values, row);
          const value = local(items.isFloat ? (item as F64).toI64() : (item as I32).toI64S());
          for (let word = 0; word < width; word += 2) store.i64(to, word === 0 ? value : value.shrS(63), 4 * word);
          to.set(to.add(4 * width));
        }),
      ),
  ),
);

function spreadNumbers(values: NumberArray, length: number, words: Int32Array, width: number): void {
  callInStretches(spreadKernel(values)(width), length, [], (start, end) => [
    values.subarray(start, end),
    filled(words.subarray(start * width, end * width)),
  ]);
}

function spreadWideIntegers({ bytes, offsets, nulls, length }: BytesVector, words: Int32Array, width: number): void {
  const view = dataViewOf(bytes);
  for (let row = 0, at = 0; row < length; row++, at += width) {
    const start = offsets[row];
    const end = offsets[row + 1];
    if (nulls !== null && nulls[row] !== 0) for (let i = 0; i < width; i++) words[at + i] = 0;
    else if (width !== 2 || end - start < 8) readWideIntoWords(bytes, start, end, words, at, width);
    else {
      // Seven or eight digits, as nearly every 64-bit id has, are read as two words. With seven, the header is masked.
      const sign = (view.getUint8(start) - WIDE_ZERO) >> 31;
      const digits = view.getInt32(end - 8);
      const high = end - start === 8 ? (digits & 0xff_ffff) | (sign << 24) : digits;
      const low = (view.getInt32(end - 4) - sign) | 0;
      words[at] = low;
      words[at + 1] = low === 0 ? high - sign : high;
    }
  }
}

/** An exact vector as integers of `width` words each: one, or an even number. */
export function wordsFromIntegers(vector: Vector, width: number, allocate = allocateNew): Int32Array {
  const { length } = vector;
  const words = allocate<Int32Array>(Int32Array, length * width);
  if (vector.kind !== 'number') spreadWideIntegers(plainBytes(vector), words, width);
  else if (width === 1) copyNumbers(vector.values, length, words);
  else spreadNumbers(vector.values, length, words, width);
  return words;
}

/** An exact vector as big-endian integers of `size` bytes, a multiple of 8. */
export function bigEndianIntegers(vector: Vector, size: number, allocate: Allocate): Uint8Array {
  const bytes = bytesOf(wordsFromIntegers(vector, size / 4, allocate));
  const view = dataViewOf(bytes);
  for (let at = 0; at < bytes.length; at += size) {
    for (let low = at, high = at + size - 4; low < high; low += 4, high -= 4) {
      const word = view.getInt32(low, true);
      view.setInt32(low, view.getInt32(high, true));
      view.setInt32(high, word);
    }
  }
  return bytes;
}

/** How many of a time unit make a second. */
export type TicksPerSecond = 1 | 1e3 | 1e6 | 1e9;

export const TICKS_BY_ARROW_UNIT: readonly TicksPerSecond[] = [1, 1e3, 1e6, 1e9];

/** Nanoseconds are cut to the microsecond before them. */
export function microsFromWords(
  words: Int32Array,
  ticks: TicksPerSecond,
  nulls: Uint8Array | null,
  allocate = allocateNew,
): Vector {
  if (ticks === 1e9) return integersFromWords(divideWords(words, 1000), 2, nulls, allocate);
  const vector = integersFromWords(words, 2, nulls, allocate);
  return ticks === 1e6 ? vector : mapIntegers(vector, (value) => multiplyExact(value, 1e6 / ticks));
}

/** Divides 64-bit integers, rounding down. The divisor is small enough to keep each step exact. */
function divideWords(words: Int32Array, divisor: number): Int32Array {
  const quotients = new Int32Array(words.length);
  for (let at = 0; at < words.length; at += 2) {
    const high = Math.floor(words[at + 1] / divisor);
    quotients[at] = Math.floor(((words[at + 1] - high * divisor) * WORD + (words[at] >>> 0)) / divisor);
    quotients[at + 1] = high;
  }
  return quotients;
}

export function mapIntegers(vector: Vector, change: (value: Exact) => Exact): Vector {
  const builder = new VectorBuilder(BIGINT, vector.length);
  for (let row = 0; row < vector.length; row++) {
    const value = valueAt(vector, row, BIGINT) as Exact | null;
    builder.push(value === null ? null : change(value));
  }
  return builder.finish();
}
