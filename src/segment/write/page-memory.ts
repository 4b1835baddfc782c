import { BumpAllocator } from '../../core/memory/bump-allocator.js';
import { Lingering } from '../../core/memory/lingering.js';
import type { Allocate } from '../../core/vectors/vector-ops.js';
import { MAX_SEGMENT_ROWS } from '../segment.js';

/** Room for a segment's column of doubles, with its NULL flags. Only the part that is used becomes real. */
const memory = new Lingering(() => new BumpAllocator(new ArrayBuffer(9 * MAX_SEGMENT_ROWS)));

/** Lends memory for decoded pages, and other arrays of a segment's rows, until `work` returns. Fresh memory costs more than decoding into it. */
export function withPageMemory<T>(work: (allocate: Allocate) => T): T {
  const stack = memory.get();
  const { used } = stack;
  try {
    return work(stack.allocate);
  } finally {
    stack.used = used;
  }
}
