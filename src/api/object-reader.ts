import { BitloomError } from '../core/errors.js';
import { quoteForMessage } from '../core/text/characters.js';
import type { Batch } from '../core/vector.js';
import { VectorBuilder } from '../core/vector-builder.js';
import { findColumn } from '../query/bind/bind.js';
import type { TableSchema } from '../table/catalog.js';
import { invalid, isPlainObject } from './arguments.js';
import { ValueReader } from './value-reader.js';

/** Where the values of rows with certain keys go. */
interface Layout {
  readonly keys: readonly string[];
  /** For each key, its column's place. */
  readonly places: readonly number[];
  /** The places of the columns that take their defaults. */
  readonly absent: readonly number[];
}

const readers = new WeakMap<TableSchema, ObjectReader>();

/** Turns objects keyed by column name into batches of a table's columns. */
export class ObjectReader {
  private readonly schema: TableSchema;
  private readonly values: readonly ValueReader[];
  /** That of the last row, which the next nearly always shares. */
  private layout: Layout;
  /** The key being read, for errors. */
  private key = '';

  static for(schema: TableSchema): ObjectReader {
    const reader = readers.get(schema) ?? new ObjectReader(schema);
    readers.set(schema, reader);
    return reader;
  }

  private constructor(schema: TableSchema) {
    this.schema = schema;
    this.values = schema.columns.map((column) => new ValueReader(column));
    this.layout = this.layoutOf([]);
  }

  read(rows: readonly unknown[], start: number, end: number): Batch {
    const builders = this.schema.columns.map(({ type }) => new VectorBuilder(type, end - start));
    for (let at = start; at < end; at++) {
      const row = rows[at];
      if (!isRow(row)) throw invalid(`the row at index ${at} is not an object keyed by column name`);
      try {
        this.readRow(row, builders);
      } catch (error) {
        if (!(error instanceof BitloomError)) throw error;
        const message = `the row at index ${at}, column ${quoteForMessage(this.key)}: ${error.message}`;
        throw new BitloomError(error.code, message, { ...error.details, column: this.key });
      }
    }
    return { length: end - start, columns: builders.map((builder) => builder.finish()) };
  }

  private readRow(row: object, builders: readonly VectorBuilder[]): void {
    const keys = Object.keys(row);
    const known = this.layout.keys;
    if (keys.length !== known.length || keys.some((key, at) => key !== known[at])) this.layout = this.layoutOf(keys);
    const { places, absent } = this.layout;
    const given = Object.values(row);
    for (let at = 0; at < places.length; at++) {
      this.key = keys[at];
      builders[places[at]].push(this.values[places[at]].read(given[at]));
    }
    for (const place of absent) builders[place].push(this.schema.columns[place].defaultValue);
  }

  private layoutOf(keys: readonly string[]): Layout {
    const absent = new Map(this.schema.columns.map((column, place) => [column, place]));
    const places = keys.map((key) => {
      this.key = key;
      const column = findColumn(this.schema, { name: key });
      const place = absent.get(column);
      if (place === undefined) throw invalid('the column is given twice');
      absent.delete(column);
      return place;
    });
    return { keys, places, absent: [...absent.values()] };
  }
}

/** An instance of the caller's own class will do, but a Map or a promise has no keys and would insert defaults. */
function isRow(row: unknown): row is object {
  if (isPlainObject(row)) return true;
  return Object.prototype.toString.call(row) === '[object Object]' && Object.keys(row as object).length > 0;
}
