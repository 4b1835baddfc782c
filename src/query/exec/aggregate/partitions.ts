import { type Task, TimeSlice } from '../../../core/threads/tasks.js';
import { type Batch, sliceBatch } from '../../../core/vectors/vector.js';
import { copyNumbers } from '../../../core/vectors/vector-ops.js';
import { frameOfPlaces, selectFrameRows } from '../../compile/frame.js';
import type { Layout } from '../../compile/layout.js';
import { scopeOfPlaces } from '../../compile/scope.js';
import type { Expr } from '../../expr/expr.js';
import { HashRouter } from '../hash/hash-router.js';
import { Arenas } from '../memory/arena.js';
import { Scratch } from '../memory/scratch.js';
import { Materializer } from '../pipeline/collect-sink.js';
import type { Sink, Workspace } from '../pipeline/pipeline.js';
import { joinRelations, type Relation } from '../relation.js';
import { AggregateSink, type AggregateSpec, resultTypes } from './aggregate-sink.js';
import { groupResults } from './group-results.js';

export interface PartitionSpec {
  readonly kind: 'partition';
  /** The keys come first. None of them is volatile. */
  readonly exprs: readonly Expr[];
  readonly keyCount: number;
  /** Up to `MAX_PARTS`. */
  readonly partitions: number;
}

/** Rows ordered by partition. Those of partition p end at `ends[p]`. */
export interface PartitionedBatch extends Batch {
  readonly ends: Int32Array;
}

export function rowsOfPartition(batch: PartitionedBatch, partition: number): Batch {
  return sliceBatch(batch, partition > 0 ? batch.ends[partition - 1] : 0, batch.ends[partition]);
}

export interface Partitioned {
  readonly layouts: readonly Layout[];
  readonly batches: readonly PartitionedBatch[];
}

export function partitionSink({ exprs, keyCount, partitions }: PartitionSpec, workspace: Workspace): Sink<Partitioned> {
  const { scope, scratch, arena } = workspace;
  const allocate = arena.allocator('a grouping');
  const materializer = new Materializer(exprs, workspace, allocate);
  const keys = exprs.slice(0, keyCount).map((expr) => ({ expr, nullsMatch: true, byCode: true }));
  const router = new HashRouter(scope, keys, partitions, 0);
  const batches: PartitionedBatch[] = [];
  return {
    consume(frame): void {
      const { rows, ends } = router.route(frame, scratch.allocate);
      const batch = materializer.apply(selectFrameRows(frame, rows, frame.count, scratch.allocate));
      batches.push({ ...batch, ends: copyNumbers(ends, partitions, allocate<Int32Array>(Int32Array, partitions)) });
    },
    finish: () => ({ layouts: materializer.layouts, batches }),
  };
}

export interface PartitionRequest extends Partitioned {
  readonly arena: number;
  /** Its column ids are places in the batches. */
  readonly grouping: AggregateSpec;
  /** A flag for each partition, set by the task that takes it. */
  readonly claims: Uint8Array;
}

/** Groups one partition after another in the same small table. No group spans two, so nothing is merged. */
export const groupPartitions: Task<PartitionRequest, Relation> = {
  name: 'query.group-partitions',
  async run({ arena: arenaId, layouts, batches, grouping, claims }, context): Promise<Relation> {
    const arena = context.local(Arenas).get(arenaId);
    const allocate = arena.allocator('a grouping');
    const scratch = new Scratch(context);
    const scope = scopeOfPlaces(layouts);
    const sink = new AggregateSink(grouping, { context, scope, arena, scratch }, 0);
    const slice = new TimeSlice();
    const results: Relation[] = [];
    for (let partition = 0; partition < claims.length; partition++) {
      if (Atomics.exchange(claims, partition, 1) !== 0) continue;
      try {
        for (const batch of batches) {
          const rows = rowsOfPartition(batch, partition);
          scratch.used = 0;
          if (rows.length > 0) sink.consume(frameOfPlaces(rows));
        }
      } finally {
        scratch.release();
      }
      results.push(groupResults(sink.finish(), null, sink.table.size, allocate));
      sink.table.clear();
      if (slice.expired) await slice.renew();
    }
    return joinRelations(results, resultTypes(grouping));
  },
};
