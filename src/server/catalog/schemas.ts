// The schemas that a server adds to the stored ones. They are tables like any other to the engine, which queries them.

import type { CatalogInfo, Contents, VirtualSchema } from '../../api/index.js';
import type { Client } from '../service.js';
import type { SystemTables } from './definition.js';
import { CATALOG_FUNCTIONS } from './functions.js';
import { INFORMATION_SCHEMA } from './information-schema.js';
import { Model, type SystemRelation } from './model.js';
import type { SchemaName } from './oids.js';
import { RELATION_TABLES } from './relation-tables.js';
import { ROUTINE_TABLES } from './routine-tables.js';
import { SEARCH_PATH_TABLES } from './search-path-tables.js';
import { SEQUENCE_TABLES } from './sequence-tables.js';
import { EMPTY_TABLES, SESSION_TABLES } from './session-tables.js';
import { STORAGE_TABLES } from './storage-tables.js';
import { TYPE_TABLES } from './type-tables.js';

const PG_CATALOG: SystemTables = {
  ...RELATION_TABLES,
  ...SEARCH_PATH_TABLES,
  ...SEQUENCE_TABLES,
  ...TYPE_TABLES,
  ...SESSION_TABLES,
  ...ROUTINE_TABLES,
  ...STORAGE_TABLES,
  ...EMPTY_TABLES,
};

function relationsIn(schema: SchemaName, tables: SystemTables): SystemRelation[] {
  return Object.entries(tables)
    .filter(([name]) => !name.endsWith('()'))
    .map(([name, { columns }]) => ({ schema, name, columns }));
}

const SYSTEM_RELATIONS = [
  ...relationsIn('pg_catalog', PG_CATALOG),
  ...relationsIn('information_schema', INFORMATION_SCHEMA),
];

const models = new WeakMap<Contents, Model>();

function modelOf(info: CatalogInfo): Model {
  const contents = info.sessionContents();
  const model = models.get(contents) ?? new Model(contents, SYSTEM_RELATIONS, info.reservedWords);
  models.set(contents, model);
  return model;
}

export function serverSchemas(client: Client): Record<string, VirtualSchema> {
  const reader =
    (tables: SystemTables): VirtualSchema['table'] =>
    (name, info) =>
      Object.hasOwn(tables, name) ? tables[name].read({ client, info, model: () => modelOf(info) }) : undefined;
  return {
    pg_catalog: { implicit: true, table: reader(PG_CATALOG), function: (name) => CATALOG_FUNCTIONS.get(name) },
    information_schema: { table: reader(INFORMATION_SCHEMA) },
    parts: { table: (name) => ({ partsOf: name }) },
  };
}
