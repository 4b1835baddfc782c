import { join } from 'node:path';
import type { WritableFile } from '../../core/system/files.js';
import { awaitedLater, settleAll } from '../../core/threads/concurrency.js';
import type { ThreadContext } from '../../core/threads/tasks.js';
import type { FileRef } from '../../segment/segment.js';

/** A sync starts each time this much is written, so that the last one has little left to wait for. */
const SYNC_BYTES = 8 * 2 ** 20;

/** A new file of the database, written from start to end. It is created at the first write. */
export class GrowingFile {
  private readonly name: string;
  private size = 0;
  private readonly context: ThreadContext;
  private file: WritableFile | undefined;
  /** Every sync must be awaited, since the OS reports a failed write to only one of them. */
  private readonly syncs: Promise<void>[] = [];
  private syncing = false;
  private syncedSize = 0;

  constructor(context: ThreadContext, name: string) {
    this.context = context;
    this.name = name;
  }

  get ref(): FileRef {
    return { name: this.name, size: this.size };
  }

  append(bytes: Uint8Array): void {
    const file = this.write(bytes);
    if (this.syncing || this.size - this.syncedSize < SYNC_BYTES) return;
    this.syncs.push(awaitedLater(this.syncEarly(file)));
  }

  /** Writes `rest` at once, then syncs and closes. The name is durable once the directory is synced too. */
  async finish(rest: Uint8Array): Promise<void> {
    try {
      await settleAll([...this.syncs, this.write(rest).sync()]);
    } finally {
      await this.abandon();
    }
  }

  /** Closes the file, and leaves it to be swept if no commit comes to name it. */
  async abandon(): Promise<void> {
    await Promise.allSettled(this.syncs);
    this.file?.close();
  }

  private async syncEarly(file: WritableFile): Promise<void> {
    this.syncing = true;
    this.syncedSize = this.size;
    await file.sync();
    this.syncing = false;
  }

  private write(bytes: Uint8Array): WritableFile {
    const { files, directory } = this.context;
    const position = this.size;
    this.size += bytes.length;
    this.file ??= files.openWritable(join(directory, this.name));
    this.file.write(bytes, position);
    return this.file;
  }
}
