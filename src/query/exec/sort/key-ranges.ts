// Sorts and windows are shared among threads by ranges of their keys, so nothing has to be merged.

import type { Task } from '../../../core/threads/tasks.js';
import type { Value } from '../../../core/values/values.js';
import type { Batch } from '../../../core/vectors/vector.js';
import type { Allocate } from '../../../core/vectors/vector-ops.js';
import { filled, updated } from '../../../core/wasm/arrays.js';
import { local, store } from '../../../core/wasm/statements.js';
import { load } from '../../../core/wasm/values.js';
import { writeCondition } from '../../compile/expressions/write-expr.js';
import { frameOfPlaces } from '../../compile/frame.js';
import type { Layout } from '../../compile/layout.js';
import { Loop } from '../../compile/loops/loop.js';
import { writeKeep } from '../../compile/row-filter.js';
import { scopeOfPlaces } from '../../compile/scope.js';
import { column, FALSE, TRUE } from '../../expr/trees.js';
import { Arenas } from '../memory/arena.js';
import type { Scheduler } from '../pipeline/scheduler.js';
import { concatRelation, type Relation, relationBytes } from '../relation.js';
import { keyValuesAt, type OrderKey, orderOf, sortsBefore } from './key-order.js';

/** A sample of this many rows for each range makes them equal to within a few percent. */
const SAMPLES_PER_RANGE = 512;
/** Fewer rows than this do not pay for compiling the test of a range. */
const MIN_RANGE_ROWS = 1 << 14;
/** Each range's task tests every row, and allocates a list for all rows, so more ranges waste work. */
const MAX_RANGES = 8;
/** Nanoseconds to copy one value. */
const COPY_COST = 2;

/** The rows of a batch that do not sort before the key values `from`, but do before `to`. Null is no bound. */
export interface KeyRange {
  readonly batch: Batch;
  readonly layouts: readonly Layout[];
  readonly keys: readonly OrderKey[];
  readonly from: readonly Value[] | null;
  readonly to: readonly Value[] | null;
}

interface SplitRequest {
  readonly arena: number;
  readonly purpose: string;
  readonly relation: Relation;
  readonly keys: readonly OrderKey[];
  readonly count: number;
}

/** As many ranges as work of this cost can use, in order. Rows with equal keys share a range. */
export async function splitByKeys(
  scheduler: Scheduler,
  relation: Relation,
  keys: readonly OrderKey[],
  cost: number,
  purpose: string,
): Promise<KeyRange[]> {
  const most = keys.length > 0 ? Math.floor(relation.length / MIN_RANGE_ROWS) : 1;
  const count = scheduler.shortTasks(cost, Math.min(most, MAX_RANGES));
  const request = { arena: scheduler.arena, purpose, relation, keys, count };
  const [ranges] = await scheduler.runTasks(findKeyRanges, [request], (COPY_COST * relationBytes(relation)) / 8);
  return ranges;
}

export const findKeyRanges: Task<SplitRequest, KeyRange[]> = {
  name: 'query.key-ranges',
  run({ arena, purpose, relation, keys, count }, context): KeyRange[] {
    const { layouts } = relation;
    const batch = concatRelation(relation, context.local(Arenas).get(arena).allocator(purpose));
    const sampleSize = count > 1 ? count * SAMPLES_PER_RANGE : 0;
    // The golden ratio's multiples spread evenly, and fall in step with no period of the data.
    const rows = Int32Array.from({ length: sampleSize }, (_, i) => ((i * 0.618_033_988_75) % 1) * batch.length);
    const sample = count > 1 ? orderOf(batch, keys, { rows }) : rows;
    const bound = (range: number): Value[] | null =>
      range % count === 0 ? null : keyValuesAt(batch, layouts, keys, sample[range * SAMPLES_PER_RANGE]);
    return Array.from({ length: count }, (_, i) => ({ batch, layouts, keys, from: bound(i), to: bound(i + 1) }));
  },
};

/** The range's rows, ascending, or undefined if it is the whole batch; and how many rows sort before it. */
export function rowsInRange(range: KeyRange, allocate: Allocate): { rows: Int32Array | undefined; before: number } {
  const { batch, layouts, keys, from, to } = range;
  if (!from && !to) return { rows: undefined, before: 0 };
  const columns = layouts.map(({ type }, place) => column(place, 'key', type));
  const isEarly = from ? sortsBefore(columns, keys, from) : FALSE;
  const isInTime = to ? sortsBefore(columns, keys, to) : TRUE;
  const loop = new Loop('rowsInRange', scopeOfPlaces(layouts), [isEarly, isInTime], (writer, out, counter) => {
    const before = local(load.i32(counter));
    writer.forEachRow((row) => {
      const [early, inTime] = [isEarly, isInTime].map((test) => local(writeCondition(writer, test)));
      writeKeep(writer, out, row, inTime.gt(early));
      before.set(before.add(early));
    });
    store.i32(counter, before);
  });
  const rows = allocate(Int32Array, batch.length);
  const before = new Int32Array(1);
  const count = loop.run(frameOfPlaces(batch), filled(rows), updated(before));
  return { rows: rows.subarray(0, count), before: before[0] };
}
