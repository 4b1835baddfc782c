import { expect, onTestFinished } from 'vitest';
import { createBudget, MemoryBudget } from '../../src/core/memory/memory.js';
import type { FileSystem } from '../../src/core/system/files.js';
import { ThreadContext } from '../../src/core/threads/tasks.js';
import { WorkerPool } from '../../src/core/threads/worker-pool.js';
import { BIGINT, type SqlType } from '../../src/core/values/types.js';
import type { Value } from '../../src/core/values/values.js';
import { valueAt } from '../../src/core/vectors/vector.js';
import { batchOf } from '../../src/core/vectors/vector-builder.js';
import { MAX_SEGMENT_ROWS } from '../../src/segment/segment.js';
import {
  columnTypes,
  filesOf,
  hasIndex,
  type SegmentEntry,
  type Snapshot,
  type Table,
} from '../../src/table/catalog.js';
import type { ColumnSpec, TableChange, TableSpec } from '../../src/table/definitions.js';
import { pagesOf } from '../../src/table/read/read-rows.js';
import { viewSegment } from '../../src/table/read/segment-view.js';
import { SegmentSink } from '../../src/table/seal/segment-sink.js';
import type { SegmentTarget } from '../../src/table/seal/segment-target.js';
import { Store, type StoreOptions } from '../../src/table/store.js';
import type { Transaction } from '../../src/table/transaction.js';
import { inPublic } from '../support/names.js';
import { MemoryFiles } from './memory-files.js';

const DIRECTORY = '/db';

export type Row = Value[];

/** A store whose tasks all run on this thread, so that they all see `files`. */
export function openStore(files: FileSystem, options: StoreOptions = {}, directory = DIRECTORY): Promise<Store> {
  const context = new ThreadContext(directory, files, new MemoryBudget(createBudget(2 ** 30, 3)));
  return Store.open(new WorkerPool(context, 2), options);
}

export async function closeStore(store: Store) {
  await store.close();
  await store.pool.close();
}

export function column(name: string, type: SqlType, rest: Partial<ColumnSpec> = {}): ColumnSpec {
  return { name, type, nullable: true, defaultValue: null, comment: '', ...rest };
}

export function tableSpec(name: string, columns: ColumnSpec[], rest: Partial<TableSpec> = {}): TableSpec {
  return { name, comment: '', columns, model: 'duplicate', keyColumns: [], indexes: [], ...rest };
}

export function bitmapOn(name: string) {
  return { name: `by_${name}`, kind: 'bitmap', column: name, comment: '' } as const;
}

export function appendRows(transaction: Transaction, table: string, rows: Row[]) {
  return transaction.append(
    inPublic(table),
    batchOf(rows, columnTypes(transaction.snapshot.table(inPublic(table)).schema)),
  );
}

export function insert(store: Store, table: string, rows: Row[]) {
  return store.write((transaction) => appendRows(transaction, table, rows));
}

/** Commits the segments that `write` makes outside the writer's turn, as a load does. */
export async function addStaged(
  store: Store,
  table: string,
  write: (target: SegmentTarget) => Promise<SegmentEntry[]>,
) {
  const { id, schema } = latest(store).table(inPublic(table));
  const staging = store.stage(id);
  try {
    const segments = await write(staging.target(schema));
    await store.write((transaction) => transaction.addSegments(id, schema, segments));
  } finally {
    staging.release();
  }
}

/** A bulk write that holds its files uncommitted until `gate` settles. */
export function load(store: Store, table: string, rows: Row[], gate?: Promise<unknown>) {
  return addStaged(store, table, async (target) => {
    const sink = new SegmentSink(store.pool, target);
    const batches = [batchOf(rows, columnTypes(target.schema))];
    let segments: SegmentEntry[];
    try {
      await sink.add({ batches, columns: [...target.schema.columns.keys()], bytes: 0 });
      segments = await sink.finish();
    } finally {
      await sink.stop();
    }
    await gate;
    return segments;
  });
}

export function alter(store: Store, table: string, change: TableChange) {
  return store.write((transaction) => transaction.alterTable(inPublic(table), change));
}

