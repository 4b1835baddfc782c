import { createRequire } from 'node:module';
import type * as Lz4 from 'lz4-napi';
import { copyBytes } from '../../core/bytes.js';
import type { BytesVector } from '../../core/vector.js';
import type { VectorBuilder } from '../../core/vector-builder.js';
import { Slot } from '../cache.js';
import type { SealedFile } from '../sealed-file.js';
import type { SealedWriter } from '../sealed-writer.js';
import { decodeNumbers, numberAt } from './decode-numbers.js';
import { encodeArray } from './encode-numbers.js';
import { type BytesLayout, TEXT_BLOCK_BYTES } from './layout.js';

let loadedLz4: typeof Lz4 | undefined;

/** Loaded on first use: a process that only counts never needs it. */
function lz4(): typeof Lz4 {
  loadedLz4 ??= createRequire(import.meta.url)('lz4-napi') as typeof Lz4;
  return loadedLz4;
}

/** Compressed blocks are read this many at a time, so that long text needs no second copy of its page. */
const BLOCKS_PER_READ = 32;
const compressed = new Uint8Array(BLOCKS_PER_READ * TEXT_BLOCK_BYTES);

function blockCount(size: number): number {
  return Math.ceil(size / TEXT_BLOCK_BYTES);
}

function rawLength(size: number, block: number): number {
  return Math.min(TEXT_BLOCK_BYTES, size - block * TEXT_BLOCK_BYTES);
}

/** A block that compression does not shrink is stored as it is, and is known by its length. */
function expand(stored: Uint8Array, length: number): Uint8Array {
  return stored.length === length ? stored : lz4().uncompressSync(stored);
}

/** The vector's first offset must be 0. Its NULLs are not stored. */
export function encodeBytes(out: SealedWriter, { offsets, bytes, length }: BytesVector): BytesLayout {
  const size = offsets[length];
  const count = blockCount(size);
  const starts = new Float64Array(count + 1);
  for (let first = 0; first < count; first += BLOCKS_PER_READ) {
    let filled = 0;
    for (let block = first; block < Math.min(count, first + BLOCKS_PER_READ); block++) {
      const raw = Buffer.from(bytes.buffer, bytes.byteOffset + block * TEXT_BLOCK_BYTES, rawLength(size, block));
      const shrunk = lz4().compressSync(raw);
      const stored = shrunk.length < raw.length ? shrunk : raw;
      starts[block] = out.size + filled;
      compressed.set(stored, filled);
      filled += stored.length;
    }
    out.extend(compressed.slice(0, filled));
  }
  starts[count] = out.size;
  return {
    kind: 'bytes',
    size,
    offsets: encodeArray(out, offsets, length + 1),
    blocks: encodeArray(out, starts, count + 1),
  };
}

export function decodeBytes(
  file: SealedFile,
  layout: BytesLayout,
  length: number,
  nulls: Uint8Array | null,
): BytesVector {
  const { size } = layout;
  const count = blockCount(size);
  const starts = decodeNumbers<Float64Array>(file, layout.blocks, count + 1, Float64Array);
  const bytes = new Uint8Array(size);
  for (let first = 0; first < count; first += BLOCKS_PER_READ) {
    const end = Math.min(count, first + BLOCKS_PER_READ);
    file.readInto(compressed.subarray(0, starts[end] - starts[first]), starts[first]);
    for (let block = first; block < end; block++) {
      const stored = compressed.subarray(starts[block] - starts[first], starts[block + 1] - starts[first]);
      bytes.set(expand(stored, rawLength(size, block)), block * TEXT_BLOCK_BYTES);
    }
  }
  const offsets = decodeNumbers<Int32Array>(file, layout.offsets, length + 1, Int32Array);
  return { kind: 'bytes', length, nulls, offsets, bytes };
}

/** Reads single values, decompressing and caching only the blocks that they lie in. */
export class BytesPicker {
  private readonly file: SealedFile;
  private readonly layout: BytesLayout;
  private readonly blocks: Slot<Uint8Array>[] = [];

  constructor(file: SealedFile, layout: BytesLayout) {
    this.file = file;
    this.layout = layout;
  }

  pushTo(builder: VectorBuilder, index: number): void {
    const start = numberAt(this.file, this.layout.offsets, index);
    const value = new Uint8Array(numberAt(this.file, this.layout.offsets, index + 1) - start);
    for (let done = 0; done < value.length; ) {
      const block = this.block(Math.floor((start + done) / TEXT_BLOCK_BYTES));
      const from = (start + done) % TEXT_BLOCK_BYTES;
      const count = Math.min(block.length - from, value.length - done);
      copyBytes(block, from, from + count, value, done);
      done += count;
    }
    builder.pushBytes(value, 0, value.length);
  }

  private block(block: number): Uint8Array {
    const { file, layout } = this;
    this.blocks[block] ??= new Slot();
    const cached = this.blocks[block].get();
    if (cached) return cached;
    const start = numberAt(file, layout.blocks, block);
    const stored = file.readInto(compressed.subarray(0, numberAt(file, layout.blocks, block + 1) - start), start);
    const raw = new Uint8Array(expand(stored, rawLength(layout.size, block)));
    return file.keep(this.blocks[block], raw, raw.length);
  }
}
