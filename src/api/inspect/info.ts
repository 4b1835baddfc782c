import { dottedName, schemaOf } from '../../core/names.js';
import { sum } from '../../core/sum.js';
import type { ThreadContext } from '../../core/threads/tasks.js';
import { typeName } from '../../core/values/types.js';
import { columnById, defaultText } from '../../query/statements/inspect/print-ddl.js';
import { type IndexState, indexBytes, indexState } from '../../query/statements/inspect/table-facts.js';
import { type Identity, type IndexKind, liveRows, type Table, type TableModel } from '../../table/catalog.js';
import { viewSegment } from '../../table/read/segment-view.js';
import { type IdentityColumn, isIdentity, sequenceBounds, sequenceName } from '../../table/state/sequences.js';

/** How a column numbers its rows. The numbers are text, since they may pass 2^53. */
export interface IdentityInfo {
  readonly kind: Identity['kind'];
  readonly sequenceName: string;
  readonly start: string;
  readonly increment: string;
  readonly min: string;
  readonly max: string;
}

export interface ColumnInfo {
  readonly name: string;
  readonly type: string;
  readonly nullable: boolean;
  readonly default: string | null;
  /** Whether `default` is SQL that each write evaluates, and not a value. */
  readonly defaultIsExpression?: true;
  readonly identity?: IdentityInfo;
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
  /** If the key was given a name. */
  readonly keyName?: string;
  readonly rows: number;
  /** Rows that still take up space, until compaction. */
  readonly deletedRows: number;
  readonly segments: number;
  /** The size of the data and index files together. */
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

function identityInfo(table: string, column: IdentityColumn): IdentityInfo {
  const { kind, sequence } = column.identity;
  const { min, max } = sequenceBounds(sequence, column.type);
  const numbers = { start: `${sequence.start}`, increment: `${sequence.increment}`, min: `${min}`, max: `${max}` };
  return { kind, sequenceName: sequenceName(table, column), ...numbers };
}

export function tableOutline(table: Table): TableOutline {
  const { id, schema, segments } = table;
  const columns = schema.columns.map((column) => ({
    name: column.name,
    type: typeName(column.type),
    nullable: column.nullable,
    default: defaultText(column),
    ...(column.defaultExpression !== undefined && { defaultIsExpression: true as const }),
    ...(isIdentity(column) && { identity: identityInfo(schema.name, column) }),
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
    ...(schema.keyName && { keyName: schema.keyName }),
    rows: sum(segments, liveRows),
    deletedRows: sum(segments, ({ deleted }) => deleted?.count ?? 0),
    segments: segments.length,
    bytes: sum(segments, ({ data }) => data.size) + sum(indexes, ({ bytes }) => bytes),
    columns,
    indexes,
  };
}
