// Tests of stored whole numbers against a table with a bit for each key. They work on a stretch of 64 rows at a time,
// which is one word of a row set and starts at an anchor. Values are offsets from the table's first key, in wrapping
// 32-bit arithmetic.

import { Kernel, threadField } from '../../core/wasm/kernel.js';
import { i8x16, i16x8, i32x4, v128 } from '../../core/wasm/simd.js';
import { block, drop, forEachBit, forRange, local, store, type Variable, when } from '../../core/wasm/statements.js';
import { constant, type I32, type I64, load, select, type V128 } from '../../core/wasm/values.js';
import type { BlockSource } from '../pool/block-source.js';
import { bitsOf, combinePage, fullLines, LINE_BYTES, liveLines, OPERATION, PAGE_SCRATCH } from '../rows/kernels.js';
import type { RowSet } from '../rows/row-set.js';
import { INT_DECODERS } from './decode-kernels.js';
import { decoded, packedBytes } from './decode-numbers.js';
import { fieldAt, fieldMask, fieldReader, fitsLanes, runningSums, sumsWithin, toBytes } from './lanes.js';
import { ANCHOR_ROWS, type NumberLayout, type PackedLayout } from './layout.js';
import { forEachLineOfFields } from './test-numbers.js';

/** With fewer rows than this left in a stretch, it is quicker to read each one's field than all 64. */
const DENSE_STRETCH_ROWS = 20;
/** Searching more of the table than this for a key would cost as much as testing the stretch. */
const MAX_SEARCHED_BITS = 2048;
/** The bits of the table that one vector holds. */
const VECTOR_BITS = 128;

/** For each row of a stretch: the address of its byte of the table, that byte, and a mask of its bit there. */
const LOOK_UPS = threadField(6 * ANCHOR_ROWS);
const [BYTES_AT, MASKS_AT] = [4 * ANCHOR_ROWS, 5 * ANCHOR_ROWS];

/** The set and its page; the fields' address (or else 0), offset, size, width, base and step; the table and its last bit. */
const PARAMETERS = ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'] as const;

/** Writes the ways to look values up. Those for a stretch give a bit for each of its rows. */
class TableReader {
  private readonly table: I32;
  private readonly last: I32;
  /** Byte `n` has bit `n` set, for the first eight. */
  private readonly bitMasks = local(constant('v128', 0));

  constructor(table: I32, last: I32) {
    this.table = table;
    this.last = last;
    store.i32(LOOK_UPS.address, 0x0804_0201);
    store.i32(LOOK_UPS.address, 0x8040_2010 | 0, 4);
    this.bitMasks.set(load.v128(LOOK_UPS.address));
  }

  has(value: I32): I32 {
    const isInside = local(value.le(this.last));
    return load
      .u8(this.table.add(select(isInside, value, 0).shr(3)))
      .shr(value.and(7))
      .and(isInside);
  }

  /** Leaves `isFound` 0 only if no key lies from `low` to `high`, which are signed. It may see keys just outside. */
  search(low: I32, high: I32, isFound: Variable<I32>): void {
    const first = local(select(low.ltS(0), constant('i32', 0), low));
    const final = local(select(high.gtS(this.last), this.last, high));
    isFound.set(first.leS(final));
    when(isFound.and(final.sub(first).lt(MAX_SEARCHED_BITS)), () => {
      const [start, end] = [first, final].map((bit) => local(this.table.add(bit.shr(3))));
      const bits = local(constant('i64', 0));
      forRange(start, end.add(1), 8, (at) => {
        const excess = local(at.add(7).sub(end));
        bits.set(bits.or(load.i64(at).shl(select(excess.gtS(0), excess.mul(8), 0).toI64())));
      });
      isFound.set(bits.ne(0));
    });
  }

