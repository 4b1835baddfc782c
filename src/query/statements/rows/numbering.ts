// Gives the rows of an INSERT their values in identity columns, in the order in which they come.

import type { Batch } from '../../../core/vectors/vector.js';
import { concatBatches } from '../../../core/vectors/vector-ops.js';
import { columnTypes, type Table } from '../../../table/catalog.js';
import { plainSize } from '../../../table/state/plain-size.js';
import { drawValues } from '../../../table/state/sequences.js';
import { withDefaults } from '../../../table/write/computed-defaults.js';
import { bindRowsToNumber, type Numbering } from '../../bind/bind.js';
import type { Execution } from '../../exec/execute.js';
import type { Insert } from '../../parse/ast.js';
import type { StatementScope } from '../scope.js';
import { defaultMaker } from './default-maker.js';

interface NumberedRows {
  readonly table: Table;
  readonly execution: Execution;
  readonly rows: AsyncIterable<Batch>;
}

/** Undefined unless the source is a query that leaves an identity column to be filled. */
export function numberedRows(insert: Insert, scope: StatementScope): NumberedRows | undefined {
  const table = scope.catalog.table(insert.table);
  const source = bindRowsToNumber(insert, table, scope);
  if (!source) return undefined;
  const { query, leftOut } = source;
  const execution = scope.start(query);
  const make = defaultMaker(table, scope.timeZone);
  async function* rows(): AsyncIterable<Batch> {
    for await (const { length, columns: given } of execution.stream()) {
      if (length === 0) continue;
      const columns = table.schema.columns.map((column, place) =>
        leftOut.includes(column) ? make(column, length) : withDefaults(given[place], column, make),
      );
      yield { length, columns };
    }
  }
  return { table, execution, rows: rows() };
}

/** RETURNING and ON CONFLICT read the numbers in a query of their own, so a source that is a query runs first. */
export async function numberingFor(insert: Insert, scope: StatementScope): Promise<Numbering> {
  const table = scope.catalog.table(insert.table);
  const next: Numbering['next'] = (column) => drawValues(table, column, 1);
  const numbered = numberedRows(insert, scope);
  if (!numbered) return { next };
  const { memory } = scope.pool.context;
  const batches: Batch[] = [];
  let reserved = 0;
  try {
    for await (const batch of numbered.rows) {
      // Twice its size, since the batches are then copied into one.
      const bytes = 2 * Math.ceil(plainSize(batch));
      memory.reserve(bytes, 'the numbered rows of an INSERT with RETURNING or ON CONFLICT');
      reserved += bytes;
      batches.push(batch);
    }
    return { next, rows: concatBatches(batches, columnTypes(table.schema)) };
  } finally {
    memory.release(reserved);
  }
}
