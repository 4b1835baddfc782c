import { type Counters, columnTypes, filesOf, type SegmentEntry, type TableSchema, type View } from '../catalog.js';
import { DatabaseState } from '../state/database-state.js';
import type { JobRecord } from '../state/job-records.js';
import { applyLoads, diffLoads, type LoadsChange } from '../state/labelled-loads.js';
import type { TableState } from '../state/table-state.js';
import { appendToTail, emptyTail, type Tail, tailRows } from '../state/tail.js';
import {
  restoreBatch,
  restoreDeletes,
  type StoredBatch,
  type StoredDeletes,
  storeBatch,
  storeDeletes,
} from './stored-rows.js';

/**
 * The difference between two states, and the only thing that the log stores: a manifest is the difference from the
 * empty database, and a group of commits is the difference across all of them. Null stands for "as before".
 */
export interface ChangeSet {
  readonly version: number;
  readonly identity: string;
  readonly nextId: number;
  readonly tables: ListChange<number, TableDelta> | null;
  readonly jobs: ListChange<number, JobRecord> | null;
  readonly views: readonly View[] | null;
  /** Absent in format 1. */
  readonly schemas?: readonly string[] | null;
  readonly loads?: LoadsChange | null;
}

interface ListChange<Key, Delta> {
  /** The new list's keys, if items came, went or moved. */
  readonly keys: readonly Key[] | null;
  readonly changed: readonly (readonly [Key, Delta])[];
}

interface TableDelta {
  readonly revision: number;
  readonly nextId: number;
  readonly schema: TableSchema | null;
  readonly sealed: ListChange<string, SegmentDelta> | null;
  readonly tail: TailDelta | null;
  /** Whole, if the table has any. */
  readonly counters?: Counters;
}

interface SegmentDelta extends Omit<SegmentEntry, 'deleted'> {
  readonly deleted: StoredDeletes | null;
}

/** Adds to the earlier tail if `start` is the same, and else to an empty one. */
interface TailDelta {
  readonly start: number;
  readonly rows: StoredBatch | null;
  readonly deleted: StoredDeletes | null;
}

const idOf = (item: { readonly id: number }): number => item.id;
const nameOf = (segment: SegmentEntry): string => segment.data.name;

function diffList<Item, Key, Delta>(
  before: readonly Item[],
  after: readonly Item[],
  keyOf: (item: Item) => Key,
  diff: (before: Item | undefined, after: Item, key: Key) => Delta,
): ListChange<Key, Delta> | null {
  if (before === after) return null;
  const old = new Map(before.map((item) => [keyOf(item), item]));
  const keys = after.map(keyOf);
  const changed = keys.flatMap((key, place): [Key, Delta][] =>
    old.get(key) === after[place] ? [] : [[key, diff(old.get(key), after[place], key)]],
  );
  const sameKeys = before.length === after.length && before.every((item, place) => keyOf(item) === keys[place]);
  return { keys: sameKeys ? null : keys, changed };
}

function applyList<Item, Key, Delta>(
  before: readonly Item[],
  change: ListChange<Key, Delta> | null,
  keyOf: (item: Item) => Key,
  apply: (before: Item | undefined, delta: Delta, key: Key) => Item,
): readonly Item[] {
  if (!change) return before;
  const items = new Map(before.map((item) => [keyOf(item), item]));
  for (const [key, delta] of change.changed) items.set(key, apply(items.get(key), delta, key));
  return (change.keys ?? [...items.keys()]).map((key) => present(items.get(key)));
}

function present<T>(value: T | undefined): T {
  if (value === undefined) throw new Error('a commit refers to something that no earlier commit made');
  return value;
}

function tailBase(before: TableState | undefined, start: number): Tail {
  return before?.tail.start === start ? before.tail : emptyTail(start);
}

function diffTail(before: TableState | undefined, { tail, schema }: TableState): TailDelta {
  const base = tailBase(before, tail.start);
  const types = columnTypes(schema);
  const rows = tail.rows > base.rows ? storeBatch(tailRows(tail, base.rows, tail.rows), types) : null;
  return { start: tail.start, rows, deleted: storeDeletes(base.deleted, tail.deleted) };
}

function applyTail(before: TableState | undefined, delta: TailDelta, schema: TableSchema): Tail {
  const base = tailBase(before, delta.start);
  const tail = delta.rows ? appendToTail(base, restoreBatch(delta.rows), columnTypes(schema)) : base;
  return { ...tail, deleted: restoreDeletes(base.deleted, delta.deleted, tail.rows) };
}

function diffTable(before: TableState | undefined, after: TableState): TableDelta {
  return {
    revision: after.revision,
    nextId: after.nextId,
    schema: before?.schema === after.schema ? null : after.schema,
    sealed: diffList(before?.sealed ?? [], after.sealed, nameOf, (old, segment) => ({
      ...segment,
      deleted: storeDeletes(old?.deleted ?? null, segment.deleted),
    })),
    tail: before?.tail === after.tail ? null : diffTail(before, after),
    ...(after.counters && { counters: after.counters }),
  };
}

function applyTable(before: TableState | undefined, delta: TableDelta, id: number): TableState {
  const schema = delta.schema ?? present(before).schema;
  const sealed = applyList(before?.sealed ?? [], delta.sealed, nameOf, (old, segment) => ({
    ...segment,
    deleted: restoreDeletes(old?.deleted ?? null, segment.deleted, segment.rows),
  }));
  const tail = delta.tail ? applyTail(before, delta.tail, schema) : present(before).tail;
  return {
    id,
    revision: delta.revision,
    schema,
    nextId: delta.nextId,
    sealed,
    tail,
    ...(delta.counters && { counters: delta.counters }),
  };
}

export function diffStates(before: DatabaseState, after: DatabaseState): ChangeSet {
  return {
    version: after.version,
    identity: after.identity,
    nextId: after.nextId,
    tables: diffList(before.tableStates, after.tableStates, idOf, diffTable),
    jobs: diffList(before.jobs, after.jobs, idOf, (_, job) => job),
    loads: diffLoads(before.loads, after.loads),
    views: before.viewList === after.viewList ? null : after.viewList,
    schemas: before.schemaList === after.schemaList ? null : after.schemaList,
  };
}

export function applyChanges(before: DatabaseState, changes: ChangeSet): DatabaseState {
  return new DatabaseState({
    version: changes.version,
    identity: changes.identity,
    nextId: changes.nextId,
    tableStates: applyList(before.tableStates, changes.tables, idOf, applyTable),
    jobs: applyList(before.jobs, changes.jobs, idOf, (_, job) => job),
    loads: applyLoads(before.loads, changes.loads),
    viewList: changes.views ?? before.viewList,
    schemaList: changes.schemas ?? before.schemaList,
  });
}

/** The files of the segments that a change set touches, which include all the files that it adds. */
export function filesMentioned(changes: ChangeSet): string[] {
  const segments = changes.tables?.changed.flatMap(([, table]) => table.sealed?.changed ?? []) ?? [];
  return segments.flatMap(([, segment]) => filesOf(segment).map((file) => file.name));
}

/** False only if the change set certainly leaves every file in use. */
export function mayDropFiles({ tables }: ChangeSet): boolean {
  return Boolean(tables?.keys || tables?.changed.some(([, table]) => table.schema || table.sealed?.keys));
}
