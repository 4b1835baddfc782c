import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { Heap, heapMemory } from '../../src/core/wasm/heap.js';
import { MEMORY_BYTES } from '../../src/core/wasm/kernel.js';
import { currentMachine } from '../../src/core/wasm/machine.js';
import { UNIT_BYTES } from '../../src/core/wasm/space.js';
import { failure, lines, sandbox } from '../support/databases.js';

const ROWS = 100_000;
const TEXTS = `(SELECT n, 'text number ' || n % 90000 AS s FROM generate_series(1, ${ROWS}) g(n))`;
const GROUPING = `SELECT count(*), max(s), sum(c) FROM (SELECT s, count(*) AS c FROM ${TEXTS} t GROUP BY s) q`;
const GROUPS = `90000|text number 9999|${ROWS}`;
const SPILLING = { threads: 2, memoryLimit: 6 << 20 };

const heap = new Heap(heapMemory());
const ballast = heap.space.newOwner();

/** Owners are numbered in order. Those before the ballast are the pool, this thread, and threads that earlier tests left. */
function unitsInUse(): number[] {
  const addresses = [];
  for (let address = 0; address < MEMORY_BYTES - UNIT_BYTES; address += UNIT_BYTES) {
    const owner = heap.space.ownerAt(address);
    if (owner > ballast || owner === currentMachine().owner) addresses.push(address);
  }
  return addresses;
}

/** An earlier test's load may have left pages on this thread, which keeps them for a moment. */
const inherited = new Set(unitsInUse());

function unitsOfQueries(): number {
  return unitsInUse().filter((address) => !inherited.has(address)).length;
}

// Every block of these tests then has an address that is negative as an i32.
beforeAll(() => {
  while (heap.takeBlock(UNIT_BYTES, ballast, 'ballast') < 2 ** 31);
});
beforeEach(() => void vi.stubEnv('BITLOOM_NEW_THREADS', '1'));
afterAll(() => heap.space.freeAll(ballast));

test('joins, groupings, sorts and windows work in the upper half of the memory', async () => {
  const db = await sandbox().open({ threads: 2 });
  expect(await lines(db, GROUPING)).toEqual([GROUPS]);
  const ranked = `SELECT s, rank() OVER (ORDER BY s DESC) AS r FROM ${TEXTS} t`;
  const joined = `SELECT n FROM (${ranked}) a JOIN ${TEXTS} b USING (s) WHERE r = 1 ORDER BY n`;
  expect(await lines(db, joined)).toEqual(['9999', '9999', '99999', '99999']);
});

test('a query that spills gives back every block, however it ends', async () => {
  const db = await sandbox().open(SPILLING);
  expect([await lines(db, GROUPING), unitsOfQueries()]).toEqual([[GROUPS], 0]);

  const error = await failure(db.query(`SELECT s, sum(1 / (n - ${ROWS})) FROM ${TEXTS} t GROUP BY s`));
  expect([error.message, unitsOfQueries()]).toEqual(['division by zero', 0]);

  const stream = db.stream(`SELECT n, s FROM ${TEXTS} t ORDER BY s`);
  await stream.next();
  await stream.return(undefined);
  expect(unitsOfQueries()).toBe(0);
});

test('so does one that has no room for its files', async () => {
  const db = await sandbox().open({ ...SPILLING, spillLimit: 1 });
  const error = await failure(db.query(GROUPING));
  expect([error.message, unitsOfQueries()]).toEqual([expect.stringContaining('spillLimit'), 0]);
});
