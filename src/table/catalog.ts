import type { RelationName } from '../core/names.js';
import type { SqlType } from '../core/values/types.js';
import type { Exact, Value } from '../core/values/values.js';
import type { Batch } from '../core/vectors/vector.js';
import { type IndexKind, termKindOf } from '../index/kinds.js';
import type { FileRef } from '../segment/segment.js';

// All of these are immutable plain data, so they can be stored in the manifest and posted to workers.

export type Aggregation = 'sum' | 'min' | 'max' | 'replace' | 'replace_if_not_null';

/** The values that an identity column counts through. */
export interface Sequence {
  readonly start: Exact;
  readonly increment: Exact;
  /** These three are here only if they were stated. */
  readonly min?: Exact;
  readonly max?: Exact;
  readonly name?: string;
}

export interface Identity {
  /** How it was declared. 'always' refuses given values, and 'auto_increment' also counts in place of NULL. */
  readonly kind: 'serial' | 'always' | 'by default' | 'auto_increment';
  readonly sequence: Sequence;
}

/** The next value of each identity column, by its id. */
export type Counters = Readonly<Record<number, Exact>>;

export interface ColumnDefinition {
  /** Never reused within a table. */
  readonly id: number;
  readonly name: string;
  readonly type: SqlType;
  readonly nullable: boolean;
  /** For rows that give no value. Null if the default is computed. */
  readonly defaultValue: Value;
  /** The SQL of a default that reads the clock or is volatile. */
  readonly defaultExpression?: string;
  readonly identity?: Identity;
  /** For segments written before the column was added. If absent, that is `defaultValue`. */
  readonly backfill?: Value;
  readonly comment: string;
  readonly aggregation?: Aggregation;
}

export type { IndexKind };

export interface IndexDefinition {
  /** Never reused within a table. */
  readonly id: number;
  readonly name: string;
  readonly kind: IndexKind;
  readonly columnId: number;
  readonly comment: string;
}

/** What happens to a row whose key exists: both stay, the last wins, the two merge, or the write fails. */
export type TableModel = 'duplicate' | 'unique' | 'aggregate' | 'primary';

export interface TableSchema extends RelationName {
  readonly comment: string;
  readonly columns: readonly ColumnDefinition[];
  readonly model: TableModel;
  readonly keyColumnIds: readonly number[];
  /** If the key was given a name. */
  readonly keyName?: string;
  readonly indexes: readonly IndexDefinition[];
}

export interface DeletedRows {
  readonly count: number;
  /** Bit `row & 31` of word `row >>> 5`. Covers all the segment's rows. */
  readonly words: Int32Array;
}

export interface SegmentEntry {
  /** Deleted ones included. */
  readonly rows: number;
  /** About how much memory all its rows take when decoded. */
  readonly plainBytes: number;
  /**
   * The most decoded memory that is ever needed at once: the largest column, for an index build, or the key's columns,
   * for a merge. Format 1 does not record it, and `plainBytes` stands in.
   */
  readonly columnBytes?: number;
  readonly data: FileRef;
  /** By index id. A segment that lacks one is scanned, unless it is unflushed: see `hasIndex`. */
  readonly indexFiles: Readonly<Record<number, FileRef>>;
  readonly deleted: DeletedRows | null;
  /** The rows themselves, in schema order, if they have no file yet. `data` then only lends them a name. */
  readonly unflushed?: Batch;
  /** Only in a table made by `withParts`: each page's `_part`. */
  readonly pageParts?: readonly number[];
}

/** One version of a table. Any change makes a new object, so facts derived from one can be kept in a WeakMap. */
export interface Table {
  readonly id: number;
  /** Grows with every write and schema change, but not when rows are only moved or indexed. */
  readonly revision: number;
  readonly schema: TableSchema;
  readonly segments: readonly SegmentEntry[];
  /** The identity columns' counters, as of the table's last write. */
  readonly counters?: Counters;
}

/** Temporary tables are numbered from here, so that one query never meets two tables of one id. */
export const FIRST_TEMPORARY_ID = 2 ** 40;

export function isTemporaryTable({ id }: Table): boolean {
  return id >= FIRST_TEMPORARY_ID;
}

export interface View extends RelationName {
  readonly columnNames: readonly string[];
  /** The defining query's text. In a stored view, a table with no schema before it is in `public`. */
  readonly sql: string;
  /** Belongs to one session. Other sessions cannot see it, so their schema changes may break it. */
  readonly temporary?: true;
}

export type JobState = 'PENDING' | 'WAITING_TXN' | 'RUNNING' | 'FINISHED' | 'CANCELLED';

