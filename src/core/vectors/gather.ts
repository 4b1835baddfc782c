// Picks rows out of arrays. Kernels do that, but they would need a copy of all of a source that lies outside their
// memory. So each has a plain loop beside it, for when that copy or the call would cost more than the work.
import { copyViewed, dataViewOf } from '../bytes.js';
import { filled, type KernelArgument } from '../wasm/arrays.js';
import { Kernel } from '../wasm/kernel.js';
import { currentMachine } from '../wasm/machine.js';
import { BYTES, byItems, callInStretches, INTS, MIN_KERNEL_ROWS } from '../wasm/number-kernels.js';
import { forRange, local, repeatWhile, store, when } from '../wasm/statements.js';
import { type I32, least, load } from '../wasm/values.js';
import type { BytesVector, NumberArray } from './vector.js';

/** Copying this much takes about as long as picking one value. */
const COPIED_BYTES_PER_ROW = 32;
/** The copy is not counted against the memory limit. */
const MAX_COPIED_BYTES = 4 << 20;

/** Whether a kernel is the quicker way to read `count` scattered items of `source`. */
export function suitsKernel(count: number, source: ArrayBufferView): boolean {
  if (count < MIN_KERNEL_ROWS) return false;
  const affordable = Math.min(count * COPIED_BYTES_PER_ROW, MAX_COPIED_BYTES);
  return source.byteLength <= affordable || currentMachine().holds(source);
}

