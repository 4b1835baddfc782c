import { sep } from 'node:path';
import { copyBytes, dataViewOf } from '../../core/bytes.js';
import { BitloomError, corrupt } from '../../core/errors.js';
import { readPieces } from '../../core/system/spill-file.js';
import type { ThreadContext } from '../../core/threads/tasks.js';
import { Cache, type Slot } from '../cache.js';
import { BlockSource, uniqueName } from '../pool/block-source.js';
import { dropChecksums, MAX_RUN_BLOCKS } from '../pool/kernels.js';
import type { FileRef } from '../segment.js';
import { Checksums } from './checksums.js';
import { Descriptors } from './descriptors.js';
import { decodeMessage } from './message-pack.js';
import {
  BLOCK_BYTES,
  CHECKSUM_BYTES,
  type FileFormat,
  PAYLOAD_BYTES,
  TRAILER,
  trailerChecksum,
} from './sealed-format.js';

/** The OS supplies a run from its cache in far less time than this. A disk does not. */
const DISK_READ_MS = 0.2;

const trailer = new Uint8Array(TRAILER.bytes);
const trailerView = dataViewOf(trailer);

/** Reads what a `SealedWriter` wrote. No byte is handed out before its checksum is verified. */
export class SealedFile<Footer = unknown> extends BlockSource {
  /** What errors call the file. */
  readonly path: string;
  readonly footer: Footer;
  readonly context: ThreadContext;
  private readonly ref: FileRef;
  private readonly format: FileFormat;
  private readonly descriptors: Descriptors;
  private readonly blocksEnd: number;
  private readonly slots: Slot<unknown>[] = [];

  /** Reads the footer only. `openSealed` gives a file that is opened once for each thread. */
  constructor(context: ThreadContext, ref: FileRef, format: FileFormat) {
    super(context, ref.memory ? uniqueName() : ref.name);
    this.path = context.directory + sep + ref.name;
    this.context = context;
    this.ref = ref;
    this.format = format;
    this.descriptors = context.local(Descriptors);
    this.blocksEnd = ref.size - TRAILER.bytes;
    const contentLength = this.blocksEnd - Math.ceil(this.blocksEnd / BLOCK_BYTES) * CHECKSUM_BYTES;
    const footerLength = this.readTrailer();
    this.footer = this.readMessage(contentLength - footerLength, footerLength);
  }

  readMessage<T>(offset: number, length: number): T {
    const bytes = Buffer.allocUnsafe(length);
    this.copy(offset, length, bytes);
    return decodeMessage(bytes);
  }

  /** The address of content that does not go into the pool. It is on the machine's scratch stack. */
  readOnce(offset: number, length: number): number {
    const first = Math.floor(offset / PAYLOAD_BYTES);
    const blocks = Math.ceil((offset + length) / PAYLOAD_BYTES) - first;
    const address = this.machine.scratch.push(blocks * BLOCK_BYTES);
    this.fill(address, first, blocks);
    return address + offset - first * PAYLOAD_BYTES;
  }

  /** Once a run has had to wait for the disk, the rest are asked for side by side. */
  override readRuns(runs: readonly number[], read: (first: number, end: number) => void): void {
    let isOnTime = runs.length > 2 && !this.ref.memory && !this.ref.temporary;
    for (let i = 0; i < runs.length; i += 2) {
      const start = isOnTime ? performance.now() : 0;
      read(runs[i], runs[i + 1]);
      if (!isOnTime || performance.now() - start < DISK_READ_MS) continue;
      isOnTime = false;
      for (let next = i + 2; next < runs.length; next += 2) {
        this.descriptors
          .get(this.path)
          .prefetch?.(runs[next] * BLOCK_BYTES, (runs[next + 1] - runs[next]) * BLOCK_BYTES);
      }
    }
  }

  fill(address: number, first: number, blocks: number): void {
    const { machine } = this;
    const position = first * BLOCK_BYTES;
    const length = Math.min(blocks * BLOCK_BYTES, this.blocksEnd - position);
    if (length <= (blocks - 1) * BLOCK_BYTES) throw corrupt(this.path, 'it refers to bytes that it does not have');
    const bytes = new Uint8Array(machine.buffer, address, length);
    this.readRaw(bytes, position);
    const damaged = machine.local(Checksums).findDamage(bytes, first);
    if (damaged >= 0) throw corrupt(this.path, `the block at byte ${damaged * BLOCK_BYTES} fails its checksum`);
    if (blocks > 1) machine.use(dropChecksums)(address, blocks);
  }

  /** Caches a value made from this file, until it is evicted or the file is forgotten. */
  keep<T>(slot: Slot<T>, value: T, bytes: number): T {
    if (slot.bytes === 0) this.slots.push(slot);
    return this.context.local(Cache).put(slot, value, bytes);
  }

  /** Checks every byte as it is on disk now, whatever is in the pool. */
  verify(): void {
    this.descriptors.release(this.path);
    const size = this.ref.memory?.length ?? this.descriptors.get(this.path).size;
    if (size !== this.ref.size) throw corrupt(this.path, `it has ${size} bytes instead of ${this.ref.size}`);
    this.readTrailer();
    const blocks = Math.ceil(this.blocksEnd / BLOCK_BYTES);
    this.machine.scratch.frame((scratch) => {
      const address = scratch.push(MAX_RUN_BLOCKS * BLOCK_BYTES);
      for (let first = 0; first < blocks; first += MAX_RUN_BLOCKS) {
        this.fill(address, first, Math.min(MAX_RUN_BLOCKS, blocks - first));
      }
    });
  }

  /** Gives up the descriptor and all that was made from the file. It can still be read. */
  release(): void {
    this.descriptors.release(this.path);
    for (const slot of this.slots) this.context.local(Cache).evict(slot);
  }

  /** Returns the footer's length. */
  private readTrailer(): number {
    this.readRaw(trailer, this.blocksEnd);
    if (trailerView.getUint32(TRAILER.checksum, true) !== trailerChecksum(trailer)) {
      throw corrupt(this.path, 'its trailer fails its checksum');
    }
    const { magic, version } = this.format;
    if (String.fromCharCode(...trailer.subarray(TRAILER.magic, TRAILER.checksum)) !== magic) {
      throw corrupt(this.path, 'it is another kind of file');
    }
    const found = trailerView.getUint32(TRAILER.version, true);
    if (found !== version) {
      const age = found > version ? 'a newer' : 'an older';
      const message = `${this.path} was written by ${age} Bitloom: it has format version ${found}, not ${version}`;
      throw new BitloomError('unsupported', message, { file: this.path });
    }
    // Kernels hold offsets in 32 bits. Segments end long before this.
    if (this.blocksEnd >= 2 ** 32) throw new BitloomError('limit', `${this.path} is over 4 GiB`, { file: this.path });
    return trailerView.getUint32(TRAILER.footerLength, true);
  }

  private readStored(target: Uint8Array, position: number): number {
    const { temporary } = this.ref;
    return temporary ? readPieces(temporary, position, target) : this.descriptors.get(this.path).read(target, position);
  }

  private readRaw(target: Uint8Array, position: number): void {
    const { memory } = this.ref;
    const end = position + target.length;
    const complete =
      position >= 0 && (memory ? end <= memory.length : this.readStored(target, position) === target.length);
    if (!complete) throw corrupt(this.path, 'it is cut short');
    if (memory) copyBytes(memory, position, end, target, 0);
  }
}
