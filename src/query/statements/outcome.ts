import type { Borrower } from '../../core/memory/loan.js';
import type { Field } from '../../core/values/types.js';
import type { Value } from '../../core/values/values.js';
import type { Batch } from '../../core/vectors/vector.js';
import { batchOf } from '../../core/vectors/vector-builder.js';
import { totalLength } from '../../core/vectors/vector-ops.js';
import { NO_STATS, type QueryStats } from '../exec/execute.js';

/** What a finished statement gives back. */
export interface Outcome {
  /** Empty if the statement is not one that returns rows. */
  readonly fields: readonly Field[];
  readonly batches: readonly Batch[];
  /** Rows returned or changed. */
  readonly rowCount: number;
  readonly stats: QueryStats;
  /** What a COPY or the reading of a file passed over or converted, in sentences for the user. */
  readonly notes?: readonly string[];
  /** Replaces the statement's usual command tag. */
  readonly command?: string;
  /** The jobs that the statement started and must wait for, once it has committed. */
  readonly typeChanges?: readonly number[];
}

/** Rows that are produced as they are read. */
export interface RowStream {
  readonly fields: readonly Field[];
  /** The rows can be read once, by this or by `lendTo`. */
  readonly batches: AsyncIterable<Batch>;
  readonly notes?: Outcome['notes'];
  /** So far. */
  readonly stats: QueryStats;
  lendTo<T>(borrower: Borrower<T>): AsyncIterable<T>;
  /** Stops the work, and resolves when the snapshot is released. */
  close(): Promise<void>;
}

export function done(rowCount = 0, stats = NO_STATS): Outcome {
  return { fields: [], batches: [], rowCount, stats };
}

export function rowsOutcome(fields: readonly Field[], batches: readonly Batch[], stats: QueryStats): Outcome {
  return { fields, batches, rowCount: totalLength(batches), stats };
}

export function listing(fields: readonly Field[], rows: readonly (readonly Value[])[], stats = NO_STATS): Outcome {
  const types = fields.map(({ type }) => type);
  return rowsOutcome(fields, [batchOf(rows, types)], stats);
}
