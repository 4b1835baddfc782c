import type { NumberVector, Vector } from '../../core/vectors/vector.js';
import { type Allocate, copyNumbers } from '../../core/vectors/vector-ops.js';

/** A vector of floats as IEEE 754 values of four or eight bytes. */
export function floatsOf(vector: Vector, kind: 'real' | 'double', allocate: Allocate): Float32Array | Float64Array {
  const { values, length } = vector as NumberVector;
  if (kind === 'double') return copyNumbers(values, length, allocate<Float64Array>(Float64Array, length));
  const { buffer, byteOffset } = allocate<Int32Array>(Int32Array, length);
  const singles = new Float32Array(buffer, byteOffset, length);
  singles.set(values.subarray(0, length));
  return singles;
}
