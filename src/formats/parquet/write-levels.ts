// A page's levels say which rows are NULL, and where each list starts.

import { bytesOf } from '../../core/bytes.js';
import type { Lists } from '../../core/vectors/array-vectors.js';
import type { Vector } from '../../core/vectors/vector.js';
import { type Allocate, totalLength } from '../../core/vectors/vector-ops.js';
import { packValidity } from '../binary/bits.js';
import { packedHeader, repeatedBit } from './hybrid.js';
import { packValues } from './pack-values.js';

export interface PageLevels {
  /** One for each value, NULL or empty list. */
  readonly entries: number;
  readonly parts: readonly Uint8Array[];
}

export function rowLevels({ nulls, length }: Vector, allocate: Allocate): PageLevels {
  const runs = nulls ? [packedHeader(length), packValidity(nulls, length, allocate)] : [repeatedBit(1, length)];
  return { entries: length, parts: afterLength(runs) };
}

/** Definition levels, for an optional list of optional items. */
const [NULL_LIST, EMPTY_LIST, NULL_ITEM, VALUE] = [0, 1, 2, 3];

export function listLevels({ length, nulls, offsets, items }: Lists, allocate: Allocate): PageLevels {
  const repetitions = allocate<Int32Array>(Int32Array, length + items.length);
  const definitions = allocate<Int32Array>(Int32Array, length + items.length);
  let entries = 0;
  for (let row = 0; row < length; row++) {
    if (offsets[row] === offsets[row + 1]) {
      repetitions[entries] = 0;
      definitions[entries++] = nulls?.[row] ? NULL_LIST : EMPTY_LIST;
    }
    for (let item = offsets[row]; item < offsets[row + 1]; item++) {
      repetitions[entries] = +(item > offsets[row]);
      definitions[entries++] = items.nulls?.[item] ? NULL_ITEM : VALUE;
    }
  }
  const packed = (levels: Int32Array, width: number): Uint8Array[] =>
    afterLength([packedHeader(entries), packValues(levels.subarray(0, entries), width, allocate)]);
  return { entries, parts: [...packed(repetitions, 1), ...packed(definitions, 2)] };
}

function afterLength(runs: readonly Uint8Array[]): Uint8Array[] {
  return [bytesOf(Int32Array.of(totalLength(runs))), ...runs];
}