  /** `next` gives 16 values at a time, in four vectors. */
  testAnywhere(next: () => V128[], found: Variable<I64>): void {
    const [table, last, seven] = [this.table, this.last, 7].map((each) => local(i32x4.splat(each)));
    const scratch = local(LOOK_UPS.address);
    forRange(0, ANCHOR_ROWS, 16, (row) => {
      const values = next().map((four) => local(four));
      const inside = values.map((four) => local(i32x4.leU(four, last)));
      for (const [i, four] of values.entries()) {
        store.v128(scratch.add(row.mul(4)), i32x4.add(table, i32x4.shrU(v128.and(four, inside[i]), 3)), 16 * i);
      }
      const masks = i8x16.swizzle(this.bitMasks, toBytes(values.map((four) => v128.and(four, seven))));
      store.v128(scratch.add(row), v128.and(masks, toBytes(inside)), MASKS_AT);
    });
    forRange(0, ANCHOR_ROWS, 16, (row) => {
      const [from, to] = [local(scratch.add(row.mul(4))), local(scratch.add(row))];
      for (let i = 0; i < 16; i++) store.u8(to, load.u8(load.i32(from, 4 * i)), BYTES_AT + i);
    });
    forRange(0, ANCHOR_ROWS, 16, (row) => {
      const at = local(scratch.add(row));
      addFound(found, row, load.v128(at, BYTES_AT), load.v128(at, MASKS_AT));
    });
  }

  /** Whether one vector of the table, from the byte of `low` on, holds all bits up to `high`. */
  areNear(low: I32, high: I32): I32 {
    return low
      .le(this.last)
      .and(high.le(this.last))
      .and(high.sub(low.and(-8)).lt(VECTOR_BITS));
  }

  /** For values that `areNear`. `next` gives 16 at a time, as bytes that count from the byte of `low`. */
  testNear(low: I32, next: () => V128, found: Variable<I64>): void {
    const bytes = local(load.v128(this.table.add(low.shr(3))));
    forRange(0, ANCHOR_ROWS, 16, (row) => {
      const values = local(next());
      const masks = i8x16.swizzle(this.bitMasks, v128.and(values, i8x16.splat(7)));
      addFound(found, row, i8x16.swizzle(bytes, i8x16.shrU(values, 3)), masks);
    });
  }
}

function addFound(found: Variable<I64>, row: I32, bytes: V128, masks: V128): void {
  const missing = i8x16.bitmask(i8x16.eq(v128.and(bytes, masks), constant('v128', 0)));
  found.set(found.or(missing.xor(0xffff).toI64().shl(row.toI64())));
}

/** Sets the bits of `found`, which starts empty, for those of `rows` that pass. It may move `fields` along. */
type StretchTest = (stretch: I32, fields: Variable<I32>, rows: I64, found: Variable<I64>) => void;

function keepInStretches(
  set: I32,
  page: I32,
  address: I32,
  offset: I32,
  size: I32,
  width: I32,
  test: StretchTest,
): void {
  const [lines, own] = [local(liveLines(set, page)), local(bitsOf(set, page))];
  const kept = local(PAGE_SCRATCH.address);
  forEachLineOfFields(lines, address, offset, size, width, (line, fields) => {
    const filler = local(constant('i64', 0).sub(fullLines(set, page).shr(line.toI64()).and(1)));
    const start = local(line.mul(LINE_BYTES));
    forRange(start, start.add(LINE_BYTES), 8, (at) => {
      const [rows, found] = [local(load.i64(own.add(at)).or(filler)), local(constant('i64', 0))];
      when(rows.ne(0), () => test(at.shr(3), local(fields.add(at.sub(start).mul(width))), rows, found));
      store.i64(kept.add(at), found);
    });
  });
  drop(combinePage.call(OPERATION.and, set, page, kept, lines, 0));
}

/** Gives a reader of `base + step * code` for the 16 fields at an address, which it moves past them. */
function valueReader(bits: 16 | 32, width: I32, base: I32, step: I32): (fields: Variable<I32>) => V128[] {
  const { splat, add, mul, shrU } = bits === 16 ? i16x8 : i32x4;
  const read = fieldReader(bits, width);
  const [bases, steps, unused] = [local(splat(base)), local(splat(step)), local(constant('i32', bits).sub(width))];
  return (fields) => {
    const values = read(fields).map((codes) => local(add(mul(shrU(codes, unused), steps), bases)));
    fields.set(fields.add(width.mul(2)));
    return values;
  };
}

