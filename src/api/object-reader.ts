import type { SqlType } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { Batch, Vector } from '../core/vector.js';
import { vectorOf } from '../core/vector-builder.js';
import type { TableSchema } from '../table/catalog.js';
import { invalid, isPlainObject } from './arguments.js';
import { atRow, type InsertLayout, insertLayout } from './insert-layout.js';
import { ValueReader } from './value-reader.js';

const readers = new WeakMap<TableSchema, ObjectReader>();

/** Turns objects keyed by column name into batches of a table's columns. */
export class ObjectReader {
  private readonly schema: TableSchema;
  private readonly values: readonly ValueReader[];
  /** That of the last row, which the next nearly always shares. */
  private layout: InsertLayout;
  /** The key being read, for errors. */
  private key: string | undefined;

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
    const columns = this.values.map(() => new Array<Value>(end - start));
    for (let at = start; at < end; at++) {
      const row = rows[at];
      if (!isRow(row)) throw invalid(`the row at index ${at} is not an object keyed by column name`);
      try {
        this.readRow(row, columns, at - start);
      } catch (error) {
        throw atRow(error, at, this.key);
      }
    }
    return {
      length: end - start,
      columns: columns.map((values, place) => pack(values, this.schema.columns[place].type)),
    };
  }

  private readRow(row: Readonly<Record<string, unknown>>, columns: readonly Value[][], to: number): void {
    this.key = undefined;
    if (!hasKeys(row, this.layout.names)) this.layout = insertLayout(this.schema, keysOf(row));
    const { places, absent } = this.layout;
    let at = 0;
    for (const key in row) {
      const place = places[at++];
      this.key = key;
      columns[place][to] = this.values[place].read(row[key]);
    }
    for (const place of absent) columns[place][to] = this.schema.columns[place].defaultValue;
  }
}

/** ASCII text with no NULLs is encoded in one step, since each value's length is then its size. */
function pack(values: readonly Value[], type: SqlType): Vector {
  if (type.kind !== 'text' || values.includes(null)) return vectorOf(values, type);
  const text = values.join('');
  const bytes = Buffer.from(text);
  if (bytes.length !== text.length) return vectorOf(values, type);
  const { length } = values;
  const offsets = new Int32Array(length + 1);
  for (let row = 0; row < length; row++) offsets[row + 1] = offsets[row] + (values[row] as string).length;
  return { kind: 'bytes', length, nulls: null, offsets, bytes };
}

/** An instance of the caller's own class will do, but a Map or a promise has no keys and would insert defaults. */
function isRow(row: unknown): row is Readonly<Record<string, unknown>> {
  if (isPlainObject(row)) return true;
  return Object.prototype.toString.call(row) === '[object Object]' && Object.keys(row as object).length > 0;
}

// A for-in loop reads keys and values from V8's own caches, where Object.keys and Object.values would copy them.

function hasKeys(row: object, keys: readonly string[]): boolean {
  let at = 0;
  for (const key in row) if (key !== keys[at++]) return false;
  return at === keys.length;
}

function keysOf(row: object): string[] {
  const keys: string[] = [];
  for (const key in row) keys.push(key);
  return keys;
}
