import type { RecordBatch, Table } from 'apache-arrow';
import { throwIfAborted } from '../../core/errors.js';
import { TimeSlice } from '../../core/threads/tasks.js';
import { type TimeZone, timeZone } from '../../core/values/time-zones.js';
import type { Batch } from '../../core/vectors/vector.js';
import { concatBatches } from '../../core/vectors/vector-ops.js';
import { bindReadyUpsert } from '../../query/bind/bind.js';
import { inSessionZone } from '../../query/bind/session-zone.js';
import { applyChange } from '../../query/statements/rows/changes.js';
import { defaultMaker } from '../../query/statements/rows/default-maker.js';
import type { StatementScope } from '../../query/statements/scope.js';
import { tableNamed } from '../../query/statements/syntax.js';
import { columnTypes, hasComputedDefault, type Table as StoredTable, type TableSchema } from '../../table/catalog.js';
import type { StepProgress, Watch } from '../../table/store.js';
import type { Transaction } from '../../table/transaction.js';
import { completed } from '../../table/write/computed-defaults.js';
import type { ColumnName, InsertRows, Untyped } from '../schema-types.js';
import { ObjectReader } from './object-reader.js';
import { type ConflictAction, conflictClause } from './on-conflict.js';

export interface InsertOptions<T = Untyped> extends Watch<StepProgress> {
  /** Without it, the table's model decides. */
  readonly onConflict?: ConflictAction<ColumnName<T>>;
}

/** Few enough to convert in a millisecond or two. */
const VALUES_AT_ONCE = 1 << 15;

export async function insertRows(
  name: string,
  rows: InsertRows,
  scope: StatementScope,
  transaction: Transaction,
  { onConflict, onProgress }: InsertOptions,
): Promise<number> {
  const table = scope.catalog.table(tableNamed(name));
  const { schema } = table;
  const zone = timeZone(scope.call.settings.get('timezone'));
  const batches = batchesOf(rows, table, zone, { signal: scope.call.signal, onProgress });
  if (onConflict === undefined) return transaction.append(schema, batches);
  const clause = conflictClause(onConflict);
  const parts: Batch[] = [];
  for await (const batch of batches) parts.push(batch);
  const query = bindReadyUpsert(concatBatches(parts, columnTypes(schema)), clause, table, scope);
  return (await applyChange({ kind: 'upsert', table, query }, scope.start(query), transaction)).rowCount;
}

async function* batchesOf(
  rows: InsertRows,
  table: StoredTable,
  zone: TimeZone,
  { signal, onProgress }: Watch<StepProgress>,
): AsyncGenerator<Batch> {
  const { schema } = table;
  const places = [...schema.columns.keys()];
  const make = schema.columns.some(hasComputedDefault) && defaultMaker(table, zone.name);
  const { length, read } = isArrow(rows) ? await arrowSource(rows, schema, zone) : objectSource(rows, schema, zone);
  const step = Math.ceil(VALUES_AT_ONCE / schema.columns.length);
  const slice = new TimeSlice();
  for (let start = 0; start < length; start += step) {
    if (slice.expired) await slice.renew();
    throwIfAborted(signal);
    const end = Math.min(start + step, length);
    for (const batch of read(start, end)) yield make ? completed(batch, places, schema, make) : batch;
    onProgress?.({ done: end, total: length });
  }
}

interface InsertedRows {
  readonly length: number;
  read(start: number, end: number): Iterable<Batch>;
}

function objectSource(rows: object, schema: TableSchema, zone: TimeZone): InsertedRows {
  const objects: readonly unknown[] = Array.isArray(rows) ? rows : [rows];
  const reader = ObjectReader.for(schema);
  return {
    length: objects.length,
    read: (start, end) => [inSessionZone({ timeZone: zone.name }, () => reader.read(objects, start, end))],
  };
}

async function arrowSource(rows: Table | RecordBatch, schema: TableSchema, zone: TimeZone): Promise<InsertedRows> {
  const { readArrowRows } = await import('./arrow-reader.js');
  return { length: rows.numRows, read: (start, end) => readArrowRows(rows, start, end, schema, zone) };
}

/** Goes by the object's shape, since it may come from the caller's own copy of the Arrow library. */
function isArrow(rows: InsertRows): rows is Table | RecordBatch {
  return typeof (rows as Partial<Table> | undefined)?.getChildAt === 'function' && 'numRows' in rows;
}
