import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Database } from '../../src/api/database.js';
import { createBudget, MemoryBudget } from '../../src/core/memory/memory.js';
import { nodeFiles } from '../../src/core/system/node-files.js';
import { ThreadContext } from '../../src/core/threads/tasks.js';
import { WorkerPool } from '../../src/core/threads/worker-pool.js';
import { heapMemory, SHARED } from '../../src/core/wasm/heap.js';
import { machineFor } from '../../src/core/wasm/machine.js';
import { Checksums } from '../../src/segment/files/checksums.js';
import { BLOCK_BYTES, blockChecksum, CHECKSUM_BYTES } from '../../src/segment/files/sealed-format.js';
import { MAX_RUN_BLOCKS } from '../../src/segment/pool/kernels.js';
import { RowSet } from '../../src/segment/rows/row-set.js';
import { Store } from '../../src/table/store.js';
import { seeded } from '../index/support.js';
import { failure, lines, Sandbox, sandbox } from '../support/databases.js';
import { runProgram } from '../support/programs.js';

const memory = heapMemory();
const machine = machineFor(memory);
const slabsInUse = () => machine.words[SHARED.inUse / 4];

test('threads that race through a small pool find the right bytes, and leave no slab in use or pinned', async () => {
  expect(await runProgram(join(import.meta.dirname, 'racing-readers.ts'))).toMatchObject({ status: 0, stderr: '' });
});

describe('a run of blocks', () => {
  const random = seeded(1);
  const runs = [0, 1, 254, 65_530, 2 ** 20 - MAX_RUN_BLOCKS].flatMap((first) =>
    [1, 2, 7, MAX_RUN_BLOCKS].map((blocks) => [blocks, first, random(2) ? BLOCK_BYTES : 5 + random(4000)]),
  );

  test.each(runs)('%d from block %d, the last of %d bytes, names the first that is damaged', (blocks, first, last) => {
    const bytes = Buffer.from(new Uint8Array((blocks - 1) * BLOCK_BYTES + last).map(() => random(256)));
    const blockAt = (i: number) => bytes.subarray(i * BLOCK_BYTES, (i + 1) * BLOCK_BYTES);
    for (let i = 0; i < blocks; i++) {
      const end = blockAt(i).length - CHECKSUM_BYTES;
      blockAt(i).writeUInt32LE(blockChecksum(blockAt(i).subarray(0, end), first + i), end);
    }
    const find = (from = first) => machine.local(Checksums).findDamage(bytes, from);
    expect([find(), find(first + 1)]).toEqual([-1, first + 1]);
    for (let i = 0; i < blocks; i++) {
      const block = blockAt(i);
      for (const at of [0, random(block.length), block.length - CHECKSUM_BYTES, block.length - 1]) {
        const bit = 1 << random(8);
        block[at] ^= bit;
        expect(find()).toBe(first + i);
        block[at] ^= bit;
      }
    }
    if (blocks < 3) return;
    const held = Buffer.from(blockAt(1));
    blockAt(1).set(blockAt(2));
    blockAt(2).set(held);
    expect(find()).toBe(first + 1);
  });
});

