import { expect, test } from 'vitest';
import { createBudget, MemoryBudget } from '../../src/core/memory/memory.js';
import { INT } from '../../src/core/values/types.js';
import { layoutOfType } from '../../src/query/compile/layout.js';
import { hashBuildRows, linkTable } from '../../src/query/exec/join/link-chains.js';
import { Arena } from '../../src/query/exec/memory/arena.js';

test("rows whose search leaves their thread's stretch of slots are linked, in order", async () => {
  const length = 70_000;
  const values = Int32Array.from({ length }, (_, row) => (row < 3000 ? row % 1000 : row));
  const columns = [{ kind: 'number', length, nulls: null, values }];
  const rows = { length, columns, layouts: [layoutOfType(INT, false)], keys: [{ column: 0 }], keyBits: [] };
  const context = { memory: new MemoryBudget(createBudget(2 ** 30, 1)), local: (Type) => new Type(context) };
  const unlinked = hashBuildRows(rows, false, new Arena(context.memory).allocator('a join'));
  // A thousand keys start their search at the last slot of one stretch or another.
  for (let row = 0; row < 3000; row++) unlinked.hashes[row] = (values[row] << 30) | (2 ** 30 - 1 - values[row]);
  const runTasks = async (task, inputs) => inputs.map((input) => task.run(input, context));
  const { heads, next } = (await linkTable({ parallelism: () => 4, runTasks }, unlinked)).chains;

  const chains = new Map();
  for (const head of heads.filter(Boolean)) {
    const chain = [];
    for (let entry = head & (heads.length - 1); entry !== 0; entry = next[entry - 1]) chain.push(entry - 1);
    chains.set(chain[0], chain);
  }
  expect(chains.size).toBe(length - 2000);
  for (let key = 0; key < 1000; key++) expect(chains.get(key)).toEqual([key, key + 1000, key + 2000]);
});
