import { Slot } from './cache.js';
import { allocateToCache } from './cache-memory.js';
import type { SealedFile } from './sealed-file.js';
import { PAYLOAD_BYTES } from './sealed-format.js';

const BLOCK_WORDS = PAYLOAD_BYTES / 4;

/** Caching a chunk costs about as much as reading each of its blocks once, so it is done after that many reads. */
const CHUNK_BLOCKS = 16;
const CHUNK_WORDS = CHUNK_BLOCKS * BLOCK_WORDS;

class Chunk extends Slot<Int32Array> {
  blockReads = 0;
}

interface RecentBlock {
  owner: number;
  block: number;
  readonly words: Int32Array;
}

/** The thread's last few blocks. One value can depend on several: its NULL flag, its anchor, its dictionary entry. */
const recent = Array.from(
  { length: 4 },
  (): RecentBlock => ({ owner: -1, block: -1, words: new Int32Array(BLOCK_WORDS) }),
);
let recentCount = 0;
let ownerCount = 0;

/** Small reads at random places in a file's content. Only the chunks that are read often take up memory. */
export class ScatteredWords {
  private readonly file: SealedFile;
  private readonly id = ownerCount++;
  private readonly chunks: (Chunk | undefined)[];

  constructor(file: SealedFile) {
    this.file = file;
    this.chunks = new Array(Math.ceil(file.contentLength / (4 * CHUNK_WORDS))).fill(undefined);
  }

  /** The 32-bit word at content offset `4 * index`. */
  at(index: number): number {
    const chunk = (index / CHUNK_WORDS) | 0;
    const words = this.chunks[chunk]?.get();
    if (words) return words[index - chunk * CHUNK_WORDS];
    const block = (index / BLOCK_WORDS) | 0;
    return this.block(block)[index - block * BLOCK_WORDS];
  }

  /** Puts `count` words, from the one at `index` on, at the start of `out`. */
  copy(index: number, count: number, out: Int32Array): void {
    for (let done = 0; done < count; ) {
      const block = ((index + done) / BLOCK_WORDS) | 0;
      const start = index + done - block * BLOCK_WORDS;
      const length = Math.min(count - done, BLOCK_WORDS - start);
      out.set(this.block(block).subarray(start, start + length), done);
      done += length;
    }
  }

  /** Valid until the next call. */
  private block(block: number): Int32Array {
    for (const held of recent) if (held.block === block && held.owner === this.id) return held.words;
    const place = (block / CHUNK_BLOCKS) | 0;
    this.chunks[place] ??= new Chunk();
    const chunk = this.chunks[place];
    const cached = chunk.get() ?? (++chunk.blockReads > CHUNK_BLOCKS ? this.loadChunk(chunk, place) : undefined);
    if (cached) return cached.subarray((block % CHUNK_BLOCKS) * BLOCK_WORDS);

    const held = recent[recentCount++ % recent.length];
    held.owner = -1;
    this.fill(held.words, block);
    held.owner = this.id;
    held.block = block;
    return held.words;
  }

  private loadChunk(chunk: Chunk, place: number): Int32Array {
    const length = Math.min(CHUNK_WORDS, Math.ceil(this.file.contentLength / 4) - place * CHUNK_WORDS);
    const words = allocateToCache<Int32Array>(Int32Array, length);
    this.fill(words, place * CHUNK_BLOCKS);
    chunk.blockReads = 0;
    return this.file.keep(chunk, words, words.byteLength);
  }

  /** Stops at the end of the content, and fails if it would start there. */
  private fill(words: Int32Array, firstBlock: number): void {
    const offset = firstBlock * PAYLOAD_BYTES;
    const length = Math.max(1, Math.min(words.byteLength, this.file.contentLength - offset));
    this.file.readInto(new Uint8Array(words.buffer, 0, length), offset);
  }
}