const testPackedKeys = new Kernel(
  'testPackedKeys',
  PARAMETERS,
  null,
  (set, page, address, offset, size, width, base, step, table, last) => {
    const [keys, read, mask] = [new TableReader(table, last), valueReader(32, width, base, step), fieldMask(width)];
    keepInStretches(set, page, address, offset, size, width, (_, fields, rows, found) => {
      const testEach = (row: I32): void => {
        const value = local(
          fieldAt(fields, local(row.mul(width)))
            .and(mask)
            .mul(step)
            .add(base),
        );
        found.set(found.or(keys.has(value).toI64().shl(row.toI64())));
      };
      when(
        rows.popcnt().lt(DENSE_STRETCH_ROWS),
        () => forEachBit(rows, testEach),
        () => keys.testAnywhere(() => read(fields), found),
      );
    });
  },
);

/** Also takes the anchors as i32, with the page's greatest value after them; the first key; and whether values ascend. */
const testDeltaKeys = new Kernel(
  'testDeltaKeys',
  [...PARAMETERS, 'i32', 'i32', 'i32'],
  null,
  (set, page, address, offset, size, width, base, step, table, last, anchors, firstKey, ascends) => {
    const [keys, mask] = [new TableReader(table, last), fieldMask(width)];
    const [readShort, read] = [valueReader(16, width, base, step), valueReader(32, width, base, step)];
    const lowBytes = Array.from({ length: 16 }, (_, lane) => 2 * lane);
    keepInStretches(set, page, address, offset, size, width, (stretch, fields, _, found) => {
      const anchor = local(anchors.add(stretch.mul(4)));
      const [low, high] = [0, 4].map((next) => local(load.i32(anchor, next).sub(firstKey)));
      const mayHaveKey = local(1);
      when(ascends, () => keys.search(low, high, mayHaveKey));
      block((leave) => {
        leave(mayHaveKey.eq(0));
        // The sums take in the first row's delta, which the anchor already has.
        const before = local(low.sub(load.i32(fields).and(mask).mul(step).add(base)));
        const testNear = (): void => {
          const carried = local(i8x16.splat(before.sub(low.and(-8))));
          const next = (): V128 => {
            const [first, second] = readShort(fields);
            const sums = local(i8x16.add(sumsWithin(8, i8x16.shuffle(first, second, lowBytes)), carried));
            carried.set(i8x16.shuffle(sums, sums, new Array<number>(16).fill(15)));
            return sums;
          };
          keys.testNear(low, next, found);
        };
        when(ascends.and(width.le(8)).and(keys.areNear(low, high)), testNear, () => {
          const sumsOf = runningSums(before);
          keys.testAnywhere(() => read(fields).map(sumsOf), found);
        });
      });
    });
  },
);

/** Bit `n` at `address` stands for the key `min + n`. */
export interface PlacedKeys {
  readonly address: number;
  readonly min: number;
  readonly max: number;
}

const DECODED: PackedLayout = { kind: 'packed', word: 0, width: 32, base: 0, step: 1 };

/**
 * Keeps the rows of a page whose values are among the keys. No value may be 2^31 or more from a key or from another
 * value. `greatest` is the greatest of the page's `length` values.
 */
export function testKeys(
  rows: RowSet,
  page: number,
  file: BlockSource,
  layout: NumberLayout,
  length: number,
  greatest: number,
  { address: table, min, max }: PlacedKeys,
): void {
  const machine = file.select();
  const stored = layout.kind === 'delta' ? layout.deltas : layout;
  const isInPlace = stored.kind === 'packed' && (stored.width === 0 || fitsLanes(stored.width, 32));
  const { word, width, base, step } = isInPlace ? stored : DECODED;
  // Fields of no width may be read anywhere, since they count for nothing.
  const address = !isInPlace ? decoded(file, layout, length, INT_DECODERS) : width === 0 ? table : 0;
  const factor = width === 0 ? 0 : step;
  const [set, size, last] = [rows.address, packedBytes(length, width), max - min];
  if (!isInPlace || layout.kind !== 'delta') {
    machine.use(testPackedKeys)(set, page, address, 4 * word, size, width, base - min, factor, table, last);
    return;
  }
  const stretches = Math.ceil(length / ANCHOR_ROWS);
  const anchors = decoded(file, layout.anchors, stretches, INT_DECODERS);
  machine.words[anchors / INT_DECODERS.bytes + stretches] = greatest;
  const ascends = Number(base >= 0);
  machine.use(testDeltaKeys)(
    set,
    page,
    address,
    4 * word,
    size,
    width,
    base,
    factor,
    table,
    last,
    anchors,
    min,
    ascends,
  );
}
