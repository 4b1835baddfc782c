import type { BytesVector } from '../vectors/vector.js';
import { VectorBuilder } from '../vectors/vector-builder.js';
import { TEXT } from './types.js';
import type { ValueSet } from './value-set.js';

const endsBySet = new WeakMap<ValueSet, BytesVector>();

/**
 * The low and then the high end of each range of text or whole numbers, as the bytes that vectors hold. An unbounded
 * end is NULL. They are encoded once, however many segments ask.
 */
export function endsAsBytes(set: ValueSet): BytesVector {
  let ends = endsBySet.get(set);
  if (ends) return ends;
  const builder = new VectorBuilder(TEXT);
  for (const { low, high } of set) {
    builder.push(low);
    builder.push(high);
  }
  ends = builder.finish() as BytesVector;
  endsBySet.set(set, ends);
  return ends;
}
