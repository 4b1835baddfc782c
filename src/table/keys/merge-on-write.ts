import { inParallel } from '../../core/concurrency.js';
import { type Task, type ThreadContext, TimeSlice } from '../../core/tasks.js';
import type { Batch } from '../../core/vector.js';
import { concatBatches, gatherBatch } from '../../core/vector-ops.js';
import type { WorkerPool } from '../../core/worker-pool.js';
import { columnTypes, type SegmentEntry, type TableSchema } from '../catalog.js';
import { pagesOf, pickRows } from '../read-rows.js';
import type { SegmentTarget } from '../segment-builder.js';
import { viewSegment } from '../segment-view.js';
import { RowRemover } from '../state/row-remover.js';
import type { TableState } from '../state/table-state.js';
import { sealSegment } from '../write/seal.js';
import { arrangeByKey, duplicateKey, keysOf } from './arrange.js';
import { findInRun, findInSegment, type Matches } from './find-keys.js';

// A table with a unique key holds one live row for each. A write marks the old row deleted, and under the Aggregate
// model folds its values into the new one. So readers and indexes never need to know the model.

function mergeWithOld(old: readonly Batch[], fresh: Iterable<Batch>, schema: TableSchema): Batch {
  return arrangeByKey(concatBatches([...old, ...fresh], columnTypes(schema)), schema);
}

/** Makes way for a small write. Returns the table without the rows replaced, and the rows to add to it. */
export async function mergeRows(
  context: ThreadContext,
  table: TableState,
  rows: Batch,
): Promise<{ table: TableState; batch: Batch }> {
  const { schema, tail } = table;
  const batch = arrangeByKey(rows, schema);
  const keys = keysOf(batch, schema);
  const replaced = new RowRemover(table);
  let place = 0;
  const old: Batch[] = [];
  const record = ({ sought, stored }: Matches, read: (rows: Int32Array) => Batch): void => {
    if (sought.length > 0 && schema.model === 'primary') throw duplicateKey(schema, keys, sought[0]);
    replaced.add(place++, stored);
    if (stored.length > 0 && schema.model === 'aggregate') old.push(read(Int32Array.from(stored)));
  };
  const slice = new TimeSlice();
  for (const segment of table.sealed) {
    const view = viewSegment(context, segment, schema);
    record(findInSegment(keys, view, schema), (found) => pickRows(view, schema.columns, found));
    if (slice.expired) await slice.renew();
  }
  for (const run of tail.runs) {
    record(findInRun(keys, run, tail, schema), (found) =>
      gatherBatch(run.batch(columnTypes(schema)), found, found.length),
    );
  }
  return { table: replaced.finish(), batch: old.length > 0 ? mergeWithOld(old, [batch], schema) : batch };
}

interface MergeRequest {
  readonly target: SegmentTarget;
  readonly segment: SegmentEntry;
  readonly earlier: readonly SegmentEntry[];
}

interface Merged {
  /** Written again, if it had values to fold in. */
  readonly segment: SegmentEntry;
  /** For each earlier segment. */
  readonly replaced: readonly Int32Array[];
}

export const mergeSegmentTask: Task<MergeRequest, Merged> = {
  name: 'table.mergeSegment',
  async run({ target, segment, earlier }, context) {
    const { schema } = target;
    const fresh = viewSegment(context, segment, schema);
    const views = earlier.map((entry) => viewSegment(context, entry, schema));
    const found = views.map((): number[] => []);
    const slice = new TimeSlice();
    for (const { columns: keys } of pagesOf(
      fresh,
      schema.keyColumnIds.map((id) => fresh.definition(id)),
    )) {
      for (const [place, view] of views.entries()) {
        const { sought, stored } = findInSegment(keys, view, schema);
        if (sought.length > 0 && schema.model === 'primary') throw duplicateKey(schema, keys, sought[0]);
        for (const row of stored) found[place].push(row);
        if (slice.expired) await slice.renew();
      }
    }
    const replaced = found.map((rows) => Int32Array.from(rows));
    if (schema.model !== 'aggregate' || replaced.every((rows) => rows.length === 0)) return { segment, replaced };
    const old = views.flatMap((view, place) =>
      replaced[place].length > 0 ? [pickRows(view, schema.columns, replaced[place])] : [],
    );
    const merged = mergeWithOld(old, pagesOf(fresh, schema.columns), schema);
    return { segment: await sealSegment(context, target, [merged]), replaced };
  },
};

/** Adds segments, oldest first, to a table with a unique key and an empty tail. */
export async function mergeSegments(
  pool: WorkerPool,
  table: TableState,
  segments: readonly SegmentEntry[],
  target: SegmentTarget,
): Promise<TableState> {
  // Which rows a segment replaces does not depend on the segments beside it, but the values that it folds in do.
  const width = table.schema.model === 'aggregate' ? 1 : pool.size;
  let next = table;
  for (let start = 0; start < segments.length; start += width) {
    const { sealed } = next;
    const wave = segments.slice(start, start + width);
    const results = await inParallel(wave, width, async (segment, place): Promise<Merged> => {
      const earlier = [...sealed, ...wave.slice(0, place)];
      return earlier.length === 0
        ? { segment, replaced: [] }
        : pool.run(mergeSegmentTask, { target, segment, earlier });
    });
    const remover = new RowRemover({ ...next, sealed: [...sealed, ...results.map((result) => result.segment)] });
    for (const { replaced } of results) for (const [place, rows] of replaced.entries()) remover.add(place, rows);
    next = remover.finish();
  }
  return next;
}
