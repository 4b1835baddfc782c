import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sum } from '../../src/core/sum.js';
import { WorkerPool } from '../../src/core/threads/worker-pool.js';
import { INT } from '../../src/core/values/types.js';
import { setOfValues } from '../../src/core/values/value-set.js';
import { valuesOf } from '../../src/core/vectors/vector.js';
import type { BitmapIndex } from '../../src/index/bitmap/bitmap-index.js';
import { AccessPath } from '../../src/query/exec/access/access-path.js';
import { createProfile } from '../../src/query/exec/access/profile.js';
import { tallyShare } from '../../src/query/exec/filter-pass.js';
import { within } from '../../src/query/expr/predicates.js';
import { DEFAULT_PLAN_SETTINGS } from '../../src/query/settings.js';
import { BLOCK_BYTES, PAYLOAD_BYTES, TRAILER } from '../../src/segment/files/sealed-format.js';
import { PAGE_BYTES } from '../../src/segment/rows/kernels.js';
import { MAX_SEGMENT_ROWS, PAGE_ROWS } from '../../src/segment/segment.js';
import { modelColumn, rowsWhere, seeded } from '../index/support.js';
import { sandbox } from '../support/databases.js';
import { segmentOf } from './indexed-segment.js';

const ROWS = MAX_SEGMENT_ROWS;
const FORCED = { ...DEFAULT_PLAN_SETTINGS, enable_seqscan: false };

/** A full segment with a bitmap index on each column. A filter gives the value that each column must have. */
function fullSegment(...shapes: ((row: number) => number)[]) {
  const models = shapes.map((shape) =>
    modelColumn(
      { type: INT, value: (code) => code },
      new Int32Array(ROWS).map((_, row) => shape(row)),
    ),
  );
  const segment = segmentOf(
    models,
    models.map(() => 'bitmap'),
  );
  const { view, io, schema, c } = segment;
  const scanFor = (values: number[]) => ({
    columns: schema.columns.map((source, id) => ({ column: c[id], source })),
    filters: values.map((value, id) => within(c[id], setOfValues([value]))),
  });
  const expected = (values: number[]) =>
    rowsWhere(ROWS, (row) => values.every((value, id) => models[id].codes[row] === value)).length;
  const readsOf = (id: number) => io.reads.filter(({ name }) => name === view.entry.indexFiles[id].name);
  return {
    ...segment,
    models,
    scanFor,
    expected,
    readsOf,
    count: (values: number[], settings = DEFAULT_PLAN_SETTINGS) =>
      new AccessPath(scanFor(values), settings, createProfile(false), true).count(view),
    /** What was read of an index, but for the blocks that it shares with the dictionary and the footer. */
    bitmapBytes(id: number): number {
      const { frequent, cumulative } = (view.bitmapIndex(id) as BitmapIndex).file.footer;
      const [offset, size] = (cumulative.at(-1) ?? frequent.at(-1)).extent;
      const first = Math.ceil(frequent[0].extent[0] / PAYLOAD_BYTES);
      const last = Math.floor((offset + size) / PAYLOAD_BYTES);
      return sum(readsOf(id), ({ position, length }) =>
        Math.max(0, Math.min(position + length, last * BLOCK_BYTES) - Math.max(position, first * BLOCK_BYTES)),
      );
    },
  };
}

