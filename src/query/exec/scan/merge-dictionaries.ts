import type { BytesVector } from '../../../core/vectors/vector.js';
import { callKernel, filled } from '../../../core/wasm/arrays.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { i8x16 } from '../../../core/wasm/simd.js';
import { block, forRange, local, repeatWhile, store, type Variable, when } from '../../../core/wasm/statements.js';
import { type I32, least, load } from '../../../core/wasm/values.js';
import { copyRoughly } from '../../../segment/encoding/text-kernels.js';

/** Reads a dictionary's entries in turn, and writes the place that each is given. */
class DictionaryCursor {
  readonly hasMore: I32;
  readonly address: I32;
  readonly length: I32;
  private readonly offsets: Variable<I32>;
  private readonly places: Variable<I32>;

  constructor(offsets: Variable<I32>, bytes: I32, count: I32, places: Variable<I32>) {
    this.offsets = offsets;
    this.places = places;
    this.hasMore = offsets.lt(local(offsets.add(count.mul(4))));
    this.address = bytes.add(load.i32(offsets));
    this.length = load.i32(offsets, 4).sub(load.i32(offsets));
  }

  advance(place: I32): void {
    store.i32(this.places, place);
    for (const each of [this.offsets, this.places]) each.set(each.add(4));
  }
}

/** Negative if the entry of `a` comes first, and zero if the two are equal. */
function compare(a: DictionaryCursor, b: DictionaryCursor): I32 {
  const [left, right, order] = [local(a.address), local(b.address), local(a.length.sub(b.length))];
  const shared = local(least(a.length, b.length));
  block((leave) =>
    forRange(0, shared, 16, (at) => {
      const equal = i8x16.bitmask(i8x16.eq(load.v128(left.add(at)), load.v128(right.add(at))));
      const first = local(at.add(equal.xor(-1).ctz()));
      when(first.lt(at.add(16)).and(first.lt(shared)), () => {
        order.set(load.u8(left.add(first)).sub(load.u8(right.add(first))));
        leave();
      });
    }),
  );
  return order;
}

const CURSOR = ['i32', 'i32', 'i32', 'i32'] as const;

const mergeEntries = new Kernel('mergeEntries', [...CURSOR, ...CURSOR, 'i32', 'i32'], 'i32', (...parameters) => {
  const [a, b] = [0, 4].map(
    (at) => new DictionaryCursor(parameters[at], parameters[at + 1], parameters[at + 2], parameters[at + 3]),
  );
  const [offsets, bytes] = parameters.slice(8);
  const [count, size, order] = [local(0), local(0), local(0)];
  const append = (cursor: DictionaryCursor): void => {
    const length = local(cursor.length);
    copyRoughly(local(bytes.add(size)), local(cursor.address), length);
    size.set(size.add(length));
  };
  store.i32(offsets, 0);
  repeatWhile(a.hasMore.or(b.hasMore), () => {
    order.set(b.hasMore.sub(a.hasMore));
    when(order.eq(0), () => order.set(compare(a, b)));
    when(
      order.leS(0),
      () => append(a),
      () => append(b),
    );
    when(order.leS(0), () => a.advance(count));
    when(order.geS(0), () => b.advance(count));
    count.set(count.add(1));
    store.i32(offsets.add(count.mul(4)), size);
  });
  return count;
});

/** The values of two sorted dictionaries, and for each of the two the place there of each of its entries. */
export function mergeDictionaries(a: BytesVector, b: BytesVector): { values: BytesVector; places: Int32Array[] } {
  const places = [a, b].map(({ length }) => new Int32Array(length));
  const offsets = new Int32Array(a.length + b.length + 1);
  const bytes = new Uint8Array(a.offsets[a.length] + b.offsets[b.length]);
  const cursors = [a, b].flatMap((each, i) => [each.offsets, each.bytes, each.length, filled(places[i])]);
  const length = callKernel(mergeEntries, ...cursors, filled(offsets), filled(bytes));
  const values = { offsets: offsets.subarray(0, length + 1), bytes: bytes.subarray(0, offsets[length]) };
  return { values: { kind: 'bytes', length, nulls: null, ...values }, places };
}
