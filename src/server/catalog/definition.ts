// How the catalog's tables are declared: where the rows come from, and what each column shows of one.

import type { CatalogInfo, Column, VirtualRows } from '../../api/index.js';
import type { Client } from '../service.js';
import type { Model } from './model.js';

type Cell = string | number | boolean | null | undefined;

interface ColumnDefinition<Row> extends Omit<Column, 'name'> {
  value(row: Row): Cell;
}

export type CatalogColumns<Row> = Readonly<Record<string, ColumnDefinition<Row>>>;

/** Who is asking, and what they see. */
export interface Viewpoint {
  readonly client: Client;
  readonly info: CatalogInfo;
  model(): Model;
}

export interface SystemTable {
  readonly columns: readonly Column[];
  read(viewpoint: Viewpoint): VirtualRows;
}

export type SystemTables = Readonly<Record<string, SystemTable>>;

/** A column is given a constant, or a function of the row. With neither it is NULL. */
function columnOfType(
  type: string,
  catalogType?: string,
): <Row>(value?: Cell | ((row: Row) => Cell)) => ColumnDefinition<Row> {
  return (value) => ({ type, catalogType, value: typeof value === 'function' ? value : () => value });
}

export const bool = columnOfType('BOOLEAN');
export const int2 = columnOfType('SMALLINT');
export const int = columnOfType('INT');
export const int8 = columnOfType('BIGINT');
export const oidColumn = columnOfType('INT', 'OID');
export const letter = columnOfType('TEXT', '"char"');
export const nameColumn = columnOfType('TEXT', 'NAME');
export const real = columnOfType('REAL');
export const text = columnOfType('TEXT');
export const timestamp = columnOfType('TIMESTAMP');
export const timestamptz = columnOfType('TIMESTAMPTZ');
export const ints = columnOfType('INT[]');
export const texts = columnOfType('TEXT[]');

/** The text of an array that counts from 0, as PostgreSQL's vectors do. */
export function fromZero(numbers: readonly number[]): string {
  return `[0:${numbers.length - 1}]={${numbers.join()}}`;
}

/** PostgreSQL's int2vector. */
export function vector<Row>(numbersOf: (row: Row) => readonly number[]): ColumnDefinition<Row> {
  return { type: 'SMALLINT[]', catalogType: 'INT2VECTOR', value: (row) => fromZero(numbersOf(row)) };
}

/** A table that is made anew for each use, since it shows the client or the session. */
export function sessionTable<Row>(
  rowsOf: (viewpoint: Viewpoint) => readonly Row[],
  definitions: CatalogColumns<NoInfer<Row>>,
): SystemTable {
  const columns = Object.entries(definitions).map(([name, { type, catalogType }]) => ({ name, type, catalogType }));
  const values = Object.values(definitions).map(({ value }) => value);
  return {
    columns,
    read: (viewpoint) => ({ columns, rows: rowsOf(viewpoint).map((row) => values.map((value) => value(row) ?? null)) }),
  };
}

/** A table that is made once for each snapshot, and shared by all clients. */
export function table<Row>(
  rowsOf: (model: Model) => readonly Row[],
  definitions: CatalogColumns<NoInfer<Row>>,
): SystemTable {
  return shared(
    sessionTable(({ model }) => rowsOf(model()), definitions),
    () => '',
  );
}

/** As `table`, but made again when a client with another search_path asks. */
export function searchPathTable<Row>(
  rowsOf: (model: Model, searchPath: readonly string[]) => readonly Row[],
  definitions: CatalogColumns<NoInfer<Row>>,
): SystemTable {
  const fresh = sessionTable(({ model, info }) => rowsOf(model(), info.searchPath), definitions);
  return shared(fresh, ({ searchPath }) => JSON.stringify(searchPath));
}

/** Keeps a snapshot's rows for as long as `variantOf` gives the same. */
function shared({ columns, read }: SystemTable, variantOf: (info: CatalogInfo) => string): SystemTable {
  const made = new WeakMap<Model, { variant: string; rows: VirtualRows }>();
  return {
    columns,
    read(viewpoint) {
      const variant = variantOf(viewpoint.info);
      const known = made.get(viewpoint.model());
      const rows = known?.variant === variant ? known.rows : read(viewpoint);
      made.set(viewpoint.model(), { variant, rows });
      return rows;
    },
  };
}

/** The table of a kind of object that Bitloom does not have. `columns` is written 'a INT, b TEXT'. */
export function emptyTable(columns: string): SystemTable {
  const definitions = columns.split(',').map((column) => column.trim().split(' '));
  return sessionTable(() => [], Object.fromEntries(definitions.map(([name, type]) => [name, columnOfType(type)()])));
}
