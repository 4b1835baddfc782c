// Kernels that turn stored numbers into arrays: of i32, whose arithmetic wraps just as narrower arrays do, or of f64.

import { Kernel } from '../../core/wasm/kernel.js';
import { f64x2, i8x16, i16x8, i32x4 } from '../../core/wasm/simd.js';
import { forRange, local, loop, repeatWhile, store, type Variable, when } from '../../core/wasm/statements.js';
import { constant, type F64, type I32, type I64, load, select, type V128 } from '../../core/wasm/values.js';
import { PAYLOAD_BYTES } from '../files/sealed-format.js';
import { fetch, find, PoolWindow, want } from '../pool/kernels.js';
import { asDoubles, fieldAt, fieldMask, fieldReader, type LaneBits, runningSums } from './lanes.js';
import { ANCHOR_ROWS } from './layout.js';

/** How kernels hold and compute one kind of number. */
interface LaneArithmetic<N extends I32 | F64> {
  readonly name: string;
  readonly bytes: number;
  load(address: I32): N;
  store(address: I32, value: N): void;
  splat(value: N): V128;
  fromI64(value: I64): N;
  fromCode(code: I32): N;
  add(a: N, b: N): N;
  mul(a: N, b: N): N;
  /** `base + step * code` for four codes. */
  scale(codes: V128, base: V128, step: V128): V128[];
  accumulate(count: I32, out: I32): void;
}

const INT_ARITHMETIC: LaneArithmetic<I32> = {
  name: 'Ints',
  bytes: 4,
  load: load.i32,
  store: store.i32,
  splat: i32x4.splat,
  fromI64: (value) => value.toI32(),
  fromCode: (code) => code,
  add: (a, b) => a.add(b),
  mul: (a, b) => a.mul(b),
  scale: (codes, base, step) => [i32x4.add(i32x4.mul(codes, step), base)],
  accumulate(count, out) {
    const sumsOf = runningSums();
    forRange(out, out.add(count.mul(4)), 32, (at) => {
      for (const part of [0, 16]) store.v128(at, sumsOf(load.v128(at, part)), part);
    });
  },
};

const DOUBLE_ARITHMETIC: LaneArithmetic<F64> = {
  name: 'Doubles',
  bytes: 8,
  load: load.f64,
  store: store.f64,
  splat: f64x2.splat,
  fromI64: (value) => value.toF64(),
  fromCode: (code) => code.toF64(),
  add: (a, b) => a.add(b),
  mul: (a, b) => a.mul(b),
  scale: (codes, base, step) => asDoubles(codes).map((pair) => f64x2.add(f64x2.mul(pair, step), base)),
  accumulate(count, out) {
    const total = local(constant('f64', 0));
    forRange(out, out.add(count.mul(8)), 8, (at) => {
      total.set(total.add(load.f64(at)));
      store.f64(at, total);
    });
  },
};

/** A width, a base and a step, after the address or content offset of the fields. */
export const PACKED = ['i32', 'i32', 'f64', 'f64'] as const;
/** The address of some i32 row numbers, how many there are, and what to take from each. */
export const ROWS = ['i32', 'i32', 'i32'] as const;

/** The kernels for one kind of number. The last parameter of each is the address of its results. */
export type NumberKind = Readonly<
  Record<'unpack' | 'unpackSingly' | 'gather' | 'accumulate' | 'addDeltas' | 'expandRuns' | 'lookUp', Kernel>
> & {
  readonly bytes: number;
};