const pickKernel = byItems(
  (items) =>
    new Kernel(
      `pick_${items.name}`,
      ['i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
      'i32',
      (count, from, length, filler, rows, to) => {
        const missing = local(0);
        forRange(0, count, 1, (i) => {
          const row = local(INTS.get(rows, i));
          when(
            row.lt(length),
            () => items.set(to, i, items.get(from, row)),
            () => {
              items.set(to, i, items.isFloat ? filler.toF64() : filler);
              missing.set(1);
            },
          );
        });
        return missing;
      },
    ),
);

/** Fills `to` with the numbers at `rows`. A row that `from` lacks, such as -1, gives `filler`. Returns whether any did. */
export function pickNumbers(from: NumberArray, rows: Int32Array, to: NumberArray, filler = 0): boolean {
  const count = to.length;
  const { length } = from;
  if (suitsKernel(count, from)) {
    const parts = (start: number, end: number): KernelArgument[] => [
      rows.subarray(start, end),
      filled(to.subarray(start, end)),
    ];
    return callInStretches(pickKernel(from), count, [from, length, filler], parts) !== 0;
  }
  let missing = false;
  for (let i = 0; i < count; i++) {
    const row = rows[i];
    if (row >= 0 && row < length) to[i] = from[row];
    else {
      to[i] = filler;
      missing = true;
    }
  }
  return missing;
}

const markKernel = new Kernel('markMissing', ['i32', 'i32', 'i32', 'i32'], null, (count, length, rows, nulls) =>
  forRange(0, count, 1, (i) => BYTES.set(nulls, i, INTS.get(rows, i).ge(length))),
);

/** Fills `nulls` with 1 where a row is -1 or not below `length`, and else with 0. */
export function markMissing(rows: Int32Array, length: number, nulls: Uint8Array): void {
  callInStretches(markKernel, nulls.length, [length], (start, end) => [
    rows.subarray(start, end),
    filled(nulls.subarray(start, end)),
  ]);
}

const MISSING = 1;
const OVERFLOW = 2;

const measureKernel = new Kernel(
  'measureBytes',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  'i32',
  (count, starts, length, rows, first, ends) => {
    const flags = local(0);
    const size = local(first.toI64());
    forRange(0, count, 1, (i) => {
      const row = local(INTS.get(rows, i));
      when(
        row.lt(length),
        () => size.set(size.add(INTS.get(starts, row.add(1)).sub(INTS.get(starts, row)).toI64())),
        () => flags.set(MISSING),
      );
      INTS.set(ends, i, size.toI32());
    });
    when(size.shr(31).ne(0), () => flags.set(OVERFLOW));
    return flags;
  },
);

export interface Measure {
  /** The size in bytes. It may be Infinity if 32-bit offsets cannot hold the text. */
  readonly size: number;
  /** Whether any row was not the vector's. Those are empty. */
  readonly missing: boolean;
}

/** Fills `offsets` for the values at `rows`, laid end to end. */
export function measureBytes({ offsets: starts, length }: BytesVector, rows: Int32Array, offsets: Int32Array): Measure {
  const count = offsets.length - 1;
  offsets[0] = 0;
  if (suitsKernel(count, starts)) {
    const flags = callInStretches(measureKernel, count, [starts, length], (start, end) => [
      rows.subarray(start, end),
      offsets[start],
      filled(offsets.subarray(start + 1, end + 1)),
    ]);
    return { size: flags & OVERFLOW ? Infinity : offsets[count], missing: (flags & MISSING) !== 0 };
  }
  let size = 0;
  let missing = false;
  for (let i = 0; i < count; i++) {
    const row = rows[i];
    if (row >= 0 && row < length) size += starts[row + 1] - starts[row];
    else missing = true;
    offsets[i + 1] = size;
  }
  return { size, missing };
}

/** Each block's values are first touched by a loop that does nothing else, so that their cache misses overlap. */
const BLOCK_ROWS = 128;
/** About what the processor's cache holds. */
const CACHED_BYTES = 1 << 20;
const firstBytes = new Uint8Array(BLOCK_ROWS);

/**
 * Copies sixteen bytes at a time, and lets the next value overwrite the excess: branching on each length would cost
 * three times as much. Only values near the end of `to` are copied exactly. The result is meaningless, but stops the
 * compiler from removing the reads that warm the cache.
 */
const copyKernel = new Kernel(
  'copyBytes',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  'i32',
  (count, starts, length, from, isLarge, rows, offsets, to) => {
    const touched = local(0);
    const base = local(to.sub(load.i32(offsets)));
    const limit = local(base.add(INTS.get(offsets, count)));
    forRange(0, count, BLOCK_ROWS, (first) => {
      const end = local(least(first.add(BLOCK_ROWS), count));
      const sourceOf = (i: I32): I32 => from.add(INTS.get(starts, least(local(INTS.get(rows, i)), length)));
      when(isLarge, () => forRange(first, end, 1, (i) => touched.set(touched.or(load.u8(sourceOf(i))))));
      forRange(first, end, 1, (i) => {
        const source = local(sourceOf(i));
        const stop = local(base.add(INTS.get(offsets, i.add(1))));
        const advance = (step: number): void => {
          source.set(source.add(step));
          to.set(to.add(step));
        };
        const copyVector = (): void => {
          store.v128(to, load.v128(source));
          advance(16);
        };
        const copyByte = (): void => {
          store.u8(to, load.u8(source));
          advance(1);
        };
        when(
          stop.add(16).le(limit),
          () => {
            copyVector();
            repeatWhile(to.lt(stop), copyVector);
          },
          () => repeatWhile(to.lt(stop), copyByte),
        );
        to.set(stop);
      });
    });
    return touched;
  },
);

/** Fills `to` with the values at `rows`, given the `offsets` from `measureBytes`. */
export function pickBytes(vector: BytesVector, rows: Int32Array, offsets: Int32Array, to: Uint8Array): void {
  const { offsets: starts, bytes: from, length } = vector;
  const count = offsets.length - 1;
  const isLarge = from.length > CACHED_BYTES;
  if (suitsKernel(count, starts) && suitsKernel(count, from)) {
    callInStretches(copyKernel, count, [starts, length, from, +isLarge], (start, end) => [
      rows.subarray(start, end),
      offsets.subarray(start, end + 1),
      filled(to.subarray(offsets[start], offsets[end])),
    ]);
    return;
  }
  const [source, target] = [dataViewOf(from), dataViewOf(to)];
  for (let first = 0; first < count; first += BLOCK_ROWS) {
    const end = Math.min(first + BLOCK_ROWS, count);
    if (isLarge)
      for (let i = first; i < end; i++)
        firstBytes[i - first] = from[Math.min(starts[Math.max(rows[i], 0)], from.length - 1)];
    for (let i = first; i < end; i++) {
      const size = offsets[i + 1] - offsets[i];
      if (size > 0) copyViewed(source, starts[rows[i]], starts[rows[i]] + size, target, offsets[i]);
    }
  }
}
