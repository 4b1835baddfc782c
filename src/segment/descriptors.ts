import type { FileSystem, ReadableFile } from '../core/files.js';
import type { ThreadContext } from '../core/tasks.js';

/** Shared among a database's threads: half of 4,096, the lowest hard limit in common use. */
const MAX_DESCRIPTORS = 2048;

/** A removed file keeps its disk space while any thread has it open, so none stays open for longer than this. */
const MAX_OPEN_MS = 5000;

/** One thread's open files. They are closed at will and reopened on demand, which takes a few microseconds. */
export class Descriptors {
  private readonly files: FileSystem;
  private readonly capacity: number;
  private readonly open = new Map<string, ReadableFile>();
  private timer: NodeJS.Timeout | undefined;

  constructor(context: ThreadContext) {
    this.files = context.files;
    this.capacity = Math.ceil(MAX_DESCRIPTORS / context.memory.shared.threads);
  }

  /** Valid until the next call. */
  get(path: string): ReadableFile {
    let file = this.open.get(path);
    if (!file) {
      if (this.open.size >= this.capacity) this.release(this.open.keys().next().value as string);
      file = this.files.openReadable(path);
      this.open.set(path, file);
      this.timer ??= setTimeout(() => this.close(), MAX_OPEN_MS).unref();
    }
    return file;
  }

  release(path: string): void {
    this.open.get(path)?.close();
    this.open.delete(path);
  }

  close(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const path of this.open.keys()) this.release(path);
  }
}
