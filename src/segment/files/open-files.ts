import type { ThreadContext } from '../../core/threads/tasks.js';
import { Cache, Slot } from '../cache.js';
import type { FileRef } from '../segment.js';
import { SealedFile } from './sealed-file.js';
import type { FileFormat } from './sealed-format.js';

/** A rough charge for a footer and the reader built on it. */
const READER_BYTES = 8192;

/** Files in memory are soon replaced, and nothing tells a worker so. Their readers are dropped after this long. */
const MEMORY_FILE_MS = 1000;

class ReaderSlot extends Slot<object> {
  readonly file: SealedFile;
  private readonly onEvicted: () => void;

  constructor(file: SealedFile, onEvicted: () => void) {
    super();
    this.file = file;
    this.onEvicted = onEvicted;
  }

  override evicted(): void {
    this.onEvicted();
  }
}

/** One thread's readers, by file name. */
class OpenFiles {
  private readonly cache: Cache;
  private readonly readers = new Map<string, ReaderSlot>();
  private readonly inMemory = new Set<string>();
  private timer: NodeJS.Timeout | undefined;

  constructor(context: ThreadContext) {
    this.cache = context.local(Cache);
  }

  find(name: string): object | undefined {
    return this.readers.get(name)?.get();
  }

  add(ref: FileRef, file: SealedFile, reader: object): void {
    const { name, memory } = ref;
    const slot = new ReaderSlot(file, () => this.readers.delete(name));
    this.cache.put(slot, reader, READER_BYTES + (memory?.length ?? 0));
    this.readers.set(name, slot);
    if (!memory) return;
    this.inMemory.add(name);
    this.timer ??= setTimeout(() => this.close(), MEMORY_FILE_MS).unref();
  }

  forget(name: string): void {
    const slot = this.readers.get(name);
    if (!slot) return;
    slot.file.release();
    this.cache.evict(slot);
  }

  close(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const name of this.inMemory) this.forget(name);
    this.inMemory.clear();
    this.cache.compact();
  }
}

/** This thread's reader of a sealed file, made by `createReader` unless it is cached. A reader never goes stale. */
export function openSealed<Footer, Reader extends object>(
  context: ThreadContext,
  ref: FileRef,
  format: FileFormat,
  createReader: (file: SealedFile<Footer>) => Reader,
): Reader {
  const files = context.local(OpenFiles);
  const cached = files.find(ref.name);
  if (cached) return cached as Reader;
  const file = new SealedFile<Footer>(context, ref, format);
  const reader = createReader(file);
  files.add(ref, file, reader);
  return reader;
}

/** Frees what this thread holds of a file that is no longer needed. Other threads let go of it in time. */
export function forgetFile(context: ThreadContext, name: string): void {
  context.local(OpenFiles).forget(name);
}
