import { writeHashRange, writeMixBits, writeMixLanes } from '../../core/vectors/byte-hash.js';
import { type ByteStretch, isNullAt, spanAt } from '../../core/vectors/byte-stretches.js';
import { callKernel, type KernelArgument, updated, withKernelArrays } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { currentMachine } from '../../core/wasm/machine.js';
import { byItems, INTS } from '../../core/wasm/number-kernels.js';
import { f64x2, i32x4, v128 } from '../../core/wasm/simd.js';
import {
  block,
  copyMemory,
  fillMemory,
  forRange,
  local,
  loop,
  repeatWhile,
  store,
  when,
} from '../../core/wasm/statements.js';
import { constant, type I32, load } from '../../core/wasm/values.js';
import type { Encodable } from '../encoding/bit-packing.js';
import { greatestCommonDivisor } from '../encoding/number-profile.js';

/** Counts up to this keep every hash. Larger ones have a standard error of about 2.5%. */
const SAMPLE_SIZE = 2048;

/** With this share of all possible values seen, further rows could change the estimate too little to matter. */
const SATURATED = 0.95;
const FIRST_CHECK_ROWS = 2048;

/** Long text is told apart by its length and this much of each end. */
const END_BYTES = 64;

/** The places in a sketch's array: two counts, and then slots for open addressing. Hashes are odd, so 0 means free. */
const [SIZE, LEVEL, SLOTS] = [0, 1, 2];
const SLOT_COUNT = 4 * SAMPLE_SIZE;

/** Adds a hash, unless it is known already or not in the sample. */
const insert = new Kernel('insertHash', ['i32', 'i32'], null, (sketch, hash) =>
  block((skip) => {
    skip(hash.clz().lt(load.i32(sketch, 4 * LEVEL)));
    const slots = local(sketch.add(4 * SLOTS));
    const slot = local(hash.shr(1));
    loop((leaveIf) => {
      slot.set(slot.and(SLOT_COUNT - 1));
      skip(INTS.get(slots, slot).eq(hash));
      leaveIf(INTS.get(slots, slot).eq(0));
      slot.set(slot.add(1));
    });
    INTS.set(slots, slot, hash);
    store.i32(sketch, load.i32(sketch, 4 * SIZE).add(1), 4 * SIZE);
  }),
);

/** Drops about half the hashes. `spare` has room for the slots. */
const raiseLevel = new Kernel('raiseLevel', ['i32', 'i32'], null, (sketch, spare) => {
  copyMemory(spare, sketch.add(4 * SLOTS), 4 * SLOT_COUNT);
  fillMemory(sketch.add(4 * SLOTS), 0, 4 * SLOT_COUNT);
  store.i32(sketch, 0, 4 * SIZE);
  store.i32(sketch, load.i32(sketch, 4 * LEVEL).add(1), 4 * LEVEL);
  forRange(0, SLOT_COUNT, 1, (slot) => when(INTS.get(spare, slot), () => insert.call(sketch, INTS.get(spare, slot))));
});

interface HashAdder {
  /** No greater hash is in the sample. */
  readonly limit: I32;
  add(mixed: I32): void;
}

function hashAdder(sketch: I32, spare: I32): HashAdder {
  const greatestSampled = (): I32 => constant('i32', -1).shr(load.i32(sketch, 4 * LEVEL));
  const limit = local(greatestSampled());
  const add = (mixed: I32): void => {
    const hash = local(mixed.or(1));
    const inFirstSlot = INTS.get(sketch.add(4 * SLOTS), hash.shr(1).and(SLOT_COUNT - 1));
    when(hash.le(limit).and(inFirstSlot.ne(hash)), () => {
      insert.call(sketch, hash);
      repeatWhile(load.i32(sketch, 4 * SIZE).gt(SAMPLE_SIZE), () => raiseLevel.call(sketch, spare));
      limit.set(greatestSampled());
    });
  };
  return { limit, add };
}

