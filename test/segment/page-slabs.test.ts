import { expect, test } from 'vitest';
import { createBudget, MemoryBudget } from '../../src/core/memory.js';
import { nodeFiles } from '../../src/core/node-files.js';
import { ThreadContext } from '../../src/core/tasks.js';
import { createMemory } from '../../src/core/wasm/kernel.js';
import { machineFor } from '../../src/core/wasm/machine.js';
import { Scratch } from '../../src/query/exec/memory/scratch.js';
import { PAGE_ROWS } from '../../src/segment/segment.js';

test('wide scans on 256 threads leave each the slabs that it cannot do without', () => {
  const THREADS = 256;
  const { buffer } = createMemory();
  const budget = createBudget(2 ** 30, THREADS);
  // Each object stands for the one that a thread gets of the same memory, and so has its own machine.
  const threads = Array.from({ length: THREADS }, () => ({ ...budget, heap: { buffer } }));
  const inPlace = threads.map((shared) => {
    const scratch = new Scratch(new ThreadContext('', nodeFiles, new MemoryBudget(shared)));
    const pages = Array.from({ length: 60 }, () => scratch.allocatePage(Int32Array, PAGE_ROWS));
    return pages.filter((page) => page.buffer === buffer).length;
  });
  expect([inPlace[0], inPlace.at(-1)]).toEqual([60, 0]);
  // Besides its fields: scratch, sets of rows, and the blocks that it fills and reads.
  const needed = threads.flatMap(({ heap }) => [1, 2, 3, 4].map(() => machineFor(heap).takeSlab()));
  expect(new Set(needed).size).toBe(4 * THREADS);
});
