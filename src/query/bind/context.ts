import { schemaOf, TEMPORARY_SCHEMA } from '../../core/names.js';
import type { Field, SqlType } from '../../core/values/types.js';
import type { Batch } from '../../core/vectors/vector.js';
import { type ColumnDefinition, isTemporaryTable, type Table, type View } from '../../table/catalog.js';
import type { FileSet } from '../logical/files.js';
import type { QualifiedName } from '../parse/ast.js';
import type { FileCall } from '../parse/queries/files.js';
import type { PivotValues } from './reshaping/pivot.js';

/** What a name in FROM stands for. System tables are ready rows. */
export type NamedRelation =
  | { readonly kind: 'table'; readonly table: Table }
  /** A stored table as another schema shows it. */
  | { readonly kind: 'readOnlyTable'; readonly table: Table }
  /** `isSupplied` if a program supplies it, as it does system views. */
  | { readonly kind: 'view'; readonly view: View; readonly isSupplied?: true }
  | { readonly kind: 'rows'; readonly fields: readonly Field[]; readonly batch: Batch };

/** The name that finds a stored or temporary table or view, whatever the search_path. */
export function fullNameOf(relation: Extract<NamedRelation, { kind: 'table' | 'view' }>): FullName {
  const isTable = relation.kind === 'table';
  const named = isTable ? relation.table.schema : relation.view;
  const isTemporary = isTable ? isTemporaryTable(relation.table) : relation.view.temporary;
  return { schema: isTemporary ? TEMPORARY_SCHEMA : schemaOf(named), name: named.name };
}

export interface FullName {
  readonly schema: string;
  readonly name: string;
}

/** A function whose body is an SQL expression. */
export interface SqlFunction {
  readonly parameters: readonly Field[];
  /** Parameters past this many may be left out, and are then NULL. */
  readonly required?: number;
  readonly sql: string;
}

export interface Catalog {
  /** What the text of a stored view is bound in, if that differs: it has nothing temporary, and seeks bare names in `public`. */
  readonly forViews?: Catalog;
  /** Asked, by its name in lower case, for a function that is not built in. */
  function?(name: string): SqlFunction | undefined;
  resolve(name: QualifiedName): NamedRelation | undefined;
  /** Candidates to suggest when a name is not found. */
  names(): readonly string[];
}

export interface FileCatalog {
  /** `paths` are the call's, with parameters filled in. */
  find(call: FileCall, paths: readonly string[]): FileSet;
}

export interface BindContext {
  readonly catalog: Catalog;
  /** Without it, no file can be named. */
  readonly files?: FileCatalog;
  /** Null binds every parameter as a NULL of the type it meets, to describe a statement without running it. */
  readonly parameters: readonly unknown[] | null;
  /** Absent where no query can be run to find them. */
  readonly pivotValues?: PivotValues;
  /** The name of the session's time zone. UTC by default. */
  readonly timeZone?: string;
  /** With no `parameters`: values to bind in place of some of those NULLs. */
  readonly standIns?: readonly unknown[];
  /** Reads the stored rows that have the keys of `rows`: the id of each, then `columns`. Absent if nothing will run. */
  rowsWithKeys?(table: Table, rows: Batch, columns: readonly ColumnDefinition[]): Batch;
  /** If given, the binder notes here the type that each parameter met. */
  readonly parameterTypes?: (SqlType | undefined)[];
}
