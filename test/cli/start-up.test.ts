import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { createBudget, MemoryBudget } from '../../src/core/memory.js';
import { nodeFiles } from '../../src/core/node-files.js';
import { ThreadContext } from '../../src/core/tasks.js';
import { HOP_COST, WorkerPool } from '../../src/core/worker-pool.js';
import { CLI } from './run.js';

const node = (...args) => execFileSync(process.execPath, args, { encoding: 'utf8' }).trim();

test("V8 takes the build's compiled code, and the command works where it does not", () => {
  const isCompiled = ['-p', "require('./dist/loader.cjs').isCompiled"];
  expect(node(...isCompiled)).toBe('true');
  expect(node('--no-opt', ...isCompiled)).toBe('false');
  expect(node('--no-opt', CLI, '--version')).toBe(node(CLI, '--version'));
});

test('work is kept from workers that have not started, until it adds up', () => {
  const pool = new WorkerPool(new ThreadContext('', nodeFiles, new MemoryBudget(createBudget(2 ** 30, 2))), 1);
  const kept = Array.from({ length: 4 }, () => pool.keepsInline(5 * HOP_COST));
  expect(kept).toEqual([true, true, false, false]);
  expect(pool.keepsInline(HOP_COST / 2)).toBe(true);
});
