import { caster } from '../../core/cast.js';
import type { Task } from '../../core/tasks.js';
import type { SqlType } from '../../core/types.js';
import { type Batch, type Vector, valueAt } from '../../core/vector.js';
import { VectorBuilder } from '../../core/vector-builder.js';
import type { ColumnDefinition, SegmentEntry, TableSchema } from '../catalog.js';
import { pagesOf } from '../read-rows.js';
import { keepsValues } from '../schema/widening.js';
import type { SegmentTarget } from '../segment-target.js';
import { viewSegment } from '../segment-view.js';
import { sealSegment } from './seal.js';

/** A column as a segment written for `written` has it. One added since is read with its present default. */
function storedAs(column: ColumnDefinition, written: TableSchema): ColumnDefinition {
  return written.columns.find(({ id }) => id === column.id) ?? column;
}

export function needsConverting(written: TableSchema, schema: TableSchema): boolean {
  return schema.columns.some((column) => !keepsValues(storedAs(column, written).type, column.type));
}

function widenVector(vector: Vector, from: SqlType, to: SqlType): Vector {
  if (keepsValues(from, to)) return vector;
  const cast = caster(from, to);
  const builder = new VectorBuilder(to, vector.length);
  for (let row = 0; row < vector.length; row++) {
    const value = valueAt(vector, row, from);
    builder.push(value === null ? null : cast(value));
  }
  return builder.finish();
}

/**
 * Writes a segment again with the target's wider types. Widening keeps the order of values, so every row stays in
 * its place, and the old segment's delete marks fit the new one.
 */
export const convertSegmentTask: Task<
  { segment: SegmentEntry; written: TableSchema; target: SegmentTarget },
  SegmentEntry
> = {
  name: 'table.convertSegment',
  run({ segment, written, target }, context) {
    const wanted = target.schema.columns;
    const stored = wanted.map((column) => storedAs(column, written));
    function* converted(): Iterable<Batch> {
      for (const { length, columns } of pagesOf(viewSegment(context, segment, written), stored)) {
        yield { length, columns: columns.map((vector, at) => widenVector(vector, stored[at].type, wanted[at].type)) };
      }
    }
    return sealSegment(context, target, converted());
  },
};
