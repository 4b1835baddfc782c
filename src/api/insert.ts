import type { Table as ArrowTable } from 'apache-arrow';
import { BitloomError, throwIfAborted } from '../core/errors.js';
import { TimeSlice } from '../core/tasks.js';
import type { Batch } from '../core/vector.js';
import { VectorBuilder } from '../core/vector-builder.js';
import { bindInsert, findColumn } from '../query/bind/bind.js';
import type { Catalog } from '../query/bind/context.js';
import type { Insert } from '../query/parse/ast.js';
import type { Scope } from '../query/statements/scope.js';
import { ALL_COLUMNS, selectFrom } from '../query/statements/syntax.js';
import type { TableSchema } from '../table/catalog.js';
import type { Transaction } from '../table/transaction.js';
import { invalid, isPlainObject } from './arguments.js';
import { engineValue } from './engine-values.js';

/** Objects keyed by column name, one or an array of them, or an Arrow table. A column left out takes its default. */
export type InsertRows = object | readonly object[] | ArrowTable;

/** Few enough to convert in about a millisecond. */
const BATCH_VALUES = 1 << 14;

export function insertRows(table: string, rows: InsertRows, scope: Scope, transaction: Transaction): Promise<number> {
  const { schema } = scope.catalog.table({ name: table });
  if (isArrowTable(rows)) return transaction.append(schema.name, arrowBatches(rows, schema, scope));
  const objects: readonly unknown[] = Array.isArray(rows) ? rows : [rows];
  const reader = new ObjectReader(objects, schema);
  return transaction.append(schema.name, reader.batches(scope.call.signal));
}

/** By its shape, since it may come from the caller's own copy of the library. */
function isArrowTable(rows: InsertRows): rows is ArrowTable {
  return typeof (rows as Partial<ArrowTable> | undefined)?.getChildAt === 'function' && 'batches' in rows;
}

/** Each batch is the source of an INSERT ... SELECT, so its values are converted as SQL converts them. */
async function* arrowBatches(rows: ArrowTable, schema: TableSchema, scope: Scope): AsyncGenerator<Batch> {
  const { fromArrowTable } = await import('../formats/arrow/from-arrow.js');
  const { fields, batches } = fromArrowTable(rows);
  const source = selectFrom('rows', [ALL_COLUMNS]);
  const insert: Insert = { kind: 'insert', table: schema, columns: fields, source };
  for (const batch of batches) {
    const catalog: Catalog = { resolve: () => ({ kind: 'rows', fields, batch }), names: () => [] };
    yield* scope.start(bindInsert(insert, schema, { catalog, parameters: [] })).stream();
  }
}

class ObjectReader {
  private readonly rows: readonly unknown[];
  private readonly schema: TableSchema;
  /** The place of the column that each key, as it is spelled, stands for. */
  private readonly places = new Map<string, number>();

  constructor(rows: readonly unknown[], schema: TableSchema) {
    this.rows = rows;
    this.schema = schema;
  }

  async *batches(signal: AbortSignal | undefined): AsyncGenerator<Batch> {
    const step = Math.ceil(BATCH_VALUES / this.schema.columns.length);
    const slice = new TimeSlice();
    for (let start = 0; start < this.rows.length; start += step) {
      if (start > 0 && slice.expired) await slice.renew();
      throwIfAborted(signal);
      yield this.read(start, Math.min(start + step, this.rows.length));
    }
  }

  private read(start: number, end: number): Batch {
    const { columns } = this.schema;
    const builders = columns.map(({ type }) => new VectorBuilder(type, end - start));
    for (let at = start; at < end; at++) {
      this.readRow(at, builders, at - start);
      for (let place = 0; place < columns.length; place++) {
        if (builders[place].length === at - start) builders[place].push(columns[place].defaultValue);
      }
    }
    return { length: end - start, columns: builders.map((builder) => builder.finish()) };
  }

  private readRow(at: number, builders: readonly VectorBuilder[], rowsBefore: number): void {
    const row = this.rows[at];
    if (!isRow(row)) throw invalid(`the row at index ${at} is not an object keyed by column name`);
    for (const key of Object.keys(row)) {
      try {
        const place = this.placeOf(key);
        if (builders[place].length > rowsBefore) throw invalid('the column is given twice');
        builders[place].push(engineValue(row[key], this.schema.columns[place]));
      } catch (error) {
        if (!(error instanceof BitloomError)) throw error;
        const message = `the row at index ${at}, column "${key}": ${error.message}`;
        throw new BitloomError(error.code, message, { ...error.details, column: key });
      }
    }
  }

  private placeOf(key: string): number {
    let place = this.places.get(key);
    if (place === undefined) {
      place = this.schema.columns.indexOf(findColumn(this.schema, { name: key }));
      this.places.set(key, place);
    }
    return place;
  }
}

/** An instance of the caller's own class will do, but a Map, a Date or a promise has no keys and would insert defaults. */
function isRow(row: unknown): row is Readonly<Record<string, unknown>> {
  return (
    isPlainObject(row) ||
    (Object.prototype.toString.call(row) === '[object Object]' && Object.keys(row as object).length > 0)
  );
}
