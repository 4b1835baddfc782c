import { createHash } from 'node:crypto';
import { basename, dirname } from 'node:path';
import type { RandomSequence } from '../../fixtures/tpch/random.js';
import { BitloomError } from '../../src/core/errors.js';
import type { FileLock, FileSystem, ReadableFile, WritableFile } from '../../src/core/system/files.js';

type Edit = { readonly position: number; readonly bytes: Uint8Array } | { readonly size: number };

function edited(content: Uint8Array, edit: Edit): Uint8Array {
  const size = 'size' in edit ? edit.size : Math.max(content.length, edit.position + edit.bytes.length);
  const result = new Uint8Array(size);
  result.set(content.subarray(0, size));
  if ('bytes' in edit) result.set(edit.bytes, edit.position);
  return result;
}

class Inode {
  content: Uint8Array;
  synced: Uint8Array;
  unsynced: Edit[] = [];
  readonly locks = new Set<{ mode: string }>();

  constructor(content: Uint8Array = new Uint8Array(0)) {
    this.content = content;
    this.synced = content;
  }
}

/** One atomic change to a directory's names. */
type Relink = readonly (readonly [path: string, inode: Inode | undefined])[];

function relink(names: Map<string, Inode>, change: Relink) {
  for (const [path, inode] of change) {
    if (inode) names.set(path, inode);
    else names.delete(path);
  }
}

/** What a crash does to unsynced work: loses it all, keeps it all (as a killed process does), or tears it at random. */
export type Loss = 'drop' | 'keep' | 'tear';

export type Step = 'create' | 'write' | 'truncate' | 'sync' | 'rename' | 'remove' | 'link' | 'syncDirectory';

/** A disk that keeps only the promises that `FileSystem` makes. */
export class MemoryFiles implements FileSystem {
  /** Called before each step that changes anything. It may throw to fail the step. */
  onStep: (step: Step, path: string) => void = () => {};
  /** Awaited in each sync, to hold it up. */
  syncDelay: (path: string) => Promise<unknown> = () => new Promise(setImmediate);
  openHandles = 0;
  private readonly names = new Map<string, Inode>();
  private readonly syncedNames = new Map<string, Inode>();
  private unsyncedNames: Relink[] = [];
  private readonly directories = new Set(['/']);

  /** The disk as it would be found after a crash now. */
  crash(loss: Loss, random: RandomSequence): MemoryFiles {
    const survives = () => loss === 'keep' || (loss === 'tear' && random.pick([true, false]));
    const names = new Map(this.syncedNames);
    for (const change of this.unsyncedNames) if (survives()) relink(names, change);
    const after = new MemoryFiles();
    for (const directory of this.directories) after.directories.add(directory);
    for (const [path, inode] of names) {
      let content = inode.synced;
      for (const edit of inode.unsynced) {
        if (survives()) content = edited(content, edit);
        else if (loss === 'tear' && 'bytes' in edit) {
          const [from, to] = [random.between(0, edit.bytes.length), random.between(0, edit.bytes.length)].sort(
            (a, b) => a - b,
          );
          const start = random.pick([true, false]) ? 0 : from;
          content = edited(content, { position: edit.position + start, bytes: edit.bytes.subarray(start, to) });
        }
      }
      after.put(path, content);
    }
    return after;
  }

  /** Equal for disks that hold the same files. */
  get fingerprint(): string {
    const hash = createHash('sha1');
    for (const path of [...this.names.keys()].sort())
      hash.update(`${path} ${this.get(path).length} `).update(this.get(path));
    return hash.digest('hex');
  }

  /** Sets a file's content durably, behind the engine's back. */
  put(path: string, content: Uint8Array) {
    const inode = new Inode(content);
    this.names.set(path, inode);
    this.syncedNames.set(path, inode);
  }

  get(path: string): Uint8Array {
    return this.inode(path).content;
  }

  openReadable(path: string): ReadableFile {
    const inode = this.inode(path);
    return {
      get size() {
        return inode.content.length;
      },
      ...this.view(path, inode),
      flush() {
        inode.synced = inode.content;
        inode.unsynced = [];
      },
      close: this.handle(),
    };
  }

  openWritable(path: string): WritableFile {
    const inode = this.names.get(path) ?? this.create(path);
    const edit = (change: Edit) => {
      inode.content = edited(inode.content, change);
      inode.unsynced.push(change);
    };
    return {
      ...this.view(path, inode),
      write: (bytes, position) => {
        try {
          this.onStep('write', path);
        } catch (error) {
          edit({ position, bytes: new Uint8Array(bytes.subarray(0, bytes.length >> 1)) });
          throw error;
        }
        edit({ position, bytes: new Uint8Array(bytes) });
      },
      truncate: (size) => {
        this.onStep('truncate', path);
        edit({ size });
      },
      sync: async () => {
        const covered = [...inode.unsynced];
        await this.syncDelay(path);
        this.onStep('sync', path);
        inode.synced = inode.unsynced.filter((change) => covered.includes(change)).reduce(edited, inode.synced);
        inode.unsynced = inode.unsynced.filter((change) => !covered.includes(change));
      },
      close: this.handle(),
    };
  }

  rename(from: string, to: string) {
    this.change('rename', [
      [to, this.inode(from)],
      [from, undefined],
    ]);
  }

  remove(path: string) {
    this.inode(path);
    this.change('remove', [[path, undefined]]);
  }

  link(from: string, to: string) {
    this.change('link', [[to, this.inode(from)]]);
  }

  list(directory: string): string[] {
    if (!this.directories.has(directory)) throw missing(directory);
    return [...this.names.keys()].filter((path) => dirname(path) === directory).map((path) => basename(path));
  }

  makeDirectory(path: string) {
    this.directories.add(path);
  }

  async syncDirectory(path: string) {
    const covered = this.unsyncedNames.filter(([[name]]) => dirname(name) === path);
    await this.syncDelay(path);
    this.onStep('syncDirectory', path);
    for (const change of this.unsyncedNames) if (covered.includes(change)) relink(this.syncedNames, change);
    this.unsyncedNames = this.unsyncedNames.filter((change) => !covered.includes(change));
  }

  tryLock(path: string, mode: 'shared' | 'exclusive'): FileLock | null {
    const inode = mode === 'shared' ? this.inode(path) : (this.names.get(path) ?? this.create(path));
    const { locks } = inode;
    if ([...locks].some((held) => held.mode === 'exclusive' || mode === 'exclusive')) return null;
    const lock = { mode };
    locks.add(lock);
    return { ...this.view(path, inode), release: () => void locks.delete(lock) };
  }

  private view(path: string, inode: Inode) {
    return {
      isAtPath: () => this.names.get(path) === inode,
      read(target: Uint8Array, position: number) {
        const bytes = inode.content.subarray(position, position + target.length);
        target.set(bytes);
        return bytes.length;
      },
    };
  }

  private handle(): () => void {
    this.openHandles++;
    return () => void this.openHandles--;
  }

  private inode(path: string): Inode {
    const inode = this.names.get(path);
    if (!inode) throw missing(path);
    return inode;
  }

  private create(path: string): Inode {
    const inode = new Inode();
    this.change('create', [[path, inode]]);
    return inode;
  }

  private change(step: Step, change: Relink) {
    this.onStep(step, change[0][0]);
    relink(this.names, change);
    this.unsyncedNames.push(change);
  }
}

function missing(path: string) {
  return new BitloomError('not_found', `${path} does not exist`, { file: path });
}

export function diskError(path: string) {
  return new BitloomError('io', `cannot write ${path}: no space left on device`, { file: path });
}
