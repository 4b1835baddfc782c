import type { Table as ArrowTable } from 'apache-arrow';
import { throwIfAborted } from '../core/errors.js';
import { TimeSlice } from '../core/tasks.js';
import type { Batch } from '../core/vector.js';
import { bindInsert } from '../query/bind/bind.js';
import type { Insert } from '../query/parse/ast.js';
import { catalogOfRows } from '../query/statements/catalog.js';
import type { Scope } from '../query/statements/scope.js';
import { ALL_COLUMNS, selectFrom } from '../query/statements/syntax.js';
import type { TableSchema } from '../table/catalog.js';
import type { Transaction } from '../table/transaction.js';
import { ObjectReader } from './object-reader.js';

/** Objects keyed by column name, one or an array of them, or an Arrow table. A column left out takes its default. */
export type InsertRows = object | readonly object[] | ArrowTable;

// Each is few enough to convert in a millisecond or two.
const OBJECT_VALUES_AT_ONCE = 1 << 15;
const ARROW_VALUES_AT_ONCE = 1 << 18;

export function insertRows(table: string, rows: InsertRows, scope: Scope, transaction: Transaction): Promise<number> {
  const { schema } = scope.catalog.table({ name: table });
  const batches = isArrowTable(rows)
    ? arrowBatches(rows, schema, scope)
    : objectBatches(Array.isArray(rows) ? rows : [rows], schema, scope);
  return transaction.append(schema.name, batches);
}

/** By its shape, since it may come from the caller's own copy of the library. */
function isArrowTable(rows: InsertRows): rows is ArrowTable {
  return typeof (rows as Partial<ArrowTable> | undefined)?.getChildAt === 'function' && 'batches' in rows;
}

async function* objectBatches(rows: readonly unknown[], schema: TableSchema, { call }: Scope): AsyncGenerator<Batch> {
  const step = Math.ceil(OBJECT_VALUES_AT_ONCE / schema.columns.length);
  const slice = new TimeSlice();
  for (let start = 0; start < rows.length; start += step) {
    if (slice.expired) await slice.renew();
    throwIfAborted(call.signal);
    yield ObjectReader.for(schema).read(rows, start, Math.min(start + step, rows.length));
  }
}

/** Each run of rows is the source of an INSERT ... SELECT, so its values are converted as SQL converts them. */
async function* arrowBatches(rows: ArrowTable, schema: TableSchema, scope: Scope): AsyncGenerator<Batch> {
  const { fromArrowTable } = await import('../formats/arrow/from-arrow.js');
  const source = selectFrom('rows', [ALL_COLUMNS]);
  const step = Math.ceil(ARROW_VALUES_AT_ONCE / schema.columns.length);
  const slice = new TimeSlice();
  for (let start = 0; start < rows.numRows; start += step) {
    const { fields, batches } = fromArrowTable(rows.slice(start, start + step));
    const insert: Insert = { kind: 'insert', table: schema, columns: fields, source };
    for (const batch of batches) {
      if (slice.expired) await slice.renew();
      const context = { catalog: catalogOfRows(fields, batch), parameters: [] };
      yield* await scope.start(bindInsert(insert, schema, context)).collect();
    }
  }
}
