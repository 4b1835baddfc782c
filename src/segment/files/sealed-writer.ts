import { bytesOf, copyBytes, dataViewOf } from '../../core/bytes.js';
import { withCapacity } from '../../core/vectors/vector-builder.js';
import { encodeMessage } from './message-pack.js';
import {
  BLOCK_BYTES,
  blockChecksum,
  CHECKSUM_BYTES,
  type FileFormat,
  PAYLOAD_BYTES,
  TRAILER,
  trailerChecksum,
} from './sealed-format.js';

const ALIGNMENT = 4;

/** Whole blocks are handed on once they hold this much. */
const RUN_BYTES = 2 ** 20;

/** Takes the next bytes of a file. They are valid only during the call. */
export type Drain = (bytes: Uint8Array) => void;

let run: Uint8Array = new Uint8Array(0);

/** Builds a write-once file: pieces of content, then a footer that says where they are. */
export class SealedWriter {
  /** The length of the content so far. */
  size = 0;
  private readonly format: FileFormat;
  private readonly drain: Drain | undefined;
  /** The blocks that have gone to `drain`. */
  private drained = 0;
  private pieces: { offset: number; bytes: Uint8Array }[] = [];

  /** With a `drain`, the file is never in memory as a whole. */
  constructor(format: FileFormat, drain?: Drain) {
    this.format = format;
    this.drain = drain;
  }

  /** Returns the piece's offset, a multiple of 4. The piece is not copied, so it must not change before `finish`. */
  append(piece: ArrayBufferView): number {
    this.align();
    return this.extend(piece);
  }

  /** As `append`, but the piece's memory is free again at once. */
  appendCopy(piece: ArrayBufferView): number {
    const offset = this.align();
    this.extendWithCopy(bytesOf(piece));
    return offset;
  }

  /** As `append`, but leaves no gap: the piece's offset is `size`. */
  extend(piece: ArrayBufferView): number {
    const offset = this.size;
    if (this.drain && this.heldBytes >= RUN_BYTES) this.drainBlocks(this.drain);
    this.pieces.push({ offset, bytes: bytesOf(piece) });
    this.size += piece.byteLength;
    return offset;
  }

  /** As `extend`, but the piece's memory is free again at once. */
  extendWithCopy(piece: Uint8Array): void {
    const { drain } = this;
    // Whatever ends in the last block stays behind, so only that much is copied.
    const drainable = drain ? Math.max(0, piece.length - PAYLOAD_BYTES) : 0;
    const rest = new Uint8Array(piece.length - drainable);
    copyBytes(piece, drainable, piece.length, rest, 0);
    this.extend(piece.subarray(0, drainable));
    this.extend(rest);
    if (drain && drainable > 0) this.drainBlocks(drain);
  }

  /** The file's bytes, but for those that have been drained. `footer` is any plain data. */
  finish(footer: unknown): Uint8Array {
    const packed = encodeMessage(footer);
    this.append(packed);
    const blocksEnd = this.heldBytes + Math.ceil(this.heldBytes / PAYLOAD_BYTES) * CHECKSUM_BYTES;
    const rest = new Uint8Array(blocksEnd + TRAILER.bytes);
    this.seal(rest.subarray(0, blocksEnd));
    const trailer = Buffer.from(rest.buffer, blocksEnd);
    trailer.writeUInt32LE(packed.length, TRAILER.footerLength);
    trailer.writeUInt32LE(this.format.version, TRAILER.version);
    trailer.write(this.format.magic, TRAILER.magic, 'latin1');
    trailer.writeUInt32LE(trailerChecksum(trailer), TRAILER.checksum);
    return rest;
  }

  private align(): number {
    this.size = Math.ceil(this.size / ALIGNMENT) * ALIGNMENT;
    return this.size;
  }

  private get heldBytes(): number {
    return this.size - this.drained * PAYLOAD_BYTES;
  }

  private drainBlocks(drain: Drain): void {
    const size = Math.floor(this.heldBytes / PAYLOAD_BYTES) * BLOCK_BYTES;
    run = withCapacity(run, size);
    drain(this.seal(run.subarray(0, size).fill(0)));
  }

  /** Moves content into the zeroed `blocks`, as much as they hold, and adds their checksums. */
  private seal(blocks: Uint8Array): Uint8Array {
    const first = this.drained;
    this.drained += Math.ceil(blocks.length / BLOCK_BYTES);
    const end = this.drained * PAYLOAD_BYTES;
    this.pieces = this.pieces.flatMap(({ offset, bytes }) => {
      const fitting = Math.max(0, Math.min(bytes.length, end - offset));
      spread(bytes.subarray(0, fitting), offset - first * PAYLOAD_BYTES, blocks);
      return fitting < bytes.length ? { offset: offset + fitting, bytes: bytes.subarray(fitting) } : [];
    });
    const view = dataViewOf(blocks);
    for (let start = 0, block = first; start < blocks.length; start += BLOCK_BYTES, block++) {
      const stop = Math.min(start + BLOCK_BYTES, blocks.length) - CHECKSUM_BYTES;
      view.setUint32(stop, blockChecksum(blocks.subarray(start, stop), block), true);
    }
    return blocks;
  }
}

/** Copies content into the blocks that hold it, stepping over their checksums. */
function spread(bytes: Uint8Array, offset: number, file: Uint8Array): void {
  for (let done = 0; done < bytes.length; ) {
    const block = Math.floor((offset + done) / PAYLOAD_BYTES);
    const end = Math.min(bytes.length, (block + 1) * PAYLOAD_BYTES - offset);
    file.set(bytes.subarray(done, end), offset + done + block * CHECKSUM_BYTES);
    done = end;
  }
}
