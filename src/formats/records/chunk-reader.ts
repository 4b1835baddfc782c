import { CR } from '../ascii.js';
import type { BlockPool } from '../blocks.js';
import type { ContentReader } from '../input/input.js';
import { MAX_RECORD_BYTES } from '../limits.js';
import { blockSizeFor, type Chunk } from './chunk.js';

/** Small enough to stay in a core's cache while it is parsed, and large enough to make a task's cost vanish. */
const CHUNK_BYTES = 2 * 2 ** 20;

/** Passing a chunk between threads has a cost for each column, so a wide table's chunks are larger. */
const CHUNK_BYTES_PER_COLUMN = 32 * 2 ** 10;
const MAX_CHUNK_BYTES = 6 * 2 ** 20;

export function chunkBytesFor(columns: number): number {
  return Math.min(MAX_CHUNK_BYTES, Math.max(CHUNK_BYTES, columns * CHUNK_BYTES_PER_COLUMN));
}

export interface ReadChunk extends Chunk {
  /** The input's stored bytes used so far. */
  readonly progress: number;
}

/**
 * Cuts content into chunks that probably hold whole records, so that they can be parsed side by side. `findCut`
 * only guesses. A wrong guess shows as an unfinished record, and `Leftover` mends it.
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

/** The text of a record that a chunk left unfinished, and of chunks after it that are waiting to be parsed with it. */
export class Leftover {
  private readonly parts: Uint8Array[];
  private length: number;

  constructor(text: Uint8Array) {
    this.parts = [text.slice()];
    this.length = text.length;
  }

  /** All the text as one chunk, once it has doubled: so a long record is tried only a few times. */
  add(chunk: ReadChunk, blocks: BlockPool): ReadChunk | undefined {
    this.parts.push(chunk.block.slice(0, chunk.length));
    this.length += chunk.length;
    const { length, parts } = this;
    if (!chunk.last && length < 2 * parts[0].length && length <= MAX_RECORD_BYTES) return undefined;
    const block = blocks.take(blockSizeFor(length));
    let at = 0;
    for (const part of parts) {
      block.set(part, at);
      at += part.length;
    }
    return { ...chunk, block, length };
  }
}
