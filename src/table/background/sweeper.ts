import { join } from 'node:path';
import { TimeSlice } from '../../core/tasks.js';
import { bestEffort, ignoreFailure } from '../disk.js';
import { sealedFilePrefix } from '../file-names.js';
import { forgetFiles } from '../forget-files.js';
import type { LogWriter } from '../log/log-writer.js';
import { fileNamesIn } from '../pins.js';
import { Turns } from '../write/turns.js';
import type { Writer } from '../write/writer.js';

/** Gathers the requests of a burst of commits into one listing of the directory. */
const DELAY_MS = 10;

/** Nothing tells the writer when another process lets go of a pin, so it looks again. */
const RETRY_MS = 500;

/**
 * Removes the segment and index files that nothing needs: replaced ones, those of failed statements, and what a
 * crash left. It touches no file whose name is not of the engine's own making.
 */
export class Sweeper {
  private readonly writer: Writer;
  private readonly turns = new Turns();
  private timer: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(writer: Writer) {
    this.writer = writer;
  }

  request(delay = DELAY_MS): void {
    if (this.stopped) return;
    this.timer ??= setTimeout(() => this.sweep(), delay).unref();
  }

  /** A failure only leaves files for the next sweep. */
  async sweep(): Promise<void> {
    // Once the store has closed, the directory may be another writer's.
    if (this.stopped) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    await this.turns.run(() => this.removeGarbage()).catch(ignoreFailure);
  }

  /** Sweeps one last time. */
  stop(): Promise<void> {
    const last = this.sweep();
    this.stopped = true;
    return last;
  }

  private async removeGarbage(): Promise<void> {
    const { pool, committer } = this.writer;
    const { files, directory } = pool.context;
    const garbage = await committer.withLog((log) => this.findGarbage(log));
    const slice = new TimeSlice();
    for (const name of garbage) {
      bestEffort(() => files.remove(join(directory, name)));
      // It is the last close of a removed file that frees its blocks, which takes time.
      forgetFiles(pool, [name]);
      if (slice.expired) await slice.renew();
    }
  }

  private async findGarbage(log: LogWriter): Promise<string[]> {
    const { pool, committer, stagings, pins } = this.writer;
    if (log.inDoubt) await log.fold(committer.durable);
    const live = fileNamesIn([committer.durable, committer.head]);
    const unused = pool.context.files.list(pool.context.directory).filter((name) => {
      const prefix = sealedFilePrefix(name);
      return prefix !== undefined && !live.has(name) && !stagings.shelters(prefix);
    });
    if (unused.some((name) => log.position.fileNames.has(name))) {
      // Other processes pin whole generations. A new one lets them move on, and so let go of this one.
      if (log.isBeingRead()) await log.fold(committer.durable);
      else log.position.fileNames = fileNamesIn([committer.durable]);
    }
    for (const generation of [...log.retired.keys()]) log.removeUnlessRead(generation);
    const pinned = [fileNamesIn(pins.states()), ...log.retired.values()];
    const garbage = unused.filter((name) => !pinned.some((names) => names.has(name)));
    if (garbage.length < unused.length || log.retired.size > 0) this.request(RETRY_MS);
    return garbage;
  }
}
