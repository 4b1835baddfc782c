import type { Stats } from 'node:fs';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BitloomError, cancelled } from '../../core/errors.js';
import { randomToken } from '../../core/random-token.js';

/** An open file that any thread can read. */
export interface SharedFile {
  readonly descriptor: number;
  readonly size: number;
}

export interface InputFile {
  readonly handle: FileHandle;
  readonly size: number;
}

/** An input's bytes as they are stored, before any decompression. */
export interface StoredBytes {
  readonly size: number | undefined;
  /** Whether all that was read so far can be read again. */
  readonly repeatable: boolean;
  /** Reads at least one byte, or none at the end. */
  read(target: Uint8Array, position: number): Promise<number>;
  /** Says that what is read from now on will not be needed twice. */
  forget(): void;
  toFile(): Promise<InputFile>;
  /** Gives back the file descriptor, if it can be had again. */
  rest(): Promise<void>;
  close(): Promise<void>;
}

export class FileBytes implements StoredBytes {
  readonly size: number;
  readonly modified: number;
  readonly repeatable = true;
  private readonly path: string;
  private handle: Promise<FileHandle> | undefined;

  constructor(path: string, { size, mtimeMs }: Stats) {
    this.path = path;
    this.modified = mtimeMs;
    this.size = size;
  }

  async read(target: Uint8Array, position: number): Promise<number> {
    return (await (await this.open()).read(target, 0, target.length, position)).bytesRead;
  }

  forget(): void {}

  async toFile(): Promise<InputFile> {
    return { handle: await this.open(), size: this.size };
  }

  async rest(): Promise<void> {
    const { handle } = this;
    this.handle = undefined;
    // A failure to open has been reported to the reader.
    await (await handle?.catch(() => undefined))?.close();
  }

  close(): Promise<void> {
    return this.rest();
  }

  private open(): Promise<FileHandle> {
    this.handle ??= open(this.path, 'r');
    return this.handle;
  }
}

/** A stream's first bytes stay in memory, so that a short one never touches the disk. */
const HEAD_BYTES = 4 * 2 ** 20;

/** A stream made repeatable, by spooling it to a temporary file as it is read. */
export class StreamBytes implements StoredBytes {
  readonly size = undefined;
  private readonly chunks: AsyncIterator<unknown>;
  private readonly head = Buffer.allocUnsafe(HEAD_BYTES);
  private spool: FileHandle | undefined;
  private file: Promise<InputFile> | undefined;
  private pending: Uint8Array = new Uint8Array(0);
  private pulled = 0;
  private recorded = 0;
  private recording = true;
  /** Reads take turns, because a decompressor that was given up may still have one under way. */
  private turn: Promise<unknown> = Promise.resolve();
  private stopWaiting: ((error: BitloomError) => void) | undefined;
  private closed = false;

  constructor(stream: AsyncIterable<unknown>) {
    this.chunks = stream[Symbol.asyncIterator]();
  }

  get repeatable(): boolean {
    return this.recorded === this.pulled;
  }

  read(target: Uint8Array, position: number): Promise<number> {
    const count = this.turn.then(() => (position < this.pulled ? this.replay(target, position) : this.pull(target)));
    this.turn = count;
    return count;
  }

  forget(): void {
    const stop = (): void => {
      this.recording = false;
    };
    this.turn.then(stop, stop);
  }

  toFile(): Promise<InputFile> {
    this.file ??= this.drain();
    return this.file;
  }

  private async drain(): Promise<InputFile> {
    const scratch = Buffer.allocUnsafe(HEAD_BYTES);
    for (let count = 1; count > 0; ) count = await this.read(scratch, this.pulled);
    return { handle: await this.write(this.head.subarray(0, this.pulled), 0), size: this.pulled };
  }

  async rest(): Promise<void> {}

  async close(): Promise<void> {
    this.closed = true;
    this.stopWaiting?.(cancelled());
    // Not awaited: a stream that is waiting for data answers only when some arrives.
    this.chunks.return?.().catch(() => undefined);
    await this.turn.catch(() => undefined);
    await this.spool?.close();
  }

  private async replay(target: Uint8Array, position: number): Promise<number> {
    const count = Math.min(target.length, this.recorded - position);
    if (position < HEAD_BYTES || !this.spool) return this.head.copy(target, 0, position, position + count);
    return (await this.spool.read(target, 0, count, position)).bytesRead;
  }

  private async pull(target: Uint8Array): Promise<number> {
    let count = 0;
    while (count < target.length && (this.pending.length > 0 || (await this.nextChunk()))) {
      const part = this.pending.subarray(0, target.length - count);
      target.set(part, count);
      count += part.length;
      this.pending = this.pending.subarray(part.length);
    }
    const inHead = Math.max(0, Math.min(count, HEAD_BYTES - this.pulled));
    if (inHead > 0) this.head.set(target.subarray(0, inHead), this.pulled);
    if (inHead < count && this.recording) await this.write(target.subarray(inHead, count), this.pulled + inHead);
    this.recorded += this.recording ? count : inHead;
    this.pulled += count;
    return count;
  }

  private async nextChunk(): Promise<boolean> {
    if (this.closed) throw cancelled();
    const { done, value } = await new Promise<IteratorResult<unknown>>((resolve, reject) => {
      this.stopWaiting = reject;
      this.chunks.next().then(resolve, reject);
    });
    if (done) return false;
    if (typeof value === 'string' && !value.isWellFormed()) {
      const message = 'a string of the input is not valid Unicode: it holds half of a surrogate pair';
      throw new BitloomError('data', message, { sqlState: '22021' });
    }
    if (typeof value === 'string') this.pending = Buffer.from(value);
    else if (value instanceof Uint8Array) this.pending = value;
    else throw new BitloomError('invalid', 'a stream to load must give bytes or strings; add objects with insert');
    return true;
  }

  private async write(bytes: Uint8Array, position: number): Promise<FileHandle> {
    if (!this.spool) {
      // Unlinked at once, so that not even a kill leaves it behind.
      const path = join(tmpdir(), `bitloom-${randomToken()}`);
      this.spool = await open(path, 'wx+', 0o600);
      await unlink(path);
    }
    for (let done = 0; done < bytes.length; ) {
      done += (await this.spool.write(bytes, done, bytes.length - done, position + done)).bytesWritten;
    }
    return this.spool;
  }
}
