import { join } from 'node:path';
import type { ReadableFile } from '../../core/system/files.js';
import type { ThreadContext } from '../../core/threads/tasks.js';
import { decodeMessage } from '../../segment/files/message-pack.js';
import { bestEffort } from '../files/disk.js';
import { manifestName } from '../files/file-names.js';
import { DatabaseState } from '../state/database-state.js';
import { applyChanges, type ChangeSet, filesMentioned } from './change-set.js';
import {
  damagedLog,
  decodeFrame,
  decodeHeader,
  FRAME_OVERHEAD,
  HEADER,
  hasSyncMark,
  isCutShort,
  WORD,
  wasSynced,
} from './frames.js';

/** 'moved' sends readers to look for a newer generation. 'closed', which only version 0.1 writes, means nothing. */
export type LogRecord = ChangeSet | 'closed' | 'moved';

/** How far a manifest file has been read or written. */
export interface LogPosition {
  readonly generation: number;
  /** The version of the file format. */
  readonly version: number;
  readonly salt: number;
  /** Where the first frame, the manifest proper, ends. */
  manifestEnd: number;
  /** Where the last sound frame ends. */
  end: number;
  /** That frame's checksum. If the file has anything else there, it is no longer the log that was read or written. */
  lastChecksum: number;
  frames: number;
  /** The files that a reader of this generation may be using. */
  fileNames: Set<string>;
}

/**
 * What to do with a last frame that has no sync mark. A reader that follows a live writer ignores the frame, since the
 * writer marks a commit before it returns. A reader that is opening syncs the frame and takes it, since a power cut may
 * have lost only the mark.
 */
type IfUnmarked = 'leave' | 'flush';

/**
 * The file's path is checked at most once in this many milliseconds. Checking every time would slow the quickest
 * queries by a third.
 */
const PATH_CHECK_MS = 0.1;

export function manifestPath(directory: string, generation: number): string {
  return join(directory, manifestName(generation));
}

/** Replays one generation's manifest file, and can go on following it while a writer appends. */
export class LogReader {
  readonly path: string;
  readonly position: LogPosition;
  state = DatabaseState.EMPTY;
  /** Whether the last record read was 'moved'. */
  moved = false;
  private readonly file: ReadableFile;
  private nextPathCheck = 0;
  private readonly probe = Buffer.alloc(3 * WORD);

  constructor({ files, directory }: ThreadContext, generation: number) {
    this.path = manifestPath(directory, generation);
    this.file = files.openReadable(this.path);
    try {
      const { salt, version } = decodeHeader(this.read(0, HEADER.bytes), this.path);
      this.position = {
        generation,
        version,
        salt,
        manifestEnd: 0,
        end: HEADER.bytes,
        lastChecksum: 0,
        frames: 0,
        fileNames: new Set(),
      };
      this.readRecords('flush');
    } catch (error) {
      this.file.close();
      throw error;
    }
  }

  /**
   * Reads any new records; with none, this costs one small read. False if what was read no longer holds: the writer
   * took back a record, or the file was removed or replaced.
   */
  catchUp(): boolean {
    const { probe, position } = this;
    const now = performance.now();
    if (now >= this.nextPathCheck) {
      if (!this.file.isAtPath()) return false;
      this.nextPathCheck = now + PATH_CHECK_MS;
    }
    const count = this.file.read(probe, position.end - WORD);
    if (count < WORD || probe.readUInt32LE(0) !== position.lastChecksum) return false;
    const nextLength = count === probe.length ? probe.readUInt32LE(2 * WORD) : 0;
    if (nextLength > 0 && hasSyncMark(this.read(position.end + nextLength + FRAME_OVERHEAD, WORD), 0, position.salt)) {
      this.readRecords('leave');
    }
    return true;
  }

  close(): void {
    this.file.close();
  }

  private readRecords(ifUnmarked: IfUnmarked): void {
    // Beside a writer, one pass can see a frame half written and yet the next one whole. Only a second pass tells.
    for (let suspect = -1; this.readPass(ifUnmarked); suspect = this.position.end) {
      if (suspect === this.position.end)
        throw damagedLog(this.path, `the record at byte ${suspect} fails its checksum`);
    }
  }

  /** Returns whether it stopped at a bad frame that seems to have been synced. */
  private readPass(ifUnmarked: IfUnmarked): boolean {
    const { position } = this;
    const origin = position.end;
    const bytes = this.read(origin, Math.max(this.file.size - origin, 0));
    for (let at = 0; ; at = position.end - origin) {
      const payload = decodeFrame(bytes, at, position.salt, origin);
      if (!payload && position.frames === 0) {
        throw damagedLog(this.path, isCutShort(bytes, at) ? 'it is cut short' : 'its manifest fails its checksum');
      }
      if (!payload) return wasSynced(bytes, at, position.salt, origin);
      const size = payload.length + FRAME_OVERHEAD;
      // The manifest was synced before the file got its name.
      if (position.frames > 0 && !hasSyncMark(bytes, at + size, position.salt)) {
        if (ifUnmarked === 'leave') return false;
        // Read-only media refuse a sync, and have nothing to sync.
        bestEffort(() => this.file.flush());
      }
      this.apply(payload);
      position.end += size;
      if (position.frames++ === 0) position.manifestEnd = position.end;
      position.lastChecksum = bytes.readUInt32LE(position.end - origin - WORD);
    }
  }

  private apply(payload: Buffer): void {
    try {
      const record: LogRecord = decodeMessage(payload);
      this.moved = record === 'moved';
      if (typeof record === 'string') return;
      this.state = applyChanges(this.state, record);
      for (const name of filesMentioned(record)) this.position.fileNames.add(name);
    } catch (error) {
      throw damagedLog(
        this.path,
        `the record at byte ${this.position.end} makes no sense: ${(error as Error).message}`,
      );
    }
  }

  private read(start: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, this.file.read(bytes, start));
  }
}

/** Reads a generation once, and leaves nothing open. */
export function replay(context: ThreadContext, generation: number): Pick<LogReader, 'state' | 'position' | 'moved'> {
  const reader = new LogReader(context, generation);
  reader.close();
  return reader;
}
