import { Kernel } from '../../core/wasm/kernel.js';
import { byItems, byWidth, INTS, type Items } from '../../core/wasm/number-kernels.js';
import { finish, forRange, local, repeatWhile, when } from '../../core/wasm/statements.js';
import { constant, type I32, load, type WasmValue } from '../../core/wasm/values.js';

/** A run is three words: where its bytes start; how many of its values to leave out, or REPEATED; how many to give. */
export const RUN_WORDS = 3;
export const REPEATED = -1;

export const unpackRuns = byWidth((width) => runsKernel(width, INTS, false));

/** Gives each code's entry in a dictionary, with no array of codes between. */
export const lookUpRuns = byItems((items) => byWidth((width) => runsKernel(width, items, true)));

/** Takes the bytes, the runs, their count, the output, and any entries with their count. Returns 0 for a code past those. */
function runsKernel(width: number, items: Items, hasEntries: boolean): Kernel {
  const name = hasEntries ? `lookUpRuns${width}_${items.name}` : `unpackRuns${width}`;
  const size = items.bytes;
  return new Kernel(
    name,
    ['i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
    'i32',
    (bytes, runs, count, out, entries, entryCount) => {
      const put = (at: I32, value: WasmValue, index = 0): void => items.set(at, constant('i32', index), value);
      const entryOf = (code: I32): WasmValue => {
        if (!hasEntries) return code;
        const checked = local(code);
        when(checked.ge(entryCount), () => finish(constant('i32', 0)));
        return items.get(entries, checked);
      };
      forRange(runs, runs.add(count.mul(4 * RUN_WORDS)), 4 * RUN_WORDS, (run) => {
        const from = local(bytes.add(load.i32(run)));
        const skipped = local(load.i32(run, 4));
        const end = local(out.add(load.i32(run, 8).mul(size)));
        const valueAt = (bit: I32 | number, offset = 0): WasmValue =>
          entryOf(
            load
              .i64(from, offset)
              .shr(typeof bit === 'number' ? bit : bit.toI64())
              .toI32()
              .and(2 ** width - 1),
          );
        const repeat = (): void => {
          const value = local(valueAt(0));
          forRange(out, end, size, (at) => put(at, value));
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
              put(out, valueAt(bit));
              bit.set(bit.add(width));
              out.set(out.add(size));
            });
          oneAtATime(out.lt(end).and(bit.and(7).ne(0)));
          from.set(from.add(bit.shr(3)));
          bit.set(0);
          repeatWhile(end.sub(out).ge(8 * size), () => {
            for (let i = 0; i < 8; i++) put(out, valueAt((i * width) & 7, (i * width) >> 3), i);
            from.set(from.add(width));
            out.set(out.add(8 * size));
          });
          oneAtATime(out.lt(end));
        };
        when(skipped.eq(REPEATED), repeat, unpack);
      });
      return constant('i32', 1);
    },
  );
}
