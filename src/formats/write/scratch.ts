import { Lingering } from '../../core/memory/lingering.js';
import type { Allocate } from '../../core/vectors/vector-ops.js';
import { BlockArena, REUSED_BLOCK_BYTES } from '../blocks.js';
import type { RowsToEncode } from './encode-in-order.js';

const kept = new Lingering(() => new BlockArena(new Uint8Array(REUSED_BLOCK_BYTES)));

/**
 * Working arrays that are valid until the next call on this thread. Fresh ones would cost more than the encoding:
 * they fault on every page, and every few dozen megabytes of them start a full collection.
 */
export function freshScratch({ output }: RowsToEncode): Allocate {
  const arena = output ? kept.get() : new BlockArena();
  arena.used = 0;
  return arena.allocate;
}
