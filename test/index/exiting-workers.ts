// A program whose workers use bitmaps, make different amounts of garbage, and exit.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { isMainThread, Worker, workerData } from 'node:worker_threads';
import { expandBitmap } from '../../src/index/roaring-format.js';
import { Bitset } from '../../src/index/rows/bitset.js';

if (isMainThread) {
  for (let rounds = 20; rounds < 100; rounds += 10)
    await once(new Worker(new URL(import.meta.url), { workerData: rounds }), 'exit');
} else {
  const ballast = [];
  for (let round = 0; round < workerData; round++) {
    ballast.push(new ArrayBuffer(1 << 20), new Array(20_000).fill(round));
    const [bits, copy] = [new Bitset(2), new Bitset(2)];
    bits.flip(Int32Array.of(round, 70_000, 70_001), 0, 3);
    expandBitmap(bits.serialize(), copy.words);
    copy.flip(Int32Array.of(70_001, 999), 0, 2);
    assert.deepEqual([bits.count(), bits.countShared(copy), bits.countInPage(1)], [3, 2, 2]);
  }
  process.exit();
}
