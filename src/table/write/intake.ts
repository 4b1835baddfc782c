import { TimeSlice } from '../../core/threads/tasks.js';
import type { Batch } from '../../core/vectors/vector.js';
import { concatBatches } from '../../core/vectors/vector-ops.js';
import { columnTypes, type SegmentEntry, type TableSchema } from '../catalog.js';
import { SegmentSink } from '../seal/segment-sink.js';
import { plainSize } from '../state/plain-size.js';
import { checkNotNull } from './not-null.js';
import type { Workplace } from './staging.js';

/** A write up to this size goes to the tail, on the caller's thread. A larger one gets its own files, from workers. */
const SMALL_WRITE = { rows: 8192, bytes: 2 * 2 ** 20 };

export type Rows = Iterable<Batch> | AsyncIterable<Batch>;

/** A statement's new rows, ready to join a table. */
export type Intake = { readonly count: number } & ({ readonly batch: Batch } | { readonly segments: SegmentEntry[] });

/** Holds rows back until they prove too many for the tail, and from then on passes them to workers as they arrive. */
export async function takeIn(place: Workplace, schema: TableSchema, rows: Rows): Promise<Intake> {
  const columns = [...schema.columns.keys()];
  const smallRows = Math.min(SMALL_WRITE.rows, place.limits.segmentRows - 1);
  const slice = new TimeSlice();
  let sink: SegmentSink | undefined;
  let held = { batches: [] as Batch[], bytes: 0 };
  let count = 0;
  try {
    for await (const batch of rows) {
      if (batch.length === 0) continue;
      checkNotNull(batch, schema);
      count += batch.length;
      held.batches.push(batch);
      held.bytes += plainSize(batch);
      if (!sink && count <= smallRows && held.bytes <= SMALL_WRITE.bytes) continue;
      sink ??= new SegmentSink(place.pool, place.staging.target(schema));
      await sink.add({ ...held, columns });
      held = { batches: [], bytes: 0 };
      if (slice.expired) await slice.renew();
    }
    if (sink) return { count, segments: await sink.finish() };
    const { batches } = held;
    return { count, batch: batches.length === 1 ? batches[0] : concatBatches(batches, columnTypes(schema)) };
  } finally {
    await sink?.stop();
  }
}
