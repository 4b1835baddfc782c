import { expect, onTestFinished, test } from 'vitest';
import { createBudget, MemoryBudget } from '../../src/core/memory/memory.js';
import { ThreadContext } from '../../src/core/threads/tasks.js';
import { WorkerPool } from '../../src/core/threads/worker-pool.js';
import { BIGINT, TEXT } from '../../src/core/values/types.js';
import { type Batch, valueAt } from '../../src/core/vectors/vector.js';
import { batchOf } from '../../src/core/vectors/vector-builder.js';
import { MAX_SEGMENT_ROWS, PAGE_ROWS } from '../../src/segment/segment.js';
import { columnTypes } from '../../src/table/catalog.js';
import type { TableSpec } from '../../src/table/definitions.js';
import { pagesOf } from '../../src/table/read/read-rows.js';
import { viewSegment } from '../../src/table/read/segment-view.js';
import { sealSegment } from '../../src/table/seal/seal.js';
import { SegmentGauge } from '../../src/table/seal/segment-size.js';
import { Store } from '../../src/table/store.js';
import { inPublic } from '../support/names.js';
import { MemoryFiles } from './memory-files.js';
import { addStaged, bitmapOn, closeStore, column, count, expectSound, latest, remove, tableSpec } from './support.js';

const MIB = 2 ** 20;

type Cell = (row: number, place: number) => number | string | null;

/** A store that may hold `heldMib` of one thing at once, with the empty table `t`. */
async function storeHolding(heldMib: number, spec: TableSpec) {
  const context = new ThreadContext('/db', new MemoryFiles(), new MemoryBudget(createBudget(4 * heldMib * MIB, 3)));
  const store = await Store.open(new WorkerPool(context, 2));
  onTestFinished(() => closeStore(store));
  await store.write((transaction) => transaction.createTable(spec));
  return store;
}

const tableOf = (store: Store) => latest(store).table(inPublic('t'));
const segmentRows = (store: Store) => tableOf(store).segments.map(({ rows }) => rows);
const numbers = (columns: number) => count(columns, (place) => column(`n${place}`, BIGINT));

function* batches(store: Store, from: number, to: number, cell: Cell): Iterable<Batch> {
  const types = columnTypes(tableOf(store).schema);
  for (let start = from; start < to; start += 4096) {
    const rows = [];
    for (let row = start; row < Math.min(to, start + 4096); row++) rows.push(types.map((_, place) => cell(row, place)));
    yield batchOf(rows, types);
  }
}

function fill(store: Store, rows: number, cell: Cell) {
  return store.write((transaction) => transaction.append(inPublic('t'), batches(store, 0, rows, cell)));
}

/** Compares every stored value, in table order. */
function expectCells(store: Store, cell: Cell) {
  const { schema, segments } = tableOf(store);
  let before = 0;
  for (const segment of segments) {
    for (const page of pagesOf(viewSegment(store.pool.context, segment, schema), schema.columns)) {
      for (const [place, { type }] of schema.columns.entries()) {
        for (let row = 0; row < page.length; row++) {
          const value = valueAt(page.columns[place], row, type);
          if (value !== cell(before + row, place)) expect(value).toBe(cell(before + row, place));
        }
      }
      before += page.length;
    }
  }
}

const mixed: Cell = (row, place) => (row % 11 === place ? null : (row * (2 * place + 1)) % 1009);

test('rows that take several times the memory allowed still fill a segment', async () => {
  const store = await storeHolding(16, tableSpec('t', numbers(6), { indexes: [bitmapOn('n1')] }));
  await fill(store, MAX_SEGMENT_ROWS + 10_000, mixed);
  expect(segmentRows(store)).toEqual([MAX_SEGMENT_ROWS, 10_000]);
  expectCells(store, mixed);
  await expectSound(store);
});

test('a column of long text ends a segment while an index build can still hold it', async () => {
  const store = await storeHolding(8, tableSpec('t', [column('s', TEXT)], { indexes: [bitmapOn('s')] }));
  const cell: Cell = (row) => String(row).padStart(60, '.');
  await fill(store, 200_000, cell);
  await store.vacuum(inPublic('t'));
  expect(segmentRows(store)).toEqual([131_072, 68_928]);
  expectCells(store, cell);
});

test('VACUUM joins short segments whose columns were never measured', async () => {
  const store = await storeHolding(4, tableSpec('t', numbers(6)));
  await addStaged(store, 't', async (target) => {
    const segments = [];
    for (let start = 0; start < 240_000; start += 80_000) {
      const rows = batches(store, start, start + 80_000, mixed);
      const { columnBytes: _, ...unmeasured } = await sealSegment(store.pool.context, target, rows);
      segments.push(unmeasured);
    }
    return segments;
  });
  expect(segmentRows(store)).toEqual([80_000, 80_000, 80_000]);
  await store.vacuum(inPublic('t'));
  expect(segmentRows(store)).toEqual([240_000]);
  expectCells(store, mixed);
});

test('a keyed table is sorted in runs that fit in memory, which compaction merges into one segment', async () => {
  const rows = 200_000;
  const spec = tableSpec('t', [...numbers(4), column('s', TEXT)], { keyColumns: ['n0'] });
  const store = await storeHolding(4, spec);
  const ofKey: Cell = (key, place) => (place === 0 ? key : place === 4 ? `s${key % 5000}` : mixed(key, place));
  await store.write(async (transaction) => {
    await transaction.append(
      inPublic('t'),
      batches(store, 0, rows, (row, place) => ofKey((row * 7919) % rows, place)),
    );
    expect(transaction.snapshot.table(inPublic('t')).segments).toHaveLength(2);
  });
  await remove(store, 't', ([key]) => Number(key) % 4 === 3);
  await store.vacuum(inPublic('t'));
  expect(segmentRows(store)).toEqual([150_000]);
  expectCells(store, (row, place) => ofKey(row + Math.floor(row / 3), place));
});

test('the largest dictionary is given up when all of them outgrow the memory allowed', async () => {
  const distinct = [60_000, 55_000, 50_000, 10];
  const columns = distinct.map((_, place) => column(`s${place}`, TEXT));
  const store = await storeHolding(5, tableSpec('t', columns));
  const cell: Cell = (row, place) => String(row % distinct[place]).padStart(8, '0');
  await fill(store, 140_000, cell);
  expect(segmentRows(store)).toEqual([140_000]);
  const { schema, segments } = tableOf(store);
  const [page] = pagesOf(viewSegment(store.pool.context, segments[0], schema), schema.columns);
  expect(page.columns.map(({ kind }) => kind)).toEqual(['bytes', 'dictionary', 'dictionary', 'dictionary']);
  expectCells(store, cell);
});

test('a segment is full by its largest page, and before its file could reach 2 GiB', () => {
  const empty = new SegmentGauge({ segmentRows: MAX_SEGMENT_ROWS, heldBytes: 256 * MIB }, 100);
  const rowsOf = (rows: number, rowBytes: number) => ({
    rows,
    plainBytes: rows * rowBytes,
    columnBytes: (rows * rowBytes) / 100,
  });
  expect(empty.plus(rowsOf(MAX_SEGMENT_ROWS, 1000)).fullness).toBe(1);
  expect(empty.plus(rowsOf(MAX_SEGMENT_ROWS, 3072)).fullness).toBe(2);
  const shortRows = empty.plus(rowsOf(4 * PAGE_ROWS, 800));
  expect(shortRows.plus(rowsOf(8192, 16_384)).plus(rowsOf(8192, 16_384)).fullness).toBe(1);
});