/** The live rows by row id. */
export function scan(store: Store, { schema, segments }: Table): Map<number, Row> {
  const rows = new Map<number, Row>();
  for (const [place, segment] of segments.entries()) {
    let row = 0;
    for (const page of pagesOf(viewSegment(store.pool.context, segment, schema), schema.columns)) {
      for (let i = 0; i < page.length; i++, row++) {
        if (segment.deleted && (segment.deleted.words[row >>> 5] >>> row) & 1) continue;
        const values = page.columns.map((vector, at) => valueAt(vector, i, schema.columns[at].type));
        rows.set(place * MAX_SEGMENT_ROWS + row, values);
      }
    }
  }
  return rows;
}

export function deleteWhere(store: Store, transaction: Transaction, table: string, test: (row: Row) => boolean) {
  const doomed = [...scan(store, transaction.snapshot.table(inPublic(table)))].filter(([, row]) => test(row));
  return transaction.deleteRows(inPublic(table), [
    batchOf(
      doomed.map(([id]) => [id]),
      [BIGINT],
    ),
  ]);
}

export function remove(store: Store, table: string, test: (row: Row) => boolean) {
  return store.write((transaction) => deleteWhere(store, transaction, table, test));
}

export function printRows(rows: Iterable<Row>): string[] {
  return Array.from(rows, (row) => row.map(String).join('|')).sort();
}

/** Every table's rows, in a form that compares equal whatever their order. */
export function contentsOf(store: Store, snapshot: Snapshot): Record<string, string[]> {
  return Object.fromEntries(
    snapshot.tables().map((table) => [table.schema.name, printRows(scan(store, table).values())]),
  );
}

export function latest(store: Store): Snapshot {
  const pin = store.pin();
  pin.release();
  return pin.snapshot;
}

export function contents(store: Store) {
  const pin = store.pin();
  try {
    return contentsOf(store, pin.snapshot);
  } finally {
    pin.release();
  }
}

/** Once its jobs are done, a store passes `check` and every segment has exactly the schema's indexes. */
export async function expectSound(store: Store) {
  await store.waitForJobs();
  expect((await store.check()).problems).toEqual([]);
  for (const { schema, segments } of latest(store).tables()) {
    for (const segment of segments) {
      expect(schema.indexes.filter((index) => !hasIndex(segment, index))).toEqual([]);
      expect(Object.keys(segment.indexFiles).length).toBeLessThanOrEqual(schema.indexes.length);
    }
  }
}

/** The files of a closed database that are not its lock, its one manifest, or named by that manifest. */
export async function strayFiles(files: FileSystem, directory = DIRECTORY): Promise<string[]> {
  const reader = await openStore(files, { readOnly: true }, directory);
  const used = latest(reader)
    .tables()
    .flatMap((table) => table.segments.flatMap(filesOf).map((file) => file.name));
  await closeStore(reader);
  const names = files.list(directory).sort();
  const manifest = names.findLast((name) => /^manifest.*\.log$/.test(name));
  return names.filter((name) => name !== 'writer.lock' && name !== manifest && !used.includes(name));
}

export function count<T>(length: number, make: (place: number) => T): T[] {
  return Array.from({ length }, (_, place) => make(place));
}

/** A store in memory that holds one empty table, and is closed when the test ends. */
export async function storeWith(spec: TableSpec, options: StoreOptions = {}) {
  const files = new MemoryFiles();
  const store = await openStore(files, options);
  onTestFinished(() => closeStore(store));
  await store.write((transaction) => transaction.createTable(spec));
  return { files, store };
}

export function gate() {
  let open: () => void;
  const passed = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { passed, open };
}

/** Holds up the syncs of files whose names end so, after letting `skip` of them pass. */
export function holdSyncs(files: MemoryFiles, ending: string, skip = 0) {
  const [reached, released] = [gate(), gate()];
  let seen = 0;
  files.syncDelay = async (path) => {
    if (!path.endsWith(ending) || seen++ < skip) return;
    reached.open();
    await released.passed;
  };
  const letLaterPass = () => {
    files.syncDelay = async () => {};
  };
  return { reached: reached.passed, release: released.open, letLaterPass };
}