/** Hashes four numbers at a time, each as a double. */
const addNumbers = byItems(
  (items) =>
    new Kernel(`sketch_${items.name}`, ['i32', 'i32', 'i32', 'i32'], null, (sketch, spare, count, values) => {
      const { limit, add } = hashAdder(sketch, spare);
      // The first keeps 0, the commonest value, from hashing to 0 and so being in every sample.
      const [seeds, factors] = [0x1656_67b1, 0x27d4_eb2f].map((word) => local(i32x4.splat(word)));
      forRange(0, count, 4, (row) => {
        const address = local(values.add(row.mul(items.bytes)));
        const [first, second] = [0, 2].map((item) => {
          const loaded = load.v128(address, item * items.bytes);
          return local(items.isFloat ? loaded : f64x2.convertLowS(loaded));
        });
        const [lows, highs] = [0, 1].map((half) => i32x4.shuffle(first, second, [half, half + 2, half + 4, half + 6]));
        const hashes = writeMixLanes(v128.xor(i32x4.mul(v128.xor(highs, seeds), factors), lows));
        when(v128.anyTrue(i32x4.leU(hashes, i32x4.splat(limit))), () => {
          for (let lane = 0; lane < 4; lane++) when(row.add(lane).lt(count), () => add(i32x4.lane(hashes, lane)));
        });
      });
    }),
);

const addText = new Kernel(
  'sketchText',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  null,
  (sketch, spare, count, offsets, text, nulls) => {
    const { add } = hashAdder(sketch, spare);
    forRange(0, count, 1, (row) =>
      block((skip) => {
        skip(isNullAt(nulls, row));
        const value = spanAt(offsets, text, row);
        const [address, length, seed] = [local(value.address), local(value.length), local(1)];
        when(length.gt(2 * END_BYTES), () => {
          length.set(END_BYTES);
          seed.set(writeHashRange({ address, length }, value.length));
          address.set(address.add(value.length).sub(END_BYTES));
        });
        add(writeMixBits(writeHashRange({ address, length }, seed)));
      }),
    );
  },
);

/**
 * Estimates a count of distinct values by adaptive sampling: it keeps the hashes that start with `level` zero bits,
 * and raises the level when they are too many. Most rows thus cost only a hash and a test.
 */
export class DistinctSketch {
  /** Made on first use: a column with a dictionary needs none. */
  private state: Int32Array | undefined;
  /** Every whole number so far is `min` plus a multiple of `step`. */
  private grid: { min: number; max: number; step: number } | undefined;

  estimate(): number {
    return this.state ? this.state[SIZE] * 2 ** this.state[LEVEL] : 0;
  }

  addNumbers(values: Encodable, count: number): void {
    this.run(addNumbers(values), count, values);
  }

  /** As `addNumbers`, for whole numbers from `min` to `max` that differ by multiples of `step`. */
  addIntegers(values: Encodable, count: number, min: number, max: number, step: number): void {
    const known = this.grid ?? { min, max, step };
    const grid = {
      min: Math.min(min, known.min),
      max: Math.max(max, known.max),
      step: greatestCommonDivisor(greatestCommonDivisor(step, known.step), Math.abs(min - known.min)),
    };
    this.grid = grid;
    const enough = SATURATED * ((grid.max - grid.min) / grid.step + 1);
    for (let start = 0; start < count && this.estimate() < enough; ) {
      const end = Math.min(count, 2 * start || FIRST_CHECK_ROWS);
      this.addNumbers(values.subarray(start, end), end - start);
      start = end;
    }
  }

  addBytes({ rows, addresses }: ByteStretch): void {
    this.run(addText, rows.length, ...addresses);
  }

  private run(kernel: Kernel, ...rows: KernelArgument[]): void {
    this.state ??= new Int32Array(SLOTS + SLOT_COUNT);
    const state = updated(this.state);
    withKernelArrays(currentMachine(), (arrays) => callKernel(kernel, state, arrays.reserve(4 * SLOT_COUNT), ...rows));
  }
}
