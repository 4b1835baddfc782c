import { forEachByteStretch, spanAt } from '../../core/vectors/byte-stretches.js';
import type { BytesVector } from '../../core/vectors/vector.js';
import { type Allocate, allocateNew } from '../../core/vectors/vector-ops.js';
import { callKernel, filled, updated } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { INTS } from '../../core/wasm/number-kernels.js';
import { forRange, local, loop, store } from '../../core/wasm/statements.js';
import { type I32, load } from '../../core/wasm/values.js';

const LENGTH_BYTES = 4;
const PAST_THE_END = 'a value runs past the end of its page';

/** Gives what is unread of a page with the page's next piece after it. Undefined if there is no more. */
export type ReadMore = (unread: Uint8Array) => Uint8Array | undefined;

/** Passes up to `count` values that lie whole within the bytes, from and to `position`. Returns how many are left. */
const passKernel = new Kernel('passByteArrays', ['i32', 'i32', 'i32', 'i32'], 'i32', (count, bytes, size, position) => {
  const at = local(load.i32(position));
  loop((leaveIf) => {
    leaveIf(count.eq(0).or(size.sub(at).lt(LENGTH_BYTES)));
    const length = local(load.i32(bytes.add(at)));
    leaveIf(length.gt(size.sub(at).sub(LENGTH_BYTES)));
    at.set(at.add(length).add(LENGTH_BYTES));
    count.set(count.sub(1));
  });
  store.i32(position, at);
  return count;
});

/** The next value overwrites the excess. */
function copyVectors(from: I32, length: I32, to: I32): void {
  forRange(0, length, 16, (i) => store.v128(to.add(i), load.v128(from.add(i))));
}

const copyKernel = new Kernel('copyByteArrays', ['i32', 'i32', 'i32', 'i32'], null, (count, from, offsets, to) => {
  const size = local(0);
  store.i32(offsets, 0);
  forRange(1, count.add(1), 1, (row) => {
    const length = local(load.i32(from));
    copyVectors(local(from.add(LENGTH_BYTES)), length, local(to.add(size)));
    from.set(from.add(length).add(LENGTH_BYTES));
    size.set(size.add(length));
    INTS.set(offsets, row, size);
  });
});

/** Reads byte arrays that each come after their length, from a page that is whole or comes in pieces. */
export class ByteArrayReader {
  /** What is unread. Unless kernels can address it, each read copies it all. */
  private bytes: Uint8Array;
  private readonly readMore: ReadMore | undefined;

  constructor(bytes: Uint8Array, readMore?: ReadMore) {
    this.bytes = bytes;
    this.readMore = readMore;
  }

  read(count: number, allocate: Allocate = allocateNew): BytesVector {
    const stored = this.pass(count);
    const offsets = allocate<Int32Array>(Int32Array, count + 1);
    const bytes = allocate<Uint8Array>(Uint8Array, stored.length - LENGTH_BYTES * count);
    callKernel(copyKernel, count, stored, filled(offsets), filled(bytes));
    return { kind: 'bytes', length: count, nulls: null, offsets, bytes };
  }

  /** The next `count` values with their lengths, which last until more are asked for. */
  pass(count: number): Uint8Array {
    const position = new Int32Array(1);
    for (let left = count; ; ) {
      left = callKernel(passKernel, left, this.bytes, this.bytes.length, updated(position));
      if (left === 0) break;
      const longer = this.readMore?.(this.bytes);
      if (!longer) throw new RangeError(PAST_THE_END);
      this.bytes = longer;
    }
    const stored = this.bytes.subarray(0, position[0]);
    this.bytes = this.bytes.subarray(position[0]);
    return stored;
  }
}

/** The byte array that some content starts with, and the rest. Neither is copied. */
export function splitByteArray(content: Uint8Array): [first: Uint8Array, rest: Uint8Array] {
  const { length } = new ByteArrayReader(content).pass(1);
  return [content.subarray(LENGTH_BYTES, length), content.subarray(length)];
}

const writeKernel = new Kernel('writeByteArrays', ['i32', 'i32', 'i32', 'i32'], null, (count, offsets, text, to) =>
  forRange(0, count, 1, (row) => {
    const { address, length } = spanAt(offsets, text, row);
    store.i32(to, length);
    to.set(to.add(LENGTH_BYTES));
    copyVectors(address, length, to);
    to.set(to.add(length));
  }),
);

/** The values end to end, each after its length. */
export function withLengths(vector: BytesVector, allocate: Allocate): Uint8Array {
  const sizeBefore = (row: number): number => vector.offsets[row] - vector.offsets[0] + LENGTH_BYTES * row;
  const out = allocate<Uint8Array>(Uint8Array, sizeBefore(vector.length));
  forEachByteStretch(vector, ({ start, rows: { length }, addresses: [offsets, text] }) =>
    callKernel(writeKernel, length, offsets, text, filled(out.subarray(sizeBefore(start), sizeBefore(start + length)))),
  );
  return out;
}
