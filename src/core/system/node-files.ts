import * as fs from 'node:fs';
import { promisify } from 'node:util';
import { BitloomError } from '../errors.js';
import { nativeLocks } from './addons.js';
import { countDescriptor, hasDescriptorRoom, withDescriptor } from './descriptor-budget.js';
import type { FileLock, FileSystem, ReadableFile, WritableFile } from './files.js';

const { O_CREAT, O_RDONLY, O_RDWR } = fs.constants;
const fsync = promisify(fs.fsync);
const fdatasync = promisify(fs.fdatasync);

/** An OS failure as a `BitloomError` that names the path. The original is its `cause`. */
function fileError(cause: unknown, action: string, path: string): BitloomError {
  const { code, message } = cause as NodeJS.ErrnoException;
  // Node's messages end with the system call and the path.
  const reason = message.replace(/, \w+( '.*)?$/s, '');
  const text = `cannot ${action} ${path}: ${reason}`;
  return new BitloomError(code === 'ENOENT' ? 'not_found' : 'io', text, { file: path }, { cause });
}

function attempt<T>(action: string, path: string, call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw fileError(error, action, path);
  }
}

let discarded = Buffer.alloc(0);

class NodeFile implements ReadableFile, WritableFile {
  private readonly path: string;
  /** -1 once closed: the OS reuses the number, so a late call must not reach it. */
  private descriptor: number;
  private identity: fs.BigIntStats | undefined;

  constructor(path: string, flags: number) {
    this.path = path;
    this.descriptor = attempt('open', path, () => withDescriptor(() => fs.openSync(path, flags)));
  }

  get size(): number {
    return attempt('read', this.path, () => fs.fstatSync(this.descriptor).size);
  }

  /** No other file can be given this one's inode number while it is open. */
  isAtPath(): boolean {
    return attempt('find', this.path, () => {
      this.identity ??= fs.fstatSync(this.descriptor, { bigint: true });
      const found = fs.statSync(this.path, { bigint: true, throwIfNoEntry: false });
      return found?.ino === this.identity.ino && found.dev === this.identity.dev;
    });
  }

  read(target: Uint8Array, position: number): number {
    return attempt('read', this.path, () => {
      let done = 0;
      while (done < target.length) {
        const count = fs.readSync(this.descriptor, target, done, target.length - done, position + done);
        if (count === 0) break;
        done += count;
      }
      return done;
    });
  }

  /** Node has no call to advise the OS, so a thread of its own pool reads the bytes, and they are thrown away. */
  prefetch(position: number, length: number): void {
    if (discarded.length < length) discarded = Buffer.allocUnsafeSlow(length);
    fs.read(this.descriptor, discarded, 0, length, position, () => undefined);
  }

  flush(): void {
    attempt('sync', this.path, () => fs.fdatasyncSync(this.descriptor));
  }

  write(bytes: Uint8Array, position: number): void {
    attempt('write', this.path, () => {
      for (let done = 0; done < bytes.length; ) {
        done += fs.writeSync(this.descriptor, bytes, done, bytes.length - done, position + done);
      }
    });
  }

  truncate(size: number): void {
    attempt('truncate', this.path, () => fs.ftruncateSync(this.descriptor, size));
  }

  async sync(flush = fdatasync): Promise<void> {
    try {
      await flush(this.descriptor);
    } catch (error) {
      throw fileError(error, 'sync', this.path);
    }
  }

  tryLock(shared: boolean): boolean {
    const locks = nativeLocks();
    return attempt('lock', this.path, () => {
      try {
        locks.tryLock(this.descriptor, 0, 0, !shared);
        return true;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return false;
        throw error;
      }
    });
  }

  close(): void {
    const { descriptor } = this;
    this.descriptor = -1;
    if (descriptor >= 0) attempt('close', this.path, () => fs.closeSync(descriptor));
  }
}

const LARGE_FILE_BYTES = 2 ** 20;

/**
 * The last close of a removed file frees its blocks, which can take tens of milliseconds. Holding a descriptor here,
 * and closing it asynchronously, moves that wait to another thread.
 */
function closeLaterIfLarge(path: string): void {
  try {
    if (!hasDescriptorRoom() || fs.statSync(path).size < LARGE_FILE_BYTES) return;
    const descriptor = fs.openSync(path, O_RDONLY);
    countDescriptor(1);
    setImmediate(() => fs.close(descriptor, () => countDescriptor(-1)));
  } catch {
    // The removal works without this, and reports its own failure.
  }
}

export const nodeFiles: FileSystem = {
  openReadable: (path) => new NodeFile(path, O_RDONLY),
  openWritable: (path) => new NodeFile(path, O_RDWR | O_CREAT),
  rename: (from, to) => attempt('rename', from, () => fs.renameSync(from, to)),

  remove(path: string): void {
    closeLaterIfLarge(path);
    attempt('remove', path, () => fs.unlinkSync(path));
  },

  link: (from, to) => attempt('link', from, () => fs.linkSync(from, to)),
  list: (directory) => attempt('list', directory, () => withDescriptor(() => fs.readdirSync(directory))),

  makeDirectory(path: string): void {
    attempt('create', path, () => fs.mkdirSync(path, { recursive: true }));
  },

  async syncDirectory(path: string): Promise<void> {
    const directory = new NodeFile(path, O_RDONLY);
    try {
      await directory.sync(fsync);
    } finally {
      directory.close();
    }
  },

  /** An exclusive lock creates its file. A shared one needs the file to exist, and only the right to read it. */
  tryLock(path: string, mode: 'shared' | 'exclusive'): FileLock | null {
    const file = new NodeFile(path, mode === 'shared' ? O_RDONLY : O_RDWR | O_CREAT);
    let locked = false;
    try {
      locked = file.tryLock(mode === 'shared');
    } finally {
      if (!locked) file.close();
    }
    return locked ? { release: () => file.close(), isAtPath: () => file.isAtPath() } : null;
  },
};
