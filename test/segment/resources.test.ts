import { expect, onTestFinished, test, vi } from 'vitest';
import { BIGINT, type SqlType, TEXT } from '../../src/core/values/types.js';
import type { Value } from '../../src/core/values/values.js';
import { type DictionaryVector, type Vector, valueAt, valuesOf } from '../../src/core/vectors/vector.js';
import { vectorOf } from '../../src/core/vectors/vector-builder.js';
import { constantVector } from '../../src/core/vectors/vector-ops.js';
import { SLAB_BYTES } from '../../src/core/wasm/heap.js';
import { Cache, Slot } from '../../src/segment/cache.js';
import { forgetFile } from '../../src/segment/files/open-files.js';
import { BLOCK_BYTES } from '../../src/segment/files/sealed-format.js';
import { openSegment } from '../../src/segment/read/segment-reader.js';
import { type ColumnReader, MAX_VALUE_BYTES, PAGE_ROWS } from '../../src/segment/segment.js';
import { SegmentWriter } from '../../src/segment/write/segment-writer.js';
import { testContext } from './support.js';

const scattered = (row: number) => (row * row * 7919) % 1_000_003;

// The block pool grows by whole slabs, at moments that depend on what earlier tests left in it.
const cachedOutsidePool = ({ memory }) => memory.cachedBytes % SLAB_BYTES;

function segmentOf(type: SqlType, rows: number, valueOfRow: (row: number) => Value, columnCount = 1) {
  const vector = vectorOf(
    Array.from({ length: rows }, (_, row) => valueOfRow(row)),
    type,
  );
  const writer = new SegmentWriter(Array.from({ length: columnCount }, (_, id) => ({ id, type })));
  writer.append({ length: rows, columns: new Array(columnCount).fill(vector) });
  return writer.finish();
}

test('opening a segment of 200 columns reads only its footer, and only once', () => {
  const { context, save, io } = testContext();
  const ref = save(segmentOf(BIGINT, 2000, scattered, 200));
  const segment = openSegment(context, ref);
  expect(openSegment(context, { ...ref })).toBe(segment);
  expect(segment.column(200, BIGINT)).toBeUndefined();
  expect(io.bytesRead).toBeLessThan(3 * BLOCK_BYTES);
  expect(segment.column(199, BIGINT)?.summary.order).toBe('none');
});

test.each([
  [BIGINT, scattered, 2],
  [TEXT, (row: number) => `order ${scattered(row)} of ${row}`, 7],
])('one row costs a few blocks, and none the second time (%o)', (type, valueOfRow, blocks) => {
  const { context, save, io } = testContext();
  const column = openSegment(context, save(segmentOf(type, 2 * PAGE_ROWS, valueOfRow))).column(0, type) as ColumnReader;
  const pick = (row: number) => expect(valuesOf(column.pick(Int32Array.of(row), 1), type)).toEqual([valueOfRow(row)]);
  io.bytesRead = 0;
  pick(99_999);
  expect(io.bytesRead).toBeLessThanOrEqual(blocks * BLOCK_BYTES);
  io.bytesRead = 0;
  pick(99_999);
  expect(io.bytesRead).toBe(0);
});

test('scans stay within the memory limit, and pages keep sharing their dictionary through evictions', () => {
  const limit = 400_000;
  const { context, save } = testContext(limit);
  const ref = save(segmentOf(TEXT, 4 * PAGE_ROWS, (row) => `${scattered(row) % 300}`));
  const column = openSegment(context, ref).column(0, TEXT) as ColumnReader;
  const first = column.page(0) as DictionaryVector;
  for (const page of [1, 2, 3, 0, 1]) {
    expect(valueAt(column.page(page), 5, TEXT)).toBe(`${scattered(page * PAGE_ROWS + 5) % 300}`);
    expect((column.page(page) as DictionaryVector).dictionary).toBe(first.dictionary);
    expect(context.memory.cachedBytes).toBeLessThanOrEqual(limit / 2);
  }
  expect(column.page(0)).not.toBe(first);
  context.close();
  expect(context.memory.cachedBytes).toBe(0);
});

test('the cache keeps what is being read', () => {
  const cache = testContext(100_000).context.local(Cache);
  const hot = new Slot<string>();
  cache.put(hot, 'hot', 10_000);
  const cold = Array.from({ length: 50 }, () => new Slot<string>());
  for (const slot of cold) {
    expect(hot.get()).toBe('hot');
    cache.put(slot, 'cold', 10_000);
  }
  expect(cold.filter((slot) => slot.get())).toHaveLength(3);
});

test('forgetting a file frees its memory and descriptor, yet its reader still works', () => {
  const { context, save, io } = testContext();
  const ref = save(segmentOf(BIGINT, 1000, scattered));
  const column = openSegment(context, ref).column(0, BIGINT) as ColumnReader;
  column.pick(Int32Array.of(1), 1);
  column.page(0);
  forgetFile(context, ref.name);
  expect([cachedOutsidePool(context), io.open]).toEqual([0, 0]);
  expect(valueAt(column.page(0), 9, BIGINT)).toBe(scattered(9));
});

test('open files and files in memory are let go in time', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { context, save, io } = testContext();
  const bytes = segmentOf(BIGINT, 1000, scattered);
  const segments = Array.from({ length: 4 }, () => openSegment(context, save(bytes)));
  for (const segment of segments) expect(valueAt(segment.column(0, BIGINT)?.page(0) as Vector, 1, BIGINT)).toBe(7919);
  expect(io.open).toBe(4);
  const cached = cachedOutsidePool(context);
  openSegment(context, { name: 'tail', size: bytes.length, memory: bytes }).column(0, BIGINT)?.page(0);
  vi.runAllTimers();
  expect([cachedOutsidePool(context), io.open]).toEqual([cached, 0]);
});

test('long text that repeats is stored once', () => {
  const writer = new SegmentWriter([{ id: 0, type: TEXT }]);
  const batch = { length: 100, columns: [constantVector('x'.repeat(10_000), TEXT, 100)] };
  for (let i = 0; i < 10; i++) writer.append(batch);
  expect(writer.finish().length).toBeLessThan(2000);
});

test('a value over the limit is refused', () => {
  const size = MAX_VALUE_BYTES + 1;
  const text: Vector = {
    kind: 'bytes',
    length: 1,
    nulls: null,
    offsets: Int32Array.of(0, size),
    bytes: new Uint8Array(size),
  };
  expect(() => new SegmentWriter([{ id: 0, type: TEXT }]).append({ length: 1, columns: [text] })).toThrow(
    /limit of 64 MiB/,
  );
});

test('a cache that is never full still lets go of the slots of forgotten values', () => {
  const cache = testContext().context.local(Cache);
  const lasting = new Slot<string>();
  cache.put(lasting, 'lasting', 10);
  const passing = Array.from({ length: 1000 }, () => new Slot<string>());
  for (const slot of passing) {
    cache.put(slot, 'passing', 10);
    cache.evict(slot);
  }
  expect(passing.filter((slot) => slot.queued).length).toBeLessThanOrEqual(1);
  expect(lasting.get()).toBe('lasting');
});
