import { bytesOf } from '../core/bytes.js';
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

/** Builds a write-once file: pieces of content, then a footer that says where they are. */
export class SealedWriter {
  /** The length of the content so far. */
  size = 0;
  private readonly format: FileFormat;
  private readonly pieces: { offset: number; bytes: Uint8Array }[] = [];

  constructor(format: FileFormat) {
    this.format = format;
  }

  /** Returns the piece's offset, a multiple of 4. The piece is not copied, so it must not change before `finish`. */
  append(piece: ArrayBufferView): number {
    this.size = Math.ceil(this.size / ALIGNMENT) * ALIGNMENT;
    return this.extend(piece);
  }

  /** As `append`, but leaves no gap: the piece's offset is `size`. */
  extend(piece: ArrayBufferView): number {
    const offset = this.size;
    this.pieces.push({ offset, bytes: bytesOf(piece) });
    this.size += piece.byteLength;
    return offset;
  }

  /** The file's bytes. `footer` is any plain data. */
  finish(footer: unknown): Uint8Array {
    const packed = encodeMessage(footer);
    const contentLength = this.append(packed) + packed.length;
    const blocks = Math.ceil(contentLength / PAYLOAD_BYTES);
    const blocksEnd = contentLength + blocks * CHECKSUM_BYTES;
    const buffer = new ArrayBuffer(blocksEnd + TRAILER.bytes);
    const file = Buffer.from(buffer);
    for (const { offset, bytes } of this.pieces.splice(0)) spread(bytes, offset, file);
    for (let block = 0; block < blocks; block++) {
      const start = block * BLOCK_BYTES;
      const end = Math.min(start + BLOCK_BYTES, blocksEnd) - CHECKSUM_BYTES;
      file.writeUInt32LE(blockChecksum(new Uint8Array(buffer, start, end - start), block), end);
    }
    const trailer = file.subarray(blocksEnd);
    trailer.writeUInt32LE(packed.length, TRAILER.footerLength);
    trailer.writeUInt32LE(this.format.version, TRAILER.version);
    trailer.write(this.format.magic, TRAILER.magic, 'latin1');
    trailer.writeUInt32LE(trailerChecksum(trailer), TRAILER.checksum);
    return new Uint8Array(buffer);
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