describe('databases', () => {
  const ROWS = 1_200_000;
  const PRIME = 1_000_003;
  const box = new Sandbox();
  afterAll(() => box.remove());
  // Only a thread that ends gives back its own slabs.
  beforeEach(() => void vi.stubEnv('BITLOOM_NEW_THREADS', '1'));

  const a = (n: number) => ((n * n) % PRIME) % 7;
  const b = (n: number) => ((n * 7919) % PRIME) % 2000;
  const wide = (n: number) => (n * n) % 9_007_199_254_741;

  beforeAll(async () => {
    const db = await box.open({ segmentRows: 100_000 });
    await db.query(`CREATE TABLE t AS SELECT n * n % ${PRIME} % 7 AS a, n * 7919 % ${PRIME} % 2000 AS b,
        n * n % 9007199254741 AS wide, 'row ' || n AS label
      FROM (SELECT CAST(i AS BIGINT) AS n FROM generate_series(1, ${ROWS}) AS g (i)) AS numbers;
      CREATE INDEX ON t (a) USING BITMAP; CREATE INDEX ON t (b) USING BITMAP`);
    await db.waitForJobs();
    await db.close();
  });

  /** Counts, sums and fetches under one filter, at the same time. */
  async function expectAnswers(db: Database, key: number, limit: number): Promise<void> {
    let [count, total, letters] = [0, 0, 0];
    for (let n = 1; n <= ROWS; n++) {
      if (b(n) >= limit || a(n) !== key) continue;
      count++;
      total += wide(n) % 1000;
      letters += `row ${n}`.length;
    }
    const ask = (what: string) => lines(db, `SELECT ${what} FROM t WHERE a = ${key} AND b < ${limit}`);
    const answers = await Promise.all(['count(*)', 'sum(wide % 1000)', 'sum(length(label))'].map(ask));
    expect(answers.flat()).toEqual([count, total, letters].map(String));
  }

  /** The slabs that this thread keeps for good are taken at its first queries. */
  async function settledSlabs(): Promise<number> {
    const db = await box.open({ readOnly: true, threads: 1 });
    await expectAnswers(db, 1, 3);
    await db.close();
    return slabsInUse();
  }

  test('give right answers from a few slabs, with several workers, and give the slabs back', async () => {
    const before = await settledSlabs();
    const threads = 3;
    const db = await box.open({ readOnly: true, threads, serving: true, memoryLimit: 8 * 2 ** 20 });
    const random = seeded(2);
    for (let round = 0; round < 8; round++) await expectAnswers(db, random(7), 1 + random(2 ** random(12)));
    // The pool has 3, and a worker has its fields, scratch, sets of rows, pages and two pinned for blocks.
    expect(slabsInUse() - before).toBeLessThanOrEqual(3 + 7 * threads);
    await db.close();
    // This thread may have met a larger page than before.
    expect(slabsInUse() - before).toBeLessThanOrEqual(2);
  });

  /** A copy in which each large file has damage in every block but those at its ends. */
  function damagedCopy(): string {
    const copy = sandbox().path('copy.db');
    cpSync(box.path('test.db'), copy, { recursive: true });
    const paths = readdirSync(copy, { recursive: true }).map((name) => join(copy, `${name}`));
    for (const path of paths.filter((each) => statSync(each).size > 20 * BLOCK_BYTES)) {
      const bytes = readFileSync(path);
      for (let at = 5 * BLOCK_BYTES; at < bytes.length - 3 * BLOCK_BYTES; at += BLOCK_BYTES) bytes[at] ^= 1;
      writeFileSync(path, bytes);
    }
    return relative(box.directory, copy);
  }

  test('do not lend their blocks to a damaged copy, nor take its', async () => {
    const [sound, damaged] = [await box.open({ readOnly: true }), await box.open({ readOnly: true }, damagedCopy())];
    await expectAnswers(sound, 3, 900);
    for (const what of ['count(*)', 'sum(wide % 1000)']) {
      const error = await failure(damaged.query(`SELECT ${what} FROM t WHERE a = 3 AND b < 900`));
      expect(error.message).toMatch(/copy\.db.* is damaged: the block at byte \d+ fails its checksum/);
    }
    await expectAnswers(sound, 3, 900);
    await Promise.all([sound.close(), damaged.close()]);
  });

  /** A pool with no entry file runs the workers' tasks on this thread, where their sets can be counted. */
  async function onThisThread(name: string): Promise<Database> {
    const context = new ThreadContext(box.path(name), nodeFiles, new MemoryBudget(createBudget(2 ** 30, 3)));
    const db = new Database(await Store.open(new WorkerPool(context, 2), { readOnly: true }));
    onTestFinished(() => db.close());
    return db;
  }

  test('leak no set of rows and no scratch through errors and cancels', async () => {
    const [sound, damaged] = [await onThisThread('test.db'), await onThisThread(damagedCopy())];
    const before = RowSet.inUse(machine);
    const expectFailure = async (query: Promise<unknown>, code: string) => {
      expect([(await failure(query)).code, RowSet.inUse(machine), machine.scratch.used]).toEqual([code, before, 0]);
    };
    const filter = '(a = 3 OR b < 900) AND b > 5';
    async function fail(delay: number): Promise<void> {
      for (const what of ['count(*)', 'sum(wide)', 'max(label)', 'min(b)']) {
        await expectFailure(damaged.query(`SELECT ${what} FROM t WHERE ${filter}`), 'corrupt');
      }
      await expectFailure(
        damaged.query('SELECT count(*) FROM t WHERE wide BETWEEN 5000 AND 900000000 OR wide = 49'),
        'corrupt',
      );
      await expectFailure(sound.query(`SELECT sum(1 / (b - 7)) FROM t WHERE ${filter}`), 'data');
      const controller = new AbortController();
      const endless = `SELECT sum(wide % i) FROM t, generate_series(1, 20000) AS g (i) WHERE ${filter}`;
      const cancelled = expectFailure(sound.query(endless, [], { signal: controller.signal }), 'cancelled');
      setTimeout(() => controller.abort(), delay);
      await cancelled;
    }
    for (const delay of [0, 5, 40]) await fail(delay);
    await expectAnswers(sound, 3, 900);
    expect(RowSet.inUse(machine)).toBe(before);
    expect(machine.scratch.used).toBe(0);
  });

  test('can be open by the hundred, with files of the same names', async () => {
    const own = sandbox();
    for (const factor of [1, 2]) {
      const db = await own.open({}, `${factor}.db`);
      await db.query(
        `CREATE TABLE t AS SELECT n * 7919 % 1009 * ${factor} + ${factor} AS v FROM generate_series(1, 100900) AS g (n)`,
      );
      await db.close();
    }
    const before = await settledSlabs();
    const opened: Database[] = [];
    for (let i = 0; i < 300; i++) opened.push(await own.open({ readOnly: true }, `${1 + (i % 2)}.db`));
    for (const [i, db] of opened.entries()) {
      expect(await lines(db, 'SELECT count(*) FROM t WHERE v <= 500')).toEqual([i % 2 ? '25000' : '50000']);
    }
    await Promise.all(opened.map((db) => db.close()));
    expect(slabsInUse()).toBe(before);
  });
});
