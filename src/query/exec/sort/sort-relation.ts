import type { Task } from '../../../core/threads/tasks.js';
import type { Batch } from '../../../core/vectors/vector.js';
import { gatherBatch } from '../../../core/vectors/vector-ops.js';
import { Arenas } from '../memory/arena.js';
import type { Scheduler } from '../pipeline/scheduler.js';
import { type Relation, relationOf } from '../relation.js';
import { type OrderKey, orderOf } from './key-order.js';
import { type KeyRange, rowsInRange, splitByKeys } from './key-ranges.js';

/** Nanoseconds to place one row. */
const SORT_COST = 60;

/** The first `top` rows in order. */
export async function sortRelation(
  scheduler: Scheduler,
  relation: Relation,
  keys: readonly OrderKey[],
  top: number,
): Promise<Relation> {
  const cost = SORT_COST * relation.length;
  const ranges = await splitByKeys(scheduler, relation, keys, cost, 'a sort');
  const requests = ranges.map((range) => ({ arena: scheduler.arena, range, top }));
  return relationOf(await scheduler.runTasks(sortRange, requests, cost), relation.layouts);
}

export const sortRange: Task<{ readonly arena: number; readonly range: KeyRange; readonly top: number }, Batch> = {
  name: 'query.sort',
  run({ arena, range, top }, context): Batch {
    const { batch, keys } = range;
    const arenas = context.local(Arenas);
    return arenas.withTemporary('a sort', (allocate) => {
      const { rows, before } = rowsInRange(range, allocate);
      const order = orderOf(batch, keys, { rows: before < top ? rows : new Int32Array(0), allocate });
      const count = Math.max(Math.min(top - before, order.length), 0);
      return gatherBatch(batch, order, count, arenas.get(arena).rowAllocator('a sort'));
    });
  },
};
