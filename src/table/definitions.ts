import type { RelationName } from '../core/names.js';
import type { SqlType } from '../core/values/types.js';
import type { Exact } from '../core/values/values.js';
import type { ColumnDefinition, Identity, IndexKind, TableModel } from './catalog.js';

// What DDL asks for. Columns and indexes go by name here; the catalog gives them their ids.

export type ColumnSpec = Omit<ColumnDefinition, 'id'>;

export interface IndexSpec {
  /** Made up from the table and column if absent. */
  readonly name?: string;
  /** On an array or JSON, 'bitmap' means a bitmap for each element or path. */
  readonly kind: IndexKind;
  readonly column: string;
  readonly comment: string;
}

export interface TableSpec extends RelationName {
  readonly comment: string;
  readonly columns: readonly ColumnSpec[];
  readonly model: TableModel;
  readonly keyColumns: readonly string[];
  readonly keyName?: string;
  readonly indexes: readonly IndexSpec[];
}

export type ConstraintChange =
  /** With no `to`, drops the default. */
  | {
      readonly kind: 'setDefault';
      readonly name: string;
      readonly to?: Pick<ColumnSpec, 'defaultValue' | 'defaultExpression'>;
    }
  | { readonly kind: 'setIdentity'; readonly name: string; readonly identity?: Identity }
  | { readonly kind: 'restart'; readonly name: string; readonly next?: Exact }
  | { readonly kind: 'setNullable'; readonly name: string; readonly nullable: boolean }
  | { readonly kind: 'addPrimaryKey'; readonly columns: readonly string[]; readonly name?: string }
  | { readonly kind: 'dropPrimaryKey' };

export type TableChange =
  | ConstraintChange
  | { readonly kind: 'addIndex'; readonly index: IndexSpec }
  | { readonly kind: 'dropIndex'; readonly name: string }
  /** On the table itself, if there is no `column`. */
  | { readonly kind: 'setComment'; readonly column?: string; readonly comment: string }
  /** Leaves Bloom filters on exactly these columns. */
  | { readonly kind: 'setBloomFilters'; readonly columns: readonly string[] }
  /** Goes last, unless `position` says otherwise. */
  | {
      readonly kind: 'addColumn';
      readonly column: ColumnSpec;
      readonly position?: 'first' | { readonly after: string };
    }
  | { readonly kind: 'dropColumn'; readonly name: string }
  | { readonly kind: 'renameColumn'; readonly name: string; readonly newName: string }
  /** `zone` is that of the times that become TIMESTAMPTZ and name none. It is UTC if absent. */
  | { readonly kind: 'widenColumn'; readonly name: string; readonly type: SqlType; readonly zone?: string }
  | { readonly kind: 'rename'; readonly newName: string }
  | { readonly kind: 'setSchema'; readonly schemaName: string };
