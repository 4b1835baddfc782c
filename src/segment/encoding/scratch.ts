import { endLoan } from '../../core/memory/end-loan.js';
import type { ArrayType, NumberArray } from '../../core/vectors/vector.js';
import { withKernelArrays } from '../../core/wasm/arrays.js';
import { currentMachine } from '../../core/wasm/machine.js';
import { paddedLength } from './bit-packing.js';

const spare: ArrayBuffer[] = [];

/** Lends a dirty array with room for `count` values and their padding. Fresh memory costs more than decoding into it. */
export function withSpareArray<A extends NumberArray, T>(type: ArrayType<A>, count: number, use: (array: A) => T): T {
  const length = paddedLength(count);
  let buffer = spare.pop();
  if (!buffer || buffer.byteLength < length * type.BYTES_PER_ELEMENT) buffer = new ArrayBuffer(length * 8);
  const result = use(new type(buffer, 0, length));
  endLoan(buffer, 0, length * type.BYTES_PER_ELEMENT);
  spare.push(buffer);
  return result;
}

/** Lends a dirty array that kernels can use where it lies. */
export function withKernelArray<A extends NumberArray, T>(type: ArrayType<A>, count: number, use: (array: A) => T): T {
  const machine = currentMachine();
  return withKernelArrays(machine, (arrays) =>
    use(new type(machine.buffer, arrays.reserve(count * type.BYTES_PER_ELEMENT), count)),
  );
}

export function withDoubles<T>(count: number, use: (array: Float64Array) => T): T {
  return withKernelArray<Float64Array, T>(Float64Array, count, use);
}

export function withInts<T>(count: number, use: (array: Int32Array) => T): T {
  return withKernelArray<Int32Array, T>(Int32Array, count, use);
}
