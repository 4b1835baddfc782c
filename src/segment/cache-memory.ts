// V8 runs a full collection for every 64 MB of ArrayBuffers that survive, which made filling a cache three times
// slower. It does not count shared buffers, but for that reason may never collect them. So cached values get shared
// memory only while little of it is garbage. Past that they get plain memory, which brings on a collection.

import type { Allocate } from '../core/vector-ops.js';

/** The garbage that a thread may have: this share of what it has cached, and this many bytes. */
const GARBAGE_SHARE = 0.125;
const GARBAGE_BYTES = 1 << 20;

/** Smaller buffers are not worth tracking. */
const MIN_SHARED_BYTES = 1024;

let cachedBytes = 0;
let uncollectedBytes = 0;

const collections = new FinalizationRegistry<number>((bytes) => {
  uncollectedBytes -= bytes;
});

/** Records that this thread's caches grew, or shrank if `bytes` is negative. */
export function countCached(bytes: number): void {
  cachedBytes += bytes;
}

/** Zeroed memory for a value that is about to be cached. */
function bufferToCache(bytes: number): ArrayBufferLike {
  if (bytes < MIN_SHARED_BYTES || uncollectedBytes > cachedBytes * (1 + GARBAGE_SHARE) + GARBAGE_BYTES) {
    return new ArrayBuffer(bytes);
  }
  const buffer = new SharedArrayBuffer(bytes);
  uncollectedBytes += bytes;
  collections.register(buffer, bytes);
  return buffer;
}

export const allocateToCache: Allocate = (type, length) =>
  new type(bufferToCache(length * type.BYTES_PER_ELEMENT), 0, length);
