// A grouping whose calls are all percentiles of one argument. It holds every value, and sorts them only if it must.

import type { Task, ThreadContext } from '../../../core/threads/tasks.js';
import { isFloat } from '../../../core/values/types.js';
import { type Batch, type NumberVector, sliceBatch } from '../../../core/vectors/vector.js';
import { totalLength } from '../../../core/vectors/vector-ops.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import { frameOfPlaces } from '../../compile/frame.js';
import { type Layout, layoutOfVector } from '../../compile/layout.js';
import { scopeOfPlaces } from '../../compile/scope.js';
import { isVolatile } from '../../expr/effects.js';
import { column } from '../../expr/trees.js';
import { operandsOf } from '../../logical/aggregate-calls.js';
import type { AggregateCall, Plan } from '../../logical/plan.js';
import type { Executor } from '../executor.js';
import { MAX_PARTS } from '../hash/hash-router.js';
import { Arenas } from '../memory/arena.js';
import { Scratch } from '../memory/scratch.js';
import type { OpenPipeline } from '../pipeline/open-pipeline.js';
import { concatColumn, type Relation, relationOf } from '../relation.js';
import { AggregateSink, type AggregateSpec } from './aggregate-sink.js';
import { groupResults } from './group-results.js';
import { type PartitionedBatch, rowsOfPartition } from './partitions.js';
import { hasNaN, readPercentiles, selecting, sorting } from './value-order.js';

const PURPOSE = 'a percentile';
/** Nanoseconds to find a row's group, move its value there, and select among them. */
const SELECT_COST = 15;
/** Groups differ in size, so each thread takes several partitions. */
const PARTITIONS_PER_THREAD = 4;

export async function groupPercentiles(
  executor: Executor,
  pipeline: OpenPipeline,
  { keys, calls }: AggregateSpec,
  input: Plan,
): Promise<Relation[]> {
  const { scheduler } = executor;
  const exprs = [...keys, ...operandsOf(calls[0])];
  const keyCount = keys.length;
  const threads =
    keyCount === 0 || keys.some(isVolatile) ? 1 : scheduler.parallelism(SELECT_COST * (input.estimatedRows ?? 0));
  const partitions = threads > 1 ? Math.min(threads * PARTITIONS_PER_THREAD, MAX_PARTS) : 1;
  const shares =
    partitions > 1
      ? await executor.run(pipeline, { kind: 'partition', exprs, keyCount, partitions }, input)
      : await executor.run(pipeline, { kind: 'collect', exprs, purpose: PURPOSE, limit: Infinity }, input);
  const batches = shares.flatMap((share): readonly (Batch | PartitionedBatch)[] => share.batches);
  const requests = Array.from({ length: partitions }, (_, partition) => ({
    arena: scheduler.arena,
    layouts: shares[0].layouts,
    batches: batches.map((batch) => ('ends' in batch ? rowsOfPartition(batch, partition) : batch)),
    keyCount,
    calls,
  }));
  return scheduler.runTasks(selectPercentiles, requests, SELECT_COST * totalLength(batches));
}

interface PercentileRequest {
  readonly arena: number;
  /** The layouts of the keys, of the value, and of its count if there is one. */
  readonly layouts: readonly Layout[];
  /** Whole groups. */
  readonly batches: readonly Batch[];
  readonly keyCount: number;
  readonly calls: readonly AggregateCall[];
}

export const selectPercentiles: Task<PercentileRequest, Relation> = {
  name: 'query.select-percentiles',
  run(request, context): Relation {
    const { layouts, batches, keyCount, calls } = request;
    const arenas = context.local(Arenas);
    const allocate = arenas.get(request.arena).allocator(PURPOSE);
    const rows = relationOf(batches, layouts);
    return arenas.withTemporary(PURPOSE, (temporary) => {
      const groups = temporary<Int32Array>(Int32Array, rows.length);
      if (keyCount === 0) groups.fill(0);
      const keys = keyCount > 0 ? findGroups(request, groups, context) : relationOf([{ length: 1, columns: [] }], []);
      const [values, weights] = layouts.slice(keyCount).map((_, i) => concatColumn(rows, keyCount + i, temporary));
      const grouped = { groups, groupCount: keys.length, temporary };
      const canSelect = values.kind === 'number' && !weights && !(isFloat(layouts[keyCount].type) && hasNaN(values));
      const order = canSelect
        ? selecting(values, layouts[keyCount], grouped)
        : sorting(values, weights as NumberVector | undefined, grouped);
      const results = readPercentiles(order, calls, grouped, allocate);
      return relationOf(
        [{ length: keys.length, columns: [...keys.batches[0].columns, ...results] }],
        [...keys.layouts, ...results.map((vector, i) => layoutOfVector(vector, calls[i].column.type))],
      );
    });
  },
};

/** Numbers each row's group, and gives the groups' keys. */
function findGroups(request: PercentileRequest, groups: Int32Array, context: ThreadContext): Relation {
  const { layouts, batches, keyCount } = request;
  const arena = context.local(Arenas).get(request.arena);
  const scratch = new Scratch(context);
  const keys = layouts.slice(0, keyCount).map(({ type }, place) => column(place, 'held', type));
  const spec = { kind: 'aggregate', keys, calls: [], maxRows: groups.length, expectedGroups: 0 } as const;
  const sink = new AggregateSink(spec, { context, scope: scopeOfPlaces(layouts), arena, scratch }, groups.length);
  let done = 0;
  try {
    for (const batch of batches) {
      for (let start = 0; start < batch.length; start += PAGE_ROWS) {
        const frame = frameOfPlaces(sliceBatch(batch, start, Math.min(start + PAGE_ROWS, batch.length)));
        scratch.used = 0;
        groups.set((sink.findGroups(frame) as Int32Array).subarray(0, frame.count), done);
        done += frame.count;
      }
    }
  } finally {
    scratch.release();
  }
  return groupResults(sink.finish(), null, sink.table.size, arena.allocator(PURPOSE));
}
