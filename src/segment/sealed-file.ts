import { sep } from 'node:path';
import { copyBytes } from '../core/bytes.js';
import { BitloomError, corrupt } from '../core/errors.js';
import type { ThreadContext } from '../core/tasks.js';
import { Cache, type Slot } from './cache.js';
import { Descriptors } from './descriptors.js';
import { decodeMessage } from './message-pack.js';
import { ScatteredWords } from './scattered-words.js';
import {
  BLOCK_BYTES,
  blockChecksum,
  CHECKSUM_BYTES,
  type FileFormat,
  PAYLOAD_BYTES,
  TRAILER,
  trailerChecksum,
} from './sealed-format.js';
import type { FileRef } from './segment.js';

/** Blocks pass through a buffer small enough to stay in the processor's cache from the read to the copy. */
const WINDOW_BLOCKS = 64;
const window = new Uint8Array(WINDOW_BLOCKS * BLOCK_BYTES);
const windowView = new DataView(window.buffer);

/** Reads what a `SealedWriter` wrote. No byte is handed out before its checksum is verified. */
export class SealedFile<Footer = unknown> {
  /** What errors call the file. */
  readonly path: string;
  readonly footer: Footer;
  readonly contentLength: number;
  readonly words: ScatteredWords;
  readonly cache: Cache;
  private readonly ref: FileRef;
  private readonly format: FileFormat;
  private readonly descriptors: Descriptors;
  private readonly blocksEnd: number;
  private readonly slots: Slot<unknown>[] = [];

  /** Reads the footer only. `openSealed` gives a file that is opened once for each thread. */
  constructor(context: ThreadContext, ref: FileRef, format: FileFormat) {
    this.path = context.directory + sep + ref.name;
    this.ref = ref;
    this.format = format;
    this.cache = context.local(Cache);
    this.descriptors = context.local(Descriptors);
    this.blocksEnd = ref.size - TRAILER.bytes;
    this.contentLength = this.blocksEnd - Math.ceil(this.blocksEnd / BLOCK_BYTES) * CHECKSUM_BYTES;
    const footerLength = this.readTrailer();
    this.footer = decodeMessage(this.read(this.contentLength - footerLength, footerLength));
    this.words = new ScatteredWords(this);
  }

  /** Content, in a buffer of its own, so that any typed array can view it. Not cached. */
  read(offset: number, length: number): Uint8Array {
    this.checkRange(offset, length);
    return this.readInto(new Uint8Array(length), offset);
  }

  /** Fills and returns `target`. Not cached. */
  readInto(target: Uint8Array, offset: number): Uint8Array {
    const end = offset + target.length;
    this.checkRange(offset, target.length);
    for (let at = offset; at < end; ) {
      const first = Math.floor(at / PAYLOAD_BYTES);
      const count = Math.min(WINDOW_BLOCKS, Math.ceil(end / PAYLOAD_BYTES) - first);
      this.loadWindow(first, count);
      for (let i = 0; i < count; i++) {
        const blockStart = (first + i) * PAYLOAD_BYTES;
        const stop = Math.min(end, blockStart + PAYLOAD_BYTES);
        const shift = i * BLOCK_BYTES - blockStart;
        copyBytes(window, at + shift, stop + shift, target, at - offset);
        at = stop;
      }
    }
    return target;
  }

  /** Caches a value made from this file, until it is evicted or the file is forgotten. */
  keep<T>(slot: Slot<T>, value: T, bytes: number): T {
    if (slot.bytes === 0) this.slots.push(slot);
    return this.cache.put(slot, value, bytes);
  }

  /** Checks every byte as it is on disk now, whatever is cached. */
  verify(): void {
    this.descriptors.release(this.path);
    const size = this.ref.memory?.length ?? this.descriptors.get(this.path).size;
    if (size !== this.ref.size) throw corrupt(this.path, `it has ${size} bytes instead of ${this.ref.size}`);
    this.readTrailer();
    const blocks = Math.ceil(this.blocksEnd / BLOCK_BYTES);
    for (let first = 0; first < blocks; first += WINDOW_BLOCKS) {
      this.loadWindow(first, Math.min(WINDOW_BLOCKS, blocks - first));
    }
  }

  /** Gives up the descriptor and all that is cached. The file can still be read. */
  release(): void {
    this.descriptors.release(this.path);
    for (const slot of this.slots) this.cache.evict(slot);
  }

  private checkRange(offset: number, length: number): void {
    if (!(offset >= 0 && length >= 0 && offset + length <= this.contentLength)) {
      throw corrupt(this.path, 'it refers to bytes that it does not have');
    }
  }

  /** Returns the footer's length. */
  private readTrailer(): number {
    this.fillWindow(this.blocksEnd, TRAILER.bytes);
    if (windowView.getUint32(TRAILER.checksum, true) !== trailerChecksum(window)) {
      throw corrupt(this.path, 'its trailer fails its checksum');
    }
    const { magic, version } = this.format;
    if (String.fromCharCode(...window.subarray(TRAILER.magic, TRAILER.checksum)) !== magic) {
      throw corrupt(this.path, 'it is another kind of file');
    }
    const found = windowView.getUint32(TRAILER.version, true);
    if (found !== version) {
      const age = found > version ? 'a newer' : 'an older';
      const message = `${this.path} was written by ${age} Bitloom: it has format version ${found}, not ${version}`;
      throw new BitloomError('unsupported', message, { file: this.path });
    }
    return windowView.getUint32(TRAILER.footerLength, true);
  }

  private loadWindow(first: number, count: number): void {
    const length = Math.min(count * BLOCK_BYTES, this.blocksEnd - first * BLOCK_BYTES);
    this.fillWindow(first * BLOCK_BYTES, length);
    for (let i = 0; i < count; i++) {
      const end = Math.min((i + 1) * BLOCK_BYTES, length) - CHECKSUM_BYTES;
      if (blockChecksum(window.subarray(i * BLOCK_BYTES, end), first + i) !== windowView.getUint32(end, true)) {
        throw corrupt(this.path, `the block at byte ${(first + i) * BLOCK_BYTES} fails its checksum`);
      }
    }
  }

  private fillWindow(position: number, length: number): void {
    const { memory } = this.ref;
    const complete =
      position >= 0 &&
      (memory
        ? position + length <= memory.length
        : this.descriptors.get(this.path).read(window.subarray(0, length), position) === length);
    if (!complete) throw corrupt(this.path, 'it is cut short');
    if (memory) window.set(memory.subarray(position, position + length));
  }
}
