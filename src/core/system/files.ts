export interface OpenFile {
  /** False once the path that it was opened by leads to another file, or to none. */
  isAtPath(): boolean;
}

/** Reads are synchronous: a page from the OS cache arrives sooner than a promise would settle. */
export interface ReadableFile extends OpenFile {
  readonly size: number;
  /** Fills `target` from `position`, and returns the count read, which is short only at the end of the file. */
  read(target: Uint8Array, position: number): number;
  /** Has the OS start on bytes that are about to be read, and does not wait. */
  prefetch?(position: number, length: number): void;
  /** Waits until what any process has written to the file is durable. */
  flush(): void;
  close(): void;
}

export interface WritableFile extends OpenFile, Pick<ReadableFile, 'read'> {
  /** Writes all of `bytes`. They may be lost or torn in a crash until `sync` resolves. */
  write(bytes: Uint8Array, position: number): void;
  truncate(size: number): void;
  sync(): Promise<void>;
  close(): void;
}

export interface FileLock extends OpenFile {
  release(): void;
}

/**
 * All that the engine asks of the OS for a database's own files, so that tests can crash it at any step.
 * A file's creation, renaming or removal is durable only after `syncDirectory`. Failures are `BitloomError`s
 * that name the path: 'not_found' for a missing file, else 'io'.
 */
export interface FileSystem {
  openReadable(path: string): ReadableFile;
  /** Creates the file if it is missing, and keeps its content if not. */
  openWritable(path: string): WritableFile;
  /** Atomic, and replaces `to`. */
  rename(from: string, to: string): void;
  remove(path: string): void;
  link(from: string, to: string): void;
  list(directory: string): string[];
  makeDirectory(path: string): void;
  syncDirectory(path: string): Promise<void>;
  /** An OS lock, which ends with the process. Null if another holder excludes it. */
  tryLock(path: string, mode: 'shared' | 'exclusive'): FileLock | null;
}
