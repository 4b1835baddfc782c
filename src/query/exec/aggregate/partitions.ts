import { type Task, TimeSlice } from '../../../core/tasks.js';
import { type Batch, sliceBatch } from '../../../core/vector.js';
import { callKernel, filled, updated } from '../../../core/wasm/arrays.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { forRange, local, store } from '../../../core/wasm/statements.js';
import { load } from '../../../core/wasm/values.js';
import { frameOfPlaces, selectRows } from '../../compile/frame.js';
import type { Layout } from '../../compile/layout.js';
import { Loop } from '../../compile/loop.js';
import { wordAt } from '../../compile/loop-writer.js';
import { scopeOfPlaces } from '../../compile/scope.js';
import { writeHeld } from '../../compile/write-expr.js';
import { writeHash } from '../../compile/write-hash.js';
import type { Expr } from '../../expr/expr.js';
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
  /** A power of two, up to 256. */
  readonly partitions: number;
}

/** Rows ordered by partition. Those of partition p end at `ends[p]`. */
interface PartitionedBatch extends Batch {
  readonly ends: Int32Array;
}

export interface Partitioned {
  readonly layouts: readonly Layout[];
  readonly batches: readonly PartitionedBatch[];
}

/** Tables index by a hash's top bits, so partitions take theirs after mixing it again. */
const REMIX = 0x85eb_ca6b | 0;

export function partitionSink({ exprs, keyCount, partitions }: PartitionSpec, workspace: Workspace): Sink<Partitioned> {
  const { scope, scratch, arena } = workspace;
  const allocate = arena.allocator('a grouping');
  const materializer = new Materializer(exprs, workspace, allocate);
  const keys = exprs.slice(0, keyCount);
  const assign = new Loop('partitionRows', scope, keys, (writer, out, counts) =>
    writer.forEachRow((row) => {
      const hash = writeHash(
        keys.map((key) => ({ operand: writeHeld(writer, key), isText: key.type.kind === 'text' })),
      );
      const partition = local(
        hash
          .xor(hash.shr(16))
          .mul(REMIX)
          .shr(writer.i32(Math.clz32(partitions - 1))),
      );
      store.u8(out.add(row), partition);
      store.i32(wordAt(counts, partition), load.i32(wordAt(counts, partition)).add(1));
    }),
  );
  const batches: PartitionedBatch[] = [];
  return {
    consume(frame): void {
      const assigned = scratch.allocate(Uint8Array, frame.count);
      const ends = allocate(Int32Array, partitions).fill(0);
      assign.run(frame, assigned, ends);
      const order = orderByPartition(assigned, ends, scratch.allocate(Int32Array, frame.count));
      batches.push({ ...materializer.apply(selectRows(frame, order, frame.count, scratch.allocate)), ends });
    },
    finish: () => ({ layouts: materializer.layouts, batches }),
  };
}

/** A counting sort. `places` comes in as each partition's count, and goes out as its end. */
export function orderByPartition(assigned: Uint8Array, places: Int32Array, order: Int32Array): Int32Array {
  for (let partition = 0, start = 0; partition < places.length; partition++) {
    start += places[partition];
    places[partition] = start - places[partition];
  }
  callKernel(dealRows, assigned, assigned.length, updated(places), filled(order));
  return order;
}

const dealRows = new Kernel('dealRows', ['i32', 'i32', 'i32', 'i32'], null, (assigned, count, places, order) =>
  forRange(0, count, 1, (row) => {
    const next = local(wordAt(places, load.u8(assigned.add(row))));
    const place = local(load.i32(next));
    store.i32(wordAt(order, place), row);
    store.i32(next, place.add(1));
  }),
);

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
          const { ends } = batch;
          const [start, end] = [partition > 0 ? ends[partition - 1] : 0, ends[partition]];
          scratch.used = 0;
          if (start < end) sink.consume(frameOfPlaces(sliceBatch(batch, start, end)));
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
