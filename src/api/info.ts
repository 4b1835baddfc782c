import { dottedName, schemaOf } from '../core/names.js';
import { sum } from '../core/sum.js';
import type { ThreadContext } from '../core/tasks.js';
import { typeName } from '../core/types.js';
import { columnById, defaultText } from '../query/statements/inspect/print-ddl.js';
import { type IndexState, indexBytes, indexState } from '../query/statements/inspect/table-facts.js';
import { type IndexKind, liveRows, type Table, type TableModel } from '../table/catalog.js';
import { viewSegment } from '../table/segment-view.js';

export interface ColumnInfo {
  readonly name: string;
  readonly type: string;
  readonly nullable: boolean;
  readonly default: string | null;
  readonly comment: string;
  readonly bytes: number;
}

export interface IndexInfo {
  /** Never reused within the table. */
  readonly id: number;
  readonly name: string;
  readonly column: string;
  readonly kind: IndexKind;
  readonly comment: string;
  readonly state: IndexState;
  readonly bytes: number;
}

export interface TableInfo {
  /** Never reused within the database. */
  readonly id: number;
  /** As the API takes it: 'schema.table', or the bare name in `public`. */
  readonly name: string;
  readonly schema: string;
  readonly comment: string;
  readonly model: TableModel;
  readonly keyColumns: readonly string[];
  readonly rows: number;
  /** Rows that still take up space, until compaction. */
  readonly deletedRows: number;
  readonly segments: number;
  /** Of data and indexes together. */
  readonly bytes: number;
  readonly columns: readonly ColumnInfo[];
  readonly indexes: readonly IndexInfo[];
}

/** What is known of a table without opening a file. */
export interface TableOutline extends Omit<TableInfo, 'columns'> {
  readonly columns: readonly Omit<ColumnInfo, 'bytes'>[];
}

export function tableInfo(table: Table, context: ThreadContext): TableInfo {
  const { schema, segments } = table;
  const views = segments.map((entry) => viewSegment(context, entry, schema));
  const outline = tableOutline(table);
  const columns = outline.columns.map((column, at) => ({
    ...column,
    bytes: sum(views, (view) => view.column(schema.columns[at]).summary.storedBytes),
  }));
  return { ...outline, columns };
}

export function tableOutline(table: Table): TableOutline {
  const { id, schema, segments } = table;
  const columns = schema.columns.map((column) => ({
    name: column.name,
    type: typeName(column.type),
    nullable: column.nullable,
    default: defaultText(column),
    comment: column.comment,
  }));
  const indexes = schema.indexes.map((index) => ({
    id: index.id,
    name: index.name,
    column: columnById(schema, index.columnId).name,
    kind: index.kind,
    comment: index.comment,
    state: indexState(table, index),
    bytes: indexBytes(table, index),
  }));
  return {
    id,
    name: dottedName(schema),
    schema: schemaOf(schema),
    comment: schema.comment,
    model: schema.model,
    keyColumns: schema.keyColumnIds.map((key) => columnById(schema, key).name),
    rows: sum(segments, liveRows),
    deletedRows: sum(segments, ({ deleted }) => deleted?.count ?? 0),
    segments: segments.length,
    bytes: sum(segments, ({ data }) => data.size) + sum(indexes, ({ bytes }) => bytes),
    columns,
    indexes,
  };
}
