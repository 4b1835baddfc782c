import { appendTo, closeSpillFile, openSpillFile, type SpillFile } from '../../core/system/spill-file.js';
import type { FileRef } from '../../segment/segment.js';
import { sealedFilePrefix } from '../files/file-names.js';
import { forgetFiles } from '../files/forget-files.js';
import { fileNamesIn } from '../state/pins.js';
import type { Writer } from './writer.js';

/** Nothing says when a pin is released, so files that one keeps are looked at again after this long. */
const RETRY_MS = 500;

/**
 * Holds the segments and indexes of temporary tables. All that one staging writes goes into one nameless file, which is
 * closed, freeing its space, once nothing in it is needed. A temporary store has this in place of a `Sweeper`.
 */
export class TemporaryFiles {
  private readonly writer: Writer;
  private readonly byPrefix = new Map<string, SpillFile>();
  private needed = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(writer: Writer) {
    this.writer = writer;
  }

  fileFor(prefix: string): SpillFile {
    const file = this.byPrefix.get(prefix) ?? openSpillFile(this.writer.pool.context.memory.shared.spill);
    this.byPrefix.set(prefix, file);
    return file;
  }

  request(): void {
    if (this.byPrefix.size === 0) return;
    const { committer, pins, stagings, pool } = this.writer;
    const live = fileNamesIn(this.stopped ? [] : [committer.head]);
    const needed = new Set([...live, ...fileNamesIn(pins.states())]);
    forgetFiles(
      pool,
      [...this.needed].filter((name) => !needed.has(name)),
    );
    this.needed = needed;
    const prefixes = new Set([...needed].map(sealedFilePrefix));
    for (const [prefix, file] of this.byPrefix) {
      if (prefixes.has(prefix) || stagings.shelters(prefix)) continue;
      this.byPrefix.delete(prefix);
      closeSpillFile(file);
    }
    clearTimeout(this.timer);
    if (needed.size > live.size) this.timer = setTimeout(() => this.request(), RETRY_MS).unref();
  }

  async sweep(): Promise<void> {
    this.request();
  }

  /** Gives up every file, each as soon as no query is reading it. */
  stop(): Promise<void> {
    this.stopped = true;
    return this.sweep();
  }
}

/** As a `GrowingFile`, but kept in pieces of a file that other threads add to as well. */
export class GrowingPieces {
  private readonly name: string;
  private readonly file: SpillFile;
  private readonly pieces: { position: number; length: number }[] = [];
  private size = 0;

  constructor(file: SpillFile, name: string) {
    this.file = file;
    this.name = name;
  }

  get ref(): FileRef {
    return { name: this.name, size: this.size, temporary: { file: this.file, pieces: this.pieces } };
  }

  append(bytes: Uint8Array): void {
    const position = appendTo(this.file, bytes);
    const last = this.pieces.at(-1);
    if (last && last.position + last.length === position) last.length += bytes.length;
    else this.pieces.push({ position, length: bytes.length });
    this.size += bytes.length;
  }

  /** Not async, so that a failure comes before anything tries to read the file. */
  finish(rest: Uint8Array): Promise<void> {
    this.append(rest);
    return Promise.resolve();
  }

  async abandon(): Promise<void> {}
}
