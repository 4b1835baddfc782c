import type { ArrayType, NumberArray } from './vector.js';

export const ARRAY_KINDS = 4;

/** By kind. */
export const ARRAY_TYPES: readonly ArrayType[] = [Uint8Array, Uint16Array, Int32Array, Float64Array];

/** A number below `ARRAY_KINDS` for each kind of `NumberArray`. */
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

/**
 * Gives each kind of array its own copy of a loop: one that has met several kinds runs several times slower.
 * The copy is made from the function's source, so it may use only its parameters and globals.
 */
export function perArrayKind<F extends (...args: never[]) => unknown>(kernel: F): (array: NumberArray) => F {
  const copies: (F | undefined)[] = new Array(ARRAY_KINDS).fill(undefined);
  return (array) => {
    const kind = arrayKind(array);
    copies[kind] ??= compileKernel<F>(kernel.toString());
    return copies[kind];
  };
}