describe('in a full segment', () => {
  const random = seeded(1);
  const oneOf = (count: number) => () => random(count);

  test('an AND that two terms empty reads no bitmap of the others', () => {
    const { count, bitmapBytes } = fullSegment(
      oneOf(3),
      (row) => 2 * random(4) + (row & 1),
      oneOf(4),
      (row) => 2 * random(5) + (row & 1),
    );
    expect(count([1, 2, 1, 3], FORCED)).toBe(0);
    expect(count([1, 2, 1, 3])).toBe(0);
    expect([bitmapBytes(0), bitmapBytes(2)]).toEqual([0, 0]);
    for (const id of [1, 3]) {
      expect(bitmapBytes(id)).toBeGreaterThan(0);
      expect(bitmapBytes(id)).toBeLessThanOrEqual(ROWS / 8 + 2 * BLOCK_BYTES);
    }
  });

  test('the pages that survive read only their containers, and a repeat reads nothing', () => {
    const { count, expected, bitmapBytes, io } = fullSegment(oneOf(3), (row) =>
      [3, 12].includes(Math.floor(row / PAGE_ROWS)) ? random(4) : 4 + random(4),
    );
    const answer = expected([1, 2]);
    expect(count([1, 2])).toBe(answer);
    // The header's block, and two containers that may each start in the middle of one.
    expect(bitmapBytes(0)).toBeGreaterThanOrEqual(2 * PAGE_BYTES);
    expect(bitmapBytes(0)).toBeLessThanOrEqual(2 * BLOCK_BYTES + 2 * (PAGE_BYTES + 2 * BLOCK_BYTES));
    io.bytesRead = 0;
    expect([count([1, 2]), io.bytesRead]).toEqual([answer, 0]);
  });

  test('zone maps spare opening an index', () => {
    const { count, expected, readsOf } = fullSegment(
      () => 7,
      (row) => row >> 10,
      oneOf(3),
    );
    expect(count([7, 5000, 1])).toBe(0);
    expect([0, 1, 2].flatMap(readsOf)).toEqual([]);
    expect(count([7, 500, 1])).toBe(expected([7, 500, 1]));
    expect(readsOf(0)).toEqual([]);
  });

  test('rows that lie together are fetched in one read, and others a block each', () => {
    const { view, schema, models, io } = fullSegment(oneOf(50_000));
    const column = view.column(schema.columns[0]);
    const fetch = (rows: Int32Array) => {
      io.reads.length = 0;
      expect(valuesOf(column.pick(rows, rows.length), INT)).toEqual(Array.from(rows, (row) => models[0].codes[row]));
      return { calls: io.reads.length, blocks: sum(io.reads, ({ length }) => length) / BLOCK_BYTES };
    };
    // 40,000 rows of 16 bits fill 20 blocks.
    const together = new Int32Array(400).map((_, i) => 50_000 + 100 * i);
    const { calls, blocks } = fetch(together);
    expect([calls, blocks <= 21]).toEqual([1, true]);
    const apart = new Int32Array(12).map((_, i) => 200_000 + 70_001 * i);
    expect(fetch(apart)).toEqual({ calls: 12, blocks: 12 });
    expect([fetch(together).calls, fetch(apart).calls]).toEqual([0, 0]);
  });

  test('a second thread reads no block that the first has read', async () => {
    const { context, view, schema, count, expected, scanFor } = fullSegment(oneOf(3), oneOf(5));
    const answer = expected([1, 2]);
    expect(count([1, 2])).toBe(answer);
    // From now on, any block that comes from a file fails its checksum.
    for (const { name } of [view.entry.data, ...Object.values(view.entry.indexFiles)]) {
      const path = join(context.directory, name);
      const bytes = readFileSync(path);
      writeFileSync(path, bytes.fill(0, 0, bytes.length - TRAILER.bytes));
    }
    const pool = new WorkerPool(context, 1, createRequire(import.meta.url).resolve('#worker'));
    onTestFinished(() => pool.close());
    const countOnWorker = (values: number[]) =>
      pool.run(tallyShare, {
        table: { id: 1, schema, segments: [view.entry] },
        spec: { scan: scanFor(values), settings: DEFAULT_PLAN_SETTINGS, counted: [], grouped: [], readers: 1 },
        detailed: false,
        claims: new Int16Array(new SharedArrayBuffer(2)),
        worker: 0,
        start: 0,
      });
    expect((await countOnWorker([1, 2])).tallies.rows).toBe(answer);
    await expect(countOnWorker([2, 4])).rejects.toMatchObject({ code: 'corrupt' });
  });
});

test('queries that only read never load the roaring addon', async () => {
  const box = sandbox();
  const db = await box.open();
  await db.query(`CREATE TABLE t AS SELECT n % 3 AS a, n % 5 AS b FROM generate_series(1, 150000) AS g (n);
    CREATE INDEX ON t (a) USING BITMAP; CREATE INDEX ON t (b) USING BITMAP`);
  await db.waitForJobs();
  await db.close();
  // The report lists the libraries of the whole process, so those of workers too.
  const program = `
    import { open } from 'bitloom';
    const isLoaded = () => process.report.getReport().sharedObjects.some((path) => path.endsWith('roaring.node'));
    const db = await open(process.argv[1], { readOnly: true });
    await db.query('SET enable_seqscan = off');
    const count = await db.count('t', { a: 1, b: 2 });
    const groups = await db.query('SELECT b, count(*) FROM t WHERE a = 1 OR b > 3 GROUP BY b');
    const before = isLoaded();
    await import('roaring');
    console.log(count, groups.rows.length, before, isLoaded());
    await db.close();`;
  const options = { encoding: 'utf8', cwd: import.meta.dirname } as const;
  const { stdout, stderr } = spawnSync(
    process.execPath,
    ['--input-type=module', '-e', program, box.path('test.db')],
    options,
  );
  expect([stdout, stderr]).toEqual(['10000 5 false true\n', '']);
});
