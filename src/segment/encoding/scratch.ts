import type { ArrayType, NumberArray } from '../../core/vectors/vector.js';
import { withKernelArrays } from '../../core/wasm/arrays.js';
import { currentMachine } from '../../core/wasm/machine.js';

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
