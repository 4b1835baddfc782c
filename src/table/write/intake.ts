import { awaitedLater, settleAll } from '../../core/concurrency.js';
import { sum } from '../../core/sum.js';
import { type Task, TimeSlice } from '../../core/tasks.js';
import type { Batch } from '../../core/vector.js';
import { concatBatches, totalLength } from '../../core/vector-ops.js';
import { columnTypes, type SegmentEntry, type TableSchema } from '../catalog.js';
import { randomToken } from '../file-names.js';
import { SegmentCutter, type SegmentTarget, writeSegment } from '../segment-builder.js';
import { plainSize } from '../state/plain-size.js';
import type { Workplace } from './staging.js';

/** A write up to this size goes to the tail, on the caller's thread. A larger one gets its own files, from workers. */
const SMALL_WRITE = { rows: 8192, bytes: 2 * 2 ** 20 };

export type Rows = Iterable<Batch> | AsyncIterable<Batch>;

/** A statement's new rows, ready to join a table. */
export type Intake = { readonly count: number } & ({ readonly batch: Batch } | { readonly segments: SegmentEntry[] });

/** A worker's rows of segments not yet complete, by a key for each. */
class HeldRows {
  readonly byKey = new Map<string, Batch[]>();
}

interface Delivery {
  readonly key: string;
  readonly batch: Batch;
  /** Comes with a segment's last batch. */
  readonly target?: SegmentTarget;
}

/** Posting a whole segment in one message would hold the sender's thread for as long as it takes to copy. */
export const deliverRowsTask: Task<Delivery, SegmentEntry | undefined> = {
  name: 'table.deliverRows',
  run({ key, batch, target }, context) {
    const held = context.local(HeldRows).byKey;
    const batches = [...(held.get(key) ?? []), batch];
    if (!target) return void held.set(key, batches);
    held.delete(key);
    return writeSegment(context, target, batches);
  },
};

function isSmall(batches: readonly Batch[]): boolean {
  if (totalLength(batches) > SMALL_WRITE.rows) return false;
  return sum(batches, plainSize) <= SMALL_WRITE.bytes;
}

/** Writes segments on workers while more rows arrive, one at a time on each. */
export async function takeIn(place: Workplace, schema: TableSchema, rows: Rows): Promise<Intake> {
  const { pool } = place;
  const cutter = new SegmentCutter(place.limits);
  const written: Promise<SegmentEntry | undefined>[] = [];
  const write = async (batches: readonly Batch[]): Promise<void> => {
    await written.at(-pool.size);
    const [key, worker, target] = [randomToken(), written.length % pool.size, place.staging.target(schema)];
    const slice = new TimeSlice();
    const deliveries: Promise<SegmentEntry | undefined>[] = [];
    for (const [at, batch] of batches.entries()) {
      const delivery = pool.run(
        deliverRowsTask,
        at < batches.length - 1 ? { key, batch } : { key, batch, target },
        worker,
      );
      deliveries.push(awaitedLater(delivery));
      if (slice.expired) await slice.renew();
    }
    written.push(awaitedLater(settleAll(deliveries).then((results) => results.at(-1))));
  };
  let count = 0;
  try {
    for await (const batch of rows) {
      count += batch.length;
      for (const full of cutter.add(batch)) await write(full);
    }
    const rest = cutter.take();
    if (written.length === 0 && isSmall(rest)) {
      return { count, batch: rest.length === 1 ? rest[0] : concatBatches(rest, columnTypes(schema)) };
    }
    if (rest.length > 0) await write(rest);
  } catch (error) {
    await Promise.allSettled(written);
    throw error;
  }
  return { count, segments: (await settleAll(written)).filter((segment) => segment !== undefined) };
}
