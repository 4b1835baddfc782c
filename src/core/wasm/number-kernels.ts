// Kernels that work through arrays of numbers, a row at a time.
import { arrayKind } from '../vectors/array-kernels.js';
import type { NumberArray } from '../vectors/vector.js';
import { callKernel, type KernelArgument, withKernelArrays } from './arrays.js';
import type { Kernel } from './kernel.js';
import { currentMachine } from './machine.js';
import { store } from './statements.js';
import { type F64, type I32, load, type WasmValue } from './values.js';

/** How a kernel reads and writes the items of one kind of `NumberArray`. */
export interface Items {
  readonly name: string;
  readonly bytes: number;
  /** Whether an item is an f64. Any other is an i32. */
  readonly isFloat: boolean;
  get(array: I32, index: I32): WasmValue;
  getFloat(array: I32, index: I32): F64;
  set(array: I32, index: I32, value: WasmValue | number): void;
}

interface WholeItems extends Items {
  get(array: I32, index: I32): I32;
}

function wholeItems(name: 'u8' | 'u16' | 'i32', shift: number): WholeItems {
  const get = (array: I32, index: I32): I32 => load[name](array.add(index.shl(shift)));
  return {
    name,
    bytes: 1 << shift,
    isFloat: false,
    get,
    getFloat: (array, index) => get(array, index).toI64S().toF64(),
    set: (array, index, value) => store[name](array.add(index.shl(shift)), value as I32),
  };
}

const floatAt = (array: I32, index: I32): F64 => load.f64(array.add(index.shl(3)));

export const BYTES = wholeItems('u8', 0);
export const SHORTS = wholeItems('u16', 1);
export const INTS = wholeItems('i32', 2);
export const FLOATS: Items = {
  name: 'f64',
  bytes: 8,
  isFloat: true,
  get: floatAt,
  getFloat: floatAt,
  set: (array, index, value) => store.f64(array.add(index.shl(3)), value as F64),
};

/** Makes something, mostly a kernel, for each kind of array when it is first needed. */
export function byItems<T>(make: (items: Items) => T): (array: NumberArray) => T {
  const made: T[] = [];
  return (array) => {
    const kind = arrayKind(array);
    made[kind] ??= make([BYTES, SHORTS, INTS, FLOATS][kind]);
    return made[kind];
  };
}

/** Makes a kernel for each width when it is first needed, so that the width is a constant in it. */
export function byWidth(make: (width: number) => Kernel): (width: number) => Kernel {
  const kernels: Kernel[] = [];
  return (width) => {
    kernels[width] ??= make(width);
    return kernels[width];
  };
}

const STRETCH_ROWS = 1 << 14;

/**
 * Runs a kernel over `count` rows, a stretch at a time. That keeps the copies of outside arrays small, and lets V8
 * swap in its optimised code. The kernel is given the stretch's length, then `whole`, then what `parts` returns.
 * Returns the OR of its results.
 */
export function callInStretches(
  kernel: Kernel,
  count: number,
  whole: readonly KernelArgument[],
  parts: (start: number, end: number) => KernelArgument[],
): number {
  if (count <= STRETCH_ROWS) return count > 0 ? callKernel(kernel, count, ...whole, ...parts(0, count)) | 0 : 0;
  return withKernelArrays(currentMachine(), (arrays) => {
    const addresses = whole.map((argument) => arrays.pass(argument));
    let results = 0;
    for (let start = 0; start < count; start += STRETCH_ROWS) {
      const end = Math.min(start + STRETCH_ROWS, count);
      results |= callKernel(kernel, end - start, ...addresses, ...parts(start, end));
    }
    return results;
  });
}

/** For fewer rows than this, a JavaScript loop takes less time than the call to a kernel. */
export const MIN_KERNEL_ROWS = 64;
