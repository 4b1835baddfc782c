import { copyBytes } from '../../core/bytes.js';
import type { SealedWriter } from '../files/sealed-writer.js';
import { PageBuffers } from '../read/page-buffers.js';
import { PAGE_ROWS } from '../segment.js';

const buffers = new PageBuffers<Int32Array>(Int32Array);
const PIECE_BYTES = PAGE_ROWS * Int32Array.BYTES_PER_ELEMENT;

/** Gathers bytes that must lie together in the file, in memory that the next page will use again. */
export class Spool {
  private full: Int32Array[] = [];
  private last = buffers.empty;
  private filled = 0;

  add(bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length; ) {
      if (this.filled === PIECE_BYTES) {
        this.full.push(this.last);
        this.last = buffers.grow(buffers.empty, PAGE_ROWS);
        this.filled = 0;
      }
      const count = Math.min(bytes.length - done, PIECE_BYTES - this.filled);
      this.last = buffers.grow(this.last, Math.ceil((this.filled + count) / Int32Array.BYTES_PER_ELEMENT));
      copyBytes(bytes, done, done + count, new Uint8Array(this.last.buffer), this.filled);
      this.filled += count;
      done += count;
    }
  }

  /** Leaves the spool empty. */
  moveTo(out: SealedWriter): void {
    for (const piece of [...this.full, this.last]) {
      out.extendWithCopy(new Uint8Array(piece.buffer, 0, piece === this.last ? this.filled : PIECE_BYTES));
      buffers.release(piece);
    }
    this.full = [];
    this.last = buffers.empty;
    this.filled = 0;
  }
}
