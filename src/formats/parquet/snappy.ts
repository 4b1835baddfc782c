// Snappy's raw format. The addon that writes it could also read it, but only into a new buffer for each page, which
// kernels cannot address and the garbage collector must free.

import { callKernel, filled } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { finish, forRange, local, repeatWhile, store, when } from '../../core/wasm/statements.js';
import { constant, type I32, load, select } from '../../core/wasm/values.js';

/** A stream starts with its decompressed length, in up to this many groups of seven bits. */
export const HEADER_BYTES = 5;
/** A longer literal has its length in the bytes after its tag. */
export const MAX_SHORT_LITERAL = 60;

/** Takes the tags and the output, each with its length. Copies are of whole vectors, and so run a little over. */
const expandKernel = new Kernel('expandSnappy', ['i32', 'i32', 'i32', 'i32'], 'i32', (from, length, start, size) => {
  const last = local(from.add(length));
  const end = local(start.add(size));
  const to = local(start);
  const refuseIf = (test: I32): void => when(test, () => finish(constant('i32', 0)));
  repeatWhile(from.lt(last), () => {
    const word = local(load.i64(from));
    const [tag, next] = [local(word.toI32().and(0xff)), local(word.shr(8).toI32())];
    const kind = local(tag.and(3));
    const count = local(tag.shr(2).add(1));
    const firstBytes = (bytes: I32): I32 => next.and(constant('i32', -1).shr(bytes.mul(-8)));
    // Most copies are short, so the first step is taken with no loop.
    const copyBy = (step: number, copyAt: (i: I32) => void): void => {
      copyAt(constant('i32', 0));
      forRange(step, count, step, copyAt);
    };
    const copyVectors = (source: I32): void => copyBy(16, (i) => store.v128(to.add(i), load.v128(source.add(i))));
    const literal = (): void => {
      from.set(from.add(1));
      when(count.gt(MAX_SHORT_LITERAL), () => {
        const extra = local(count.sub(MAX_SHORT_LITERAL));
        count.set(firstBytes(extra).add(1));
        from.set(from.add(extra));
        refuseIf(count.eq(0).or(from.gt(last)));
      });
      refuseIf(count.gt(last.sub(from)).or(count.gt(end.sub(to))));
      copyVectors(from);
      from.set(from.add(count));
    };
    const repeat = (): void => {
      const extra = local(kind.add(kind.eq(3)));
      const back = local(firstBytes(extra).or(select(kind.eq(1), tag.shr(5).shl(8), 0)));
      count.set(select(kind.eq(1), tag.shr(2).and(7).add(4), count));
      from.set(from.add(extra).add(1));
      refuseIf(
        back
          .sub(1)
          .ge(to.sub(start))
          .or(count.gt(end.sub(to))),
      );
      const source = local(to.sub(back));
      // A repeat may overlap itself, so no step is longer than the way back.
      const copyWords = (): void => copyBy(8, (i) => store.i64(to.add(i), load.i64(source.add(i))));
      const copyBytes = (): void => forRange(0, count, 1, (i) => store.u8(to.add(i), load.u8(source.add(i))));
      when(
        back.ge(16),
        () => copyVectors(source),
        () => when(back.ge(8), copyWords, copyBytes),
      );
    };
    when(kind.eq(0), literal, repeat);
    to.set(to.add(count));
  });
  return from.eq(last).and(to.eq(end));
});

/** Returns whether the tags were sound, and gave just enough to fill `output`. */
export function expandTags(tags: Uint8Array, output: Uint8Array): boolean {
  return callKernel(expandKernel, tags, tags.length, filled(output), output.length) === 1;
}

export function startOfTags(stream: Uint8Array): number {
  return stream.subarray(0, HEADER_BYTES).findIndex((byte) => byte < 0x80) + 1;
}

export function decompressSnappy(stream: Uint8Array, output: Uint8Array): void {
  if (!expandTags(stream.subarray(startOfTags(stream)), output))
    throw new RangeError('a page is not valid Snappy of its stated size');
}
