import type { ThreadContext } from '../../core/threads/tasks.js';
import { BIGINT } from '../../core/values/types.js';
import type { Batch } from '../../core/vectors/vector.js';
import { VectorBuilder } from '../../core/vectors/vector-builder.js';
import { concatBatches, gatherBatch, gatherVector } from '../../core/vectors/vector-ops.js';
import { MAX_SEGMENT_ROWS } from '../../segment/segment.js';
import type { ColumnDefinition, Table } from '../catalog.js';
import { pickRows } from '../read/read-rows.js';
import { viewSegment } from '../read/segment-view.js';
import { keysOf } from './arrange.js';
import { keyOrder } from './compare-rows.js';
import { findInSegment, findInUnflushed } from './find-keys.js';

/**
 * The stored rows that have the key of one of `rows`, which have every column. Gives the id of each, as a scan would,
 * and then `columns`. The table's key must be unique.
 */
export function rowsWithKeys(
  context: ThreadContext,
  { schema, segments }: Table,
  rows: Batch,
  columns: readonly ColumnDefinition[],
): Batch {
  const unsorted = keysOf(rows, schema);
  const order = keyOrder(unsorted);
  const keys = unsorted.map((key) => gatherVector(key, order, order.length));
  const places = columns.map((column) => schema.columns.indexOf(column));
  const rowIds = new VectorBuilder(BIGINT, rows.length);
  const parts: Batch[] = [];
  for (const [place, segment] of segments.entries()) {
    const { unflushed, deleted } = segment;
    const view = viewSegment(context, segment, schema);
    const { stored } = unflushed
      ? findInUnflushed(keys, unflushed, deleted, schema)
      : findInSegment(keys, view, schema);
    if (stored.length === 0) continue;
    for (const row of stored) rowIds.push(place * MAX_SEGMENT_ROWS + row);
    const found = Int32Array.from(stored);
    const held = unflushed && { length: unflushed.length, columns: places.map((at) => unflushed.columns[at]) };
    parts.push(held ? gatherBatch(held, found, found.length) : pickRows(view, columns, found));
  }
  const values = concatBatches(
    parts,
    columns.map(({ type }) => type),
  );
  return { length: values.length, columns: [rowIds.finish(), ...values.columns] };
}
