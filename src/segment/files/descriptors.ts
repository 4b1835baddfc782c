import {
  addKeeper,
  countDescriptor,
  type DescriptorKeeper,
  hasDescriptorRoom,
  removeKeeper,
} from '../../core/system/descriptor-budget.js';
import type { FileSystem, ReadableFile } from '../../core/system/files.js';
import type { ThreadContext } from '../../core/threads/tasks.js';

/** A removed file keeps its disk space while any thread has it open, so none stays open for longer than this. */
const MAX_OPEN_MS = 5000;

/** One thread's open files. They are closed at will and reopened on demand, which takes a few microseconds. */
export class Descriptors implements DescriptorKeeper {
  private readonly files: FileSystem;
  private readonly open = new Map<string, ReadableFile>();
  private timer: NodeJS.Timeout | undefined;

  constructor(context: ThreadContext) {
    this.files = context.files;
  }

  /** Valid until the thread next opens a file. With the process's budget spent, it takes the place of the oldest. */
  get(path: string): ReadableFile {
    let file = this.open.get(path);
    if (!file) {
      if (this.open.size > 0 && !hasDescriptorRoom()) this.release(this.open.keys().next().value as string);
      file = this.files.openReadable(path);
      this.open.set(path, file);
      countDescriptor(1);
      if (!this.timer) {
        this.timer = setTimeout(() => this.close(), MAX_OPEN_MS).unref();
        addKeeper(this);
      }
    }
    return file;
  }

  release(path: string): void {
    const file = this.open.get(path);
    if (!file) return;
    this.open.delete(path);
    try {
      file.close();
    } finally {
      countDescriptor(-1);
    }
  }

  close(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    removeKeeper(this);
    for (const path of this.open.keys()) this.release(path);
  }
}
