import { BitloomError } from '../../core/errors.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { findColumn } from '../../query/bind/bind.js';
import { checkTakesValue } from '../../query/bind/writes/defaults.js';
import type { TableSchema } from '../../table/catalog.js';
import { invalid } from '../arguments.js';

/** Where values given under certain names go in a table. */
export interface InsertLayout {
  readonly names: readonly string[];
  /** For each name, its column's place. */
  readonly places: readonly number[];
  /** The places of the columns that take their defaults. */
  readonly absent: readonly number[];
}

export function insertLayout(schema: TableSchema, names: readonly string[]): InsertLayout {
  const absent = new Map(schema.columns.map((column, place) => [column, place]));
  const places = names.map((name) => {
    const column = findColumn(schema, { name });
    const place = absent.get(column);
    if (place === undefined) throw invalid(`column ${quoteForMessage(name)} is given twice`);
    checkTakesValue(column, {});
    absent.delete(column);
    return place;
  });
  return { names, places, absent: [...absent.values()] };
}

/** Says which of the caller's values an error is about. */
export function atRow(error: unknown, row: number, column?: string): unknown {
  if (!(error instanceof BitloomError)) return error;
  const place = `the row at index ${row}${column === undefined ? '' : `, column ${quoteForMessage(column)}`}`;
  return new BitloomError(error.code, `${place}: ${error.message}`, { ...error.details, column });
}
