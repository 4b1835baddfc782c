import { catalogTypeName, type Field, MARKED_TYPES } from '../../core/values/types.js';
import { batchOf } from '../../core/vectors/vector-builder.js';
import type { NamedRelation, SqlFunction } from '../../query/bind/context.js';
import type { ExtraSchema, SnapshotCatalog } from '../../query/statements/catalog.js';
import { tableNamed } from '../../query/statements/syntax.js';
import { withParts } from '../../table/read/parts.js';
import type { Column } from '../results/result.js';
import { engineValue } from '../values/engine-values.js';
import { typeSpelled } from '../values/typed-value.js';
import { type CatalogInfo, catalogInfo } from './catalog-info.js';

/** Each row is an array in the order of `columns`. Its values are as `db.insert` takes them. */
export interface VirtualRows {
  readonly columns: readonly Column[];
  readonly rows: readonly (readonly unknown[])[];
}

export type VirtualTable =
  /** An object that is returned again is not read again. */
  | VirtualRows
  /** A view. */
  | { readonly sql: string }
  /** The stored table of this name, if there is one, with one more column: `_part`. */
  | { readonly partsOf: string };

export interface VirtualFunction {
  readonly parameters: readonly Column[];
  /** Parameters past this many may be left out, and are then NULL. */
  readonly required?: number;
  /** One expression, in which the parameters are the columns of `arg`. */
  readonly sql: string;
}

export interface VirtualSchema {
  /** Whether its tables are also found by their bare names, after the stored ones. */
  readonly implicit?: boolean;
  /** Called each time a statement names one of the schema's tables. `name` is in lower case. */
  table(name: string, catalog: CatalogInfo): VirtualTable | undefined;
  /** Called each time a statement calls a function that is not built in. `name` is in lower case. */
  function?(name: string): VirtualFunction | undefined;
}

export function extraSchemas(schemas: Readonly<Record<string, VirtualSchema>>): ExtraSchema[] {
  return Object.entries(schemas).map(([schemaName, schema]) => ({
    name: schemaName.toLowerCase(),
    implicit: schema.implicit ?? false,
    resolve(name, catalog) {
      const table = schema.table(name.toLowerCase(), catalogInfo(catalog));
      return table && relationOf(`${schemaName}.${name}`, table, catalog);
    },
    function(name): SqlFunction | undefined {
      const definition = schema.function?.(name);
      return definition && { ...definition, parameters: definition.parameters.map(fieldOf) };
    },
  }));
}

function relationOf(name: string, table: VirtualTable, catalog: SnapshotCatalog): NamedRelation | undefined {
  if ('sql' in table) return { kind: 'view', view: { name, columnNames: [], sql: table.sql }, isSupplied: true };
  if ('rows' in table) return readyRows(table);
  const stored = catalog.resolveStored(tableNamed(table.partsOf));
  return stored?.kind === 'table' ? { kind: 'readOnlyTable', table: withParts(stored.table) } : undefined;
}

const converted = new WeakMap<VirtualRows, NamedRelation>();

function readyRows(table: VirtualRows): NamedRelation {
  const known = converted.get(table);
  if (known) return known;
  const fields = table.columns.map(fieldOf);
  const types = fields.map(({ type }) => type);
  const rows = table.rows.map((row) => fields.map((field, at) => engineValue(row[at], field)));
  const relation: NamedRelation = { kind: 'rows', fields, batch: batchOf(rows, types) };
  converted.set(table, relation);
  return relation;
}

function fieldOf({ name, type, catalogType }: Column): Field {
  const marked = catalogType && MARKED_TYPES.find((each) => catalogTypeName(each) === catalogType);
  return { name, type: marked || typeSpelled(type) };
}
