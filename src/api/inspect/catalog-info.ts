import { BitloomError } from '../../core/errors.js';
import { dottedName, schemaOf, TEMPORARY_SCHEMA } from '../../core/names.js';
import { bindQuery } from '../../query/bind/bind.js';
import { type BindContext, fullNameOf } from '../../query/bind/context.js';
import { builtInFunctions, type FunctionInfo } from '../../query/bind/scalar/functions.js';
import { RESERVED } from '../../query/parse/keywords.js';
import { SnapshotCatalog } from '../../query/statements/catalog.js';
import { viewContext } from '../../query/statements/schema/dependent-views.js';
import { SETTING_NAMES } from '../../query/statements/session/settings.js';
import { ALL_COLUMNS, selectFrom } from '../../query/statements/syntax.js';
import type { Snapshot, View } from '../../table/catalog.js';
import { type Column, columnsOf } from '../results/result.js';
import { type TableOutline, tableOutline } from './info.js';

export interface ViewInfo {
  /** 'schema.view', or the bare name in `public`. */
  readonly name: string;
  readonly schema: string;
  readonly sql: string;
  /** None if the view no longer works, as when it was made while a job was changing the type of its column. */
  readonly columns: readonly Column[];
}

/** What a snapshot holds. It is the same object for as long as the snapshot is the same. */
export interface Contents {
  readonly schemas: readonly string[];
  readonly tables: readonly TableOutline[];
  readonly views: readonly ViewInfo[];
}

/** The database as the statement that is being bound sees it. */
export interface CatalogInfo {
  /** Equal, across processes and copies, exactly when the tables hold the same rows in the same places. */
  readonly identity: string;
  /** Words that are names only when quoted. */
  readonly reservedWords: ReadonlySet<string>;
  /** The schemas of the session's search_path that exist, in order. */
  readonly searchPath: readonly string[];
  contents(): Contents;
  /** With the session's temporary tables and views too, in the schema `pg_temp`. */
  sessionContents(): Contents;
  functions(): readonly FunctionInfo[];
  settings(): [name: string, value: string][];
}

export function catalogInfo(catalog: SnapshotCatalog): CatalogInfo {
  const { snapshot, settings, searchPath } = catalog;
  return {
    identity: snapshot.identity,
    reservedWords: RESERVED,
    searchPath,
    contents: () => contentsOf(snapshot),
    sessionContents: () => sessionContentsOf(catalog),
    functions: builtInFunctions,
    settings: () => SETTING_NAMES.map((name) => [name, settings.get(name)]),
  };
}

const described = new WeakMap<Snapshot, Contents>();

function contentsOf(snapshot: Snapshot): Contents {
  const contents = described.get(snapshot) ?? {
    schemas: snapshot.schemas(),
    tables: snapshot.tables().map(tableOutline),
    views: snapshot.views().map((view) => ({
      name: dottedName(view),
      schema: schemaOf(view),
      sql: view.sql,
      columns: viewColumns(view, viewContext(snapshot)),
    })),
  };
  described.set(snapshot, contents);
  return contents;
}

/** By the temporary snapshot. A temporary view's columns also depend on what it finds among the stored tables. */
const describedSessions = new WeakMap<Snapshot, { stored: Contents; path: string; contents: Contents }>();

function sessionContentsOf({ snapshot, temporarySnapshot: temporary, settings }: SnapshotCatalog): Contents {
  const stored = contentsOf(snapshot);
  if (!temporary) return stored;
  const path = settings.get('search_path');
  const known = describedSessions.get(temporary);
  if (known?.stored === stored && known.path === path) return known.contents;
  const context = {
    catalog: new SnapshotCatalog(snapshot, [], settings, undefined, { snapshot: temporary }),
    parameters: [],
  };
  const named = (name: string): Pick<ViewInfo, 'name' | 'schema'> => ({
    name: `${TEMPORARY_SCHEMA}.${name}`,
    schema: TEMPORARY_SCHEMA,
  });
  const tables = temporary.tables().map((table) => ({ ...tableOutline(table), ...named(table.schema.name) }));
  const views = temporary
    .views()
    .map((view) => ({ ...named(view.name), sql: view.sql, columns: viewColumns(view, context) }));
  const contents = {
    schemas: [...stored.schemas, TEMPORARY_SCHEMA],
    tables: [...stored.tables, ...tables],
    views: [...stored.views, ...views],
  };
  describedSessions.set(temporary, { stored, path, contents });
  return contents;
}

function viewColumns(view: View, context: BindContext): readonly Column[] {
  try {
    return columnsOf(bindQuery(selectFrom(fullNameOf({ kind: 'view', view }), [ALL_COLUMNS]), context).columns);
  } catch (error) {
    if (error instanceof BitloomError) return [];
    throw error;
  }
}
