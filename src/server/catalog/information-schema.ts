import { modifierParts } from '../postgres/values/types.js';
import type { Client } from '../service.js';
import { type CatalogColumns, int, type SystemTable, type SystemTables, sessionTable, text } from './definition.js';
import type { Attribute, Index, Model } from './model.js';
import { PG_TEMP, SYSTEM_SCHEMAS } from './oids.js';
import { constraints, defaultExpression, wireTypeOfAttribute } from './relation-tables.js';
import { TYPE_FACTS, type TypeFacts } from './type-tables.js';

/** Every row here names the database, which is whatever the client called it. */
function standardTable<Row>(
  rowsOf: (model: Model) => readonly Row[],
  columns: CatalogColumns<NoInfer<Row> & Client>,
): SystemTable {
  return sessionTable(({ client, model }) => rowsOf(model()).map((row) => ({ ...row, ...client })), columns);
}

const database = text<{ database: string }>((row) => row.database);

interface TypedAttribute extends Pick<TypeFacts, 'sqlName' | 'precision'>, ReturnType<typeof modifierParts> {
  readonly attribute: Attribute;
  readonly udt: string;
}

function columns(model: Model): TypedAttribute[] {
  return model.attributes
    .filter(({ relation }) => relation.kind !== 'i')
    .map((attribute) => {
      const wire = wireTypeOfAttribute(attribute);
      if (wire.isArray) return { attribute, udt: `_${wire.type.name}`, sqlName: 'ARRAY' };
      return { attribute, udt: wire.type.name, ...TYPE_FACTS[wire.type.name], ...modifierParts(wire) };
    });
}

function keyColumns(model: Model): { index: Index; name: string; number: number }[] {
  return constraints(model).flatMap((index) => index.columns.map(({ name }, at) => ({ index, name, number: at + 1 })));
}

const KEY_COLUMN: CatalogColumns<ReturnType<typeof keyColumns>[number] & Client> = {
  constraint_catalog: database,
  constraint_schema: text(({ index }) => index.schema),
  constraint_name: text(({ index }) => index.name),
  table_catalog: database,
  table_schema: text(({ index }) => index.schema),
  table_name: text(({ index }) => index.table.name),
  column_name: text(({ name }) => name),
};

export const INFORMATION_SCHEMA: SystemTables = {
  schemata: standardTable((model: Model) => [...model.schemas.keys()].map((name) => ({ name })), {
    catalog_name: database,
    schema_name: text(({ name }) => name),
    schema_owner: text(({ user }) => user),
  }),
  tables: standardTable((model: Model) => model.relations.filter(({ kind }) => kind === 'r' || kind === 'v'), {
    table_catalog: database,
    table_schema: text(({ schema }) => schema),
    table_name: text(({ name }) => name),
    table_type: text(({ kind, schema }) =>
      kind === 'v' ? 'VIEW' : schema === PG_TEMP ? 'LOCAL TEMPORARY' : 'BASE TABLE',
    ),
    is_insertable_into: text(({ schema, kind }) => (!SYSTEM_SCHEMAS.includes(schema) && kind === 'r' ? 'YES' : 'NO')),
  }),
  views: standardTable((model: Model) => model.relations.filter(({ kind }) => kind === 'v'), {
    table_catalog: database,
    table_schema: text(({ schema }) => schema),
    table_name: text(({ name }) => name),
    view_definition: text(({ sql }) => sql),
    is_updatable: text('NO'),
  }),
  columns: standardTable(columns, {
    table_catalog: database,
    table_schema: text(({ attribute }) => attribute.relation.schema),
    table_name: text(({ attribute }) => attribute.relation.name),
    column_name: text(({ attribute }) => attribute.name),
    ordinal_position: int(({ attribute }) => attribute.number),
    column_default: text(({ attribute }) => defaultExpression(attribute)),
    is_nullable: text(({ attribute }) => (attribute.nullable === false ? 'NO' : 'YES')),
    data_type: text(({ sqlName }) => sqlName),
    character_maximum_length: int(({ udt, size }) => (udt === 'varchar' ? size : null)),
    numeric_precision: int(({ udt, size, precision }) => (udt === 'numeric' ? size : precision)),
    numeric_precision_radix: int(({ udt, precision }) => (udt === 'numeric' ? 10 : precision && 2)),
    numeric_scale: int(({ udt, scale }) => (/^int\d/.test(udt) ? 0 : scale)),
    datetime_precision: int(({ udt }) => (/^(?:time|interval)/.test(udt) ? 6 : udt === 'date' ? 0 : null)),
    collation_name: text(),
    udt_catalog: database,
    udt_schema: text('pg_catalog'),
    udt_name: text(({ udt }) => udt),
    is_identity: text(({ attribute }) => (attribute.identity ? 'YES' : 'NO')),
    identity_generation: text(
      ({ attribute: { identity } }) => identity && (identity.kind === 'always' ? 'ALWAYS' : 'BY DEFAULT'),
    ),
    identity_start: text(({ attribute }) => attribute.identity?.start),
    identity_increment: text(({ attribute }) => attribute.identity?.increment),
    identity_maximum: text(({ attribute }) => attribute.identity?.max),
    identity_minimum: text(({ attribute }) => attribute.identity?.min),
    identity_cycle: text('NO'),
    is_generated: text('NEVER'),
    generation_expression: text(),
  }),
  table_constraints: standardTable(constraints, {
    constraint_catalog: database,
    constraint_schema: text(({ schema }) => schema),
    constraint_name: text(({ name }) => name),
    table_catalog: database,
    table_schema: text(({ schema }) => schema),
    table_name: text(({ table }) => table.name),
    constraint_type: text(({ constraint }) => (constraint.isPrimary ? 'PRIMARY KEY' : 'UNIQUE')),
  }),
  constraint_column_usage: standardTable(keyColumns, KEY_COLUMN),
  key_column_usage: standardTable(keyColumns, {
    ...KEY_COLUMN,
    ordinal_position: int(({ number }) => number),
  }),
};
