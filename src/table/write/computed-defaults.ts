// Defaults that are not constants, for rows that arrive as batches.

import { type Batch, LEFT_OUT, type Vector } from '../../core/vectors/vector.js';
import { concatVectors, gatherVector } from '../../core/vectors/vector-ops.js';
import { type ColumnDefinition, hasComputedDefault, type TableSchema } from '../catalog.js';

/** Gives a column's default for each of `count` new rows. */
export type DefaultMaker = (column: ColumnDefinition, count: number) => Vector;

/** Gives each row that left the column out its default. As in Doris, so does a NULL in an AUTO_INCREMENT column. */
export function withDefaults(vector: Vector, column: ColumnDefinition, make: DefaultMaker): Vector {
  const { length, nulls } = vector;
  if (!nulls || !hasComputedDefault(column)) return vector;
  const takesNulls = column.identity?.kind === 'auto_increment';
  const rows = new Int32Array(length);
  let count = 0;
  for (let row = 0; row < length; row++) {
    const isWanted = takesNulls ? nulls[row] !== 0 : nulls[row] === LEFT_OUT;
    rows[row] = isWanted ? length + count++ : row;
  }
  if (count === 0) return vector;
  const made = make(column, count);
  return count === length ? made : gatherVector(concatVectors([vector, made], column.type), rows, length);
}

/** The places of the columns with computed defaults that are not among those `given`. */
export function placesToCompute({ columns }: TableSchema, given: readonly number[]): number[] {
  return [...columns.keys()].filter((place) => hasComputedDefault(columns[place]) && !given.includes(place));
}

/**
 * Fills in a batch's computed defaults. `places` gives the table's column for each vector of the result: first the
 * batch's own, then any that it lacks, which are computed for every row.
 */
export function completed(batch: Batch, places: readonly number[], schema: TableSchema, make: DefaultMaker): Batch {
  const columns = places.map((place, at) =>
    at < batch.columns.length
      ? withDefaults(batch.columns[at], schema.columns[place], make)
      : make(schema.columns[place], batch.length),
  );
  return { length: batch.length, columns };
}
