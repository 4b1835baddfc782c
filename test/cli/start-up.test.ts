import { isAscii } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { createBudget, MemoryBudget } from '../../src/core/memory/memory.js';
import { nodeFiles } from '../../src/core/system/node-files.js';
import { ThreadContext } from '../../src/core/threads/tasks.js';
import { HOP_COST, WorkerPool } from '../../src/core/threads/worker-pool.js';

/** The files of dist/ that Node loads before `file` runs. */
function loadedWith(file) {
  const imports = Array.from(readFileSync(file, 'utf8').matchAll(/(?:from|import)\s*"(\.[^"]+)"/g), ([, path]) => path);
  return new Set([file, ...imports.flatMap((path) => [...loadedWith(resolve(dirname(file), path))])]);
}

test.each(['dist/index.js', 'dist/cli.js'])('%s starts from few files, without readers or servers', (entry) => {
  const files = [...loadedWith(resolve(entry))];
  expect(files.length).toBeLessThanOrEqual(3);
  const code = files.map((file) => readFileSync(file, 'utf8')).join('');
  expect(code).toMatch(/function\s+bindQuery\(/);
  expect(code).not.toMatch(/from\s*"(apache-arrow|hono)"|function\s+loadTable\(/);
});

// One other character, which only a regular expression can bring in, slows V8's reading of a whole file.
test.each(['dist/index.js', 'dist/cli.js', 'dist/worker.cjs'])('%s starts from ASCII', (entry) => {
  for (const file of loadedWith(resolve(entry))) expect(isAscii(readFileSync(file)), file).toBe(true);
});

test('work is kept from workers that have not started, until it adds up', () => {
  const pool = new WorkerPool(new ThreadContext('', nodeFiles, new MemoryBudget(createBudget(2 ** 30, 2))), 1);
  const work = pool.inlineBudget - 1;
  expect([pool.keepsInline(work), pool.keepsInline(work)]).toEqual([true, false]);
  expect(pool.keepsInline(HOP_COST / 2)).toBe(true);
});
