import type { ThreadContext } from '../core/tasks.js';
import { batchOf } from '../core/vector-builder.js';
import type { Relation } from '../query/bind/context.js';
import type { ExtraSchema } from '../query/statements/catalog.js';
import type { Snapshot } from '../table/catalog.js';
import { engineValue } from './engine-values.js';
import { type TableInfo, tableInfo } from './info.js';
import type { Column } from './result.js';
import { typeSpelled } from './typed-value.js';

/** Rows, each an array in the order of `columns`, or else the query that defines a view. */
export type VirtualTable =
  { readonly columns: readonly Column[]; readonly rows: readonly (readonly unknown[])[] } | { readonly sql: string };

/** The database as the statement that is being bound sees it. */
export interface CatalogInfo {
  /** Equal, across processes and copies, exactly when the tables hold the same rows in the same places. */
  readonly identity: string;
  tables(): TableInfo[];
  views(): { readonly name: string; readonly columnNames: readonly string[]; readonly sql: string }[];
}

export interface VirtualSchema {
  /** Whether its tables are also found by their bare names, after the stored ones. */
  readonly implicit?: boolean;
  /** Called each time a statement names one of the schema's tables. `name` is in lower case. */
  table(name: string, catalog: CatalogInfo): VirtualTable | undefined;
}

export function extraSchemas(schemas: Readonly<Record<string, VirtualSchema>>, context: ThreadContext): ExtraSchema[] {
  return Object.entries(schemas).map(([schemaName, schema]) => ({
    name: schemaName.toLowerCase(),
    implicit: schema.implicit ?? false,
    resolve(name, snapshot) {
      const table = schema.table(name.toLowerCase(), catalogInfo(snapshot, context));
      return table && relationOf(`${schemaName}.${name}`, table);
    },
  }));
}

function catalogInfo(snapshot: Snapshot, context: ThreadContext): CatalogInfo {
  return {
    get identity() {
      return snapshot.identity;
    },
    tables: () => snapshot.tables().map((table) => tableInfo(table, context)),
    views: () => [...snapshot.views()],
  };
}

function relationOf(name: string, table: VirtualTable): Relation {
  if ('sql' in table) return { kind: 'view', view: { name, columnNames: [], sql: table.sql } };
  const fields = table.columns.map((column) => ({
    name: column.name,
    type: typeSpelled(column.type),
  }));
  const types = fields.map(({ type }) => type);
  const rows = table.rows.map((row) => fields.map((field, at) => engineValue(row[at], field)));
  return { kind: 'rows', fields, batch: batchOf(rows, types) };
}
