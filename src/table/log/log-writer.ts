import { join } from 'node:path';
import { BitloomError } from '../../core/errors.js';
import type { FileLock, FileSystem, WritableFile } from '../../core/system/files.js';
import type { ThreadContext } from '../../core/threads/tasks.js';
import { encodeMessageBriefly } from '../../segment/files/message-pack.js';
import { bestEffort, writeDurably } from '../files/disk.js';
import { draftManifestName } from '../files/file-names.js';
import { DatabaseState } from '../state/database-state.js';
import { type ChangeSet, diffStates, filesMentioned } from './change-set.js';
import {
  encodeFrame,
  encodeHeader,
  encodeSyncMark,
  FORMAT_VERSION,
  HEADER,
  lastChecksumOf,
  newSalt,
  WORD,
} from './frames.js';
import { type LogPosition, type LogRecord, manifestPath } from './log-reader.js';

/** Small records go into space already filled with zeros: their sync then need not wait for the file's metadata. */
const PADDING = new Uint8Array(64 * 1024);
const MAX_PADDED_FRAME = PADDING.length / 8;

/** How much log may follow a manifest before it is folded in. These bound the replay at open. */
const LOG_LIMIT = { frames: 2048, bytes: 16 * 2 ** 20 };

/** Makes a manifest file appear whole or not at all. It is durable once the directory has been synced. */
export async function writeManifest(
  files: FileSystem,
  directory: string,
  generation: number,
  state: DatabaseState,
  version = FORMAT_VERSION,
): Promise<LogPosition> {
  const salt = newSalt();
  const manifest = diffStates(DatabaseState.EMPTY, state);
  const bytes = Buffer.concat([
    encodeHeader(salt, version),
    encodeFrame(encodeMessageBriefly(manifest), salt, HEADER.bytes),
  ]);
  const draft = join(directory, draftManifestName(generation));
  try {
    await writeDurably(files, draft, bytes);
    files.rename(draft, manifestPath(directory, generation));
  } catch (error) {
    bestEffort(() => files.remove(draft));
    throw error;
  }
  const fileNames = new Set(filesMentioned(manifest));
  const end = bytes.length;
  return {
    generation,
    version,
    salt,
    manifestEnd: end,
    end,
    lastChecksum: lastChecksumOf(bytes),
    frames: 1,
    fileNames,
  };
}

/** Appends to the newest manifest file. Calls must not overlap. */
export class LogWriter {
  position: LogPosition;
  /** Earlier generations that are still on disk, with the files that their readers may be using. */
  readonly retired = new Map<number, ReadonlySet<string>>();
  /**
   * After a failed sync, what a reopen would find is unknown until a `fold` succeeds.
   * Until then no commit may be appended, and no file removed.
   */
  inDoubt = false;
  private readonly context: ThreadContext;
  private readonly lock: FileLock;
  private readonly probe = Buffer.alloc(WORD);
  /**
   * Set once the lock file or the log was removed or replaced. Never cleared: another writer may have changed the
   * directory.
   */
  private displaced = false;
  private file: WritableFile | undefined;
  private size: number;

  constructor(context: ThreadContext, lock: FileLock, position: LogPosition) {
    this.lock = lock;
    this.context = context;
    this.position = position;
    this.size = position.end;
  }

  private get path(): string {
    return manifestPath(this.context.directory, this.position.generation);
  }

  /** Cuts off a torn record, and makes durable what a killed writer may have left unsynced. */
  async recover(): Promise<void> {
    this.cutAfterLastFrame();
    await Promise.all([this.open().sync(), this.syncDirectory()]);
    if (!this.isFolded) bestEffort(() => this.markSynced(this.position.end));
  }

  /**
   * Throws if the lock file or the log was removed or replaced. Another writer may then have the directory, or it may
   * hold another database, so nothing in it may be changed.
   */
  checkOwnership(): void {
    this.displaced ||= !this.lock.isAtPath() || !this.isLogAsWritten();
    if (!this.displaced) return;
    const { directory } = this.context;
    const message = `cannot write to ${directory}: the directory, its lock file or its log was removed or replaced while it was open; close the database and open it again`;
    throw new BitloomError('conflict', message, { file: directory });
  }

  /** Whether the file is a manifest and nothing else. No cut of such a file can pass for a torn write. */
  get isFolded(): boolean {
    return this.position.frames === 1;
  }