function kernelsFor<N extends I32 | F64>(number: LaneArithmetic<N>): NumberKind {
  const { name, bytes } = number;
  const hold = (value: N): N & { set(value: N): void } => local(value as I32) as never;
  const whole = (value: F64): N => hold(number.fromI64(value.toI64()));
  const forEachResult = (out: I32, count: I32, write: (to: I32) => void): void =>
    forRange(out, out.add(count.mul(bytes)), bytes, write);
  const nextOf = (list: I32 & { set(value: I32): void }, origin: I32): I32 => {
    const item = local(load.i32(list).sub(origin));
    list.set(list.add(4));
    return item;
  };
  const fieldValues = (width: I32, base: F64, step: F64): ((fields: I32, bit: I32) => N) => {
    const [mask, first, factor] = [fieldMask(width), whole(base), whole(step)];
    return (fields, bit) => number.add(first, number.mul(number.fromCode(fieldAt(fields, bit).and(mask)), factor));
  };
  return {
    bytes,

    /** For a width that `fitsLanes`. Writes up to 15 values too many. */
    unpack: new Kernel(`unpack${name}`, [...PACKED, 'i32', 'i32'], null, (at, width, base, step, count, out) => {
      const read = fieldReader(32, width);
      const [bases, steps] = [base, step].map((each) => local(number.splat(whole(each))));
      const unused = local(constant('i32', 32).sub(width));
      forRange(out, out.add(count.mul(bytes)), 16 * bytes, (to) => {
        const vectors = read(at).flatMap((fields) => number.scale(local(i32x4.shrU(fields, unused)), bases, steps));
        for (const [i, vector] of vectors.entries()) store.v128(to, vector, 16 * i);
        at.set(at.add(width.mul(2)));
      });
    }),

    /** For any other width. */
    unpackSingly: new Kernel(
      `unpack${name}Singly`,
      [...PACKED, 'i32', 'i32'],
      null,
      (at, width, base, step, count, out) => {
        const [valueAt, bit] = [fieldValues(width, base, step), local(0)];
        forEachResult(out, count, (to) => {
          number.store(to, valueAt(at, bit));
          bit.set(bit.add(width));
        });
      },
    ),

    /**
     * Reads the fields of some rows. With `waits`, missing blocks are read from the file. Without it, they are only
     * added to the pool's wanted list, and a result of 1 says that the output is not valid.
     */
    gather: new Kernel(
      `gather${name}`,
      [...PACKED, ...ROWS, 'i32', 'i32'],
      'i32',
      (offset, width, base, step, rows, count, origin, waits, out) => {
        const [window, valueAt, missed] = [new PoolWindow(), fieldValues(width, base, step), local(0)];
        const end = local(rows.add(count.mul(4)));
        const bitOfRow = load.i32(rows).sub(origin).mul(width);
        const advance = (): void => {
          rows.set(rows.add(4));
          out.set(out.add(bytes));
        };
        repeatWhile(rows.lt(end), () => {
          const bit = local(bitOfRow);
          const [start, length] = [local(offset.add(bit.shr(3))), local(bit.and(7).add(width).add(7).shr(3))];
          const address = local(0);
          when(
            waits,
            () => address.set(fetch.call(start, length, length)),
            () => address.set(find.call(start, length)),
          );
          // The rows in one run get a loop with no call in it, which is short enough for their cache misses to overlap.
          const readRun = (): void => {
            window.moveTo(start, address);
            const fields = local(offset.add(window.shift));
            const firstBit = local(select(window.start.gt(offset), window.start.sub(offset).mul(8), 0));
            const span = local(window.end.sub(offset).mul(8).sub(width).sub(firstBit));
            loop((leaveIf) => {
              number.store(out, valueAt(fields, bit));
              advance();
              leaveIf(rows.eq(end));
              bit.set(bitOfRow);
              leaveIf(bit.sub(firstBit).gt(span));
            });
          };
          when(address, readRun, () => {
            want.call(start, length);
            missed.set(1);
            // The rows that end in the same block need no search of their own.
            const blockEnd = start
              .add(length)
              .add(PAYLOAD_BYTES - 1)
              .div(PAYLOAD_BYTES)
              .mul(PAYLOAD_BYTES);
            const span = local(blockEnd.sub(offset).mul(8).sub(width).sub(bit));
            loop((leaveIf) => {
              advance();
              leaveIf(rows.eq(end));
              leaveIf(bitOfRow.sub(bit).gt(span));
            });
          });
        });
        return missed;
      },
    ),

    /** Replaces each value by the sum of all up to it. */
    accumulate: new Kernel(`accumulate${name}`, ['i32', 'i32'], null, number.accumulate),

    /** Each result starts as its row's anchor, and gains the packed deltas from there to the row. */
    addDeltas: new Kernel(
      `addDeltas${name}`,
      [...PACKED, ...ROWS, 'i32'],
      null,
      (offset, width, base, step, rows, count, origin, out) => {
        const [window, mask] = [new PoolWindow(), fieldMask(width)];
        forEachResult(out, count, (to) => {
          const row = nextOf(rows, origin);
          const steps = local(row.and(ANCHOR_ROWS - 1));
          const codes = local(constant('i64', 0));
          when(steps.mul(width), () => {
            const end = local(steps.add(1).mul(width));
            const fields = local(
              window.at(local(offset.add(row.sub(steps).mul(width).shr(3))), local(end.add(7).shr(3))),
            );
            const bit = local(width);
            repeatWhile(bit.lt(end), () => {
              codes.set(codes.add(fieldAt(fields, bit).and(mask).toI64()));
              bit.set(bit.add(width));
            });
          });
          const change = steps.toI64().mul(base.toI64()).add(codes.mul(step.toI64()));
          number.store(to, number.add(number.load(to), number.fromI64(change)));
        });
      },
    ),

    /** Writes up to 32 bytes too many. */
    expandRuns: new Kernel(`expandRuns${name}`, ['i32', 'i32', 'i32', 'i32'], null, (values, ends, count, out) => {
      const at = local(out);
      forEachResult(values, count, (value) => {
        const vector = local(number.splat(number.load(value)));
        const end = local(out.add(nextOf(ends, constant('i32', 0)).mul(bytes)));
        loop((leaveIf) => {
          for (const part of [0, 16]) store.v128(at, vector, part);
          at.set(at.add(32));
          leaveIf(at.ge(end));
        });
        at.set(end);
      });
    }),

    lookUp: new Kernel(`lookUp${name}`, ['i32', ...ROWS, 'i32'], null, (values, rows, count, origin, out) => {
      forEachResult(out, count, (to) => number.store(to, number.load(values.add(nextOf(rows, origin).mul(bytes)))));
    }),
  };
}

