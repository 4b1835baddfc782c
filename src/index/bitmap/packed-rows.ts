import type { Allocate } from '../../core/vector-ops.js';
import { pack, packedWords, paddedLength, unpack } from '../../segment/encoding/bit-packing.js';
import { numberAt } from '../../segment/encoding/decode-numbers.js';
import type { PackedLayout } from '../../segment/encoding/layout.js';
import { withDoubles } from '../../segment/encoding/scratch.js';
import { Pieces } from '../../segment/pieces.js';
import type { SealedFile } from '../../segment/sealed-file.js';
import type { SealedWriter } from '../../segment/sealed-writer.js';
import type { Bitset } from '../rows/bitset.js';
import { BLOCK_ROWS, rowIdWidth } from './layout.js';

/** Rows are packed this many at a time, so that their scratch copy stays in the processor's cache. */
const PACKING_ROWS = 16 * BLOCK_ROWS;

/** Up to this many rows are read where they lie, which is quicker than unpacking their block. */
const FEW_ROWS = 24;

const blockWords = new Int32Array(BLOCK_ROWS);

export function writePackedRows(writer: SealedWriter, rows: Int32Array, segmentRows: number): void {
  withDoubles(PACKING_ROWS, (scratch) => {
    for (let start = 0; start < rows.length; start += PACKING_ROWS) {
      const part = rows.subarray(start, start + PACKING_ROWS);
      scratch.set(part);
      writer.append(pack(scratch, part.length, rowIdWidth(segmentRows), 0, 1));
    }
  });
}

/** The row ids of an index's rare values, end to end. Every method takes a stretch of them, `[start, end)`. */
export class PackedRows {
  readonly length: number;
  private readonly file: SealedFile;
  private readonly layout: PackedLayout;
  private readonly blocks: Pieces<Int32Array>;

  constructor(file: SealedFile, offset: number, length: number, segmentRows: number) {
    this.file = file;
    this.length = length;
    this.layout = { kind: 'packed', word: offset / 4, width: rowIdWidth(segmentRows), base: 0, step: 1 };
    this.blocks = new Pieces(
      file,
      Math.ceil(length / BLOCK_ROWS),
      (block, allocate) => this.decodeBlock(block, allocate),
      (rows) => rows.byteLength,
    );
  }

  /** Appends the rows to `out` from `at`, and returns the new end. */
  copy(start: number, end: number, out: Int32Array, at: number): number {
    let to = at;
    if (end - start <= FEW_ROWS) {
      for (let i = start; i < end; i++) out[to++] = numberAt(this.file, this.layout, i);
      return to;
    }
    for (let first = firstOfBlock(start); first < end; first += BLOCK_ROWS) {
      const rows = this.block(first);
      for (let i = Math.max(start - first, 0), stop = Math.min(end - first, BLOCK_ROWS); i < stop; i++)
        out[to++] = rows[i];
    }
    return to;
  }

  flip(start: number, end: number, bits: Bitset): void {
    for (let first = firstOfBlock(start); first < end; first += BLOCK_ROWS) {
      bits.flip(this.block(first), Math.max(start - first, 0), Math.min(end - first, BLOCK_ROWS));
    }
  }

  countAmong(start: number, end: number, bits: Bitset): number {
    let count = 0;
    for (let first = firstOfBlock(start); first < end; first += BLOCK_ROWS) {
      count += bits.countAmong(this.block(first), Math.max(start - first, 0), Math.min(end - first, BLOCK_ROWS));
    }
    return count;
  }

  private block(first: number): Int32Array {
    return this.blocks.get((first / BLOCK_ROWS) | 0);
  }

  private decodeBlock(block: number, allocate: Allocate): Int32Array {
    const { file, layout } = this;
    const { word, width } = layout;
    const count = Math.min(BLOCK_ROWS, this.length - block * BLOCK_ROWS);
    file.words.copy(word + block * packedWords(BLOCK_ROWS, width), packedWords(count, width), blockWords);
    const rows = allocate<Int32Array>(Int32Array, paddedLength(count));
    unpack(blockWords, layout, count, rows);
    return rows;
  }
}

function firstOfBlock(place: number): number {
  return place & -BLOCK_ROWS;
}
