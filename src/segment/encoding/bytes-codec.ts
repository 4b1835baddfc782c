import { copyBytes } from '../../core/bytes.js';
import { lz4 } from '../../core/system/addons.js';
import type { BytesVector } from '../../core/vectors/vector.js';
import { checkVectorBytes } from '../../core/vectors/vector.js';
import { withCapacity } from '../../core/vectors/vector-builder.js';
import type { SealedWriter } from '../files/sealed-writer.js';
import { encodeNumberArray } from './encode-numbers.js';
import { type BytesLayout, TEXT_BLOCK_BYTES } from './layout.js';
import { Spool } from './spool.js';

export function blockCount(size: number): number {
  return Math.ceil(size / TEXT_BLOCK_BYTES);
}

function rawLength(size: number, block: number): number {
  return Math.min(TEXT_BLOCK_BYTES, size - block * TEXT_BLOCK_BYTES);
}

/** Compresses byte strings as they come, while they are still in the processor's cache. NULL rows are left empty. */
export class BytesEncoder {
  private rows = 0;
  private offsets: Int32Array = new Int32Array(1);
  /** The start of a block that is not yet full. */
  private partial: Uint8Array = new Uint8Array(0);
  private partialLength = 0;
  private readonly stored = new Spool();
  private blockLengths: number[] = [];

  /** The length of the values so far. */
  get size(): number {
    return this.offsets[this.rows];
  }

  append({ offsets: starts, bytes, nulls, length }: BytesVector): void {
    checkVectorBytes(this.size + starts[length] - starts[0]);
    this.offsets = withCapacity(this.offsets, this.rows + length + 1);
    for (let row = 0; row < length; row++) {
      const end = nulls ? nextFilledNull(starts, nulls, row, length) : length;
      shiftOffsets(starts, row, end, this.offsets, this.rows);
      this.write(bytes.subarray(starts[row], starts[end]));
      this.rows += end - row;
      if (end < length) this.offsets[this.rows + 1] = this.offsets[this.rows++];
      row = end;
    }
  }

  /** Stores the values, and starts afresh. */
  finish(out: SealedWriter): BytesLayout {
    const { size, rows } = this;
    this.compress(this.partial.subarray(0, this.partialLength));
    const starts = new Float64Array(this.blockLengths.length + 1).fill(out.size);
    for (const [block, length] of this.blockLengths.entries()) starts[block + 1] = starts[block] + length;
    this.stored.moveTo(out);
    this.rows = 0;
    this.partialLength = 0;
    this.blockLengths = [];
    const offsets = encodeNumberArray(out, this.offsets, rows + 1);
    return { kind: 'bytes', size, offsets, blocks: encodeNumberArray(out, starts, starts.length) };
  }

  private write(bytes: Uint8Array): void {
    const head = Math.min(bytes.length, TEXT_BLOCK_BYTES - this.partialLength);
    this.hold(bytes, 0, head);
    if (this.partialLength < TEXT_BLOCK_BYTES) return;
    this.compress(this.partial.subarray(0, TEXT_BLOCK_BYTES));
    this.partialLength = 0;
    const tail = bytes.length - ((bytes.length - head) % TEXT_BLOCK_BYTES);
    this.compress(bytes.subarray(head, tail));
    this.hold(bytes, tail, bytes.length);
  }

  private hold(bytes: Uint8Array, start: number, end: number): void {
    this.partial = withCapacity(this.partial, this.partialLength + end - start);
    copyBytes(bytes, start, end, this.partial, this.partialLength);
    this.partialLength += end - start;
  }

  private compress({ buffer, byteOffset, length }: Uint8Array): void {
    for (let block = 0; block < blockCount(length); block++) {
      const raw = Buffer.from(buffer, byteOffset + block * TEXT_BLOCK_BYTES, rawLength(length, block));
      const shrunk = lz4().compressSync(raw);
      const stored = shrunk.length < raw.length ? shrunk : raw;
      this.stored.add(stored);
      this.blockLengths.push(stored.length);
    }
  }
}

/** The first NULL row from `row` on that has bytes, or else `length`. */
function nextFilledNull(starts: Int32Array, nulls: Uint8Array, row: number, length: number): number {
  let at = row;
  while (at < length && (nulls[at] === 0 || starts[at + 1] === starts[at])) at++;
  return at;
}

/** Continues `offsets`, which is filled up to `at`, with rows `start` up to `end`. */
function shiftOffsets(starts: Int32Array, start: number, end: number, offsets: Int32Array, at: number): void {
  const shift = offsets[at] - starts[start];
  for (let row = start + 1, to = at + 1; row <= end; row++, to++) offsets[to] = starts[row] + shift;
}
