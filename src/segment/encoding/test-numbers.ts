// Tests of stored numbers against a few intervals, 16 values at a time. Packed values are tested where they lie.

import { Kernel, threadField } from '../../core/wasm/kernel.js';
import { f64x2, i8x16, i16x8, i32x4, v128 } from '../../core/wasm/simd.js';
import { drop, forEachBit, forRange, local, store, when } from '../../core/wasm/statements.js';
import { constant, type I32, type I64, least, load, type V128 } from '../../core/wasm/values.js';
import type { BlockSource } from '../pool/block-source.js';
import { PoolWindow } from '../pool/kernels.js';
import {
  combinePage,
  LINE_BYTES,
  LINE_ROWS,
  liveLines,
  OPERATION,
  type Operation,
  PAGE_SCRATCH,
} from '../rows/kernels.js';
import type { RowSet } from '../rows/row-set.js';
import { INT_DECODERS, type NumberKind } from './decode-kernels.js';
import { decoded, packedBytes } from './decode-numbers.js';
import { fieldReader, fitsLanes, type LaneBits, toBytes } from './lanes.js';
import type { NumberLayout } from './layout.js';

/** Each interval is a pass over the values. More would cost as much as seeking each value in the list. */
export const MAX_INTERVALS = 16;

/** The low and the high end of each interval, which both belong to it. */
export type Intervals = readonly number[];

/** Two f64 for each interval. */
const ENDS = threadField(16 * MAX_INTERVALS);

/** Given the ends of an interval, gives a test of the 16 values at an address: a byte of ones for each that passes. */
type Comparer = (width: I32) => (ends: I32) => (address: I32) => V128;

/** Visits some lines of a page, with the address of their fields. Those are at `address`, or else stored at `offset`. */
export function forEachLineOfFields(
  lines: I64,
  address: I32,
  offset: I32,
  size: I32,
  width: I32,
  write: (line: I32, fields: I32) => void,
): void {
  const [window, lineBytes] = [new PoolWindow(), local(width.mul(LINE_ROWS / 8))];
  forEachBit(lines, (line) => {
    const start = local(line.mul(lineBytes));
    const fields = local(address.add(start));
    when(address.eq(0), () => {
      const left = local(size.sub(start));
      const liveRun = local(lines.shr(line.toI64()).xor(-1).ctz().toI32().mul(lineBytes));
      fields.set(window.at(local(offset.add(start)), local(least(lineBytes, left)), least(liveRun, left)));
    });
    write(line, fields);
  });
}

/** Combines a page of a set with the values that pass, in its live lines. */
function testKernel(name: string, comparer: Comparer): Kernel {
  const parameters = ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'] as const;
  return new Kernel(name, parameters, null, (operation, set, page, address, offset, size, width, intervals) => {
    const lines = local(liveLines(set, page));
    const testFor = comparer(width);
    forEachLineOfFields(lines, address, offset, size, width, (line, values) => {
      const out = local(PAGE_SCRATCH.address.add(line.mul(LINE_BYTES)));
      const earlier = local(constant('i64', 0));
      forRange(ENDS.address, ENDS.address.add(intervals.mul(16)), 16, (ends) => {
        const test = testFor(ends);
        const at = local(values);
        forRange(out, out.add(LINE_BYTES), 8, (word) => {
          const bits = local(load.i64(word).and(earlier));
          for (let shift = 0; shift < 64; shift += 16) {
            bits.set(bits.or(i8x16.bitmask(test(at)).toI64().shl(shift)));
            at.set(at.add(width.mul(2)));
          }
          store.i64(word, bits);
        });
        earlier.set(-1);
      });
    });
    drop(combinePage.call(operation, set, page, PAGE_SCRATCH.address, lines, 0));
  });
}

/** One subtraction and one unsigned comparison test both ends. The ends move to the top of a lane, as the fields have. */
function compareFields(bits: LaneBits): Comparer {
  const { splat, sub, leU } = bits === 16 ? i16x8 : i32x4;
  return (width) => {
    const read = fieldReader(bits, width);
    const unused = local(constant('i32', bits).sub(width));
    return (ends) => {
      const [low, high] = [0, 8].map((end) => local(load.f64(ends, end).toI64().toI32()));
      const lows = local(splat(low.shl(unused)));
      const spans = local(splat(high.sub(low).add(1).shl(unused).sub(1)));
      return (address) => toBytes(read(address).map((fields) => leU(sub(fields, lows), spans)));
    };
  };
}

const testShortFields = testKernel('testShortFields', compareFields(16));
const testFields = testKernel('testFields', compareFields(32));
const testDoubles = testKernel('testDoubles', () => (ends) => {
  const [lows, highs] = [0, 8].map((end) => local(f64x2.splat(load.f64(ends, end))));
  return (address) => {
    const two = (at: number): V128 => {
      const values = local(load.v128(address, at));
      return v128.and(f64x2.ge(values, lows), f64x2.le(values, highs));
    };
    return toBytes([0, 32, 64, 96].map((at) => i32x4.shuffle(two(at), two(at + 16), [0, 2, 4, 6])));
  };
});

/**
 * Keeps (AND) or removes (AND NOT) the rows of a page that have those of its `length` values that lie in the intervals. For whole numbers, these must
 * be within the page's own bounds. `kind` is one that holds the values exactly.
 */
export function testNumbers(
  operation: Operation,
  rows: RowSet,
  page: number,
  file: BlockSource,
  layout: NumberLayout,
  length: number,
  kind: NumberKind,
  intervals: Intervals,
): void {
  const machine = file.select();
  const { doubles, scratch } = machine;
  const packed = layout.kind === 'packed' && fitsLanes(layout.width, 32) ? layout : null;
  const ends = (machine.base + ENDS.offset) >> 3;
  let count = 0;
  for (let i = 0; i < intervals.length; i += 2) {
    const low = packed ? Math.max(Math.ceil((intervals[i] - packed.base) / packed.step), 0) : intervals[i];
    const high = packed
      ? Math.min(Math.floor((intervals[i + 1] - packed.base) / packed.step), 2 ** packed.width - 1)
      : intervals[i + 1];
    if (low > high) continue;
    doubles[ends + 2 * count] = low;
    doubles[ends + 2 * count++ + 1] = high;
  }
  const { used } = scratch;
  const width = packed?.width ?? 8 * kind.bytes;
  const kernel = !packed && kind !== INT_DECODERS ? testDoubles : fitsLanes(width, 16) ? testShortFields : testFields;
  try {
    if (count === 0 && operation === OPERATION.and) rows.clearPage(page);
    if (count > 0) {
      const address = packed ? 0 : decoded(file, layout, length, kind);
      const offset = 4 * (packed?.word ?? 0);
      machine.use(kernel)(operation, rows.address, page, address, offset, packedBytes(length, width), width, count);
    }
  } finally {
    scratch.used = used;
  }
}