/** A schema change, past or under way. */
export interface Job {
  readonly id: number;
  readonly tableName: string;
  /** What it changes, such as 'ADD INDEX mode (l_shipmode) USING BITMAP'. */
  readonly description: string;
  readonly state: JobState;
  /** Why it was cancelled. */
  readonly message: string;
  /** Milliseconds from 1970-01-01 UTC. */
  readonly createTime: number;
  readonly finishTime: number | null;
  /** In segments. */
  readonly done: number;
  readonly total: number;
}

/** The database as of one commit. Names match without regard to case. */
export interface Snapshot {
  /** Grows with every commit. */
  readonly version: number;
  /** Equal, across processes and copies, exactly when the tables hold the same rows in the same places. */
  readonly identity: string;
  schemas(): readonly string[];
  table(name: RelationName): Table | undefined;
  tables(): readonly Table[];
  view(name: RelationName): View | undefined;
  views(): readonly View[];
  readonly loads: readonly LabelledLoad[];
}

/** A load that had a label, and what it answered. */
export interface LabelledLoad {
  readonly tableId: number;
  readonly label: string;
  readonly rows: number;
  readonly rejected: number;
  readonly created: boolean;
  readonly notes: readonly string[];
}

/** Whether an index can answer for a segment. An unflushed one builds its indexes when they are first used. */
export function hasIndex(segment: SegmentEntry, index: IndexDefinition): boolean {
  return segment.unflushed !== undefined || index.id in segment.indexFiles;
}

export interface IndexedColumn {
  readonly definition: ColumnDefinition;
  /** Some segments may not have them yet. */
  readonly indexes: Partial<Record<IndexKind, IndexDefinition>>;
}

/** A query looks its columns up again in every segment. A schema never changes, so neither does its map. */
const columnsById = new WeakMap<TableSchema, Map<number, IndexedColumn>>();

export function columnWithId(schema: TableSchema, columnId: number): IndexedColumn | undefined {
  let columns = columnsById.get(schema);
  if (!columns) {
    columns = new Map(schema.columns.map((definition) => [definition.id, { definition, indexes: {} }]));
    for (const index of schema.indexes) {
      const column = columns.get(index.columnId);
      if (column) column.indexes[index.kind] ??= index;
    }
    columnsById.set(schema, columns);
  }
  return columns.get(columnId);
}

/** Some segments may not have it yet. */
export function hasIndexOfKind(schema: TableSchema, { id }: ColumnDefinition, kind: IndexKind): boolean {
  return columnWithId(schema, id)?.indexes[kind] !== undefined;
}

export function hasBitmapIndex(schema: TableSchema, column: ColumnDefinition): boolean {
  return hasIndexOfKind(schema, column, 'bitmap');
}

/** The column's index of elements, words or JSON paths. Some segments may not have it yet. */
export function termIndexOf(schema: TableSchema, { id, type }: ColumnDefinition): IndexDefinition | undefined {
  return columnWithId(schema, id)?.indexes[termKindOf(type)];
}

export function liveRows(segment: Pick<SegmentEntry, 'rows' | 'deleted'>): number {
  return segment.rows - (segment.deleted?.count ?? 0);
}

export function hasComputedDefault({ defaultExpression, identity }: Omit<ColumnDefinition, 'id'>): boolean {
  return defaultExpression !== undefined || identity !== undefined;
}

/** What a column holds in the rows that are older than it. */
export function backfillOf({ backfill, defaultValue }: Omit<ColumnDefinition, 'id'>): Value {
  return backfill === undefined ? defaultValue : backfill;
}

/** Whether a new column needs a value computed for each existing row, so that no single `backfill` will do. */
export function differsByRow(column: Omit<ColumnDefinition, 'id'>): boolean {
  return hasComputedDefault(column) && column.backfill === undefined;
}

export function columnTypes(schema: TableSchema): SqlType[] {
  return schema.columns.map((column) => column.type);
}

/** The places of the key's columns among the table's. */
export function keyPlaces(schema: TableSchema): number[] {
  return schema.keyColumnIds.map((id) => schema.columns.findIndex((column) => column.id === id));
}

/** What SQL calls a table's unique key. Unless it was given a name, that follows the table's. */
export function keyConstraintName({ name, model, keyName }: Pick<TableSchema, 'name' | 'model' | 'keyName'>): string {
  return keyName ?? `${name}_${model === 'primary' ? 'pkey' : 'key'}`;
}

/** The row id given with a new row that replaces no old one. */
export const NO_ROW_ID = -1;

export function filesOf(segment: Pick<SegmentEntry, 'data' | 'indexFiles'>): FileRef[] {
  return [segment.data, ...Object.values(segment.indexFiles)];
}
