import { Kernel } from '../../core/wasm/kernel.js';
import { forRange, local, repeatWhile, store, when } from '../../core/wasm/statements.js';
import { type I32, load } from '../../core/wasm/values.js';

/** A run is three words: where its bytes start; how many of its values to leave out, or REPEATED; how many to give. */
export const RUN_WORDS = 3;
export const REPEATED = -1;

const kernels: Kernel[] = [];

/** Takes the bytes, the runs, their count and the output. Each width has its own, so that shifts are constants. */
export function unpackRuns(width: number): Kernel {
  kernels[width] ??= new Kernel(`unpackRuns${width}`, ['i32', 'i32', 'i32', 'i32'], null, (bytes, runs, count, out) =>
    forRange(runs, runs.add(count.mul(4 * RUN_WORDS)), 4 * RUN_WORDS, (run) => {
      const from = local(bytes.add(load.i32(run)));
      const skipped = local(load.i32(run, 4));
      const end = local(out.add(load.i32(run, 8).shl(2)));
      const valueAt = (bit: I32 | number, offset = 0): I32 =>
        load
          .i64(from, offset)
          .shr(typeof bit === 'number' ? bit : bit.toI64())
          .toI32()
          .and(2 ** width - 1);
      const repeat = (): void => {
        const value = local(valueAt(0));
        forRange(out, end, 4, (at) => store.i32(at, value));
        out.set(end);
      };
      const unpack = (): void => {
        // Eight values take `width` whole bytes.
        from.set(from.add(skipped.shr(3).mul(width)));
        const bit = local(skipped.and(7).mul(width));
        const oneAtATime = (more: I32): void =>
          repeatWhile(more, () => {
            from.set(from.add(bit.shr(3)));
            bit.set(bit.and(7));
            store.i32(out, valueAt(bit));
            bit.set(bit.add(width));
            out.set(out.add(4));
          });
        oneAtATime(out.lt(end).and(bit.and(7).ne(0)));
        from.set(from.add(bit.shr(3)));
        bit.set(0);
        repeatWhile(end.sub(out).ge(32), () => {
          for (let i = 0; i < 8; i++) store.i32(out, valueAt((i * width) & 7, (i * width) >> 3), 4 * i);
          from.set(from.add(width));
          out.set(out.add(32));
        });
        oneAtATime(out.lt(end));
      };
      when(skipped.eq(REPEATED), repeat, unpack);
    }),
  );
  return kernels[width];
}