  /** A log of an older format takes no commit, since the Bitloom that wrote it would misread one. */
  get needsFoldBeforeCommit(): boolean {
    return this.inDoubt || this.position.version < FORMAT_VERSION;
  }

  isFoldDue(tailBytes: number): boolean {
    const { frames, end, manifestEnd } = this.position;
    // Folding the log into a new manifest rewrites the whole manifest, so a larger one is allowed a longer log. It also
    // rewrites the tails, so under a stream of writes it happens just after a flush, when they are short.
    return frames > LOG_LIMIT.frames || end - manifestEnd > Math.max(LOG_LIMIT.bytes + tailBytes, manifestEnd);
  }

  /** The files that `changes` adds must have been synced. */
  async commit(changes: ChangeSet): Promise<void> {
    const { fileNames } = this.position;
    const added = filesMentioned(changes).filter((name) => !fileNames.has(name));
    if (added.length > 0) {
      this.checkOwnership();
      await this.syncDirectory();
    }
    for (const name of added) fileNames.add(name);
    await this.append(changes);
  }

  /** Starts a new generation, whose manifest is `state`. */
  async fold(state: DatabaseState, version = this.position.version): Promise<void> {
    const { files, directory } = this.context;
    const old = this.position;
    await this.append('moved');
    this.position = await writeManifest(files, directory, old.generation + 1, state, version);
    this.inDoubt = true;
    this.retired.set(old.generation, old.fileNames);
    this.size = this.position.end;
    this.close();
    await this.syncDirectory();
    this.inDoubt = false;
  }

  /** Whether a reader in any process holds a pin on the newest generation. One that comes later sees the last commit. */
  isBeingRead(): boolean {
    const lock = this.context.files.tryLock(this.path, 'exclusive');
    lock?.release();
    return !lock;
  }

  /** Removes an earlier generation's file, if no reader holds a pin on it. */
  removeUnlessRead(generation: number): boolean {
    const { files, directory } = this.context;
    const path = manifestPath(directory, generation);
    const lock = files.tryLock(path, 'exclusive');
    if (!lock) return false;
    try {
      files.remove(path);
    } finally {
      lock.release();
    }
    this.retired.delete(generation);
    return true;
  }

  close(): void {
    const { file } = this;
    this.file = undefined;
    file?.close();
  }

  private async append(record: LogRecord): Promise<void> {
    this.checkOwnership();
    const { position } = this;
    const file = this.open();
    const frame = encodeFrame(encodeMessageBriefly(record), position.salt, position.end);
    const end = position.end + frame.length;
    const checksum = lastChecksumOf(frame);
    let written = false;
    try {
      file.write(frame, position.end);
      written = true;
      if (end + WORD > this.size && frame.length <= MAX_PADDED_FRAME) {
        bestEffort(() => file.write(PADDING, end));
        this.size = end + PADDING.length;
      }
      await file.sync();
      this.checkOwnership();
      this.markSynced(end);
    } catch (error) {
      if (!(await this.takeBack(file)) || written) this.inDoubt = true;
      throw error;
    }
    position.end = end;
    position.lastChecksum = checksum;
    position.frames++;
  }

  /** A file that was copied over keeps its place at the path, so its content is looked at too. */
  private isLogAsWritten(): boolean {
    const { probe, position } = this;
    const file = this.open();
    const isLongEnough = file.read(probe, position.end - WORD) === WORD;
    return isLongEnough && lastChecksumOf(probe) === position.lastChecksum && file.isAtPath();
  }

  /** Removes a record that failed, so that it does not come back at the next open. */
  private async takeBack(file: WritableFile): Promise<boolean> {
    try {
      this.checkOwnership();
      this.cutAfterLastFrame();
      await file.sync();
      return true;
    } catch {
      return false;
    }
  }

  private markSynced(end: number): void {
    this.open().write(encodeSyncMark(this.position.salt), end);
  }

  /**
   * Truncates the file after its last frame. The sync mark stays, since a reader may not have seen it yet. A manifest
   * needs none.
   */
  private cutAfterLastFrame(): void {
    this.size = this.position.end + (this.isFolded ? 0 : WORD);
    this.open().truncate(this.size);
  }

  private open(): WritableFile {
    this.file ??= this.context.files.openWritable(this.path);
    return this.file;
  }

  private syncDirectory(): Promise<void> {
    return this.context.files.syncDirectory(this.context.directory);
  }
}
