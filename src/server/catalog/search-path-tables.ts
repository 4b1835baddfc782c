// What PostgreSQL's functions compute from the session's search_path, and Bitloom's look up.

import {
  bool,
  int,
  int8,
  type SystemTables,
  searchPathTable,
  sessionTable,
  text,
  type Viewpoint,
} from './definition.js';
import type { CatalogRelation, Model } from './model.js';
import { PG_TEMP } from './oids.js';

interface SoughtRelation extends CatalogRelation {
  /** Whether its bare name finds it. */
  readonly isVisible: boolean;
  readonly shownName: string;
}

function soughtRelations(model: Model, searchPath: readonly string[]): SoughtRelation[] {
  // An index may share its name with a table, and then hides only other indexes.
  const keyOf = ({ kind, name }: CatalogRelation): string => `${kind === 'i'} ${name.toLowerCase()}`;
  const firstSchemas = new Map<string, string>();
  for (const schema of [PG_TEMP, ...searchPath, 'pg_catalog'].reverse()) {
    for (const relation of model.relations) if (relation.schema === schema) firstSchemas.set(keyOf(relation), schema);
  }
  return model.relations.map((relation) => {
    const isVisible = firstSchemas.get(keyOf(relation)) === relation.schema;
    const prefix = isVisible ? '' : `${model.quote(relation.schema)}.`;
    return { ...relation, isVisible, shownName: prefix + model.quote(relation.name) };
  });
}

export const SEARCH_PATH_TABLES: SystemTables = {
  bitloom_relations: searchPathTable(soughtRelations, {
    oid: int(({ oid }) => oid),
    schema_name: text(({ schema }) => schema),
    name: text(({ name }) => name),
    is_visible: bool(({ isVisible }) => isVisible),
    shown_name: text(({ shownName }) => shownName),
    bytes: int8(({ bytes = 0 }) => bytes),
    index_bytes: int8(({ indexes = [] }) => indexes.reduce((total, { bytes = 0 }) => total + bytes, 0)),
  }),
  // Place 0 is the schema that is searched without being named.
  bitloom_search_path: sessionTable(({ info }: Viewpoint) => [...['pg_catalog', ...info.searchPath].entries()], {
    place: int(([place]) => place),
    name: text(([, name]) => name),
  }),
};
