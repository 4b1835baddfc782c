// The kernels of `HybridReader`.
import { Kernel } from '../../core/wasm/kernel.js';
import { byItems, byWidth, INTS, type Items } from '../../core/wasm/number-kernels.js';
import { finish, forRange, local, loop, repeatWhile, store, type Variable, when } from '../../core/wasm/statements.js';
import { constant, type I32, type I64, least, load, select, type WasmValue } from '../../core/wasm/values.js';

/** A reader's place in its bytes takes this many words, which start as zeros. */
export const PLACE_WORDS = 5;

/** What a kernel returns. */
export enum Unpacked {
  all,
  tooFew,
  unknownCode,
}

/** A longer run of packed values is cut to this many groups of eight. No page has as many rows. */
const MAX_GROUPS = 2 ** 28;

function failIf(test: I32, outcome: Unpacked): void {
  when(test, () => finish(constant('i32', outcome)));
}

/** Some values of one run, whose bytes start at `from`. */
interface RunPart {
  readonly from: Variable<I32>;
  readonly isPacked: I32;
  /** How many of the run's values come before them. */
  readonly skipped: I32;
  readonly count: I32;
}

/** Passes `count` values of `width` bits, and gives `visit` those of each run. They are known to lie within the bytes. */
function forEachRun(
  { bytes, size, place, count }: Record<'bytes' | 'size' | 'place', I32> & { readonly count: Variable<I32> },
  width: number,
  visit: (part: RunPart) => void,
): void {
  const words = Array.from({ length: PLACE_WORDS }, (_, word) => local(load.i32(place, 4 * word)));
  // Where the next run starts. Then, of the current run: where its values start, how many it has, and how many are passed.
  const [next, start, length, done, isPacked] = words;
  const endAfter = (packedValues: I32): I64 => {
    const values = select(isPacked, packedValues, 1).toI64();
    return start.toI64().add(values.mul(width).add(7).shr(3));
  };
  repeatWhile(count.ne(0), () => {
    repeatWhile(done.eq(length), () => {
      const [header, shift] = [local(0), local(0)];
      loop((leaveIf) => {
        failIf(next.ge(size), Unpacked.tooFew);
        const byte = local(load.u8(bytes.add(next)));
        header.set(header.or(byte.and(0x7f).shl(shift)));
        next.set(next.add(1));
        shift.set(shift.add(7));
        leaveIf(byte.lt(0x80));
      });
      isPacked.set(header.and(1));
      length.set(select(isPacked, least(header.shr(1), MAX_GROUPS).shl(3), header.shr(1)));
      start.set(next);
      done.set(0);
      const end = local(endAfter(length));
      next.set(select(end.lt(size.toI64()), end.toI32(), size));
    });
    const taken = local(least(length.sub(done), count));
    failIf(endAfter(done.add(taken)).gt(size.toI64()), Unpacked.tooFew);
    visit({ from: local(bytes.add(start)), isPacked, skipped: done, count: taken });
    done.set(done.add(taken));
    count.set(count.sub(taken));
  });
  for (const [word, value] of words.entries()) store.i32(place, value, 4 * word);
}

/** Takes the bytes, their size, the reader's place and a count of values. */
export const skipRuns = byWidth(
  (width) =>
    new Kernel(`skipRuns${width}`, ['i32', 'i32', 'i32', 'i32'], 'i32', (bytes, size, place, count) => {
      forEachRun({ bytes, size, place, count }, width, () => undefined);
      return constant('i32', Unpacked.all);
    }),
);

/** As `skipRuns`, and then takes an array to fill. */
export const unpackRuns = byWidth((width) => runsKernel(width, INTS, false));

/** As `unpackRuns`, and then takes a dictionary's entries and their count. It gives those, with no array of codes between. */
export const lookUpRuns = byItems((items) => byWidth((width) => runsKernel(width, items, true)));

function runsKernel(width: number, items: Items, hasEntries: boolean): Kernel {
  const name = hasEntries ? `lookUpRuns${width}_${items.name}` : `unpackRuns${width}`;
  return new Kernel(
    name,
    ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
    'i32',
    (bytes, size, place, count, out, entries, entryCount) => {
      const decoded = (bits: I64): WasmValue => {
        const code = local(bits.toI32().and(2 ** width - 1));
        if (!hasEntries) return code;
        failIf(code.ge(entryCount), Unpacked.unknownCode);
        return items.get(entries, code);
      };
      const put = (value: WasmValue): void => {
        items.set(out, constant('i32', 0), value);
        out.set(out.add(items.bytes));
      };
      forEachRun({ bytes, size, place, count }, width, ({ from, isPacked, skipped, count: taken }) => {
        const end = local(out.add(taken.mul(items.bytes)));
        const repeat = (): void => {
          const value = local(decoded(load.i64(from)));
          repeatWhile(out.lt(end), () => put(value));
        };
        const unpack = (): void => {
          // Eight values take `width` whole bytes.
          from.set(from.add(skipped.shr(3).mul(width)));
          const bit = local(skipped.and(7).mul(width));
          const oneAtATime = (more: I32): void =>
            repeatWhile(more, () => {
              put(decoded(load.i64(from.add(bit.shr(3))).shr(bit.and(7).toI64())));
              bit.set(bit.add(width));
            });
          oneAtATime(out.lt(end).and(bit.and(7).ne(0)));
          from.set(from.add(bit.shr(3)));
          bit.set(0);
          forRange(0, end.sub(out).div(8 * items.bytes), 1, () => {
            storeEight(out, items, eightFields(from, width).map(decoded));
            from.set(from.add(width));
            out.set(out.add(8 * items.bytes));
          });
          oneAtATime(out.lt(end));
        };
        when(isPacked, unpack, repeat);
      });
      return constant('i32', Unpacked.all);
    },
  );
}

// Each access to memory is checked against its bounds, so these two make as few as they can.

/** The eight fields at an address, each with other bits above it. */
function eightFields(address: I32, width: number): I64[] {
  let [word, firstBit] = [local(load.i64(address)), 0];
  return Array.from({ length: 8 }, (_, field) => {
    const bit = field * width;
    if (bit + width > firstBit + 64) [word, firstBit] = [local(load.i64(address, bit >> 3)), bit & ~7];
    return word.shr(bit - firstBit);
  });
}

function storeEight(address: I32, { bytes, isFloat }: Items, values: readonly WasmValue[]): void {
  const perWord = 8 / bytes;
  for (let first = 0; first < 8; first += perWord) {
    if (isFloat) store.f64(address, values[first] as WasmValue<'f64'>, first * bytes);
    else {
      const parts = values.slice(first, first + perWord).map((value, i) => (value as I32).toI64().shl(8 * bytes * i));
      store.i64(
        address,
        parts.reduce((word, part) => word.or(part)),
        first * bytes,
      );
    }
  }
}
