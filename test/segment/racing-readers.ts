// A program whose threads read the same sources through a pool that is far too small, and check what they find.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { isMainThread, Worker, workerData } from 'node:worker_threads';
import { createBudget, MemoryBudget } from '../../src/core/memory/memory.js';
import { nodeFiles } from '../../src/core/system/node-files.js';
import { ThreadContext } from '../../src/core/threads/tasks.js';
import { SHARED } from '../../src/core/wasm/heap.js';
import { closeMachine } from '../../src/core/wasm/machine.js';
import { PAYLOAD_BYTES } from '../../src/segment/files/sealed-format.js';
import { BlockSource } from '../../src/segment/pool/block-source.js';
import { MAX_RANGE_BYTES } from '../../src/segment/pool/kernels.js';
import { seeded } from '../index/support.js';

const THREADS = 4;
const BLOCKS = 600;
const BLOCK_WORDS = PAYLOAD_BYTES / 4;

/** Every word tells its source and its block. */
class NumberedBlocks extends BlockSource {
  mark = 0;
  fills = 0;

  fill(address: number, first: number, blocks: number): void {
    this.fills++;
    for (let i = 0, at = address / 4; i < blocks; i++, at += BLOCK_WORDS) {
      this.machine.words.fill(this.mark + first + i, at, at + BLOCK_WORDS);
    }
  }
}

if (isMainThread) {
  const budget = createBudget(8 * 2 ** 20, THREADS);
  const start = (seed: number) => once(new Worker(new URL(import.meta.url), { workerData: { budget, seed } }), 'exit');
  await Promise.all(Array.from({ length: THREADS }, (_, seed) => start(seed)));
  new MemoryBudget(budget).releasePool();
  const words = new Int32Array(budget.heap.buffer);
  assert.equal(words[SHARED.inUse / 4], 0);
  // Slab 0 takes the unpinning of threads that held none.
  assert.deepEqual(new Set(words.subarray(SHARED.pins / 4 + 1, SHARED.usedAt / 4)), new Set([0]));
} else {
  const context = new ThreadContext('', nodeFiles, new MemoryBudget(workerData.budget));
  const random = seeded(workerData.seed);
  const sources = [1, 2, 3].map((id) => Object.assign(new NumberedBlocks(context, `source ${id}`), { mark: id << 20 }));
  const READS = 30_000;
  let misses = 0;
  for (let read = 0; read < READS; read++) {
    const source = sources[random(sources.length)];
    const [first, count] = [random(BLOCKS * BLOCK_WORDS), 1 + random(random(8) ? 2000 : MAX_RANGE_BYTES / 4)];
    const { fills } = source;
    const at = source.locate(4 * first, 4 * count) / 4;
    if (source.fills > fills) misses++;
    for (let i = count - 1; i >= 0; i -= 61) {
      assert.equal(source.machine.words[at + i], source.mark + Math.floor((first + i) / BLOCK_WORDS));
    }
  }
  assert.ok(misses > READS / 20 && misses < READS, `${misses} misses show no mix of eviction and reuse`);
  context.close();
  closeMachine(workerData.budget.heap);
}
