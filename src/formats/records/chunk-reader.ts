import { CR } from '../ascii.js';
import type { BlockPool } from '../blocks.js';
import type { ContentReader } from '../input/input.js';
import { blockSizeFor, type Chunk } from './chunk.js';

/** Small enough to stay in a core's cache while it is parsed, and large enough to make a task's cost vanish. */
export const CHUNK_BYTES = 2 * 2 ** 20;

export interface ReadChunk extends Chunk {
  /** The input's stored bytes used so far. */
  readonly progress: number;
}

/**
 * Cuts content into chunks that probably hold whole records, so that they can be parsed side by side. `findCut`
 * only guesses. A wrong guess shows as an unfinished record, and `joinChunks` mends it.
 */
export async function* readChunks(
  reader: ContentReader,
  blocks: BlockPool,
  findCut: (text: Uint8Array) => number,
  chunkBytes: number,
): AsyncGenerator<ReadChunk> {
  let block = blocks.take();
  for (let carried = 0; ; ) {
    const count = await reader.fill(block.subarray(carried, carried + chunkBytes));
    const end = carried + count;
    const { progress } = reader;
    if (count < chunkBytes) return yield { block, length: end, last: true, progress };
    const guess = findCut(block.subarray(0, end));
    // A CR stays with the LF that may follow it.
    const length = guess > 0 && end - guess <= chunkBytes ? guess : end - Number(block[end - 1] === CR);
    const full = block;
    block = blocks.take();
    block.set(full.subarray(length, end));
    carried = end - length;
    yield { block: full, length, last: false, progress };
  }
}

/** The chunk with the unfinished end of the one before it put in front. */
export function joinChunks(unfinished: Uint8Array, chunk: ReadChunk, blocks: BlockPool): ReadChunk {
  const length = unfinished.length + chunk.length;
  const block = blocks.take(blockSizeFor(length));
  block.set(unfinished);
  block.set(chunk.block.subarray(0, chunk.length), unfinished.length);
  return { ...chunk, block, length };
}
