// A program whose workers build bitmaps, make different amounts of garbage, and exit.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { isMainThread, Worker, workerData } from 'node:worker_threads';
import { BitmapBuilder } from '../../src/index/bitmap/serialize.js';

if (isMainThread) {
  for (let rounds = 20; rounds < 100; rounds += 10)
    await once(new Worker(new URL(import.meta.url), { workerData: rounds }), 'exit');
} else {
  const ballast = [];
  for (let round = 0; round < workerData; round++) {
    ballast.push(new ArrayBuffer(1 << 20), new Array(20_000).fill(round));
    assert.equal(new BitmapBuilder(70_003).startWith(Int32Array.of(round, 70_000, 70_002)).serialize().length, 30);
  }
  process.exit();
}
