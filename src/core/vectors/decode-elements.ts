// Kernels that find the elements of arrays, and read those that are strings (see `decodeElement`).
import { callKernel, filled } from '../wasm/arrays.js';
import type { ByteSpan } from '../wasm/byte-kernels.js';
import { LANES, laneBits } from '../wasm/byte-search.js';
import { Kernel } from '../wasm/kernel.js';
import { BYTES, INTS } from '../wasm/number-kernels.js';
import { i8x16, v128 } from '../wasm/simd.js';
import { forRange, local, loop, store, type Variable, when } from '../wasm/statements.js';
import { constant, type I32, load } from '../wasm/values.js';
import { forEachByteStretch, isNullAt, spanAt } from './byte-stretches.js';
import { END, ESCAPE_BYTE, MARK_BYTES, NULL_START, ZERO } from './encode-elements.js';
import type { BytesVector } from './vector.js';
import { type Allocate, allocateBytes } from './vector-ops.js';

export function writeElementCount({ address, length }: ByteSpan): I32 {
  const count = local(0);
  forRange(0, length, LANES, (at) => {
    const ends = i8x16.eq(load.v128(address.add(at)), constant('v128', END));
    count.set(count.add(laneBits(ends, local(length.sub(at))).popcnt()));
  });
  return count;
}

/** Copies the text of the element that starts `at`, and advances both addresses. A NULL has none. */
export function writeStringDecoding(at: Variable<I32>, to: Variable<I32>): void {
  at.set(at.add(1));
  loop((leaveIf) => {
    const block = local(load.v128(at));
    store.v128(to, block);
    const marks = [END, ESCAPE_BYTE].map((mark) => i8x16.eq(block, constant('v128', mark))).reduce(v128.or);
    const plain = local(
      i8x16
        .bitmask(marks)
        .or(1 << LANES)
        .ctz(),
    );
    for (const address of [at, to]) address.set(address.add(plain));
    when(plain.lt(LANES), () => {
      leaveIf(load.u8(at).eq(END));
      store.u8(to, load.u8(at, 1).sub(ZERO));
      to.set(to.add(1));
      at.set(at.add(2));
    });
  });
  at.set(at.add(1));
}

const countKernel = new Kernel(
  'countElements',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  null,
  (count, offsets, text, nulls, total, totals) =>
    forRange(0, count, 1, (row) => {
      when(isNullAt(nulls, row).eq(0), () => total.set(total.add(writeElementCount(spanAt(offsets, text, row)))));
      INTS.set(totals, row, total);
    }),
);

/** For each row, and for the end, how many elements come before it. A NULL row has none. */
export function countElements(arrays: BytesVector, allocate: Allocate): Int32Array {
  const before = allocate<Int32Array>(Int32Array, arrays.length + 1);
  before[0] = 0;
  forEachByteStretch(arrays, ({ start, rows: { length }, addresses }) =>
    callKernel(
      countKernel,
      length,
      ...addresses,
      before[start],
      filled(before.subarray(start + 1, start + length + 1)),
    ),
  );
  return before;
}

/** The output starts at offset `first`, which lies at `to`. Gives whether any element is NULL. */
const stringKernel = new Kernel(
  'decodeStrings',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  'i32',
  (count, offsets, text, before, first, ends, nulls, to) => {
    const origin = local(to.sub(first));
    const [item, hasNull] = [local(0), local(0)];
    forRange(0, count, 1, (row) => {
      const at = local(text.add(INTS.get(offsets, row)));
      forRange(INTS.get(before, row), INTS.get(before, row.add(1)), 1, () => {
        const isNull = local(load.u8(at).eq(NULL_START));
        writeStringDecoding(at, to);
        INTS.set(ends, item, to.sub(origin));
        BYTES.set(nulls, item, isNull);
        hasNull.set(hasNull.or(isNull));
        item.set(item.add(1));
      });
    });
    return hasNull;
  },
);

/** The elements of all the arrays, end to end. `before` is from `countElements`. */
export function decodeStrings(arrays: BytesVector, before: Int32Array, allocate: Allocate): BytesVector {
  const length = before[arrays.length];
  /** Escapes, first subscripts and NULL rows may leave some of it unused. */
  const roomFor = (start: number, end: number): number =>
    arrays.offsets[end] - arrays.offsets[start] - MARK_BYTES * (before[end] - before[start]);
  const offsets = allocate<Int32Array>(Int32Array, length + 1);
  const nulls = allocate<Uint8Array>(Uint8Array, length);
  const bytes = allocateBytes(roomFor(0, arrays.length), allocate);
  offsets[0] = 0;
  let hasNull = 0;
  forEachByteStretch(arrays, ({ start, rows, addresses: [starts, text] }) => {
    const end = start + rows.length;
    const [item, next] = [before[start], before[end]];
    const first = offsets[item];
    const output = [
      offsets.subarray(item + 1, next + 1),
      nulls.subarray(item, next),
      bytes.subarray(first, first + roomFor(start, end)),
    ].map(filled);
    hasNull |= callKernel(stringKernel, rows.length, starts, text, before.subarray(start, end + 1), first, ...output);
  });
  return { kind: 'bytes', length, nulls: hasNull ? nulls : null, offsets, bytes };
}
