import { type ThreadContext, TimeSlice } from '../../core/threads/tasks.js';
import type { Batch } from '../../core/vectors/vector.js';
import { concatBatches, gatherBatch } from '../../core/vectors/vector-ops.js';
import { columnTypes, type TableSchema } from '../catalog.js';
import { pickRows } from '../read/read-rows.js';
import { viewSegment } from '../read/segment-view.js';
import { RowRemover } from '../state/row-remover.js';
import type { TableState } from '../state/table-state.js';
import { arrangeByKey, duplicateKey, keysOf } from './arrange.js';
import { findInSegment, findInUnflushed, type KeyMatches } from './find-keys.js';

// A table with a unique key holds one live row for each. A write marks the old row deleted, and under the Aggregate
// model folds its values into the new one. So readers and indexes never need to know the model.

export function mergeWithOld(old: readonly Batch[], fresh: Iterable<Batch>, schema: TableSchema): Batch {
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
  const record = ({ sought, stored }: KeyMatches, read: (rows: Int32Array) => Batch): void => {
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
    record(findInUnflushed(keys, run, tail.deleted, schema, run.offset), (found) =>
      gatherBatch(run.batch(columnTypes(schema)), found, found.length),
    );
  }
  return { table: replaced.finish(), batch: old.length > 0 ? mergeWithOld(old, [batch], schema) : batch };
}
