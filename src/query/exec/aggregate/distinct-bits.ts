import { listBits } from '../../../core/bits.js';
import type { Task } from '../../../core/threads/tasks.js';
import { frameOfRows } from '../../compile/frame.js';
import type { Layout } from '../../compile/layout.js';
import type { Expr } from '../../expr/expr.js';
import type { Plan } from '../../logical/plan.js';
import type { Executor } from '../executor.js';
import { collectSlotBits, suitsKeyBits } from '../key-bits.js';
import { keysOfSlots } from '../key-slots.js';
import { Arenas } from '../memory/arena.js';
import type { OpenPipeline } from '../pipeline/open-pipeline.js';
import { type Relation, relationOf } from '../relation.js';

/** Nanoseconds to turn a set bit back into the value of one key. */
const KEY_COST = 3;

/** DISTINCT on keys with few possible values needs only a bit for each combination. Undefined for other keys. */
export async function distinctByBits(
  executor: Executor,
  pipeline: OpenPipeline,
  keys: readonly Expr[],
  widest: readonly Layout[],
  input: Plan,
): Promise<Relation | undefined> {
  if (!suitsKeyBits(widest, input.estimatedRows ?? 0)) return undefined;
  const { scheduler } = executor;
  const { words, count, layouts } = await collectSlotBits(executor, pipeline, keys, input);
  const request = { arena: scheduler.arena, words, count, layouts };
  const [relation] = await scheduler.runTasks(listDistinct, [request], words.length + KEY_COST * keys.length * count);
  return relation;
}

interface ListRequest {
  readonly arena: number;
  readonly words: Int32Array;
  readonly count: number;
  readonly layouts: readonly Layout[];
}

export const listDistinct: Task<ListRequest, Relation> = {
  name: 'query.list-distinct',
  run({ arena, words, count, layouts }, context): Relation {
    const allocate = context.local(Arenas).get(arena).allocator('a grouping');
    const slots = frameOfRows(count, listBits(words, 0, allocate<Int32Array>(Int32Array, count)));
    const columns = keysOfSlots(slots, (writer) => writer.rowIn(0).toI64(), layouts, allocate);
    return relationOf([{ length: count, columns }], layouts);
  },
};
