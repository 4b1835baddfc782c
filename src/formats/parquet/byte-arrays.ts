import { copyViewed, dataViewOf } from '../../core/bytes.js';
import type { BytesVector } from '../../core/vectors/vector.js';
import { checkVectorBytes } from '../../core/vectors/vector.js';
import { withCapacity } from '../../core/vectors/vector-builder.js';
import { type Allocate, allocateNew } from '../../core/vectors/vector-ops.js';

const LENGTH_BYTES = 4;

/** Reads byte arrays that each come after their length, from a page that is whole or comes in pieces. */
export class ByteArrayReader {
  private bytes: Uint8Array;
  private at = 0;
  private readonly pieces: Iterator<Uint8Array, void> | undefined;
  /** Holds what is unread of the pieces. */
  private window: Uint8Array = new Uint8Array(0);

  constructor(bytes: Uint8Array, pieces?: Iterator<Uint8Array, void>) {
    this.bytes = bytes;
    this.pieces = pieces;
  }

  read(count: number, allocate: Allocate = allocateNew): BytesVector {
    const size = this.measure(count) - LENGTH_BYTES * count;
    const offsets = allocate<Int32Array>(Int32Array, count + 1);
    const bytes = allocate<Uint8Array>(Uint8Array, size);
    this.at = copyArrays(dataViewOf(this.bytes), this.at, dataViewOf(bytes), offsets);
    return { kind: 'bytes', length: count, nulls: null, offsets, bytes };
  }

  skip(count: number): void {
    const size = this.measure(count);
    this.at += size;
  }

  /** Makes sure that the next `count` are at hand, and returns their size with their lengths. */
  private measure(count: number): number {
    let view = dataViewOf(this.bytes);
    let end = this.at;
    for (let left = count; left > 0 || end > view.byteLength; ) {
      if (left > 0 && end + LENGTH_BYTES <= view.byteLength) {
        end += LENGTH_BYTES + view.getUint32(end, true);
        left--;
      } else {
        end -= this.at;
        view = this.takePiece();
      }
    }
    return end - this.at;
  }

  /** Moves what is unread to the start of the window, and adds a piece. */
  private takePiece(): DataView {
    const piece = this.pieces?.next().value;
    if (!piece) throw new RangeError('a value runs past the end of its page');
    const unread = this.bytes.subarray(this.at);
    const size = unread.length + piece.length;
    checkVectorBytes(size);
    if (this.at > 0) this.window.set(unread);
    this.window = withCapacity(this.window, size);
    this.window.set(piece, unread.length);
    this.bytes = this.window.subarray(0, size);
    this.at = 0;
    return dataViewOf(this.bytes);
  }
}

/** Returns where it stopped reading. */
function copyArrays(from: DataView, start: number, to: DataView, offsets: Int32Array): number {
  let at = start;
  offsets[0] = 0;
  for (let i = 1; i < offsets.length; i++) {
    const length = from.getInt32(at, true);
    at += LENGTH_BYTES + length;
    copyViewed(from, at - length, at, to, offsets[i - 1]);
    offsets[i] = offsets[i - 1] + length;
  }
  return at;
}
