import { type Batch, LEFT_OUT, type Vector } from '../../core/vectors/vector.js';
import { hasComputedDefault, type TableSchema } from '../../table/catalog.js';
import { invalid, isPlainObject } from '../arguments.js';
import { atRow, type InsertLayout, insertLayout } from './layout.js';
import { ABSENT, ValueReader } from './value-reader.js';

const readers = new WeakMap<TableSchema, ObjectReader>();

/** Turns objects keyed by column name into batches of a table's columns. */
export class ObjectReader {
  private readonly schema: TableSchema;
  private readonly values: readonly ValueReader[];
  /** The layout of the previous row, which the next nearly always shares. */
  private layout: InsertLayout;

  static for(schema: TableSchema): ObjectReader {
    const reader = readers.get(schema) ?? new ObjectReader(schema);
    readers.set(schema, reader);
    return reader;
  }

  private constructor(schema: TableSchema) {
    this.schema = schema;
    this.values = schema.columns.map((column) => new ValueReader(column));
    this.layout = insertLayout(schema, []);
  }

  read(rows: readonly unknown[], start: number, end: number): Batch {
    const columns = this.values.map(() => new Array<unknown>(end - start));
    for (let at = start; at < end; at++) {
      const row = rows[at];
      if (!isRow(row)) throw invalid(`the row at index ${at} is not an object keyed by column name`);
      if (this.spread(row, columns, at - start)) continue;
      try {
        this.layout = insertLayout(this.schema, keysOf(row));
      } catch (error) {
        throw atRow(error, at);
      }
      if (!this.spread(row, columns, at - start)) throw invalid(`the row at index ${at} changed while it was read`);
    }
    return { length: end - start, columns: columns.map((values, place) => this.readColumn(values, place, start)) };
  }

  private readColumn(values: readonly unknown[], place: number, start: number): Vector {
    const vector = this.values[place].readAll(values, start);
    if (!vector.nulls || !hasComputedDefault(this.schema.columns[place])) return vector;
    return { ...vector, nulls: vector.nulls.map((isNull, row) => (values[row] === ABSENT ? LEFT_OUT : isNull)) };
  }

  /** Puts a row's values in their columns. False if it does not have the layout's keys. */
  private spread(row: Readonly<Record<string, unknown>>, columns: readonly unknown[][], to: number): boolean {
    const { names, places, absent } = this.layout;
    let at = 0;
    // A for-in loop reads keys and values from V8's own caches, where Object.keys and Object.values would copy them.
    for (const key in row) {
      if (key !== names[at]) return false;
      columns[places[at++]][to] = row[key];
    }
    for (const place of absent) columns[place][to] = ABSENT;
    return at === names.length;
  }
}

/** An instance of the caller's own class will do, but a Map or a promise has no keys and would insert defaults. */
function isRow(row: unknown): row is Readonly<Record<string, unknown>> {
  if (isPlainObject(row)) return true;
  return Object.prototype.toString.call(row) === '[object Object]' && Object.keys(row as object).length > 0;
}

function keysOf(row: object): string[] {
  const keys: string[] = [];
  for (const key in row) keys.push(key);
  return keys;
}