export const INT_DECODERS = kernelsFor(INT_ARITHMETIC);
export const DOUBLE_DECODERS = kernelsFor(DOUBLE_ARITHMETIC);

/** For each row, the first of `runs` packed ends that is greater. */
export const locateRuns = new Kernel(
  'findRuns',
  ['i32', 'i32', 'i32', ...ROWS, 'i32'],
  null,
  (ends, width, runs, rows, count, origin, out) => {
    const mask = fieldMask(width);
    forRange(0, count.mul(4), 4, (at) => {
      const [row, run, left] = [local(load.i32(rows.add(at)).sub(origin)), local(0), local(runs)];
      repeatWhile(left.gt(1), () => {
        const half = local(left.shr(1));
        const isPast = fieldAt(ends, local(run.add(half).sub(1).mul(width)))
          .and(mask)
          .le(row);
        run.set(select(isPast, run.add(half), run));
        left.set(left.sub(half));
      });
      store.i32(out.add(at), run);
    });
  },
);

export const divide = new Kernel('divide', ['f64', 'i32', 'i32'], null, (divisor, count, out) => {
  const divisors = local(f64x2.splat(divisor));
  forRange(out, out.add(count.mul(8)), 16, (at) => store.v128(at, f64x2.div(load.v128(at), divisors)));
});

/** Makes doubles of two arrays of i32: as the halves of their bits, or else of whole numbers. */
export const joinHalves = new Kernel(
  'joinHalves',
  ['i32', 'i32', 'i32', 'i32', 'i32'],
  null,
  (high, low, areBits, count, out) => {
    forRange(0, count.mul(4), 4, (at) => {
      const joined = local(
        load
          .i32(high.add(at))
          .toI64()
          .shl(32)
          .or(load.i32(low.add(at)).toI64()),
      );
      const to = local(out.add(at.mul(2)));
      when(
        areBits,
        () => store.i64(to, joined),
        () => store.f64(to, joined.toF64()),
      );
    });
  },
);

/** As `unpack`, straight to values of one or two `bytes`, for a width that fits lanes of this many bits. */
function narrowUnpacker(bits: LaneBits): Kernel {
  return new Kernel(
    `unpackNarrow${bits}`,
    [...PACKED, 'i32', 'i32', 'i32'],
    null,
    (at, width, base, step, bytes, count, out) => {
      const read = fieldReader(bits, width);
      const [bases, steps] = [base, step].map((each) => local(i16x8.splat(each.toI64().toI32())));
      const unused = local(constant('i32', bits).sub(width));
      forRange(0, count, 16, () => {
        const [a, b, c, d] = read(at).map((fields) => (bits === 16 ? i16x8 : i32x4).shrU(fields, unused));
        const codes = bits === 16 ? [a, b] : [i16x8.narrowU(a, b), i16x8.narrowU(c, d)];
        const [first, second] = codes.map((eight) => local(i16x8.add(i16x8.mul(eight, steps), bases)));
        storeNarrow(first, second, bytes, out);
        at.set(at.add(width.mul(2)));
      });
    },
  );
}

export const UNPACK_NARROW = { 16: narrowUnpacker(16), 32: narrowUnpacker(32) };

/** Writes 16 values from 16-bit lanes, and moves `out` past them. */
function storeNarrow(first: V128, second: V128, bytes: I32, out: Variable<I32>): void {
  when(
    bytes.eq(1),
    () => store.v128(out, i8x16.narrowU(first, second)),
    () => {
      store.v128(out, first);
      store.v128(out, second, 16);
    },
  );
  out.set(out.add(bytes.mul(16)));
}

/** Cuts i32 values, which must fit, to one or two bytes each. `out` may be where they are. */
export const narrowInts = new Kernel('narrow', ['i32', 'i32', 'i32', 'i32'], null, (values, bytes, count, out) => {
  forRange(values, values.add(count.mul(4)), 64, (at) => {
    const eight = (offset: number): V128 => local(i16x8.narrowU(load.v128(at, offset), load.v128(at, offset + 16)));
    storeNarrow(eight(0), eight(32), bytes, out);
  });
});
