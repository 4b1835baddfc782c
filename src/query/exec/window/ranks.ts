import { sortRows } from '../../../core/sorting/sort-rows.js';
import type { SortColumn } from '../../../core/sorting/sort-words.js';
import type { Allocate } from '../../../core/vectors/vector-ops.js';
import type { WindowInput } from './window-input.js';

export interface Ranks {
  /** For each row, from 0. */
  readonly rankOf: Int32Array;
  /** A row of each rank. */
  readonly rowOf: Int32Array;
}

/** Ranks the rows by the aggregate's own order, or else by its argument. */
export function rankRows({ args, options, temporary }: WindowInput, isDense: boolean): Ranks {
  const { directions = [{ descending: options.descending === true, nullsFirst: false }] } = options;
  const vectors = args.slice(-directions.length);
  const keys = directions.map((direction, i) => ({ ...direction, vector: vectors[i] }));
  return rankBy(keys, isDense, temporary);
}

/** With `isDense`, ties share a rank. */
export function rankBy(keys: readonly SortColumn[], isDense: boolean, allocate: Allocate): Ranks {
  const { length } = keys[0].vector;
  const marks = allocate(Uint8Array, length).fill(isDense ? 0 : 1);
  const changes = isDense && { changes: { marks, byKey: keys.map(() => 1) } };
  const sorted = sortRows(keys, length, { allocate, ...changes });
  const rankOf = allocate(Int32Array, length);
  let count = 0;
  for (let at = 0; at < length; at++) {
    const row = sorted[at];
    if (at === 0 || marks[at]) sorted[count++] = row;
    rankOf[row] = count - 1;
  }
  return { rankOf, rowOf: sorted.subarray(0, count) };
}
