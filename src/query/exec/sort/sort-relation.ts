import { sortRows } from '../../../core/sort-rows.js';
import type { Task } from '../../../core/tasks.js';
import type { Batch } from '../../../core/vector.js';
import { type Allocate, gatherBatch } from '../../../core/vector-ops.js';
import { Arenas } from '../memory/arena.js';
import { concatRelation, type Relation, relationOf } from '../relation.js';

export interface OrderKey {
  /** Its place among the batch's columns. */
  readonly column: number;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** The first `top` rows in order. */
export function sortBatch(batch: Batch, keys: readonly OrderKey[], top: number, allocate: Allocate): Batch {
  const order = sortRows(
    keys.map((key) => ({ ...key, vector: batch.columns[key.column] })),
    batch.length,
  );
  return gatherBatch(batch, order, Math.min(top, batch.length), allocate);
}

export interface SortRequest {
  readonly arena: number;
  readonly relation: Relation;
  readonly keys: readonly OrderKey[];
  readonly top: number;
}

/** What `sortRows` takes on the heap for each row. */
export const SORT_BYTES_PER_ROW = 24;

export const sortRelation: Task<SortRequest, Relation> = {
  name: 'query.sort',
  run({ arena, relation, keys, top }, context): Relation {
    const allocate = context.local(Arenas).get(arena).allocator('a sort');
    const batch = concatRelation(relation, allocate);
    context.memory.reserve(SORT_BYTES_PER_ROW * batch.length, 'a sort');
    try {
      return relationOf([sortBatch(batch, keys, top, allocate)], relation.layouts);
    } finally {
      context.memory.release(SORT_BYTES_PER_ROW * batch.length);
    }
  },
};
