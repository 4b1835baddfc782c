import type { ArrayType, NumberArray } from './vector.js';

/** From the narrowest to the widest. */
export const ARRAY_TYPES: readonly ArrayType[] = [Uint8Array, Uint16Array, Int32Array, Float64Array];

/** The place of the array's type in `ARRAY_TYPES`. */
export function arrayKind(array: NumberArray): number {
  return array instanceof Float64Array ? 3 : array instanceof Int32Array ? 2 : array instanceof Uint16Array ? 1 : 0;
}

export function arrayTypeOf(array: NumberArray): ArrayType {
  return ARRAY_TYPES[arrayKind(array)];
}

let compiledCount = 0;

/** Compiles a function expression. The serial number stops V8 from sharing type feedback between equal sources. */
export function compileKernel<F>(source: string): F {
  return new Function(`'use strict'; return ${source} // ${compiledCount++}`)() as F;
}
