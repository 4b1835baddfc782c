import { expect, test } from 'vitest';
import { callKernel, filled, updated } from '../../src/core/wasm/arrays.js';
import { Heap } from '../../src/core/wasm/heap.js';
import { createMemory, Kernel } from '../../src/core/wasm/kernel.js';
import { currentMachine } from '../../src/core/wasm/machine.js';
import { forRange, store } from '../../src/core/wasm/statements.js';
import { load } from '../../src/core/wasm/values.js';
import { seeded } from '../index/support.js';

test('blocks and slabs never overlap, and freed room is used again', () => {
  const heap = new Heap(createMemory());
  const owner = heap.space.newOwner();
  const random = seeded(1);
  const held = [];
  for (let step = 0; step < 3000; step++) {
    if (held.length > 40) {
      const [{ address, bytes, isSlab }] = held.splice(random(held.length), 1);
      if (isSlab) {
        heap.unpin(address);
        heap.shrink(1);
      } else heap.space.free(address, bytes, owner);
    }
    const isSlab = random(3) === 0;
    const bytes = isSlab ? 2 ** 20 : 1 + random(2 ** 21);
    const address = isSlab ? heap.take(true, () => {}) : heap.takeBlock(bytes, owner, 'a test');
    expect(held.filter((other) => other.address < address + bytes && address < other.address + other.bytes)).toEqual(
      [],
    );
    expect(address).toBeLessThan(120 * 2 ** 20);
    held.push({ address, bytes, isSlab });
  }
});

test('a full memory refuses blocks, still has slabs, and is emptied by their owner', () => {
  const heap = new Heap(createMemory());
  const owner = heap.space.newOwner();
  const take = () => heap.takeBlock(2 ** 26, owner, 'a join');
  const first = take();
  expect(() => Array.from({ length: 64 }, take)).toThrow(/a join does not fit in the 4 GiB/);
  expect(heap.takeSpareBlock(2 ** 26, owner)).toBe(0);
  const slabs = Array.from({ length: 250 }, () => heap.take(true, () => {}));
  expect(Math.max(...slabs)).toBeLessThan(2 ** 31);
  heap.space.freeAll(owner);
  expect(take()).toBe(first);
});

const addTo = new Kernel('addTo', ['i32', 'i32', 'i32', 'i32'], null, (from, totals, copy, count) =>
  forRange(0, count.shl(2), 4, (at) => {
    store.i32(totals.add(at), load.i32(totals.add(at)).add(load.i32(from.add(at))));
    store.i32(copy.add(at), load.i32(from.add(at)));
  }),
);

test.each([3, 400_000])('a kernel works on %i values wherever they lie', (count) => {
  const { heap, buffer, owner } = currentMachine();
  const totals = new Int32Array(count).fill(7);
  const copy = new Int32Array(count);
  const high = heap.space.take(4 * count, owner, { start: 3 * 2 ** 30, end: 2 ** 32 });
  const from = new Int32Array(buffer, high, count).fill(5);
  callKernel(addTo, structuredClone(from), updated(totals), filled(copy), count);
  expect([new Set(totals), new Set(copy)]).toEqual([new Set([12]), new Set([5])]);
});
